#include "base/arena.h"

#include <assert.h>
#include <sanitizer/asan_interface.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>

#define FIRST_BLOCK_BYTES 512
#define LARGEST_SHARED_BLOCK_BYTES TW_MIB(1)
#define LARGEST_KEPT_BLOCK_BYTES TW_MIB(4)

struct tw_arena_block {
    struct tw_arena_block *older;
    size_t used, size;
    alignas(max_align_t) char bytes[];
};

/* Under AddressSanitizer, the bytes of a block that nobody was given are poisoned. */
void *tw_arena_alloc(struct tw_arena *arena, size_t size)
{
    size_t padded = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    struct tw_arena_block *block = arena->newest;
    if (!block || block->size - block->used < padded) {
        size_t usual = TW_MIN(arena->held_bytes + FIRST_BLOCK_BYTES, LARGEST_SHARED_BLOCK_BYTES);
        size_t block_size = TW_MAX(padded, usual);
        block = tw_realloc(NULL, sizeof *block + block_size, 1);
        *block = (struct tw_arena_block){.older = arena->newest, .size = block_size};
        arena->newest = block;
        arena->held_bytes += block_size;
        ASAN_POISON_MEMORY_REGION(block->bytes, block_size);
    }
    char *given = block->bytes + block->used;
    block->used += padded;
    ASAN_UNPOISON_MEMORY_REGION(given, size);
    return memset(given, 0, size);
}

struct tw_str tw_arena_copy(struct tw_arena *arena, struct tw_str bytes)
{
    char *copy = tw_arena_alloc(arena, bytes.len + 1);
    if (bytes.len)
        memcpy(copy, bytes.ptr, bytes.len);
    return (struct tw_str){copy, bytes.len};
}

struct tw_str tw_arena_vprintf(struct tw_arena *arena, const char *format, va_list args)
{
    va_list copy;
    va_copy(copy, args);
    int len = vsnprintf(NULL, 0, format, copy);
    va_end(copy);
    assert(len >= 0);

    char *text = tw_arena_alloc(arena, (size_t)len + 1);
    vsnprintf(text, (size_t)len + 1, format, args);
    return (struct tw_str){text, (size_t)len};
}

struct tw_str tw_arena_printf(struct tw_arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    struct tw_str text = tw_arena_vprintf(arena, format, args);
    va_end(args);
    return text;
}

static void free_blocks(struct tw_arena_block *block)
{
    while (block) {
        struct tw_arena_block *older = block->older;
        free(block);
        block = older;
    }
}

void tw_arena_reset(struct tw_arena *arena)
{
    struct tw_arena_block *kept = arena->newest;
    if (!kept || kept->size > LARGEST_KEPT_BLOCK_BYTES) {
        tw_arena_free(arena);
        return;
    }
    free_blocks(kept->older);
    ASAN_POISON_MEMORY_REGION(kept->bytes, kept->used);
    kept->older = NULL;
    kept->used = 0;
    arena->held_bytes = kept->size;
}

void tw_arena_free(struct tw_arena *arena)
{
    free_blocks(arena->newest);
    *arena = (struct tw_arena){0};
}
