/* A growing array of any type. All zeros is an empty one.
 *
 * With `cap` 0 the items are borrowed, as those of a decoded record are: pushing first copies them
 * to the heap, and freeing leaves them alone. The macros evaluate `vec` more than once. */
#pragma once

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define TW_VEC(type)     \
    struct {             \
        type *items;     \
        size_t len, cap; \
    }

__attribute__((returns_nonnull)) void *tw_vec_grow(void *items, size_t len, size_t *cap,
                                                   size_t extra, size_t item_size);

#define TW_VEC_ITEM_SIZE(vec) sizeof(__typeof__(*(vec)->items))

/* Makes room for `extra` more items. */
#define TW_VEC_RESERVE(vec, extra)                                                         \
    ((vec)->len + (extra) > (vec)->cap                                                     \
         ? (void)((vec)->items = tw_vec_grow((vec)->items, (vec)->len, &(vec)->cap, extra, \
                                             TW_VEC_ITEM_SIZE(vec)))                       \
         : (void)0)

#define TW_VEC_PUSH(vec, ...) \
    (TW_VEC_RESERVE(vec, 1), (void)((vec)->items[(vec)->len++] = (__VA_ARGS__)))

/* Adds a zeroed item and gives its address. */
#define TW_VEC_ADD(vec)      \
    (TW_VEC_RESERVE(vec, 1), \
     (__typeof__((vec)->items))memset(&(vec)->items[(vec)->len++], 0, TW_VEC_ITEM_SIZE(vec)))

/* Adds an item at `index`, and moves those from there on up by one. */
#define TW_VEC_INSERT(vec, index, ...)                                     \
    (TW_VEC_RESERVE(vec, 1),                                               \
     (void)((vec)->items[tw_vec_make_gap((vec)->items, &(vec)->len, index, \
                                         TW_VEC_ITEM_SIZE(vec))] = (__VA_ARGS__)))
size_t tw_vec_make_gap(void *items, size_t *len, size_t index, size_t item_size);

/* Removes `count` items from `index` on, keeping the order of the rest. */
#define TW_VEC_REMOVE(vec, index, count) \
    tw_vec_remove((vec)->items, &(vec)->len, index, count, TW_VEC_ITEM_SIZE(vec))
void tw_vec_remove(void *items, size_t *len, size_t index, size_t count, size_t item_size);

#define TW_VEC_SORT(vec, compare) \
    ((vec)->len > 1 ? qsort((vec)->items, (vec)->len, TW_VEC_ITEM_SIZE(vec), compare) : (void)0)

#define TW_VEC_FREE(vec)                                          \
    (free((vec)->cap ? (vec)->items : NULL), (vec)->items = NULL, \
     (void)((vec)->len = (vec)->cap = 0))

/* Declares `item`, a pointer, and visits each item. The body must not add or remove any. */
#define TW_VEC_EACH(item, vec)                                                                     \
    for (__typeof__(&*(vec)->items) item = (vec)->items; item && item < (vec)->items + (vec)->len; \
         item++)
