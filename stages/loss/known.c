#include "loss/known.h"

#include "base/alloc.h"

void tw_known_put(struct known_table *table, uint64_t key, struct known known)
{
    uint64_t *page = tw_intmap_put(&table->index, key / KNOWN_PAGE_IDS);
    if (*page == 0) {
        struct known_page *added = TW_NEW(struct known_page);
        added->first_key = key - key % KNOWN_PAGE_IDS;
        TW_VEC_PUSH(&table->pages, added);
        *page = table->pages.len;
    }
    struct known *entry = &table->pages.items[*page - 1]->ids[key % KNOWN_PAGE_IDS];
    table->len += entry->serial == 0;
    *entry = known;
}

const struct known *tw_known_next(const struct known_table *table, size_t *place, uint64_t *key)
{
    while (*place < table->pages.len * KNOWN_PAGE_IDS) {
        const struct known_page *page = table->pages.items[*place / KNOWN_PAGE_IDS];
        size_t id = (*place)++ % KNOWN_PAGE_IDS;
        *key = page->first_key + id;
        if (page->ids[id].serial)
            return &page->ids[id];
    }
    return NULL;
}

size_t tw_known_held_bytes(const struct known_table *table)
{
    return table->pages.len * sizeof(struct known_page) +
           table->pages.cap * sizeof(struct known_page *) + tw_intmap_held_bytes(&table->index);
}

void tw_known_free(struct known_table *table)
{
    TW_VEC_EACH (page, &table->pages)
        free(*page);
    TW_VEC_FREE(&table->pages);
    tw_intmap_free(&table->index);
    table->len = 0;
}
