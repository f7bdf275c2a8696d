/* A chunk of mssanitizer's stream holds what one block left on the device:
 *
 *     global head | block head | scalar records | 2,048 x (thread head, area) | footprints
 *
 * The last two are absent if the block ran no SIMT code that was checked. No field gives the
 * version, so the layout is the one by which the parts add up to the chunk's length. */
#include "decode/access/stream.h"

#define GLOBAL_HEAD_BYTES 55424U
#define GLOBAL_HEAD_USED_BYTES 128U
#define BLOCK_HEAD_BYTES 192U
#define CALL_RECORD_BYTES 36U
#define THREADS 2048U
#define THREAD_HEAD_BYTES 832U
#define THREAD_HEAD_USED_BYTES 32U
#define FOOTPRINT_HEAD_BYTES 64U
#define RUN_BYTES 24U
#define LARGEST_AREA_BYTES TW_MIB(1)
#define MOST_RUNS 1000000U

#define DEVICE_CHECKS \
    (TW_HIDES(BOUNDS) | TW_HIDES(PERMISSIONS) | TW_HIDES(ALIGNMENT) | TW_HIDES(DIVERGENCE))
#define CHECKS_OF_WRITES (TW_HIDES(UNINITIALIZED) | TW_HIDES(UNUSED))

/* Offsets in the global head. */
static const struct layout {
    size_t memory_check, race_check, init_check, sync_check;
    size_t chunk_count, area_bytes, shared_bytes;
} layouts[] = {
    {15, 17, 18, 19, 32, 72, 120}, /* 26.2 */
    {15, 16, 17, 18, 24, 64, 112}, /* 26.1 */
};

static uint64_t bytes_left(const struct tw_packet_stream *s)
{
    return s->at.packet_end - TW_MIN(s->at.offset, s->at.packet_end);
}

static void end_chunk(struct tw_packet_stream *s)
{
    tw_stream_end_footprints(s);
    if (s->at.launched && s->at.chunks >= s->at.chunk_count) {
        TW_ACCESS_ADD(&s->out, KERNEL_END, kernel_end)->complete = true;
        s->at.launched = false;
    }
    tw_stream_next_packet(s);
}

static void lose_writes(struct tw_packet_stream *s, enum tw_severity severity, const char *reason)
{
    tw_access_add_blind_spot(&s->out, CHECKS_OF_WRITES, severity, reason)->misleading = true;
}

static void abandon_chunk(struct tw_packet_stream *s, struct tw_str bytes, const char *cause)
{
    static const char reason[] = "a block's records could not be read";
    struct tw_origin where = tw_stream_place(s);
    tw_decoding_reject(s->d, &where, TW_SEVERITY_WARNING, bytes, "%s", cause);
    tw_access_add_blind_spot(&s->out, DEVICE_CHECKS | TW_HIDES(RACES), TW_SEVERITY_WARNING, reason);
    lose_writes(s, TW_SEVERITY_WARNING, reason);
    end_chunk(s);
}

void tw_stream_begin_chunk(struct tw_packet_stream *s, uint64_t length)
{
    s->at.chunks++;
    if (length < GLOBAL_HEAD_BYTES + BLOCK_HEAD_BYTES)
        abandon_chunk(s, TW_STR(""), "a chunk is too short for mssanitizer 26.1 or 26.2");
    else
        tw_stream_expect(s, TW_MSSANITIZER_STEP_GLOBAL_HEAD, 0, GLOBAL_HEAD_USED_BYTES);
}

/* `tail_bytes` is what follows the scalar records, less the footprints. Without thread areas,
 * the layouts differ only in where they count the launch's chunks, which are three a block. */
static const struct layout *choose_layout(const struct tw_packet_stream *s, uint64_t tail_bytes)
{
    struct tw_str head = tw_buf_str(&s->global_head);
    const struct layout *chosen = NULL;
    for (const struct layout *layout = layouts; layout < layouts + TW_LEN(layouts); layout++) {
        uint64_t area_bytes = tw_u64_at(head, layout->area_bytes);
        uint64_t chunk_count = tw_u64_at(head, layout->chunk_count);
        bool adds_up = area_bytes <= LARGEST_AREA_BYTES &&
                       tail_bytes == THREADS * (THREAD_HEAD_BYTES + area_bytes);
        if ((adds_up || tail_bytes == 0) && chunk_count == 3 * (uint64_t)s->at.blocks)
            return layout;
        bool count_fits = chunk_count >= s->at.blocks && chunk_count <= 3 * (uint64_t)s->at.blocks;
        if (!chosen && (adds_up || (tail_bytes == 0 && count_fits)))
            chosen = layout;
    }
    return chosen;
}

