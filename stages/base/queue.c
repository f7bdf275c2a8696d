#include "base/queue.h"

/* A new block, since shrinking the old one would leave a hole that its next filling cannot use. */
void *tw_queue_refit(void *items, size_t len, size_t *cap, size_t item_size)
{
    *cap = 0;
    void *fitted = len ? tw_vec_grow(items, len, cap, 0, item_size) : NULL;
    free(items);
    return fitted;
}
