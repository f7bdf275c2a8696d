#include "cli/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/units.h"

#define ERASE_LINE "\r\033[K"

struct tw_progress tw_progress_start(uint64_t total, bool counts_bytes)
{
    return (struct tw_progress){
        .total = total,
        .counts_bytes = counts_bytes,
        .enabled = isatty(STDERR_FILENO),
        .next_show_us = tw_clock_monotonic_us() + TW_MILLIS(500),
    };
}

void tw_progress_add(struct tw_progress *progress, uint64_t amount)
{
    progress->done += amount;
    if (!progress->enabled || tw_clock_monotonic_us() < progress->next_show_us)
        return;
    progress->next_show_us = tw_clock_monotonic_us() + TW_MILLIS(200);
    progress->visible = true;

    struct tw_shown (*show)(uint64_t) = progress->counts_bytes ? tw_show_size : tw_show_count;
    fprintf(stderr, ERASE_LINE "read %s", show(progress->done).text);
    if (progress->done <= progress->total) /* compressed input outgrows its size on disk */
        fprintf(stderr, " of %s (%.0f%%)", show(progress->total).text,
                100.0 * (double)progress->done / (double)TW_MAX(progress->total, 1));
    fputc('\r', stderr);
}

void tw_progress_end(struct tw_progress *progress)
{
    if (progress->visible)
        fputs(ERASE_LINE, stderr);
    progress->visible = false;
}
