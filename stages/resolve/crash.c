/* crash.fault: a crash is resolved by itself and at once, with whatever the catalogue has. */
#include <inttypes.h>

#include "base/hash.h"
#include "resolve/report.h"

/* A signal handler, and what it calls to print the backtrace, are no deeper than this. */
#define DEEPEST_HANDLER 8
#define SIGNAL_RETURN_ALIGNMENT 16

struct trace {
    struct tw_ledger ledger;
    uint32_t sites[TW_MOST_CRASH_FRAMES];
    size_t count;
    size_t fault; /* the frames before this one are a signal handler's */
    const struct tw_verdict *verdicts;
};

static const struct tw_raw_frame *raw_at(const struct trace *trace, size_t i)
{
    return &trace->ledger.state.sites.items[trace->sites[i]].frame;
}

static const struct tw_verdict *verdict_at(const struct trace *trace, size_t i)
{
    return &trace->verdicts[trace->sites[i]];
}

static void resolve(struct trace *trace, const struct tw_stack_event *crash, struct tw_arena *arena)
{
    tw_ledger_clear(&trace->ledger);
    uint32_t process = tw_ledger_process(&trace->ledger, crash);
    trace->count = TW_MIN(crash->frames.len, TW_MOST_CRASH_FRAMES);
    for (size_t i = 0; i < trace->count; i++) {
        struct tw_raw_frame frame = crash->frames.items[i];
        if (i && i == trace->fault)
            frame.role = TW_FRAME_ROLE_EXECUTING;
        trace->sites[i] = tw_ledger_site(&trace->ledger, process, &frame);
    }
    trace->verdicts = tw_verdicts(&trace->ledger, true, arena);
}

/* Without the C library to look at, its signal return is known by having no name, and by its
 * alignment. */
static bool is_signal_return(const struct trace *trace, size_t i)
{
    static const char *const c_library[] = {"libc.so", "libc-", "libpthread", NULL};
    const struct tw_verdict *verdict = verdict_at(trace, i);
    const struct tw_raw_frame *raw = raw_at(trace, i);
    if (raw->role != TW_FRAME_ROLE_RETURNING)
        return false;
    const struct tw_code_segment *segment =
        verdict->binary ? tw_binary_segment_at(verdict->binary, verdict->address) : NULL;
    if (segment && tw_binary_knows_calls(verdict->binary))
        return tw_code_is_signal_return(segment, verdict->address);
    return tw_str_contains(raw->function, "sigreturn") ||
           (tw_starts_with_any(tw_str_basename(raw->module), c_library) && !raw->function.len &&
            raw->pc % SIGNAL_RETURN_ALIGNMENT == 0);
}

/* The frame that a signal interrupted is exact, unlike the return addresses around it. */
static void trace_crash(struct trace *trace, const struct tw_stack_event *crash,
                        struct tw_arena *arena)
{
    resolve(trace, crash, arena);
    for (size_t i = 0; i < DEEPEST_HANDLER && i + 1 < trace->count && !trace->fault; i++)
        trace->fault = is_signal_return(trace, i) ? i + 1 : 0;
    if (trace->fault)
        resolve(trace, crash, arena);
}

/* Appends what the input shows of a frame, less its load address. */
static void add_raw_site(struct tw_buf *out, const struct tw_raw_frame *frame)
{
    uint64_t position = frame->pc % TW_PAGE_BYTES;
    if (frame->mapping_size)
        position = frame->pc - frame->mapping_start;
    else if (frame->has_address || frame->has_offset)
        position = frame->has_address ? frame->address : frame->offset;
    tw_buf_printf(out, "%.*s %.*s %" PRIx64 "\n", TW_STR_ARG(tw_str_basename(frame->module)),
                  TW_STR_ARG(frame->function), position);
}

static bool is_in_runtime(const struct tw_frame *frame)
{
    static const char *const runtimes[] = {"libc.so",  "libc-",        "libpthread", "libstdc++",
                                           "libc++",   "libgcc_",      "libasan",    "libtsan",
                                           "libubsan", "libclang_rt.", NULL};
    static const char *const hooks[] = {
        "__interceptor_", "___interceptor_", "__asan_",     "__tsan_",
        "__msan_",        "__ubsan_",        "__sanitizer", NULL};
    return tw_starts_with_any(tw_str_basename(frame->module), runtimes) ||
           tw_starts_with_any(frame->function, hooks);
}

