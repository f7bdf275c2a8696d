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
    struct tw_page *recent[2];  /* the last two that were touched; a loop often has two operands */
};

static inline void *tw_pages_find_recent(const struct tw_pages *pages, uint64_t number)
{
    for (size_t i = 0; i < 2; i++)
        if (pages->recent[i] && pages->recent[i]->number == number)
            return pages->recent[i]->content;
    return NULL;
}

/* The page's content, or NULL. */
static inline void *tw_pages_find(const struct tw_pages *pages, uint64_t number)
{
    void *content = tw_pages_find_recent(pages, number);
    const uint64_t *position = content ? NULL : tw_intmap_find(&pages->positions, number);
    return position ? pages->all.items[*position]->content : content;
}

/* Both give the page's content, zeroed if it is new, and make it recent. */
__attribute__((returns_nonnull)) void *tw_pages_fetch(struct tw_pages *pages, uint64_t number);
static inline void *tw_pages_touch(struct tw_pages *pages, uint64_t number)
{
    void *content = tw_pages_find_recent(pages, number);
    return content ? content : tw_pages_fetch(pages, number);
}

/* The last page of `all` takes the place of the one that is removed. */
void tw_pages_remove(struct tw_pages *pages, uint64_t number);

/* Leaves a table with no pages. */
void tw_pages_clear(struct tw_pages *pages);
