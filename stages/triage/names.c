#include "triage/names.h"

#include "base/alloc.h"

struct name {
    uint32_t number, uses;
};

uint32_t tw_names_use(struct tw_names *names, struct tw_str name)
{
    uint32_t unused = (uint32_t)tw_names_bound(names);
    struct tw_map_entry *entry = tw_map_put(&names->by_name, name);
    struct name *known = entry->value;
    if (!known) {
        entry->value = known = TW_NEW(struct name);
        known->number = names->spare.len ? names->spare.items[--names->spare.len] : unused;
    }
    known->uses++;
    return known->number;
}

void tw_names_release(struct tw_names *names, struct tw_str name)
{
    struct tw_map_entry *entry = tw_map_find(&names->by_name, name);
    struct name *known = entry->value;
    if (--known->uses == 0) {
        TW_VEC_PUSH(&names->spare, known->number);
        free(tw_map_remove(&names->by_name, entry));
    }
}

size_t tw_names_bound(const struct tw_names *names)
{
    return names->by_name.len + names->spare.len;
}

size_t tw_names_held_bytes(const struct tw_names *names)
{
    return names->by_name.held_bytes + names->by_name.len * sizeof(struct name);
}

void tw_names_free(struct tw_names *names)
{
    tw_map_free(&names->by_name, free);
    TW_VEC_FREE(&names->spare);
}