/* The first frame of the program's own, since every abort is in the same line of the C library. */
static size_t culprit_of(const struct trace *trace)
{
    for (size_t i = trace->fault; i < trace->count; i++)
        if (!is_in_runtime(verdict_at(trace, i)->frames.items))
            return i;
    return trace->fault;
}

static void add_site(struct tw_buf *out, const struct trace *trace, size_t i)
{
    const struct tw_frame *frame = verdict_at(trace, i)->frames.items;
    if (frame->has_line)
        tw_buf_printf(out, "%.*s %.*s:%d\n", TW_STR_ARG(frame->function),
                      TW_STR_ARG(tw_str_basename(frame->file)), frame->line);
    else if (verdict_at(trace, i)->binary)
        tw_buf_printf(out, "%.*s %" PRIx64 "\n", TW_STR_ARG(frame->module_id), frame->address);
    else
        add_raw_site(out, raw_at(trace, i));
}

/* Whether the first frame is the instruction at fault. Otherwise it may be no more than the
 * function that prints backtraces, or a wild jump's target. */
static bool is_pinpointed(const struct trace *trace)
{
    const struct tw_frame *frame = verdict_at(trace, trace->fault)->frames.items;
    return raw_at(trace, trace->fault)->role == TW_FRAME_ROLE_EXECUTING &&
           (frame->module.len || frame->has_line);
}

static void set_fingerprint(struct tw_finding *finding, const struct trace *trace,
                            const struct tw_stack_event *crash, struct tw_context *ctx)
{
    struct tw_buf site = {0};
    if (is_pinpointed(trace)) {
        add_site(&site, trace, trace->fault);
        add_site(&site, trace, culprit_of(trace));
    } else {
        tw_buf_add(&site, crash->command);
        for (size_t i = trace->fault; i < TW_MIN(trace->count, trace->fault + DEEPEST_HANDLER); i++)
            add_site(&site, trace, i);
    }
    tw_finding_set_fingerprint(ctx, finding, tw_buf_str(&site));
    tw_buf_free(&site);
}

static void add_place(struct tw_buf *out, const struct tw_frame *frame)
{
    struct tw_str module = tw_str_basename(frame->module);
    if (frame->function.len)
        tw_buf_printf(out, " in %.*s", TW_STR_ARG(frame->function));
    if (frame->has_line)
        tw_buf_printf(out, " at %.*s:%d", TW_STR_ARG(tw_str_basename(frame->file)), frame->line);
    else if (module.len)
        tw_buf_printf(out, " %s %.*s", frame->function.len ? "of" : "in", TW_STR_ARG(module));
    else if (!frame->function.len)
        tw_buf_printf(out, " at 0x%" PRIx64, frame->address);
}

static struct tw_str message_of(const struct trace *trace, const struct tw_stack_event *crash,
                                struct tw_arena *arena)
{
    struct tw_buf text = {0};
    struct tw_str cause = tw_lookup(&crash->details, "cause");
    tw_buf_add(&text, crash->command.len ? crash->command : TW_STR("A process"));
    bool is_exact = raw_at(trace, trace->fault)->role == TW_FRAME_ROLE_EXECUTING;
    tw_buf_add_text(&text, is_exact ? " crashed" : " printed a backtrace");
    if (cause.len)
        tw_buf_printf(&text, " (%.*s)", TW_STR_ARG(cause));
    add_place(&text, verdict_at(trace, trace->fault)->frames.items);
    if (culprit_of(trace) != trace->fault) {
        tw_buf_add_text(&text, ", called");
        add_place(&text, verdict_at(trace, culprit_of(trace))->frames.items);
    }
    struct tw_str message = tw_arena_printf(arena, "%.*s.", TW_STR_ARG(tw_buf_str(&text)));
    tw_buf_free(&text);
    return message;
}