static void send_launch(struct tw_packet_stream *s, const struct layout *layout)
{
    struct tw_str head = tw_buf_str(&s->global_head);
    *TW_ACCESS_ADD(&s->out, KERNEL_LAUNCH, kernel_launch) = (struct tw_kernel_launch){
        .kernel = tw_arena_copy(&s->out.arena, tw_buf_str(&s->kernel)),
        .producer = TW_STR("mssanitizer"),
        .has_shared_bytes = true,
        .shared_bytes = tw_u32_at(head, layout->shared_bytes),
        .sees_allocations = true,
        .sees_host_writes = true,
        .judges_blocks = true,
    };
    s->at.launched = true;
    s->at.chunk_count = tw_u64_at(head, layout->chunk_count);
    s->at.sites.len = 0;
    tw_intmap_free(&s->site_ids);

    tw_access_add_blind_spot(&s->out, TW_HIDES(BOUNDS) | TW_HIDES(RACES), TW_SEVERITY_INFO,
                             "mssanitizer does not check the stack's bounds, and keeps one access "
                             "for each byte of a block, so it can miss a race");
    unsigned off =
        (tw_u8_at(head, layout->race_check) ? 0 : TW_HIDES(RACES)) |
        (tw_u8_at(head, layout->sync_check) ? 0 : TW_HIDES(DIVERGENCE)) |
        (tw_u8_at(head, layout->memory_check) ? 0 : DEVICE_CHECKS & ~TW_HIDES(DIVERGENCE));
    if (off)
        tw_access_add_blind_spot(&s->out, off, TW_SEVERITY_INFO, "mssanitizer ran without them");
    if (!tw_u8_at(head, layout->init_check))
        lose_writes(s, TW_SEVERITY_INFO, "mssanitizer ran without them");
}

/* Both kinds of head start with the records produced, and then those that were written. */
static uint64_t count_dropped(struct tw_packet_stream *s, struct tw_str head)
{
    uint64_t dropped = tw_u64_at(head, 0) - TW_MIN(tw_u64_at(head, 0), tw_u64_at(head, 8));
    if (dropped) {
        struct tw_origin where = tw_stream_place(s);
        tw_mssanitizer_report_dropped(&s->out, s->d, &where, dropped);
    }
    return dropped;
}

/* Footprints show only SIMT accesses. Other scalar records may write memory, or order blocks. */
static void judge_coverage(struct tw_packet_stream *s, struct tw_str head, bool has_threads)
{
    uint64_t calls = tw_u32_at(head, 84);
    s->at.footprints_usable = tw_u32_at(head, 80) == calls;
    if (count_dropped(s, head) || tw_u64_at(head, 24) != calls * CALL_RECORD_BYTES)
        tw_access_add_blind_spot(&s->out, CHECKS_OF_WRITES | (calls ? TW_HIDES(RACES) : 0),
                                 TW_SEVERITY_INFO,
                                 "a kernel has scalar, vector or cube code, which is not decoded")
            ->misleading = true;
    else if (calls && (!has_threads || !s->at.footprints_usable))
        lose_writes(s, TW_SEVERITY_INFO, "a block left no usable footprints");
}

static void take_block_head(struct tw_packet_stream *s, struct tw_str head)
{
    uint64_t scalar_bytes = tw_u64_at(head, 24);
    uint64_t footprint_bytes = tw_u64_at(head, 72);
    bool parts_fit =
        scalar_bytes <= bytes_left(s) && footprint_bytes <= bytes_left(s) - scalar_bytes;
    uint64_t tail_bytes = bytes_left(s) - scalar_bytes - footprint_bytes;
    const struct layout *layout = parts_fit ? choose_layout(s, tail_bytes) : NULL;
    if (!layout) {
        abandon_chunk(s, head, "a chunk has the layout of neither mssanitizer 26.1 nor 26.2");
        return;
    }
    if (!s->at.launched)
        send_launch(s, layout);
    judge_coverage(s, head, tail_bytes > 0);
    s->at.block = tw_u16_at(head, 88);
    s->at.area_bytes = tw_u64_at(tw_buf_str(&s->global_head), layout->area_bytes);
    s->at.threads_read = 0;
    if (tail_bytes)
        tw_stream_expect(s, TW_MSSANITIZER_STEP_THREAD_HEAD, scalar_bytes, THREAD_HEAD_USED_BYTES);
    else
        end_chunk(s);
}

