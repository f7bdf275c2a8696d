/* The mssanitizer format: framing. A packet is a u32 type, then a body of a fixed size or a u64
 * length and that many bytes. Nothing marks where one starts, so damage ends the stream. */
#include "decode/access/stream.h"

#include <inttypes.h>

#include "base/elf.h"
#include "decode/format.h"

enum { PACKET_DEVICE = 0, PACKET_BINARY = 2, PACKET_LOG = 3, PACKET_CHUNK = 1001 };

#define LARGEST_BINARY_BYTES TW_MIB(32)
#define LARGEST_PACKET_BYTES TW_MIB(64 * 1024)

static bool has_length(uint32_t type)
{
    return type == PACKET_BINARY || type == PACKET_LOG || type == PACKET_CHUNK;
}

/* A stream starts with the device's packet, which has a small chip number. */
static bool stream_sniff(struct tw_str head)
{
    size_t second = 4 + tw_stream_body_bytes(PACKET_DEVICE);
    uint32_t next = tw_u32_at(head, second);
    return head.len >= second + 4 && tw_u32_at(head, 0) == PACKET_DEVICE &&
           tw_u32_at(head, 4) < 256 && next != PACKET_DEVICE &&
           (tw_stream_body_bytes(next) || has_length(next));
}

void tw_stream_expect(struct tw_packet_stream *s, enum tw_mssanitizer_step step, uint64_t skip,
                      uint64_t need)
{
    s->at.step = step;
    s->at.skip = skip;
    s->at.need = need;
}

void tw_stream_next_packet(struct tw_packet_stream *s)
{
    uint64_t rest = s->at.packet_end > s->at.offset ? s->at.packet_end - s->at.offset : 0;
    tw_stream_expect(s, TW_MSSANITIZER_STEP_PACKET_TYPE, rest, 4);
}

struct tw_origin tw_stream_place(const struct tw_packet_stream *s)
{
    return tw_origin_at_byte(s->d, TW_STR(""), s->at.packet_offset);
}

static void *stream_open(const struct tw_decode_options *options)
{
    (void)options;
    struct tw_packet_stream *s = TW_NEW(struct tw_packet_stream);
    tw_stream_next_packet(s);
    return s;
}

static void stop(struct tw_packet_stream *s)
{
    s->at.step = TW_MSSANITIZER_STEP_STOPPED;
    TW_ACCESS_ADD(&s->out, CONTEXT_END, context_end)->clean = false;
}

static void take_packet_type(struct tw_packet_stream *s, struct tw_str bytes)
{
    uint32_t type = s->at.packet_type = tw_u32_at(bytes, 0);
    s->at.packet_offset = s->at.offset - bytes.len;
    if (has_length(type)) {
        tw_stream_expect(s, TW_MSSANITIZER_STEP_LENGTH, 0, 8);
    } else if (tw_stream_body_bytes(type)) {
        tw_stream_expect(s, TW_MSSANITIZER_STEP_BODY, 0, tw_stream_body_bytes(type));
    } else {
        struct tw_origin where = tw_stream_place(s);
        tw_decoding_reject(s->d, &where, TW_SEVERITY_ERROR, bytes,
                           "%" PRIu32 " is no packet type of mssanitizer 26.1 or 26.2, so the rest "
                           "cannot be read",
                           type);
        stop(s);
    }
}

static void take_length(struct tw_packet_stream *s, struct tw_str bytes)
{
    uint64_t length = tw_u64_at(bytes, 0);
    struct tw_origin where = tw_stream_place(s);
    if (length > LARGEST_PACKET_BYTES) {
        tw_decoding_reject(s->d, &where, TW_SEVERITY_ERROR, bytes,
                           "a packet claims %" PRIu64 " bytes, so the rest cannot be read", length);
        stop(s);
        return;
    }
    s->at.packet_end = s->at.offset + length;
    tw_stream_next_packet(s);
    if (s->at.packet_type == PACKET_CHUNK)
        tw_stream_begin_chunk(s, length);
    else if (s->at.packet_type == PACKET_BINARY && length > LARGEST_BINARY_BYTES)
        tw_decoding_reject(s->d, &where, TW_SEVERITY_INFO, bytes,
                           "a kernel's binary is larger than 32 MiB, so its lines are not found");
    else if (s->at.packet_type == PACKET_BINARY && length)
        tw_stream_expect(s, TW_MSSANITIZER_STEP_BINARY, 0, length);
}

static void take_step(struct tw_packet_stream *s, struct tw_str bytes)
{
    switch (s->at.step) {
    case TW_MSSANITIZER_STEP_PACKET_TYPE:
        take_packet_type(s, bytes);
        break;
    case TW_MSSANITIZER_STEP_LENGTH:
        s->d->ctx->records++;
        take_length(s, bytes);
        break;
    case TW_MSSANITIZER_STEP_BODY:
        s->d->ctx->records++;
        tw_stream_take_body(s, bytes);
        tw_stream_next_packet(s);
        break;
    case TW_MSSANITIZER_STEP_BINARY:
        tw_buf_set(&s->module_id, tw_module_id(s->d->ctx->scratch, bytes));
        tw_stream_next_packet(s);
        break;
    default:
        tw_stream_take_chunk_part(s, bytes);
    }
    tw_access_send_if_full(&s->out, s->d);
}

static struct tw_str eat_bytes(struct tw_packet_stream *s, struct tw_str *rest, uint64_t most)
{
    struct tw_str eaten = tw_str_take(*rest, most);
    *rest = tw_str_skip(*rest, eaten.len);
    s->at.offset += eaten.len;
    return eaten;
}

