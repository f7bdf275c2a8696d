/* Shadow pages, allocated as they are touched. */
#pragma once

#include "base/intmap.h"
#include "base/vec.h"

struct tw_page {
    uint64_t number;
    uint64_t content[];
};

struct tw_pages {
    size_t content_bytes;
    size_t *held_bytes; /* the capture's account, which every page is charged to */
    TW_VEC(struct tw_page *) all;
    struct tw_intmap positions; /* in `all`, by number */
};

/* The page's content, or NULL. */
static inline void *tw_pages_find(const struct tw_pages *pages, uint64_t number)
{
    const uint64_t *position = tw_intmap_find(&pages->positions, number);
    return position ? pages->all.items[*position]->content : NULL;
}

__attribute__((returns_nonnull)) void *tw_pages_add(struct tw_pages *pages, uint64_t number);

/* The page's content, zeroed if it is new. */
static inline void *tw_pages_touch(struct tw_pages *pages, uint64_t number)
{
    void *content = tw_pages_find(pages, number);
    return content ? content : tw_pages_add(pages, number);
}

/* The last page of `all` takes the place of the one that is removed. */
void tw_pages_remove(struct tw_pages *pages, uint64_t number);

/* Leaves a table with no pages. */
void tw_pages_clear(struct tw_pages *pages);
