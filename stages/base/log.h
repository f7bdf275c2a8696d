/* Messages for the operator, one line each on stderr. Any thread may log. */
#pragma once

#include <stdbool.h>

#include "base/alloc.h"

enum tw_log_level { TW_LOG_DEBUG, TW_LOG_INFO, TW_LOG_WARNING, TW_LOG_ERROR };

enum tw_log_format {
    TW_LOG_PLAIN, /* "tracewarden: text", for commands that a person waits for */
    TW_LOG_TEXT,  /* with time and level */
    TW_LOG_JSON,
};

/* Call before any thread starts. `program` is borrowed for good. */
void tw_log_configure(const char *program, enum tw_log_format format, enum tw_log_level least);

TW_PRINTF(2, 3) void tw_log(enum tw_log_level level, const char *format, ...);

/* A trouble that lasts: it is logged when it starts and when it ends, not on every retry. */
struct tw_complaint {
    bool active;
};

TW_PRINTF(2, 3) void tw_complain(struct tw_complaint *complaint, const char *format, ...);
TW_PRINTF(2, 3) void tw_recovered(struct tw_complaint *complaint, const char *format, ...);
