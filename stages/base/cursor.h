/* The one place that checks bounds when reading binary data. A failure sticks, and every later
 * read gives zero, so a decoder reads like its layout table and tests `failed` once. */
#pragma once

#include <endian.h>

#include "base/str.h"

struct tw_cursor {
    const uint8_t *at, *end;
    bool failed;
};

static inline struct tw_cursor tw_cursor_on(struct tw_str bytes)
{
    const uint8_t *start = (const uint8_t *)(bytes.ptr ? bytes.ptr : "");
    return (struct tw_cursor){start, start + bytes.len, false};
}

static inline size_t tw_cursor_left(const struct tw_cursor *c)
{
    return (size_t)(c->end - c->at);
}

static inline struct tw_str tw_cursor_rest(const struct tw_cursor *c)
{
    return (struct tw_str){(const char *)c->at, tw_cursor_left(c)};
}

/* Nothing more can be read; `at` stays where the trouble was. */
static inline void tw_cursor_fail(struct tw_cursor *c)
{
    c->failed = true;
    c->end = c->at;
}

/* The next `n` bytes, borrowed. */
static inline struct tw_str tw_cursor_take(struct tw_cursor *c, size_t n)
{
    if (n > tw_cursor_left(c)) {
        tw_cursor_fail(c);
        return (struct tw_str){0};
    }
    c->at += n;
    return (struct tw_str){(const char *)c->at - n, n};
}

static inline void tw_cursor_skip(struct tw_cursor *c, size_t n)
{
    tw_cursor_take(c, n);
}

static inline void tw_cursor_copy(struct tw_cursor *c, void *out, size_t n)
{
    struct tw_str bytes = tw_cursor_take(c, n);
    if (bytes.len)
        memcpy(out, bytes.ptr, n);
    else
        memset(out, 0, n);
}

static inline uint8_t tw_cursor_u8(struct tw_cursor *c)
{
    uint8_t value;
    tw_cursor_copy(c, &value, sizeof value);
    return value;
}

static inline uint16_t tw_cursor_le16(struct tw_cursor *c)
{
    uint16_t value;
    tw_cursor_copy(c, &value, sizeof value);
    return le16toh(value);
}

static inline uint32_t tw_cursor_le32(struct tw_cursor *c)
{
    uint32_t value;
    tw_cursor_copy(c, &value, sizeof value);
    return le32toh(value);
}

static inline uint64_t tw_cursor_le64(struct tw_cursor *c)
{
    uint64_t value;
    tw_cursor_copy(c, &value, sizeof value);
    return le64toh(value);
}
