/* A hash table from bytes to a pointer that is visited in the order of insertion, so that what a
 * stage emits never depends on hash values. All zeros is an empty map. Keys are copied. */
#pragma once

#include "base/str.h"

struct tw_map_entry {
    struct tw_str key; /* NUL-terminated; lives as long as the entry */
    void *value;
    struct tw_map_entry *older, *newer;
    struct tw_map_entry *next_in_bucket;
    uint64_t hash;
};

struct tw_map {
    struct tw_map_entry *oldest, *newest;
    size_t len;
    size_t held_bytes; /* without what the values point to */
    struct tw_map_entry **buckets;
    size_t bucket_count;
};

struct tw_map_entry *tw_map_find(const struct tw_map *map, struct tw_str key);

/* The key's value, or NULL. */
void *tw_map_get(const struct tw_map *map, struct tw_str key);

/* The key's entry. A new one is the newest, and has a NULL value. */
__attribute__((returns_nonnull)) struct tw_map_entry *tw_map_put(struct tw_map *map,
                                                                 struct tw_str key);

/* The key's value. A new one is that many bytes of zeros, to be released with free(). */
__attribute__((returns_nonnull)) void *tw_map_ensure(struct tw_map *map, struct tw_str key,
                                                     size_t size);
#define TW_MAP_ENSURE(map, key, type) ((type *)tw_map_ensure(map, key, sizeof(type)))

/* Makes the entry the newest, which turns the map into a least-recently-used list. */
void tw_map_touch(struct tw_map *map, struct tw_map_entry *entry);

/* Puts the entries in that order. */
void tw_map_sort(struct tw_map *map,
                 int (*compare)(const struct tw_map_entry *a, const struct tw_map_entry *b));

/* Frees the entry and returns its value. */
void *tw_map_remove(struct tw_map *map, struct tw_map_entry *entry);

/* Leaves an empty map. `free_value` may be NULL. */
void tw_map_free(struct tw_map *map, void (*free_value)(void *));

/* Declares `entry` and visits each, oldest first. The body may remove the entry it is given. */
#define TW_MAP_EACH(entry, map)                                     \
    for (struct tw_map_entry *entry = (map)->oldest, *entry##_next; \
         entry && (entry##_next = entry->newer, true); entry = entry##_next)
