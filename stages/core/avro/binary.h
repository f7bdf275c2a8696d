/* Avro's binary encoding of single values: what the generated codecs are made of.
 * A reader that meets damage fails its cursor and returns zero. */
#pragma once

#include "base/arena.h"
#include "base/buf.h"
#include "base/cursor.h"

#define TW_AVRO_LONGEST_VARINT 10

static inline void tw_avro_put_long(struct tw_buf *out, int64_t value)
{
    uint64_t zigzag = (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
    char *start = tw_buf_reserve(out, TW_AVRO_LONGEST_VARINT);
    char *at = start;
    for (; zigzag >= 0x80; zigzag >>= 7)
        *at++ = (char)(zigzag | 0x80);
    *at++ = (char)zigzag;
    out->len += (size_t)(at - start);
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

struct tw_varint {
    uint64_t zigzag;
    size_t len; /* 0 if it is damaged or cut short */
};

/* It takes no cursor, so that a decoder can keep its own in registers. */
struct tw_varint tw_avro_read_varint(const uint8_t *at, const uint8_t *end);

static inline int64_t tw_avro_get_long(struct tw_cursor *in)
{
    struct tw_varint read = __builtin_expect(in->at < in->end && *in->at < 0x80, true)
                                ? (struct tw_varint){*in->at, 1}
                                : tw_avro_read_varint(in->at, in->end);
    in->at += read.len;
    if (read.len == 0)
        tw_cursor_fail(in);
    return (int64_t)(read.zigzag >> 1) ^ -(int64_t)(read.zigzag & 1);
}

static inline int32_t tw_avro_get_int(struct tw_cursor *in)
{
    int64_t value = tw_avro_get_long(in);
    if (value == (int32_t)value)
        return (int32_t)value;
    tw_cursor_fail(in);
    return 0;
}

/* An enum's symbol or a union's branch, out of `count`. */
static inline unsigned tw_avro_get_index(struct tw_cursor *in, size_t count)
{
    uint64_t index = (uint64_t)tw_avro_get_long(in);
    if (index < count)
        return (unsigned)index;
    tw_cursor_fail(in);
    return 0;
}

static inline bool tw_avro_get_boolean(struct tw_cursor *in)
{
    uint8_t byte = tw_cursor_u8(in);
    if (byte > 1)
        tw_cursor_fail(in);
    return byte == 1;
}

/* Bytes or a string, borrowed from the input. */
static inline struct tw_str tw_avro_get_bytes(struct tw_cursor *in)
{
    return tw_cursor_take(in, (size_t)tw_avro_get_long(in));
}

float tw_avro_get_float(struct tw_cursor *in);
double tw_avro_get_double(struct tw_cursor *in);

/* The number of items in the next block of an array or map; 0 at its end. A count that the input
 * is too short to hold, at `least_item_bytes` an item, is damage: nothing is allocated for it. */
size_t tw_avro_get_block(struct tw_cursor *in, size_t least_item_bytes);

/* Room in the arena for `extra` items after the `len` that `items` holds. `*room` starts at 0. */
void *tw_avro_extend(struct tw_arena *arena, void *items, size_t len, size_t extra, size_t *room,
                     size_t item_size);
