#include "ship/growing.h"

#include <errno.h>
#include <unistd.h>

#define PRIMING_STEP_BYTES TW_KIB(128)

struct tw_growing *tw_growing_open(int fd, const struct tw_place *place, struct tw_buf *buffer)
{
    struct tw_growing *growing = TW_NEW(struct tw_growing);
    *growing = (struct tw_growing){.fd = fd, .place = *place, .buffer = buffer};
    return growing;
}

void tw_growing_switch(struct tw_growing *growing, int fd)
{
    close(growing->fd);
    growing->fd = fd;
    growing->truncated = false;
}

/* Reading may resume in the middle of a secret. */
static void prime_redactor(struct tw_growing *growing)
{
    struct tw_buf bytes = {0};
    uint64_t end = growing->place.offset;
    for (uint64_t at = end - TW_MIN(end, TW_REDACTOR_LEAD_IN_BYTES); at < end;
         at += PRIMING_STEP_BYTES) {
        tw_read_at(growing->fd, at, TW_MIN(end - at, PRIMING_STEP_BYTES), &bytes);
        tw_redact(&growing->redactor, bytes.data, bytes.len);
    }
    tw_buf_free(&bytes);
    growing->primed = true;
}

/* One read brings the bytes before the place together with the new ones, so no truncation can slip
 * between checking and reading, however fast the file grows back. */
static enum tw_reading growing_next(void *reader, size_t chunk_bytes, struct tw_raw *chunk)
{
    struct tw_growing *growing = reader;
    struct tw_place *place = &growing->place;
    struct tw_buf *buffer = growing->buffer;
    size_t known = TW_MIN(place->offset, TW_WITNESS_BYTES);
    if (growing->truncated || growing->failed)
        return TW_READ_NOTHING_YET;
    chunk->offset = place->offset;
    if (!tw_read_at(growing->fd, place->offset - known, known + chunk_bytes, buffer)) {
        tw_buf_printf(buffer, "cannot be read: %s", strerror(errno));
        chunk->problem = tw_buf_str(buffer);
        growing->failed = true;
        return TW_READ_CHUNK;
    }

    struct tw_str bytes = tw_buf_str(buffer);
    chunk->bytes = tw_str_skip(bytes, known);
    growing->truncated = tw_witness_hash(tw_str_take(bytes, known)) != place->tail_hash ||
                         ((chunk->bytes.len || !known) && !tw_place_has_head(place, growing->fd));
    if (growing->truncated || chunk->bytes.len == 0)
        return TW_READ_NOTHING_YET;

    if (!growing->primed)
        prime_redactor(growing);
    if (chunk->bytes.len == chunk_bytes)
        growing->size_seen = tw_size_of_open(growing->fd);
    place->offset += chunk->bytes.len;
    place->tail_hash =
        tw_witness_hash(tw_str_skip(bytes, bytes.len - TW_MIN(bytes.len, TW_WITNESS_BYTES)));
    tw_redact(&growing->redactor, buffer->data + known, chunk->bytes.len);
    return TW_READ_CHUNK;
}

static uint64_t growing_bookmark(const void *reader)
{
    const struct tw_growing *growing = reader;
    return growing->place.tail_hash;
}

static void growing_close(void *reader)
{
    struct tw_growing *growing = reader;
    close(growing->fd);
    free(growing);
}

const struct tw_reader tw_growing_reader = {
    .next = growing_next,
    .bookmark = growing_bookmark,
    .close = growing_close,
};
