/* An error says what the caller should do (its status) and where the user should look (its text).
 */
#pragma once

#include "base/alloc.h"

enum tw_status {
    TW_OK,
    TW_BAD_RECORD, /* this input will never be readable: set it aside and go on */
    TW_RETRY,      /* something outside is unavailable: try the same input later */
    TW_FATAL,      /* stop, and tell the user */
};

struct tw_error {
    char text[1024];
};

/* The arguments may include the error's own earlier text, to put a place in front of a cause. */
TW_PRINTF(2, 3) void tw_error_set(struct tw_error *err, const char *format, ...);

/* Sets the text and gives `status`: return tw_fail(err, TW_BAD_RECORD, "byte %zu: ...", at); */
#define tw_fail(err, status, ...) (tw_error_set(err, __VA_ARGS__), (status))
