#include "base/buf.h"

#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

void tw_buf_grow(struct tw_buf *buf, size_t extra)
{
    buf->cap = TW_MAX(buf->len + extra, buf->cap + buf->cap / 2 + 64);
    buf->data = tw_realloc(buf->data, buf->cap, 1);
}

void tw_buf_vprintf(struct tw_buf *buf, const char *format, va_list args)
{
    for (size_t need = 64;;) {
        char *at = tw_buf_reserve(buf, need);
        va_list copy;
        va_copy(copy, args);
        int len = vsnprintf(at, buf->cap - buf->len, format, copy);
        va_end(copy);
        assert(len >= 0);
        need = (size_t)len + 1;
        if (need <= buf->cap - buf->len) {
            buf->len += (size_t)len;
            return;
        }
    }
}

void tw_buf_printf(struct tw_buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tw_buf_vprintf(buf, format, args);
    va_end(args);
}

const char *tw_buf_cstr(struct tw_buf *buf)
{
    *tw_buf_reserve(buf, 1) = '\0';
    return buf->data;
}

void tw_buf_consume(struct tw_buf *buf, size_t n)
{
    assert(n <= buf->len);
    buf->len -= n;
    if (n && buf->len)
        memmove(buf->data, buf->data + n, buf->len);
}

enum tw_status tw_buf_read_file(struct tw_buf *buf, const char *path, size_t limit_bytes,
                                struct tw_error *err)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return tw_fail(err, TW_FATAL, "%s: %s", path, strerror(errno));

    size_t start = buf->len;
    while (!feof(file) && !ferror(file) && buf->len - start <= limit_bytes) {
        char *room = tw_buf_reserve(buf, BUFSIZ);
        buf->len += fread(room, 1, BUFSIZ, file);
    }

    enum tw_status status = TW_OK;
    if (ferror(file))
        status = tw_fail(err, TW_FATAL, "%s: %s", path, strerror(errno));
    else if (buf->len - start > limit_bytes)
        status =
            tw_fail(err, TW_FATAL, "%s: larger than the limit of %zu bytes", path, limit_bytes);
    fclose(file);
    return status;
}

void tw_buf_free(struct tw_buf *buf)
{
    free(buf->data);
    *buf = (struct tw_buf){0};
}
