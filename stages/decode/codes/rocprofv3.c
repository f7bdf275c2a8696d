/* rocprofv3's JSON: one document, often one line, with an entry for each process. A record names
 * its function by two indexes into tables that the entry also holds. The profiler writes the tables
 * first; where a tool has sorted the keys, records wait for them. */
#include <inttypes.h>

#include "base/utf8.h"
#include "decode/codes/batch.h"
#include "decode/codes/status.h"
#include "decode/format.h"
#include "decode/json_stream.h"
#include "decode/text/transcoder.h"

#define MOST_NAMES 20000
#define MOST_UNNAMED 200000
#define LONGEST_NAME_BYTES 160

struct document {
    struct tw_transcoder transcoder;
    struct tw_json_stream json;
    struct tw_code_batch batch;
    bool stopped;

    /* Of the entry in hand. */
    struct tw_arena arena; /* holds the host and the names */
    struct tw_map names;   /* of C strings, by KIND/OPERATION */
    uint64_t kinds, operations;
    bool has_pid;
    int64_t pid;
    struct tw_str host;
    struct tw_rocprof_call call;
    struct tw_rocprof_call_list unnamed;
};

static bool rocprof_sniff(struct tw_str head)
{
    struct tw_transcoder transcoder = {0};
    struct tw_arena arena = {0};
    struct tw_str before, rest;
    bool found = tw_str_cut(tw_transcode(&transcoder, head, true, &arena), "{", &before, &rest);
    if (found) {
        tw_eat(&before, "\xEF\xBB\xBF");
        before = tw_str_trim(before);
        bool is_preamble = tw_str_starts(before, "//") || tw_str_contains(before, "```");
        found = (before.len == 0 || is_preamble) &&
                tw_str_starts(tw_str_trim(rest), "\"rocprofiler-sdk-tool\"");
    }
    tw_buf_free(&transcoder.undecoded);
    tw_arena_free(&arena);
    return found;
}

static void *rocprof_open(const struct tw_decode_options *options)
{
    (void)options;
    return TW_NEW(struct document);
}

static void put_name(struct document *doc, struct tw_str key, struct tw_str name)
{
    name = tw_arena_copy(&doc->arena, tw_utf8_take(name, LONGEST_NAME_BYTES));
    tw_map_put(&doc->names, key)->value = (char *)name.ptr;
}

static struct tw_str name_key(uint64_t kind, uint64_t operation, struct tw_arena *arena)
{
    return tw_arena_printf(arena, "%" PRIu64 "/%" PRIu64, kind, operation);
}

static void report_limit(struct tw_decoding *d, const char *limit, const char *message)
{
    if (tw_tally_repeat(d->tally, tw_str_of(limit), 1, d->ctx))
        return;
    struct tw_finding finding = tw_finding_new(d->ctx, d->origin, "analysis.incomplete",
                                               TW_SEVERITY_WARNING, "%s", message);
    tw_finding_detail(d->ctx, &finding, "limit", "%s", limit);
    tw_tally_add(d->tally, tw_str_of(limit), &finding, d->ctx);
}

static void send_call(struct document *doc, const struct tw_rocprof_call *call,
                      struct tw_decoding *d)
{
    struct tw_arena *scratch = d->ctx->scratch;
    struct tw_code_event event = {
        .type = TW_CODE_TYPE_UNRECORDED,
        .source = call->hsa ? TW_CODE_SOURCE_HSA : TW_CODE_SOURCE_HIP,
        .api = tw_str_of(tw_map_get(&doc->names, name_key(call->kind, call->operation, scratch))),
        .line = (int64_t)call->position,
        .pid = doc->pid,
        .has_pid = doc->has_pid,
        .thread = tw_arena_printf(scratch, "%" PRIu64, call->thread),
        .sequence = (int64_t)call->correlation,
        .has_sequence = call->has_correlation,
        .node = d->node_assumed ? doc->host : TW_STR(""),
    };
    if (event.api.len == 0) {
        report_limit(d, "names",
                     "The document has no name for some calls, so what they returned "
                     "cannot be read.");
        return;
    }
    /* The result is a union, shown whole: above a status are bits that mean nothing. */
    if (call->has_result && !call->hsa && tw_call_has_status(event.api))
        tw_status_from_value(&event, (int32_t)(uint32_t)call->result, scratch);
    else if (call->has_result && !call->hsa)
        event.type = TW_CODE_TYPE_NO_STATUS;
    tw_code_batch_add(&doc->batch, &event, d);
}

