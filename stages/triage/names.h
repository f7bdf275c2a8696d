/* Gives each name that is in use a small number, so that a round of judging can look nodes and jobs
 * up in arrays. The numbers differ after a restart, so nothing that is emitted may depend on them.
 * All zeros has no names. */
#pragma once

#include "base/map.h"
#include "base/vec.h"

struct tw_names {
    struct tw_map by_name;
    TW_VEC(uint32_t) spare; /* numbers that were given back */
};

/* The name's number, which it keeps until it has been released as often as it was used. */
uint32_t tw_names_use(struct tw_names *names, struct tw_str name);
void tw_names_release(struct tw_names *names, struct tw_str name);

/* Every number is below this. */
size_t tw_names_bound(const struct tw_names *names);

size_t tw_names_held_bytes(const struct tw_names *names);
void tw_names_free(struct tw_names *names);
