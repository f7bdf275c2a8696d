/* Reads one report that mssanitizer printed. */
#pragma once

#include "schemas/verdict.h"

#define TW_REPORT_MARK "======"

struct tw_printed_report {
    struct tw_verdict verdict; /* its kind is empty if the text is not a report after all */
    bool is_overlap;           /* "out of bounds", which means that two writers overlapped */
    bool has_device;
    uint64_t device;
};

/* Each line of `text` starts with the mark. The result borrows from it and from the arena. */
struct tw_printed_report tw_read_printed_report(struct tw_str text, struct tw_arena *arena);

/* Whether this, which follows a mark, starts a report. */
bool tw_opens_printed_report(struct tw_str line);
