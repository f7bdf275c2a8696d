/* The packet stream that a program under Ascend's mssanitizer sends to the tool. A chunk packet is
 * megabytes of mostly zeros, so the stream is read in steps, each of which skips some bytes and
 * then gathers a few. All integers are little-endian. */
#pragma once

#include "base/intmap.h"
#include "decode/access/batch.h"
#include "schemas/mssanitizer_state.h"

struct tw_packet_stream {
    /* Its lists are owned. Its strings and `exports` are only filled in to save it. */
    struct tw_mssanitizer_state at;
    struct tw_buf gathered, kernel, module_id, global_head;
    struct tw_map exports;     /* of uint64_t */
    struct tw_intmap site_ids; /* by program counter */
    struct tw_access_sender out;
    struct tw_decoding *d; /* during a call */
};

/* Fields of a structure; 0 if it is too short to hold them. */
#define TW_DEFINE_FIELD(name, type, read)                                  \
    static inline type name(struct tw_str bytes, size_t offset)            \
    {                                                                      \
        struct tw_cursor field = tw_cursor_on(tw_str_skip(bytes, offset)); \
        return read(&field);                                               \
    }
TW_DEFINE_FIELD(tw_u8_at, uint8_t, tw_cursor_u8)
TW_DEFINE_FIELD(tw_u16_at, uint16_t, tw_cursor_le16)
TW_DEFINE_FIELD(tw_u32_at, uint32_t, tw_cursor_le32)
TW_DEFINE_FIELD(tw_u64_at, uint64_t, tw_cursor_le64)
#undef TW_DEFINE_FIELD

/* stream.c */
void tw_stream_expect(struct tw_packet_stream *s, enum tw_mssanitizer_step step, uint64_t skip,
                      uint64_t need);
/* Passes over the rest of a packet that has a length. */
void tw_stream_next_packet(struct tw_packet_stream *s);
struct tw_origin tw_stream_place(const struct tw_packet_stream *s);

/* stream_host.c */
/* The size of a packet's body; 0 if its type has no fixed one. */
size_t tw_stream_body_bytes(uint32_t type);
void tw_stream_take_body(struct tw_packet_stream *s, struct tw_str body);
void tw_stream_export(struct tw_packet_stream *s, struct tw_str name, uint64_t size);

/* stream_chunk.c: each step of a chunk packet. */
void tw_stream_begin_chunk(struct tw_packet_stream *s, uint64_t length);
void tw_stream_take_chunk_part(struct tw_packet_stream *s, struct tw_str part);

/* stream_errors.c: the records of one thread. Returns false if they are malformed. */
bool tw_stream_take_errors(struct tw_packet_stream *s, struct tw_str area);
struct tw_frame tw_stream_frame(const struct tw_packet_stream *s, uint64_t pc);

/* stream_footprints.c */
void tw_stream_end_footprint(struct tw_packet_stream *s);
void tw_stream_end_footprints(struct tw_packet_stream *s);