static void stream_feed(void *state, const struct tw_piece *piece, struct tw_decoding *d)
{
    struct tw_packet_stream *s = state;
    s->d = d;
    if (piece->after_hole && s->at.step != TW_MSSANITIZER_STEP_STOPPED) {
        struct tw_origin where = tw_origin_at_byte(d, TW_STR(""), piece->offset);
        tw_decoding_reject(d, &where, TW_SEVERITY_ERROR, TW_STR(""),
                           "packets cannot be found again after missing bytes");
        stop(s);
    }
    for (struct tw_str rest = piece->bytes;
         rest.len && s->at.step != TW_MSSANITIZER_STEP_STOPPED;) {
        s->at.skip -= eat_bytes(s, &rest, s->at.skip).len;
        tw_buf_add(&s->gathered, eat_bytes(s, &rest, s->at.need - s->gathered.len));
        if (s->gathered.len == s->at.need) {
            take_step(s, tw_buf_str(&s->gathered));
            s->gathered.len = 0;
        }
    }
    if (s->gathered.len == 0)
        tw_buf_free(&s->gathered);
    tw_access_send(&s->out, d);
}

static void stream_finish(void *state, struct tw_decoding *d)
{
    struct tw_packet_stream *s = state;
    s->d = d;
    bool between_packets =
        s->at.step == TW_MSSANITIZER_STEP_PACKET_TYPE && !s->at.skip && !s->gathered.len;
    if (s->at.step == TW_MSSANITIZER_STEP_STOPPED || (between_packets && !s->at.launched))
        return;
    struct tw_origin where = tw_origin_at_byte(d, TW_STR(""), s->at.offset);
    struct tw_finding finding =
        tw_finding_new(d->ctx, &where, "loss.truncated", TW_SEVERITY_WARNING,
                       "%.*s ends inside a %s, so its last records are lost.",
                       TW_STR_ARG(where.file), between_packets ? "launch" : "packet");
    finding.exact = false;
    tw_tally_add(d->tally, TW_STR("truncated"), &finding, d->ctx);
    tw_stream_end_footprints(s);
    stop(s);
    tw_access_send(&s->out, d);
}

static void stream_close(void *state)
{
    struct tw_packet_stream *s = state;
    TW_VEC_FREE(&s->at.sites);
    TW_VEC_FREE(&s->at.previous);
    TW_VEC_FREE(&s->at.current);
    tw_buf_free(&s->gathered);
    tw_buf_free(&s->kernel);
    tw_buf_free(&s->module_id);
    tw_buf_free(&s->global_head);
    tw_map_free(&s->exports, free);
    tw_intmap_free(&s->site_ids);
    tw_access_sender_free(&s->out);
    free(s);
}

static size_t stream_held_bytes(const void *state)
{
    const struct tw_packet_stream *s = state;
    return sizeof *s + s->gathered.cap + s->kernel.cap + s->exports.held_bytes +
           (s->at.previous.cap + s->at.current.cap) * sizeof(struct tw_footprint_run) +
           2 * tw_intmap_held_bytes(&s->site_ids) + tw_access_sender_held_bytes(&s->out);
}

static void stream_save(const void *state, struct tw_capture_state *checkpoint,
                        struct tw_arena *arena)
{
    const struct tw_packet_stream *s = state;
    struct tw_mssanitizer_state *saved = &checkpoint->mssanitizer;
    checkpoint->has_mssanitizer = true;
    *saved = s->at;
    saved->gathered = tw_buf_str(&s->gathered);
    saved->kernel = tw_buf_str(&s->kernel);
    saved->module_id = tw_buf_str(&s->module_id);
    saved->global_head = tw_buf_str(&s->global_head);
    saved->has_device = s->out.has_device;
    saved->device = (int32_t)s->out.device;
    TW_ARENA_LIST(arena, &saved->exports, s->exports.len);
    struct tw_uint64_entry *out = saved->exports.items;
    TW_MAP_EACH (entry, &s->exports)
        *out++ = (struct tw_uint64_entry){entry->key, *(const uint64_t *)entry->value};
}

static enum tw_status stream_load(void *state, const struct tw_capture_state *checkpoint,
                                  struct tw_error *err)
{
    struct tw_packet_stream *s = state;
    const struct tw_mssanitizer_state *saved = &checkpoint->mssanitizer;
    if (saved->gathered.len >= saved->need || saved->need > LARGEST_BINARY_BYTES)
        return tw_fail(err, TW_BAD_RECORD, "the saved place in the packet stream is impossible");
    s->at = *saved;
    s->at.sites = (struct tw_uint32_list){0};
    s->at.previous = s->at.current = (struct tw_footprint_run_list){0};
    TW_VEC_EACH (pc, &saved->sites) {
        TW_VEC_PUSH(&s->at.sites, *pc);
        *tw_intmap_put(&s->site_ids, *pc) = s->at.sites.len;
    }
    TW_VEC_EACH (run, &saved->previous)
        TW_VEC_PUSH(&s->at.previous, *run);
    TW_VEC_EACH (run, &saved->current)
        TW_VEC_PUSH(&s->at.current, *run);
    TW_VEC_EACH (exported, &saved->exports)
        tw_stream_export(s, exported->key, exported->value);
    tw_buf_set(&s->gathered, saved->gathered);
    tw_buf_set(&s->kernel, saved->kernel);
    tw_buf_set(&s->module_id, saved->module_id);
    tw_buf_set(&s->global_head, saved->global_head);
    s->out.has_device = saved->has_device;
    s->out.device = (uint32_t)saved->device;
    return TW_OK;
}

const struct tw_format tw_format_mssanitizer = {
    .name = "mssanitizer",
    .sniff = stream_sniff,
    .open = stream_open,
    .feed = stream_feed,
    .finish = stream_finish,
    .close = stream_close,
    .held_bytes = stream_held_bytes,
    .save = stream_save,
    .load = stream_load,
};