static void end_call(struct document *doc, struct tw_decoding *d)
{
    doc->call.position++;
    if (doc->kinds)
        send_call(doc, &doc->call, d);
    else if (doc->unnamed.len < MOST_UNNAMED)
        TW_VEC_PUSH(&doc->unnamed, doc->call);
    else
        report_limit(d, "unnamed",
                     "Too many calls come before the table of their names, and the "
                     "rest are left out: give the file as the profiler wrote it.");
    doc->call = (struct tw_rocprof_call){.position = doc->call.position};
}

static void forget_entry(struct document *doc)
{
    TW_VEC_FREE(&doc->unnamed);
    tw_map_free(&doc->names, NULL);
    tw_arena_free(&doc->arena);
    doc->kinds = 0;
    doc->has_pid = false;
    doc->host = TW_STR("");
}

static void end_entry(struct document *doc, struct tw_decoding *d)
{
    TW_VEC_EACH (call, &doc->unnamed)
        send_call(doc, call, d);
    tw_code_batch_flush(&doc->batch, d);
    forget_entry(doc);
}

/* A tool that has passed the document through floating point writes 7 as 7.0. */
static bool read_number(struct tw_str text, uint64_t *number)
{
    return tw_eat_u64(&text, number) && (text.len == 0 || tw_str_is(text, ".0"));
}

static void read_field(struct tw_rocprof_call *call, struct tw_str field, struct tw_str text)
{
    if (tw_str_is(field, "kind"))
        read_number(text, &call->kind);
    else if (tw_str_is(field, "operation"))
        read_number(text, &call->operation);
    else if (tw_str_is(field, "thread_id"))
        read_number(text, &call->thread);
    else if (tw_str_is(field, "correlation_id/internal"))
        call->has_correlation = read_number(text, &call->correlation);
    else if (tw_str_is(field, "retval/uint64_t_retval"))
        call->has_result = read_number(text, &call->result);
}

static void take_item(struct document *doc, struct tw_str path, struct tw_str text, bool is_end,
                      struct tw_decoding *d)
{
    bool hsa = tw_eat(&path, "/buffer_records/hsa_api");
    if (hsa || tw_eat(&path, "/buffer_records/hip_api")) {
        doc->call.hsa = hsa;
        if (!is_end && tw_eat(&path, "/#/"))
            read_field(&doc->call, path, text);
        else if (is_end && tw_str_is(path, "/#"))
            end_call(doc, d);
        else if (path.len == 0)
            doc->call.position = 0;
    } else if (is_end && tw_str_is(path, "/strings/buffer_records/#")) {
        doc->kinds++;
        doc->operations = 0;
    } else if (is_end) {
        if (path.len == 0)
            end_entry(doc, d);
    } else if (tw_str_is(path, "/strings/buffer_records/#/operations/#")) {
        if (doc->names.len < MOST_NAMES)
            put_name(doc, name_key(doc->kinds, doc->operations++, d->ctx->scratch), text);
    } else if (tw_str_is(path, "/metadata/pid")) {
        doc->has_pid = tw_eat_i64(&text, &doc->pid);
    } else if (tw_str_is(path, "/metadata/node/hostname") && doc->host.len == 0) {
        doc->host = tw_arena_copy(&doc->arena, text);
    }
}

static void read_text(struct document *doc, struct tw_str text, struct tw_decoding *d)
{
    struct tw_json_item item;
    enum tw_json_step step;
    while (!doc->stopped && (step = tw_json_next(&doc->json, &text, &item))) {
        if (step == TW_JSON_DAMAGED) {
            struct tw_origin where = tw_origin_at_line(d, doc->json.lines + 1);
            tw_decoding_reject(d, &where, TW_SEVERITY_ERROR, item.path,
                               "not JSON from here on: %.*s at %.*s", TW_STR_ARG(item.text),
                               TW_STR_ARG(item.path));
            doc->stopped = true;
        } else if (tw_eat(&item.path, "/rocprofiler-sdk-tool/#")) {
            take_item(doc, item.path, item.text, step == TW_JSON_END, d);
        }
    }
    tw_code_batch_flush(&doc->batch, d);
}

