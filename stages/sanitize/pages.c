#include "sanitize/pages.h"

#include "base/alloc.h"

/* The charge does not depend on how tables have grown, so it is the same after a restart. */
static size_t page_charge(const struct tw_pages *pages)
{
    return sizeof(struct tw_page) + pages->content_bytes + 4 * sizeof(struct tw_intmap_slot);
}

static struct tw_page *add_page(struct tw_pages *pages, uint64_t number)
{
    struct tw_page *page = tw_alloc(sizeof *page + pages->content_bytes);
    page->number = number;
    *tw_intmap_put(&pages->positions, number) = pages->all.len;
    TW_VEC_PUSH(&pages->all, page);
    *pages->held_bytes += page_charge(pages);
    return page;
}

void *tw_pages_fetch(struct tw_pages *pages, uint64_t number)
{
    const uint64_t *position = tw_intmap_find(&pages->positions, number);
    pages->recent[1] = pages->recent[0];
    pages->recent[0] = position ? pages->all.items[*position] : add_page(pages, number);
    return pages->recent[0]->content;
}

void tw_pages_remove(struct tw_pages *pages, uint64_t number)
{
    const uint64_t *found = tw_intmap_find(&pages->positions, number);
    if (!found)
        return;
    uint64_t position = *found;
    struct tw_page *removed = pages->all.items[position];
    struct tw_page *last = pages->all.items[--pages->all.len];
    pages->all.items[position] = last;
    *tw_intmap_put(&pages->positions, last->number) = position;
    tw_intmap_remove(&pages->positions, number);
    free(removed);
    pages->recent[0] = pages->recent[1] = NULL;
    *pages->held_bytes -= page_charge(pages);
}

void tw_pages_clear(struct tw_pages *pages)
{
    *pages->held_bytes -= pages->all.len * page_charge(pages);
    TW_VEC_EACH (page, &pages->all)
        free(*page);
    TW_VEC_FREE(&pages->all);
    tw_intmap_free(&pages->positions);
    *pages = (struct tw_pages){pages->content_bytes, pages->held_bytes};
}
