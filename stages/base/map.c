#include "base/map.h"

#include <stdlib.h>

#include "base/hash.h"

static struct tw_map_entry **bucket_of(const struct tw_map *map, uint64_t hash)
{
    return &map->buckets[hash & (map->bucket_count - 1)];
}

static size_t entry_bytes(struct tw_str key)
{
    return sizeof(struct tw_map_entry) + key.len + 1;
}

static struct tw_map_entry *find_hashed(const struct tw_map *map, struct tw_str key, uint64_t hash)
{
    struct tw_map_entry *entry = map->len ? *bucket_of(map, hash) : NULL;
    while (entry && (entry->hash != hash || !tw_str_eq(entry->key, key)))
        entry = entry->next_in_bucket;
    return entry;
}

static void add_to_bucket(struct tw_map *map, struct tw_map_entry *entry)
{
    struct tw_map_entry **bucket = bucket_of(map, entry->hash);
    entry->next_in_bucket = *bucket;
    *bucket = entry;
}

static void grow(struct tw_map *map)
{
    size_t added = TW_MAX(map->bucket_count, 4);
    map->bucket_count += added;
    map->held_bytes += added * sizeof(void *);
    free(map->buckets);
    map->buckets = tw_alloc(map->bucket_count * sizeof(void *));
    TW_MAP_EACH (entry, map)
        add_to_bucket(map, entry);
}

static void append_to_order(struct tw_map *map, struct tw_map_entry *entry)
{
    entry->older = map->newest;
    entry->newer = NULL;
    *(map->newest ? &map->newest->newer : &map->oldest) = entry;
    map->newest = entry;
}

static void remove_from_order(struct tw_map *map, const struct tw_map_entry *entry)
{
    *(entry->older ? &entry->older->newer : &map->oldest) = entry->newer;
    *(entry->newer ? &entry->newer->older : &map->newest) = entry->older;
}

struct tw_map_entry *tw_map_find(const struct tw_map *map, struct tw_str key)
{
    return find_hashed(map, key, tw_hash(key));
}

void *tw_map_get(const struct tw_map *map, struct tw_str key)
{
    const struct tw_map_entry *entry = tw_map_find(map, key);
    return entry ? entry->value : NULL;
}

struct tw_map_entry *tw_map_put(struct tw_map *map, struct tw_str key)
{
    uint64_t hash = tw_hash(key);
    struct tw_map_entry *entry = find_hashed(map, key, hash);
    if (entry)
        return entry;
    if (map->len == map->bucket_count)
        grow(map);

    entry = tw_alloc(entry_bytes(key));
    char *key_copy = (char *)(entry + 1);
    if (key.len)
        memcpy(key_copy, key.ptr, key.len);
    entry->key = (struct tw_str){key_copy, key.len};
    entry->hash = hash;
    add_to_bucket(map, entry);
    append_to_order(map, entry);
    map->len++;
    map->held_bytes += entry_bytes(key);
    return entry;
}

void *tw_map_ensure(struct tw_map *map, struct tw_str key, size_t size)
{
    struct tw_map_entry *entry = tw_map_put(map, key);
    if (!entry->value)
        entry->value = tw_alloc(size);
    return entry->value;
}

void tw_map_touch(struct tw_map *map, struct tw_map_entry *entry)
{
    remove_from_order(map, entry);
    append_to_order(map, entry);
}

struct ordering {
    int (*compare)(const struct tw_map_entry *a, const struct tw_map_entry *b);
};

static int compare_places(const void *left, const void *right, void *context)
{
    const struct ordering *ordering = context;
    return ordering->compare(*(struct tw_map_entry *const *)left,
                             *(struct tw_map_entry *const *)right);
}

void tw_map_sort(struct tw_map *map,
                 int (*compare)(const struct tw_map_entry *a, const struct tw_map_entry *b))
{
    struct tw_map_entry **entries = tw_realloc(NULL, map->len, sizeof(struct tw_map_entry *));
    size_t count = 0;
    TW_MAP_EACH (entry, map)
        entries[count++] = entry;
    qsort_r(entries, count, sizeof(struct tw_map_entry *), compare_places,
            &(struct ordering){compare});
    for (size_t i = 0; i < count; i++)
        tw_map_touch(map, entries[i]);
    free(entries);
}

void *tw_map_remove(struct tw_map *map, struct tw_map_entry *entry)
{
    struct tw_map_entry **link = bucket_of(map, entry->hash);
    while (*link != entry)
        link = &(*link)->next_in_bucket;
    *link = entry->next_in_bucket;
    remove_from_order(map, entry);
    map->len--;
    map->held_bytes -= entry_bytes(entry->key);

    void *value = entry->value;
    free(entry);
    return value;
}

void tw_map_free(struct tw_map *map, void (*free_value)(void *))
{
    TW_MAP_EACH (entry, map) {
        if (free_value)
            free_value(entry->value);
        free(entry);
    }
    free(map->buckets);
    *map = (struct tw_map){0};
}
