/* Reads a range of a topic in the order in which it was written, across its partitions. A plain
 * scan may give a week of one partition before the first minute of the next. */
#pragma once

#include "core/kafka/wire.h"

/* A time of 0 stands for the start, or for the end as it is now. */
struct tw_merge *tw_merge_open(struct tw_wire *wire, enum tw_topic topic, int64_t since_us,
                               int64_t until_us, struct tw_error *err);

/* As tw_wire_next(). The record is valid until the next call. */
enum tw_status tw_merge_next(struct tw_merge *merge, void **record, struct tw_error *err);

struct tw_merge_progress {
    uint64_t done, total; /* offsets */
    bool clipped;         /* retention may have deleted messages of the range */
};

struct tw_merge_progress tw_merge_progress(const struct tw_merge *merge);

void tw_merge_close(struct tw_merge *merge);
