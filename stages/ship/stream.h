/* The bytes of a file or pipe, decompressed if they are gzip or zstd, which is told by content. */
#pragma once

#include "base/buf.h"

/* Takes the descriptor over.
 */
struct tw_stream *tw_stream_open(int fd);

/* The same, but never decompresses: for a place in a file that may hold any bytes. */
struct tw_stream *tw_stream_open_plain(int fd);

/* Appends up to `limit_bytes`, and fewer only at the end or if a pipe has no more for now.
 * It appends nothing at the end. On failure, what came before it is appended. */
enum tw_status tw_stream_read(struct tw_stream *stream, struct tw_buf *out, size_t limit_bytes,
                              struct tw_error *err);

/* From now on, a pipe that is empty for now gives TW_RETRY. */
void tw_stream_never_wait(struct tw_stream *stream);

void tw_stream_close(struct tw_stream *stream);

bool tw_is_compressed(struct tw_str head);
