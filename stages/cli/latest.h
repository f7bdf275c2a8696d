/* The last revision of each record, in order of first appearance. All zeros is an empty one. */
#pragma once

#include "base/map.h"
#include "core/avro/type.h"

struct tw_latest {
    struct tw_map by_id;
};

/* Keeps a copy, unless a higher revision is there. */
void tw_latest_put(struct tw_latest *latest, struct tw_str id, int64_t revision,
                   const struct tw_type *type, const void *record);

/* The record of an entry of `by_id`, in the arena. */
const void *tw_latest_record(const struct tw_map_entry *entry, struct tw_arena *arena);

void tw_latest_free(struct tw_latest *latest);
