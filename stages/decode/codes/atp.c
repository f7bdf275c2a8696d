/* The .atp traces of CodeXL and the Radeon Compute Profiler: a header of key=value lines, then
 * sections under =====titles=====. The two that we read are lists of thread blocks: a line with the
 * thread's id, a line with a count, and that many entries. */
#include <inttypes.h>

#include "base/units.h"
#include "decode/codes/atp_entry.h"
#include "decode/codes/reading.h"

/* A header may hold the environment, so no other reader sees its lines. This many without a title
 * show that it was no header. */
#define MOST_HEADER_LINES 5000
#define LONGEST_EXCLUDED_BYTES TW_KIB(32)

static void report_missing_entries(struct tw_reading *r)
{
    const struct tw_atp_state *atp = &r->atp;
    if (atp->expects != TW_ATP_PART_ENTRY && atp->expects != TW_ATP_PART_COUNT)
        return;
    struct tw_context *ctx = r->d->ctx;
    struct tw_origin where = tw_origin_at_line(r->d, atp->line);
    uint64_t missing = TW_MAX(atp->left, 1);
    struct tw_finding finding = tw_finding_new(
        ctx, &where, "loss.truncated", TW_SEVERITY_WARNING,
        "The trace stops inside the %s of thread %" PRIu64 ": at least %s are missing.",
        atp->timestamps ? "timestamps" : "calls", atp->thread, tw_show_count(missing).text);
    finding.count = missing;
    finding.exact = false;
    tw_tally_add(r->d->tally, TW_STR("atp truncated"), &finding, ctx);
}

static bool names_timestamps(struct tw_str title)
{
    return tw_str_contains(title, "hsa Timestamp Output") ||
           tw_str_contains(title, "ocl Timestamp Output");
}

static bool names_calls(struct tw_str title)
{
    return tw_str_contains(title, "hsa API Trace Output") ||
           tw_str_contains(title, "ocl API Trace Output");
}

/* An entry belongs to a thread only by its position, so the lines of ranks cannot be mixed. */
static void refuse_prefix(struct tw_reading *r)
{
    struct tw_origin where = tw_origin_of_line(r->d, r->line);
    tw_decoding_reject(r->d, &where, TW_SEVERITY_WARNING, r->line->text,
                       "an .atp trace cannot be read behind a prefix, such as a rank: give the "
                       "profiler's own file");
}

static bool read_title(struct tw_reading *r, struct tw_str text)
{
    if (!tw_str_ends(text, "====="))
        return false;
    if (!tw_str_starts(text, "=====")) {
        if (names_calls(text))
            refuse_prefix(r);
        return false;
    }
    report_missing_entries(r);
    struct tw_atp_state *atp = &r->atp;
    atp->timestamps = names_timestamps(text);
    atp->opencl = tw_str_contains(text, "ocl ");
    bool is_read = atp->timestamps || names_calls(text);
    atp->expects = is_read ? TW_ATP_PART_THREAD : TW_ATP_PART_NOTHING;
    return is_read;
}

static bool starts_header(struct tw_reading *r, struct tw_str text)
{
    if (!tw_eat(&text, "TraceFileVersion=") || text.len == 0 || !tw_is_digit(text.ptr[0]))
        return false;
    report_missing_entries(r);
    r->atp = (struct tw_atp_state){.expects = TW_ATP_PART_HEADER, .left = MOST_HEADER_LINES};
    r->atp_excluded.len = 0;
    return true;
}

static void read_header_line(struct tw_reading *r, struct tw_str text)
{
    if ((tw_eat(&text, "HSAExcludedAPIs") || tw_eat(&text, "CLExcludedAPIs")) &&
        r->atp_excluded.len < LONGEST_EXCLUDED_BYTES) {
        tw_buf_add(&r->atp_excluded, tw_str_take(text, LONGEST_EXCLUDED_BYTES));
        r->atp.excluded = tw_buf_str(&r->atp_excluded);
    }
    if (r->atp.left-- <= 1)
        r->atp.expects = TW_ATP_PART_NOTHING;
}

static struct tw_code_event entry_event(const struct tw_reading *r, enum tw_code_type type)
{
    struct tw_code_event event =
        tw_reading_event(r, type, r->atp.opencl ? TW_CODE_SOURCE_OPENCL : TW_CODE_SOURCE_HSA);
    event.thread = tw_arena_printf(r->scratch, "%" PRIu64, r->atp.thread);
    event.sequence = (int64_t)r->atp.sequence;
    event.has_sequence = true;
    return event;
}

static void read_call(struct tw_reading *r, struct tw_str text)
{
    struct tw_code_event call = entry_event(r, TW_CODE_TYPE_CUT);
    tw_atp_read_entry(text, r->atp.excluded, &call, r->scratch);
    /* The profiler's viewer does not number these. */
    bool is_displayed = !tw_str_is(call.api, "clGetEventInfo");
    if (is_displayed &&
        (call.type == TW_CODE_TYPE_FAILURE || call.handle.effect == TW_EFFECT_CREATE))
        tw_reading_fact(r, &call, "display_sequence",
                        tw_arena_printf(r->scratch, "%" PRIu64, r->atp.displayed));
    r->atp.displayed += is_displayed;
    tw_reading_add(r, &call);
}

/* "<type> <name> <start> <end>". Only the order of the calls that use handles matters. */
static void read_timestamp(struct tw_reading *r, struct tw_str text)
{
    tw_eat_word(&text);
    struct tw_str api = tw_eat_word(&text);
    tw_eat_word(&text);
    uint64_t end_ns;
    if (!tw_atp_uses_handles(api) || !tw_str_to_u64(tw_eat_word(&text), &end_ns))
        return;
    struct tw_code_event timing = entry_event(r, TW_CODE_TYPE_TIMING);
    timing.api = api;
    timing.value = (int64_t)end_ns;
    timing.has_value = true;
    tw_reading_add(r, &timing);
}

static bool read_block_line(struct tw_reading *r, struct tw_str text)
{
    struct tw_atp_state *atp = &r->atp;
    if (atp->expects == TW_ATP_PART_THREAD && tw_str_to_u64(text, &atp->thread)) {
        atp->expects = TW_ATP_PART_COUNT;
        atp->left = atp->sequence = atp->displayed = 0;
    } else if (atp->expects == TW_ATP_PART_COUNT && tw_str_to_u64(text, &atp->left)) {
        atp->expects = atp->left ? TW_ATP_PART_ENTRY : TW_ATP_PART_THREAD;
    } else if (atp->expects == TW_ATP_PART_ENTRY && !tw_str_starts(text, "```")) {
        (atp->timestamps ? read_timestamp : read_call)(r, text);
        atp->sequence++;
        if (atp->left-- <= 1)
            atp->expects = TW_ATP_PART_THREAD;
    } else {
        tw_finish_atp(r);
        return false;
    }
    atp->line = r->line->number;
    return true;
}

bool tw_read_atp(struct tw_reading *r)
{
    struct tw_str text = tw_str_trim(r->line->text);
    if (starts_header(r, text) || read_title(r, text) || tw_str_starts(text, "EnvVar="))
        return true;
    if (r->atp.expects == TW_ATP_PART_NOTHING)
        return false;
    if (r->atp.expects == TW_ATP_PART_HEADER) {
        read_header_line(r, text);
        return true;
    }
    return text.len == 0 || read_block_line(r, text);
}

void tw_finish_atp(struct tw_reading *r)
{
    report_missing_entries(r);
    r->atp.expects = TW_ATP_PART_NOTHING;
}
