/* A flat hash table from one 64-bit number to another, for hot paths. All zeros is an empty one.
 * It has no order: keep the items in a vector, and their indexes here. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct tw_intmap_slot {
    uint64_t key, value;
    bool used;
};

struct tw_intmap {
    struct tw_intmap_slot *slots;
    size_t len, cap;
};

static inline size_t tw_intmap_home(const struct tw_intmap *map, uint64_t key)
{
    return (size_t)(((key ^ key >> 32) * 0x9e3779b97f4a7c15U) >> 32) & (map->cap - 1);
}

/* The key's slot, or the free one where it would go. The map must have slots. */
static inline struct tw_intmap_slot *tw_intmap_probe(const struct tw_intmap *map, uint64_t key)
{
    size_t i = tw_intmap_home(map, key);
    while (map->slots[i].used && map->slots[i].key != key)
        i = (i + 1) & (map->cap - 1);
    return &map->slots[i];
}

/* The key's value, or NULL. Valid until the map next changes. */
static inline uint64_t *tw_intmap_find(const struct tw_intmap *map, uint64_t key)
{
    struct tw_intmap_slot *slot = map->len ? tw_intmap_probe(map, key) : NULL;
    return slot && slot->used ? &slot->value : NULL;
}

/* The key's value, added as 0 if it is new. */
__attribute__((returns_nonnull)) uint64_t *tw_intmap_put(struct tw_intmap *map, uint64_t key);
void tw_intmap_remove(struct tw_intmap *map, uint64_t key);
size_t tw_intmap_held_bytes(const struct tw_intmap *map);
void tw_intmap_free(struct tw_intmap *map);