static void rocprof_feed(void *state, const struct tw_piece *piece, struct tw_decoding *d)
{
    struct document *doc = state;
    if (piece->after_hole && !doc->stopped) {
        report_limit(d, "hole", "JSON cannot be read past a lost part, so the rest is left out.");
        doc->stopped = true;
    }
    read_text(doc, tw_transcode(&doc->transcoder, piece->bytes, false, d->ctx->scratch), d);
}

static void rocprof_finish(void *state, struct tw_decoding *d)
{
    struct document *doc = state;
    read_text(doc, tw_transcode(&doc->transcoder, TW_STR(""), true, d->ctx->scratch), d);
    end_entry(doc, d);
    if (doc->stopped || !tw_json_is_unfinished(&doc->json))
        return;
    struct tw_origin where = tw_origin_at_line(d, doc->json.lines + 1);
    struct tw_finding finding =
        tw_finding_new(d->ctx, &where, "loss.truncated", TW_SEVERITY_WARNING,
                       "The document stops inside %.*s: the calls after that are missing.",
                       TW_STR_ARG(tw_buf_str(&doc->json.path)));
    finding.exact = false;
    tw_tally_add(d->tally, TW_STR("json truncated"), &finding, d->ctx);
}

static void rocprof_close(void *state)
{
    struct document *doc = state;
    forget_entry(doc);
    tw_json_free(&doc->json);
    tw_buf_free(&doc->transcoder.undecoded);
    free(doc);
}

static size_t rocprof_held_bytes(const void *state)
{
    const struct document *doc = state;
    return sizeof *doc + doc->transcoder.undecoded.cap + tw_json_held_bytes(&doc->json) +
           doc->arena.held_bytes + doc->names.held_bytes + doc->unnamed.cap * sizeof doc->call;
}

static void rocprof_save(const void *state, struct tw_capture_state *checkpoint,
                         struct tw_arena *arena)
{
    const struct document *doc = state;
    struct tw_rocprof_state *saved = &checkpoint->rocprofv3;
    checkpoint->has_rocprofv3 = true;
    *saved = (struct tw_rocprof_state){
        .json = tw_json_save(&doc->json),
        .stopped = doc->stopped,
        .pid = doc->pid,
        .has_pid = doc->has_pid,
        .host = doc->host,
        .kinds = doc->kinds,
        .operations = doc->operations,
        .call = doc->call,
        .unnamed = doc->unnamed,
    };
    tw_transcoder_save(&doc->transcoder, &saved->encoding);
    TW_ARENA_LIST(arena, &saved->names, doc->names.len);
    struct tw_str_entry *out = saved->names.items;
    TW_MAP_EACH (name, &doc->names)
        *out++ = (struct tw_str_entry){name->key, tw_str_of(name->value)};
}

static enum tw_status rocprof_load(void *state, const struct tw_capture_state *checkpoint,
                                   struct tw_error *err)
{
    (void)err;
    struct document *doc = state;
    const struct tw_rocprof_state *saved = &checkpoint->rocprofv3;
    tw_transcoder_load(&doc->transcoder, &saved->encoding);
    tw_json_load(&doc->json, &saved->json);
    doc->stopped = saved->stopped;
    doc->pid = saved->pid;
    doc->has_pid = saved->has_pid;
    doc->host = tw_arena_copy(&doc->arena, saved->host);
    doc->kinds = saved->kinds;
    doc->operations = saved->operations;
    doc->call = saved->call;
    TW_VEC_EACH (name, &saved->names)
        put_name(doc, name->key, name->value);
    TW_VEC_EACH (call, &saved->unnamed)
        TW_VEC_PUSH(&doc->unnamed, *call);
    return TW_OK;
}

const struct tw_format tw_format_rocprofv3 = {
    .name = "rocprofv3",
    .sniff = rocprof_sniff,
    .open = rocprof_open,
    .feed = rocprof_feed,
    .finish = rocprof_finish,
    .close = rocprof_close,
    .held_bytes = rocprof_held_bytes,
    .save = rocprof_save,
    .load = rocprof_load,
};
