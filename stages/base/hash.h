/* Hashes that are equal on every machine and in every release: identifiers are made of them. */
#pragma once

#include "base/arena.h"

uint64_t tw_hash(struct tw_str bytes);

/* Continues a hash with one more part. ("ab", "c") and ("a", "bc") differ. */
uint64_t tw_hash_more(uint64_t hash, struct tw_str bytes);

/* 128 bits of the parts, as 32 hexadecimal digits. */
struct tw_str tw_hash_id(struct tw_arena *arena, const struct tw_str *parts, size_t count);
