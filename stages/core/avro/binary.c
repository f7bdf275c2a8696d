#include "core/avro/binary.h"

#include "base/utf8.h"
#include "core/avro/text.h"

static inline struct tw_varint read_within(const uint8_t *at, size_t most_bytes)
{
    uint64_t zigzag = 0;
#pragma GCC unroll 10
    for (size_t i = 0; i < most_bytes; i++) {
        zigzag += (uint64_t)at[i] << 7 * i;
        if (at[i] < 0x80)
            return (struct tw_varint){tw_avro_unzigzag(zigzag), i + 1};
        zigzag -= (uint64_t)0x80 << 7 * i;
    }
    return (struct tw_varint){0};
}

/* With a constant bound the loop becomes a chain of branches, which beats any arithmetic on whole
 * words because a field's length seldom changes from one record to the next. */
struct tw_varint tw_avro_read_varint(const uint8_t *at, const uint8_t *end)
{
    size_t left = (size_t)(end - at);
    if (TW_USUALLY(left >= TW_AVRO_LONGEST_VARINT))
        return read_within(at, TW_AVRO_LONGEST_VARINT);
    return read_within(at, left);
}

__attribute__((flatten)) void tw_avro_get_longs_portably(struct tw_cursor *in, int64_t *items,
                                                         size_t count)
{
    struct tw_cursor copy;
    tw_avro_hand_over(in, &copy);
    for (size_t i = 0; i < count; i++)
        items[i] = tw_avro_take_varint(&copy);
    tw_avro_hand_back(&copy, in);
}

void tw_avro_put_float(struct tw_buf *out, float value)
{
    tw_avro_commit(out, tw_avro_write_float(tw_buf_reserve(out, sizeof value), value));
}

void tw_avro_put_double(struct tw_buf *out, double value)
{
    tw_avro_commit(out, tw_avro_write_double(tw_buf_reserve(out, sizeof value), value));
}

static bool is_ascii(struct tw_str text)
{
    uint64_t seen = 0;
    if (text.len < sizeof seen) {
        for (size_t i = 0; i < text.len; i++)
            seen |= (uint8_t)text.ptr[i];
    } else {
        for (size_t i = 0; i + sizeof seen < text.len; i += sizeof seen)
            seen |= tw_avro_word_at(text.ptr + i);
        seen |= tw_avro_word_at(text.ptr + text.len - sizeof seen);
    }
    return !(seen & TW_AVRO_TOP_BITS);
}

static bool is_valid(struct tw_str text)
{
    return is_ascii(text) || tw_utf8_valid_len(text) == text.len;
}

struct tw_str tw_avro_valid_text(struct tw_arena *arena, struct tw_str text)
{
    if (is_valid(text))
        return text;
    struct tw_buf repaired = {0};
    tw_utf8_add_repaired(&repaired, text);
    text = tw_arena_copy(arena, tw_buf_str(&repaired));
    tw_buf_free(&repaired);
    return text;
}

void tw_avro_put_string(struct tw_buf *out, struct tw_str text)
{
    if (is_valid(text)) {
        tw_avro_put_bytes(out, text);
        return;
    }
    struct tw_arena arena = {0};
    tw_avro_put_bytes(out, tw_avro_valid_text(&arena, text));
    tw_arena_free(&arena);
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
