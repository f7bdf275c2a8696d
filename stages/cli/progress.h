/* One line of progress on stderr, if that is a terminal and the work takes a while. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct tw_progress {
    uint64_t total; /* 0 if it is not known */
    uint64_t done;
    bool counts_bytes;
    bool enabled, visible;
    int64_t next_show_us;
};

struct tw_progress tw_progress_start(uint64_t total, bool counts_bytes);
void tw_progress_add(struct tw_progress *progress, uint64_t amount);

/* Erases the line. */
void tw_progress_end(struct tw_progress *progress);
