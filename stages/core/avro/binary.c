#include "core/avro/binary.h"

#include "base/utf8.h"

/* Packs the low 7 bits of each of 8 bytes, in three steps instead of eight. */
static uint64_t join_septets(uint64_t word)
{
    word = (word & 0x007F007F007F007FU) | (word & 0x7F007F007F007F00U) >> 1;
    word = (word & 0x00003FFF00003FFFU) | (word & 0x3FFF00003FFF0000U) >> 2;
    return (word & 0x000000000FFFFFFFU) | (word & 0x0FFFFFFF00000000U) >> 4;
}

struct tw_varint tw_avro_read_varint(const uint8_t *at, const uint8_t *end)
{
    size_t left = (size_t)(end - at);
    if (left >= 2 && at[0] >= 0x80 && at[1] < 0x80)
        return (struct tw_varint){(at[0] & 0x7FU) | (uint64_t)at[1] << 7, 2};
    struct tw_varint read = {0};
    if (left >= sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        word = le64toh(word);
        uint64_t last_bytes = ~word & 0x8080808080808080U;
        read =
            (struct tw_varint){join_septets(word & (last_bytes ^ (last_bytes - 1))), sizeof word};
        if (last_bytes)
            return (struct tw_varint){read.zigzag, (size_t)__builtin_ctzll(last_bytes) / 8 + 1};
    }
    while (read.len < TW_MIN(left, TW_AVRO_LONGEST_VARINT)) {
        uint8_t byte = at[read.len];
        read.zigzag |= (uint64_t)(byte & 0x7F) << 7 * read.len++;
        if (byte < 0x80)
            return read;
    }
    return (struct tw_varint){0};
}

void tw_avro_put_float(struct tw_buf *out, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = htole32(bits);
    tw_buf_add(out, TW_BYTES_OF(bits));
}

void tw_avro_put_double(struct tw_buf *out, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = htole64(bits);
    tw_buf_add(out, TW_BYTES_OF(bits));
}

void tw_avro_put_string(struct tw_buf *out, struct tw_str text)
{
    if (tw_utf8_valid_len(text) == text.len) {
        tw_avro_put_bytes(out, text);
        return;
    }
    struct tw_buf repaired = {0};
    tw_utf8_add_repaired(&repaired, text);
    tw_avro_put_bytes(out, tw_buf_str(&repaired));
    tw_buf_free(&repaired);
}

float tw_avro_get_float(struct tw_cursor *in)
{
    uint32_t bits = tw_cursor_le32(in);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

double tw_avro_get_double(struct tw_cursor *in)
{
    uint64_t bits = tw_cursor_le64(in);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

size_t tw_avro_get_block(struct tw_cursor *in, size_t least_item_bytes)
{
    int64_t written = tw_avro_get_long(in);
    uint64_t count = written < 0 ? -(uint64_t)written : (uint64_t)written;
    if (written < 0)
        tw_avro_get_long(in); /* the block's size in bytes */
    if (count > tw_cursor_left(in) / TW_MAX(least_item_bytes, 1)) {
        tw_cursor_fail(in);
        return 0;
    }
    return count;
}

void *tw_avro_extend(struct tw_arena *arena, void *items, size_t len, size_t extra, size_t *room,
                     size_t item_size)
{
    if (len + extra <= *room)
        return items;
    *room = TW_MAX(len + extra, 2 * len);
    void *grown = tw_arena_alloc(arena, *room * item_size);
    if (len)
        memcpy(grown, items, len * item_size);
    return grown;
}
