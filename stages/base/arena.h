/* Memory that is handed out piece by piece and released all at once. All zeros is an empty arena.
 */
#pragma once

#include <stdarg.h>

#include "base/alloc.h"
#include "base/str.h"

struct tw_arena {
    struct tw_arena_block *newest;
    size_t held_bytes;
};

/* Zeroed, and aligned for any type. */
__attribute__((returns_nonnull)) void *tw_arena_alloc(struct tw_arena *arena, size_t size);
#define TW_ARENA_ARRAY(arena, type, count) ((type *)tw_arena_alloc(arena, sizeof(type) * (count)))

/* These two put a NUL after the result, so its `ptr` is also a C string. */
struct tw_str tw_arena_copy(struct tw_arena *arena, struct tw_str bytes);
TW_PRINTF(2, 3) struct tw_str tw_arena_printf(struct tw_arena *arena, const char *format, ...);
TW_PRINTF(2, 0)
struct tw_str tw_arena_vprintf(struct tw_arena *arena, const char *format, va_list args);

/* Gives a borrowed vector (see vec.h) `count` zeroed items that live in the arena. */
#define TW_ARENA_LIST(arena, vec, count)   \
    ((vec)->len = (count), (vec)->cap = 0, \
     (void)((vec)->items = tw_arena_alloc(arena, sizeof(__typeof__(*(vec)->items)) * (vec)->len)))

/* Invalidates everything handed out, keeping one block for reuse. */
void tw_arena_reset(struct tw_arena *arena);
void tw_arena_free(struct tw_arena *arena);