/* Fills in all that depends on the catalogue. The frames must be freed. */
static void describe(struct tw_finding *finding, const struct trace *trace,
                     const struct tw_stack_event *crash, struct tw_context *ctx)
{
    finding->message = message_of(trace, crash, ctx->scratch);
    finding->frames = (struct tw_frame_list){0};
    tw_verdicts_unfold(&trace->ledger, trace->verdicts, trace->sites + trace->fault,
                       trace->count - trace->fault, &finding->frames);
    set_fingerprint(finding, trace, crash, ctx);
}

/* What makes a crash a repeat must not depend on the catalogue, which may change in between. */
static struct tw_str key_of(const struct tw_stack_event *crash, struct tw_arena *arena)
{
    struct tw_buf text = {0};
    tw_buf_printf(&text, "%.*s %.*s\n", TW_STR_ARG(crash->node),
                  TW_STR_ARG(tw_lookup(&crash->details, "cause")));
    if (!crash->frames.items[0].module.len)
        tw_buf_add(&text, crash->command);
    for (size_t i = 0; i < TW_MIN(crash->frames.len, TW_MOST_CRASH_FRAMES); i++)
        add_raw_site(&text, &crash->frames.items[i]);
    struct tw_str key = tw_hash_id(arena, &(struct tw_str){text.data, text.len}, 1);
    tw_buf_free(&text);
    return key;
}

static struct tw_origin origin_of(const struct tw_origin *capture,
                                  const struct tw_stack_event *crash)
{
    struct tw_origin origin = *capture;
    origin.node = crash->node.len ? crash->node : origin.node;
    origin.line = crash->line;
    origin.has_line = crash->line > 0;
    if (crash->pid || crash->tid) {
        origin.pid = crash->pid ? crash->pid : crash->tid;
        origin.has_pid = true;
    }
    return origin;
}

bool tw_report_crash(struct tw_catalogue *catalogue, struct tw_tally *tally,
                     const struct tw_origin *capture, const struct tw_stack_event *crash,
                     struct tw_context *ctx)
{
    struct tw_str key = key_of(crash, ctx->scratch);
    if (tw_tally_repeat(tally, key, 1, ctx))
        return false;
    struct trace trace = {.ledger.catalogue = catalogue};
    trace_crash(&trace, crash, ctx->scratch);

    struct tw_origin origin = origin_of(capture, crash);
    struct tw_finding finding = tw_finding_new(ctx, &origin, "crash.fault", TW_SEVERITY_ERROR, "-");
    finding.excerpt = crash->excerpt;
    finding.details = crash->details;
    finding.time = crash->time;
    finding.has_time = crash->has_time;
    if (crash->command.len)
        tw_finding_detail(ctx, &finding, "command", "%.*s", TW_STR_ARG(crash->command));
    describe(&finding, &trace, crash, ctx);
    tw_tally_add(tally, key, &finding, ctx);
    TW_VEC_FREE(&finding.frames);

    bool lacks_something = false;
    for (size_t i = trace.fault; i < trace.count; i++) {
        const struct tw_setback *setback = verdict_at(&trace, i)->setback;
        if (setback)
            tw_report_setback(tally, &origin, setback, ctx);
        lacks_something |= setback != NULL;
    }
    tw_ledger_clear(&trace.ledger);
    return lacks_something;
}

/* Grows with every name and line that the frames have. */
static size_t knowledge_in(const struct tw_finding *finding)
{
    size_t facts = 0;
    TW_VEC_EACH (frame, &finding->frames)
        facts += (size_t)frame->has_line + (frame->function.len > 0);
    return facts;
}

void tw_revise_crash(struct tw_catalogue *catalogue, struct tw_tally *tally,
                     const struct tw_stack_event *crash, struct tw_context *ctx)
{
    struct tw_str key = key_of(crash, ctx->scratch);
    const struct tw_finding *reported = tw_tally_find(tally, key);
    if (!reported)
        return;
    struct trace trace = {.ledger.catalogue = catalogue};
    trace_crash(&trace, crash, ctx->scratch);
    struct tw_finding revised = *reported;
    describe(&revised, &trace, crash, ctx);
    if (knowledge_in(&revised) > knowledge_in(reported))
        tw_tally_revise(tally, key, &revised, true, ctx);
    TW_VEC_FREE(&revised.frames);
    tw_ledger_clear(&trace.ledger);
}
