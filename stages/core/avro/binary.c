#include "core/avro/binary.h"

#include "base/utf8.h"

/* Packs the low 7 bits of each of 8 bytes, in three steps instead of eight. */
static uint64_t join_septets(uint64_t word)
{
    word = (word & 0x007F007F007F007FU) | (word & 0x7F007F007F007F00U) >> 1;
    word = (word & 0x00003FFF00003FFFU) | (word & 0x3FFF00003FFF0000U) >> 2;
    return (word & 0x000000000FFFFFFFU) | (word & 0x0FFFFFFF00000000U) >> 4;
}

uint64_t tw_avro_get_varint(struct tw_cursor *in)
{
    const uint8_t *at = in->at;
    uint64_t value = 0;
    unsigned shift = 0;
    if (tw_cursor_left(in) >= sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        word = le64toh(word);
        uint64_t last_bytes = ~word & 0x8080808080808080U;
        value = join_septets(word & (last_bytes ^ (last_bytes - 1)));
        if (last_bytes) {
            in->at += __builtin_ctzll(last_bytes) / 8 + 1;
            return value;
        }
        at += sizeof word;
        shift = 7 * sizeof word;
    }
    for (; at < in->end && shift < 64; shift += 7) {
        uint8_t byte = *at++;
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80) {
            in->at = at;
            return value;
        }
    }
    tw_cursor_fail(in);
    return 0;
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
