#include "ship/stream.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#define INPUT_BYTES TW_KIB(64)
#define MAGIC_BYTES 4

enum codec { UNTOLD, PLAIN, GZIP, ZSTD };

struct tw_stream {
    int fd;
    bool never_waits;
    enum codec codec;
    struct tw_buf input; /* read from the descriptor; `unread` is what is left of it */
    struct tw_str unread;
    bool at_end;
    bool inside_frame;
    z_stream gzip;
    ZSTD_DStream *zstd;
};

static enum codec codec_of(struct tw_str head)
{
    if (tw_str_starts(head, "\x1F\x8B\x08"))
        return GZIP;
    bool skippable_frame = head.len && (head.ptr[0] & 0xF0) == 0x50 &&
                           tw_str_starts(tw_str_skip(head, 1), "\x2A\x4D\x18");
    return skippable_frame || tw_str_starts(head, "\x28\xB5\x2F\xFD") ? ZSTD : PLAIN;
}

bool tw_is_compressed(struct tw_str head)
{
    return codec_of(head) != PLAIN;
}

struct tw_stream *tw_stream_open(int fd)
{
    struct tw_stream *stream = TW_NEW(struct tw_stream);
    stream->fd = fd;
    return stream;
}

struct tw_stream *tw_stream_open_plain(int fd)
{
    struct tw_stream *stream = tw_stream_open(fd);
    stream->codec = PLAIN;
    return stream;
}

static enum tw_status read_once(struct tw_stream *stream, struct tw_buf *out, size_t limit_bytes,
                                struct tw_error *err)
{
    if (stream->never_waits && poll(&(struct pollfd){stream->fd, POLLIN}, 1, 0) <= 0)
        return TW_RETRY;
    char *room = tw_buf_reserve(out, limit_bytes);
    ssize_t got = TEMP_FAILURE_RETRY(read(stream->fd, room, limit_bytes));
    if (got < 0)
        return tw_fail(err, TW_BAD_RECORD, "cannot be read: %s", strerror(errno));
    out->len += (size_t)got;
    stream->at_end = got == 0;
    return TW_OK;
}

static enum tw_status tell_codec(struct tw_stream *stream, struct tw_error *err)
{
    while (stream->input.len < MAGIC_BYTES && !stream->at_end) {
        enum tw_status status =
            read_once(stream, &stream->input, MAGIC_BYTES - stream->input.len, err);
        if (status != TW_OK)
            return status;
    }
    stream->unread = tw_buf_str(&stream->input);
    stream->codec = codec_of(stream->unread);
    if (stream->codec == ZSTD)
        stream->zstd = ZSTD_createDStream();
    if ((stream->codec == ZSTD && !stream->zstd) ||
        (stream->codec == GZIP && inflateInit2(&stream->gzip, MAX_WBITS + 16) != Z_OK))
        return tw_fail(err, TW_BAD_RECORD, "no memory to decompress it");
    return TW_OK;
}

static enum tw_status step_gzip(struct tw_stream *stream, struct tw_buf *out, size_t room,
                                struct tw_error *err)
{
    /* Tape and block devices pad a finished file with zeros. */
    while (!stream->inside_frame && stream->unread.len && stream->unread.ptr[0] == '\0')
        stream->unread = tw_str_skip(stream->unread, 1);
    if (!stream->inside_frame && stream->unread.len == 0)
        return TW_OK;

    z_stream *z = &stream->gzip;
    z->next_in = (const Bytef *)stream->unread.ptr;
    z->avail_in = (uInt)stream->unread.len;
    z->next_out = (Bytef *)tw_buf_reserve(out, room);
    z->avail_out = (uInt)room;
    int result = inflate(z, Z_NO_FLUSH);
    stream->unread = tw_str_skip(stream->unread, stream->unread.len - z->avail_in);
    out->len += room - z->avail_out;
    stream->inside_frame = result != Z_STREAM_END;
    if (result == Z_STREAM_END)
        inflateReset(z);
    else if (result != Z_OK && result != Z_BUF_ERROR)
        return tw_fail(err, TW_BAD_RECORD, "damaged gzip data: %s",
                       z->msg ? z->msg : zError(result));
    return TW_OK;
}

static enum tw_status step_zstd(struct tw_stream *stream, struct tw_buf *out, size_t room,
                                struct tw_error *err)
{
    ZSTD_inBuffer from = {stream->unread.ptr, stream->unread.len, 0};
    ZSTD_outBuffer to = {tw_buf_reserve(out, room), room, 0};
    size_t result = ZSTD_decompressStream(stream->zstd, &to, &from);
    stream->unread = tw_str_skip(stream->unread, from.pos);
    out->len += to.pos;
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
        return tw_fail(err, TW_BAD_RECORD,
                       "its zstd window is larger than 128 MiB: compress it without --long");
    if (ZSTD_isError(result))
        return tw_fail(err, TW_BAD_RECORD, "damaged zstd data: %s", ZSTD_getErrorName(result));
    if (from.pos || to.pos)
        stream->inside_frame = result != 0;
    return TW_OK;
}

static enum tw_status read_compressed(struct tw_stream *stream, struct tw_buf *out,
                                      size_t limit_bytes, struct tw_error *err)
{
    for (size_t full = out->len + limit_bytes; out->len < full;) {
        if (stream->unread.len == 0 && !stream->at_end) {
            stream->input.len = 0;
            enum tw_status status = read_once(stream, &stream->input, INPUT_BYTES, err);
            if (status != TW_OK)
                return status;
            stream->unread = tw_buf_str(&stream->input);
        }
        size_t before = out->len;
        if ((stream->codec == GZIP ? step_gzip : step_zstd)(stream, out, full - before, err) !=
            TW_OK)
            return TW_BAD_RECORD;
        if (stream->at_end && out->len == before)
            return stream->inside_frame
                       ? tw_fail(err, TW_BAD_RECORD, "the compressed data is cut short")
                       : TW_OK;
    }
    return TW_OK;
}

enum tw_status tw_stream_read(struct tw_stream *stream, struct tw_buf *out, size_t limit_bytes,
                              struct tw_error *err)
{
    enum tw_status status = stream->codec == UNTOLD ? tell_codec(stream, err) : TW_OK;
    if (status != TW_OK)
        return status;
    if (stream->codec != PLAIN)
        return read_compressed(stream, out, limit_bytes, err);

    struct tw_str magic = tw_str_take(stream->unread, limit_bytes);
    tw_buf_add(out, magic);
    stream->unread = tw_str_skip(stream->unread, magic.len);
    if (magic.len == limit_bytes || stream->at_end)
        return TW_OK;
    return read_once(stream, out, limit_bytes - magic.len, err);
}

void tw_stream_never_wait(struct tw_stream *stream)
{
    stream->never_waits = true;
}

void tw_stream_close(struct tw_stream *stream)
{
    if (!stream)
        return;
    if (stream->codec == GZIP)
        inflateEnd(&stream->gzip);
    ZSTD_freeDStream(stream->zstd);
    tw_buf_free(&stream->input);
    close(stream->fd);
    free(stream);
}
