#include <criterion/criterion.h>

#include "base/intmap.h"
#include "base/map.h"
#include "support/pipeline.h"

enum { KEYS = 300, STEPS = 20000 };

Test(tables, both_maps_agree_with_an_array_under_random_changes)
{
    struct tw_map map = {0};
    struct tw_intmap intmap = {0};
    uint64_t model[KEYS] = {0};
    unsigned seed = 1;
    for (uint64_t step = 1; step <= STEPS; step++) {
        uint64_t index = rand_r(&seed) % KEYS;
        uint64_t key = index << 40;
        struct tw_map_entry *entry = tw_map_find(&map, TW_BYTES_OF(key));
        const uint64_t *value = tw_intmap_find(&intmap, key);
        cr_assert_eq(value ? *value : 0, model[index]);
        cr_assert_eq(entry != NULL, model[index] != 0);

        if (rand_r(&seed) % 2) {
            model[index] = *tw_intmap_put(&intmap, key) = step;
            tw_map_put(&map, TW_BYTES_OF(key));
        } else if (entry) {
            model[index] = 0;
            tw_intmap_remove(&intmap, key);
            tw_map_remove(&map, entry);
        }
        cr_assert_eq(map.len, intmap.len);
    }
    tw_map_free(&map, NULL);
    tw_intmap_free(&intmap);
}

Test(tables, a_map_is_visited_in_order_of_use)
{
    struct tw_map map = {0};
    struct tw_buf order = {0};
    for (const char *key = "zayb"; *key; key++)
        tw_map_put(&map, (struct tw_str){key, 1});
    tw_map_touch(&map, tw_map_find(&map, TW_STR("a")));
    TW_MAP_EACH (entry, &map) {
        tw_buf_add(&order, entry->key);
        tw_map_remove(&map, entry);
    }
    tw_assert_str(tw_buf_str(&order), "zyba");
    tw_buf_free(&order);
    tw_map_free(&map, NULL);
}

Test(tables, pushing_to_a_borrowed_vector_copies_it)
{
    int borrowed[] = {1, 2, 3};
    TW_VEC(int) vec = {borrowed, 2, 0};
    TW_VEC_PUSH(&vec, 9);
    TW_VEC_REMOVE(&vec, 0, 1);
    cr_assert(vec.len == 2 && vec.items[0] == 2 && vec.items[1] == 9);
    cr_assert(borrowed[0] == 1 && borrowed[2] == 3);
    TW_VEC_FREE(&vec);
}

static int most_first(const struct tw_map_entry *a, const struct tw_map_entry *b)
{
    return TW_COMPARE(*(int *)b->value, *(int *)a->value);
}

Test(tables, a_map_of_counts_is_sorted_and_can_still_be_searched)
{
    struct tw_map map = {0};
    struct tw_buf order = {0};
    tw_map_sort(&map, most_first);
    for (const char *key = "banana"; *key; key++)
        ++*TW_MAP_ENSURE(&map, ((struct tw_str){key, 1}), int);
    tw_map_sort(&map, most_first);
    TW_MAP_EACH (entry, &map)
        tw_buf_add(&order, entry->key);
    tw_assert_str(tw_buf_str(&order), "anb");
    cr_assert_eq(*(int *)tw_map_get(&map, TW_STR("n")), 2);
    tw_buf_free(&order);
    tw_map_free(&map, free);
}

Test(tables, an_item_is_inserted_at_either_end_or_between)
{
    TW_VEC(char) letters = {0};
    TW_VEC_INSERT(&letters, 0, 'b');
    TW_VEC_INSERT(&letters, 1, 'd');
    TW_VEC_INSERT(&letters, 0, 'a');
    TW_VEC_INSERT(&letters, letters.len - 1, 'c');
    tw_assert_str(((struct tw_str){letters.items, letters.len}), "abcd");
    TW_VEC_FREE(&letters);
}
