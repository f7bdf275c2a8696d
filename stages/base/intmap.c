#include "base/intmap.h"

#include <stdlib.h>

#include "base/alloc.h"

static void grow(struct tw_intmap *map)
{
    struct tw_intmap old = *map;
    map->cap = old.cap ? old.cap * 2 : 8;
    map->slots = tw_alloc(tw_intmap_held_bytes(map));
    for (size_t i = 0; i < old.cap; i++)
        if (old.slots[i].used)
            *tw_intmap_probe(map, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

uint64_t *tw_intmap_put(struct tw_intmap *map, uint64_t key)
{
    if (map->len * 2 >= map->cap)
        grow(map);
    struct tw_intmap_slot *slot = tw_intmap_probe(map, key);
    if (!slot->used) {
        *slot = (struct tw_intmap_slot){.key = key, .used = true};
        map->len++;
    }
    return &slot->value;
}

/* Closes the hole by moving back each later key that had probed past it. */
void tw_intmap_remove(struct tw_intmap *map, uint64_t key)
{
    if (!tw_intmap_find(map, key))
        return;
    size_t mask = map->cap - 1;
    size_t hole = (size_t)(tw_intmap_probe(map, key) - map->slots);
    for (size_t i = (hole + 1) & mask; map->slots[i].used; i = (i + 1) & mask) {
        size_t home = tw_intmap_home(map, map->slots[i].key);
        if (((i - home) & mask) >= ((i - hole) & mask)) {
            map->slots[hole] = map->slots[i];
            hole = i;
        }
    }
    map->slots[hole].used = false;
    map->len--;
}

size_t tw_intmap_held_bytes(const struct tw_intmap *map)
{
    return map->cap * sizeof(struct tw_intmap_slot);
}

void tw_intmap_free(struct tw_intmap *map)
{
    free(map->slots);
    *map = (struct tw_intmap){0};
}
