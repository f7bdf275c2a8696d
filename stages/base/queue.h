/* First in, first out, of any type, with the items side by side. All zeros is an empty queue.
 * The macros evaluate `queue` more than once. */
#pragma once

#include "base/vec.h"

/* The items from `head` up to `len` are in it. */
#define TW_QUEUE(type)         \
    struct {                   \
        type *items;           \
        size_t len, cap, head; \
    }

#define TW_QUEUE_LEN(queue) ((queue)->len - (queue)->head)

/* The address of an item, counted from the oldest. It is valid until the next is added. */
#define TW_QUEUE_AT(queue, index) (&(queue)->items[(queue)->head + (index)])

/* The oldest item's address, or NULL. */
#define TW_QUEUE_FRONT(queue) (TW_QUEUE_LEN(queue) ? TW_QUEUE_AT(queue, 0) : NULL)

#define TW_QUEUE_POP(queue) ((void)(queue)->head++)

#define TW_QUEUE_MOVE_DOWN(queue) \
    (TW_VEC_REMOVE(queue, 0, (queue)->head), (void)((queue)->head = 0))

/* Moves the items down once at least as many have left, which costs O(1) for each. */
#define TW_QUEUE_COMPACT(queue) \
    ((queue)->head && (queue)->head >= TW_QUEUE_LEN(queue) ? TW_QUEUE_MOVE_DOWN(queue) : (void)0)

/* Gives back the room of a queue that has mostly drained. One of thousands that each fill and drain
 * in turn then takes memory that is still in the cache, rather than keep its own. */
#define TW_QUEUE_TRIM(queue)                                                                    \
    ((queue)->cap > 4 * TW_QUEUE_LEN(queue) + 8                                                 \
         ? (TW_QUEUE_MOVE_DOWN(queue),                                                          \
            (void)((queue)->items = tw_queue_refit((queue)->items, (queue)->len, &(queue)->cap, \
                                                   TW_VEC_ITEM_SIZE(queue))))                   \
         : (void)0)
void *tw_queue_refit(void *items, size_t len, size_t *cap, size_t item_size);

#define TW_QUEUE_PUSH(queue, ...) (TW_QUEUE_COMPACT(queue), TW_VEC_PUSH(queue, __VA_ARGS__))

/* Makes `vec` a borrowed vector of the queue's items. */
#define TW_QUEUE_LEND(queue, vec) \
    ((vec)->items = TW_QUEUE_FRONT(queue), (vec)->len = TW_QUEUE_LEN(queue), (void)((vec)->cap = 0))

#define TW_QUEUE_HELD_BYTES(queue) ((queue)->cap * TW_VEC_ITEM_SIZE(queue))
#define TW_QUEUE_FREE(queue) (TW_VEC_FREE(queue), (void)((queue)->head = 0))
