#include "base/hash.h"

#include <inttypes.h>
#include <xxhash.h>

uint64_t tw_hash(struct tw_str bytes)
{
    return XXH3_64bits(bytes.ptr, bytes.len);
}

uint64_t tw_hash_more(uint64_t hash, struct tw_str bytes)
{
    return XXH3_64bits_withSeed(bytes.ptr, bytes.len, hash);
}

struct tw_str tw_hash_id(struct tw_arena *arena, const struct tw_str *parts, size_t count)
{
    uint64_t high = 0;
    uint64_t low = 0;
    for (size_t i = 0; i < count; i++) {
        XXH128_hash_t part = XXH3_128bits_withSeed(parts[i].ptr, parts[i].len, low);
        high = high * 3 + part.high64;
        low = part.low64;
    }
    return tw_arena_printf(arena, "%016" PRIx64 "%016" PRIx64, high, low);
}
