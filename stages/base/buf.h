/* A growing run of bytes. All zeros is an empty buffer. */
#pragma once

#include <stdarg.h>

#include "base/error.h"
#include "base/str.h"

struct tw_buf {
    char *data;
    size_t len, cap;
};

void tw_buf_grow(struct tw_buf *buf, size_t extra);

/* Room for `extra` more bytes: write there, then add to `len`. */
static inline char *tw_buf_reserve(struct tw_buf *buf, size_t extra)
{
    if (!buf->data || buf->cap - buf->len < extra)
        tw_buf_grow(buf, extra);
    return buf->data + buf->len;
}

static inline void tw_buf_add(struct tw_buf *buf, struct tw_str bytes)
{
    if (bytes.len) {
        memcpy(tw_buf_reserve(buf, bytes.len), bytes.ptr, bytes.len);
        buf->len += bytes.len;
    }
}

static inline void tw_buf_add_char(struct tw_buf *buf, char c)
{
    *tw_buf_reserve(buf, 1) = c;
    buf->len++;
}

static inline void tw_buf_add_text(struct tw_buf *buf, const char *text)
{
    tw_buf_add(buf, tw_str_of(text));
}

static inline void tw_buf_set(struct tw_buf *buf, struct tw_str bytes)
{
    buf->len = 0;
    tw_buf_add(buf, bytes);
}

static inline struct tw_str tw_buf_str(const struct tw_buf *buf)
{
    return (struct tw_str){buf->data, buf->len};
}

TW_PRINTF(2, 3) void tw_buf_printf(struct tw_buf *buf, const char *format, ...);
TW_PRINTF(2, 0) void tw_buf_vprintf(struct tw_buf *buf, const char *format, va_list args);

/* The content with a NUL after it, valid until the buffer next changes. */
const char *tw_buf_cstr(struct tw_buf *buf);

/* Removes the first `n` bytes. */
void tw_buf_consume(struct tw_buf *buf, size_t n);

/* Appends a whole file, refusing one of more than `limit_bytes`. */
enum tw_status tw_buf_read_file(struct tw_buf *buf, const char *path, size_t limit_bytes,
                                struct tw_error *err);

void tw_buf_free(struct tw_buf *buf);