static void expect_footprint(struct tw_packet_stream *s, uint64_t skip)
{
    if (s->at.footprints_usable && bytes_left(s) >= skip + FOOTPRINT_HEAD_BYTES)
        tw_stream_expect(s, TW_MSSANITIZER_STEP_FOOTPRINT_HEAD, skip, FOOTPRINT_HEAD_BYTES);
    else
        end_chunk(s);
}

static void expect_next_thread(struct tw_packet_stream *s, uint64_t skip)
{
    if (s->at.threads_read < THREADS)
        tw_stream_expect(s, TW_MSSANITIZER_STEP_THREAD_HEAD, skip, THREAD_HEAD_USED_BYTES);
    else
        expect_footprint(s, skip);
}

static void take_thread_head(struct tw_packet_stream *s, struct tw_str head)
{
    const uint64_t rest_of_head = THREAD_HEAD_BYTES - THREAD_HEAD_USED_BYTES;
    count_dropped(s, head);
    s->at.threads_read++;
    s->at.area_used = tw_u64_at(head, 24);
    if (s->at.area_used > TW_MIN(s->at.area_bytes, LARGEST_AREA_BYTES))
        abandon_chunk(s, head, "a thread's records are larger than its area");
    else if (s->at.area_used)
        tw_stream_expect(s, TW_MSSANITIZER_STEP_THREAD_AREA, rest_of_head, s->at.area_used);
    else
        expect_next_thread(s, rest_of_head + s->at.area_bytes);
}

static void expect_next_run(struct tw_packet_stream *s)
{
    if (s->at.runs_left) {
        tw_stream_expect(s, TW_MSSANITIZER_STEP_FOOTPRINT_RUN, 0, RUN_BYTES);
    } else {
        tw_stream_end_footprint(s);
        expect_footprint(s, 0);
    }
}

static void take_footprint_head(struct tw_packet_stream *s, struct tw_str head)
{
    s->at.runs_left = tw_u64_at(head, 8);
    if (tw_u64_at(head, 16)) {
        struct tw_origin where = tw_stream_place(s);
        tw_mssanitizer_report_dropped(&s->out, s->d, &where,
                                      (tw_u64_at(head, 16) - 1) / RUN_BYTES + 1);
        lose_writes(s, TW_SEVERITY_INFO, "mssanitizer dropped part of a footprint");
    }
    if (s->at.runs_left > TW_MIN(bytes_left(s) / RUN_BYTES, MOST_RUNS))
        abandon_chunk(s, head, "a footprint has more runs than its chunk holds, or than a million");
    else
        expect_next_run(s);
}

void tw_stream_take_chunk_part(struct tw_packet_stream *s, struct tw_str part)
{
    switch (s->at.step) {
    case TW_MSSANITIZER_STEP_GLOBAL_HEAD:
        tw_buf_set(&s->global_head, part);
        tw_stream_expect(s, TW_MSSANITIZER_STEP_BLOCK_HEAD,
                         GLOBAL_HEAD_BYTES - GLOBAL_HEAD_USED_BYTES, BLOCK_HEAD_BYTES);
        break;
    case TW_MSSANITIZER_STEP_BLOCK_HEAD:
        take_block_head(s, part);
        break;
    case TW_MSSANITIZER_STEP_THREAD_HEAD:
        take_thread_head(s, part);
        break;
    case TW_MSSANITIZER_STEP_THREAD_AREA:
        if (tw_stream_take_errors(s, part))
            expect_next_thread(s, s->at.area_bytes - s->at.area_used);
        else
            abandon_chunk(s, part, "a thread's error record is malformed");
        break;
    case TW_MSSANITIZER_STEP_FOOTPRINT_HEAD:
        take_footprint_head(s, part);
        break;
    default:
        TW_VEC_PUSH(
            &s->at.current,
            (struct tw_footprint_run){tw_u64_at(part, 0), tw_u64_at(part, 8), tw_u16_at(part, 16)});
        s->at.runs_left -= s->at.runs_left > 0;
        expect_next_run(s);
    }
}
