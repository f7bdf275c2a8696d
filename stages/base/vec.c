#include "base/vec.h"

#include <assert.h>
#include <stdbool.h>

#include "base/alloc.h"

void *tw_vec_grow(void *items, size_t len, size_t *cap, size_t extra, size_t item_size)
{
    bool borrowed = *cap == 0;
    *cap = TW_MAX(len + extra, len + len / 2 + 4);
    void *grown = tw_realloc(borrowed ? NULL : items, *cap, item_size);
    if (borrowed && len)
        memcpy(grown, items, len * item_size);
    return grown;
}

size_t tw_vec_make_gap(void *items, size_t *len, size_t index, size_t item_size)
{
    assert(index <= *len);
    char *at = (char *)items + index * item_size;
    memmove(at + item_size, at, ((*len)++ - index) * item_size);
    return index;
}

void tw_vec_remove(void *items, size_t *len, size_t index, size_t count, size_t item_size)
{
    assert(index + count <= *len);
    *len -= count;
    if (count && index < *len) {
        char *at = (char *)items + index * item_size;
        memmove(at, at + count * item_size, (*len - index) * item_size);
    }
}
