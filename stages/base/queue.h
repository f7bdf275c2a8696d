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

/* Moves the items down once at least as many have left, which costs O(1) for each. */
#define TW_QUEUE_COMPACT(queue)                                                \
    ((queue)->head && (queue)->head >= TW_QUEUE_LEN(queue)                     \
         ? (TW_VEC_REMOVE(queue, 0, (queue)->head), (void)((queue)->head = 0)) \
         : (void)0)

#define TW_QUEUE_PUSH(queue, ...) (TW_QUEUE_COMPACT(queue), TW_VEC_PUSH(queue, __VA_ARGS__))

/* Makes `vec` a borrowed vector of the queue's items. */
#define TW_QUEUE_LEND(queue, vec) \
    ((vec)->items = TW_QUEUE_FRONT(queue), (vec)->len = TW_QUEUE_LEN(queue), (void)((vec)->cap = 0))

#define TW_QUEUE_HELD_BYTES(queue) ((queue)->cap * TW_VEC_ITEM_SIZE(queue))
#define TW_QUEUE_FREE(queue) (TW_VEC_FREE(queue), (void)((queue)->head = 0))
