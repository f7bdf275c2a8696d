/* Avro's binary encoding of single values: what the generated codecs are made of.
 * A reader that meets damage fails its cursor and returns zero. */
#pragma once

#include "base/arena.h"
#include "base/buf.h"
#include "base/cursor.h"

#define TW_AVRO_LONGEST_VARINT 10

/* The `write` functions share one reservation among several values. Each needs room for the
 * longest varint at `at`, and returns where its value ends. */

static inline char *tw_avro_write_long(char *at, int64_t value)
{
    uint64_t zigzag = (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
#pragma GCC unroll 4
    for (; zigzag >= 0x80; zigzag >>= 7)
        *at++ = (char)(zigzag | 0x80);
    *at = (char)zigzag;
    return at + 1;
}

static inline char *tw_avro_write_boolean(char *at, bool value)
{
    *at = (char)value;
    return at + 1;
}

static inline char *tw_avro_write_float(char *at, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = htole32(bits);
    memcpy(at, &bits, sizeof bits);
    return at + sizeof bits;
}

static inline char *tw_avro_write_double(char *at, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = htole64(bits);
    memcpy(at, &bits, sizeof bits);
    return at + sizeof bits;
}

/* Adds to the buffer what was written in its reserved room, up to `at`. */
static inline void tw_avro_commit(struct tw_buf *out, const char *at)
{
    out->len = (size_t)(at - out->data);
}

/* The `put` functions make their own room. */

static inline void tw_avro_put_long(struct tw_buf *out, int64_t value)
{
    tw_avro_commit(out, tw_avro_write_long(tw_buf_reserve(out, TW_AVRO_LONGEST_VARINT), value));
}

static inline void tw_avro_put_boolean(struct tw_buf *out, bool value)
{
    tw_buf_add_char(out, (char)value);
}

static inline void tw_avro_put_bytes(struct tw_buf *out, struct tw_str bytes)
{
    tw_avro_put_long(out, (int64_t)bytes.len);
    tw_buf_add(out, bytes);
}

void tw_avro_put_float(struct tw_buf *out, float value);
void tw_avro_put_double(struct tw_buf *out, double value);

/* Other readers refuse a string that is not UTF-8, so invalid bytes are written as U+FFFD. */
void tw_avro_put_string(struct tw_buf *out, struct tw_str text);

#define TW_AVRO_TOP_BITS 0x8080808080808080U /* in a varint, they say that another byte follows */

static inline uint64_t tw_avro_word_at(const void *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return le64toh(word);
}

static inline int64_t tw_avro_unzigzag(uint64_t zigzag)
{
    return (int64_t)(zigzag >> 1) ^ -(int64_t)(zigzag & 1);
}

struct tw_varint {
    int64_t value;
    size_t len; /* 0 if it is damaged or cut short */
};

/* It takes no cursor, so that a decoder can keep its own in registers. */
struct tw_varint tw_avro_read_varint(const uint8_t *at, const uint8_t *end);

/* Takes the next number if it is from 0 to 8,191, as most are. Its lowest bit is its sign. */
static inline bool tw_avro_take_small(struct tw_cursor *in, uint32_t *value)
{
    if (!TW_USUALLY(in->at < in->end))
        return false;
    uint32_t first = in->at[0];
    if (TW_USUALLY((first & 0x81) == 0)) {
        *value = first / 2;
        in->at += 1;
        return true;
    }
    if (first & 1 || in->at + 1 == in->end || in->at[1] >= 0x80)
        return false;
    *value = (first & 0x7F) / 2 + in->at[1] * 64U;
    in->at += 2;
    return true;
}

/* Takes the next number if it has 7 or 8 bytes, as addresses and times do. */
static inline bool tw_avro_take_wide(struct tw_cursor *in, int64_t *value)
{
    uint64_t word = TW_USUALLY(tw_cursor_left(in) >= sizeof word) ? tw_avro_word_at(in->at) : 0;
    uint64_t first_seven = word & UINT64_MAX >> 8;
    if ((word & TW_AVRO_TOP_BITS) == TW_AVRO_TOP_BITS >> 8) {
        in->at += 8;
    } else if ((first_seven & TW_AVRO_TOP_BITS) == TW_AVRO_TOP_BITS >> 16) {
        word = first_seven;
        in->at += 7;
    } else {
        return false;
    }
    /* Closes the gaps between the septets: within pairs, then fours, then all. */
    word &= ~TW_AVRO_TOP_BITS;
    word -= (word & 0x7F007F007F007F00U) >> 1;
    word -= 3 * ((word & 0x3FFF00003FFF0000U) >> 2);
    *value = tw_avro_unzigzag((uint32_t)word | word >> 32 << 28);
    return true;
}

static inline int64_t tw_avro_take_varint(struct tw_cursor *in)
{
    struct tw_varint read = tw_avro_read_varint(in->at, in->end);
    in->at += read.len;
    if (!TW_USUALLY(read.len))
        tw_cursor_fail(in);
    return read.value;
}

static inline int64_t tw_avro_get_long(struct tw_cursor *in)
{
    uint32_t small;
    int64_t wide;
    if (tw_avro_take_small(in, &small))
        return small;
    return tw_avro_take_wide(in, &wide) ? wide : tw_avro_take_varint(in);
}

/* The same in less code, for a long that counts something. */
static inline int64_t tw_avro_get_count(struct tw_cursor *in)
{
    uint32_t small;
    return tw_avro_take_small(in, &small) ? small : tw_avro_take_varint(in);
}

static inline int32_t tw_avro_get_int(struct tw_cursor *in)
{
    uint32_t small;
    if (tw_avro_take_small(in, &small))
        return (int32_t)small;
    int64_t value = tw_avro_take_varint(in);
    if (TW_USUALLY(value == (int32_t)value))
        return (int32_t)value;
    tw_cursor_fail(in);
    return 0;
}

/* An enum's symbol or a union's branch, out of `count`. */
static inline unsigned tw_avro_get_index(struct tw_cursor *in, size_t count)
{
    uint64_t index = (uint64_t)tw_avro_get_count(in);
    if (TW_USUALLY(index < count))
        return (unsigned)index;
    tw_cursor_fail(in);
    return 0;
}

static inline bool tw_avro_get_boolean(struct tw_cursor *in)
{
    if (TW_USUALLY(in->at < in->end && *in->at <= 1))
        return *in->at++;
    tw_cursor_skip(in, 1);
    tw_cursor_fail(in);
    return false;
}

/* Bytes or a string, borrowed from the input. */
static inline struct tw_str tw_avro_get_bytes(struct tw_cursor *in)
{
    size_t len = (size_t)tw_avro_get_count(in);
    if (TW_USUALLY(len <= tw_cursor_left(in)))
        return tw_cursor_take(in, len);
    tw_cursor_fail(in);
    return (struct tw_str){0};
}

static inline float tw_avro_get_float(struct tw_cursor *in)
{
    uint32_t bits = tw_cursor_le32(in);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline double tw_avro_get_double(struct tw_cursor *in)
{
    uint64_t bits = tw_cursor_le64(in);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The number of items in the next block of an array or map; 0 at its end. A count that the input
 * is too short to hold, at `least_item_bytes` an item, is damage: nothing is allocated for it. */
static inline size_t tw_avro_get_block(struct tw_cursor *in, size_t least_item_bytes)
{
    int64_t written = tw_avro_get_count(in);
    uint64_t count = written < 0 ? -(uint64_t)written : (uint64_t)written;
    if (!TW_USUALLY(written >= 0))
        tw_avro_get_count(in); /* the block's size in bytes */
    if (TW_USUALLY(count <= tw_cursor_left(in) / TW_MAX(least_item_bytes, 1)))
        return count;
    tw_cursor_fail(in);
    return 0;
}

/* The items of a block of longs, with vector instructions where there are any, and without. */
void tw_avro_get_longs(struct tw_cursor *in, int64_t *items, size_t count);
void tw_avro_get_longs_portably(struct tw_cursor *in, int64_t *items, size_t count);

/* Copies a cursor member by member: wider moves would wait for the narrow stores before them. */
static inline void tw_avro_hand_over(const struct tw_cursor *from, struct tw_cursor *to)
{
    to->at = from->at;
    to->end = from->end;
    to->failed = from->failed;
}

/* Brings a cursor up to where its copy has got. */
static inline void tw_avro_hand_back(const struct tw_cursor *from, struct tw_cursor *to)
{
    to->at = from->at;
    if (!TW_USUALLY(!from->failed))
        tw_cursor_fail(to);
}

/* Room in the arena for `extra` items after the `len` that `items` holds. `*room` starts at 0. */
void *tw_avro_extend(struct tw_arena *arena, void *items, size_t len, size_t extra, size_t *room,
                     size_t item_size);
