#include "classify/leaks.h"

#include <inttypes.h>

#include "base/hash.h"
#include "classify/describe.h"

#define TRACER_STOPS_AT_CALLS 1000000

static uint64_t place_of(enum tw_code_source source, struct tw_str thread, int64_t sequence)
{
    return tw_hash_more((uint64_t)sequence * TW_CODE_SOURCE_SYMBOL_COUNT + source, thread);
}

static void keep(struct tw_leaks *leaks, struct tw_handle_call call)
{
    struct tw_str *texts[] = {&call.api, &call.use.object, &call.use.id, &call.thread,
                              &call.display_sequence};
    for (size_t i = 0; i < TW_LEN(texts); i++)
        *texts[i] = tw_arena_copy(&leaks->arena, *texts[i]);
    *tw_intmap_put(&leaks->by_place, place_of(call.source, call.thread, call.sequence)) =
        leaks->calls.len;
    TW_VEC_PUSH(&leaks->calls, call);
}

void tw_leaks_add_call(struct tw_leaks *leaks, const struct tw_code_event *call, size_t limit_bytes)
{
    leaks->traced_calls++;
    if (!call->has_handle || leaks->dropped)
        return;
    if (tw_leaks_held_bytes(leaks) > limit_bytes) {
        tw_leaks_free(leaks);
        leaks->dropped = true;
        return;
    }
    keep(leaks, (struct tw_handle_call){
                    .source = call->source,
                    .api = call->api,
                    .use = call->handle,
                    .thread = call->thread,
                    .sequence = call->sequence,
                    .display_sequence = tw_lookup(&call->facts, "display_sequence"),
                    .line = call->line,
                });
}

void tw_leaks_add_timing(struct tw_leaks *leaks, const struct tw_code_event *timing)
{
    const uint64_t *index = tw_intmap_find(
        &leaks->by_place, place_of(timing->source, timing->thread, timing->sequence));
    if (index && tw_str_eq(leaks->calls.items[*index].api, timing->api)) {
        leaks->calls.items[*index].end_ns = timing->value;
        leaks->calls.items[*index].has_end_ns = true;
    }
}

static int compare_handles(const struct tw_handle_call *a, const struct tw_handle_call *b)
{
    int order = tw_str_compare(a->use.object, b->use.object);
    return order ? order : tw_str_compare(a->use.id, b->use.id);
}

static int by_handle_then_time(const void *first, const void *second)
{
    const struct tw_handle_call *a = first, *b = second;
    int order = compare_handles(a, b);
    order = order ? order : TW_COMPARE(a->end_ns, b->end_ns);
    return order ? order : TW_COMPARE(a->line, b->line);
}

struct leak {
    const struct tw_handle_call *creation;
    uint64_t references;
};

static int by_line(const void *first, const void *second)
{
    const struct leak *a = first, *b = second;
    return TW_COMPARE(a->creation->line, b->creation->line);
}

/* Replays one handle's calls. Retaining or releasing an object that the trace did not make, or
 * that is gone, is passed over. */
static struct leak replay(const struct tw_handle_call *calls, size_t count)
{
    struct leak leak = {0};
    for (size_t i = 0; i < count; i++) {
        enum tw_effect effect = calls[i].use.effect;
        if (effect == TW_EFFECT_CREATE)
            leak = (struct leak){leak.references ? leak.creation : &calls[i], 1};
        else if (effect == TW_EFFECT_RETAIN && leak.references)
            leak.references++;
        else if (effect == TW_EFFECT_RELEASE && leak.references)
            leak.references--;
    }
    return leak;
}

static void report(struct tw_judge *j, const struct leak *leak, bool exact)
{
    const struct tw_handle_call *call = leak->creation;
    struct tw_code_event event = {.source = call->source,
                                  .api = call->api,
                                  .line = call->line,
                                  .thread = call->thread,
                                  .sequence = call->sequence,
                                  .has_sequence = true};
    struct tw_context *ctx = j->ctx;
    struct tw_str key = TW_KEY(j, TW_STR("leak"), call->api);
    if (tw_host_repeat(j, key, 1))
        return;
    struct tw_origin origin = tw_origin_of_event(j, &event);
    struct tw_finding finding =
        tw_finding_new(ctx, &origin, "api.leak", TW_SEVERITY_WARNING,
                       "What %.*s creates is not always released: the first to leak is %.*s.",
                       TW_STR_ARG(call->api), TW_STR_ARG(call->use.id));
    finding.exact = exact;
    tw_finding_set_fingerprint(ctx, &finding, call->api);
    tw_finding_detail(ctx, &finding, "source", "%s", tw_code_source_names[call->source]);
    tw_describe_facts(j, &event, &finding);
    tw_finding_detail(ctx, &finding, "display_sequence", "%.*s",
                      TW_STR_ARG(call->display_sequence));
    tw_finding_detail(ctx, &finding, "handle", "%.*s", TW_STR_ARG(call->use.id));
    tw_finding_detail(ctx, &finding, "references", "%" PRIu64, leak->references);
    tw_host_add(j, key, &finding);
}

static bool is_complete(const struct tw_leaks *leaks, struct tw_judge *j)
{
    bool timed = true;
    TW_VEC_EACH (call, &leaks->calls)
        timed &= call->has_end_ns;
    if (leaks->dropped)
        tw_host_incomplete(j, "memory", TW_SEVERITY_WARNING,
                           "The trace has too many handles to look for leaks: raise --memory.");
    else if (leaks->calls.len && (!timed || j->after_loss))
        tw_host_incomplete(j, "timestamps", TW_SEVERITY_INFO,
                           "Some calls or their times are missing, so leaks were not looked for.");
    return !leaks->dropped && timed && !j->after_loss;
}

void tw_leaks_report(struct tw_leaks *leaks, struct tw_judge *j)
{
    if (!is_complete(leaks, j))
        return;
    TW_VEC_SORT(&leaks->calls, by_handle_then_time);
    const struct tw_handle_call *calls = leaks->calls.items;
    TW_VEC(struct leak) found = {0};
    for (size_t start = 0, end = 0; start < leaks->calls.len; start = end) {
        while (end < leaks->calls.len && compare_handles(&calls[start], &calls[end]) == 0)
            end++;
        struct leak leak = replay(&calls[start], end - start);
        if (leak.references)
            TW_VEC_PUSH(&found, leak);
    }
    TW_VEC_SORT(&found, by_line);
    TW_VEC_EACH (leak, &found)
        report(j, leak, leaks->traced_calls < TRACER_STOPS_AT_CALLS);
    TW_VEC_FREE(&found);
}

size_t tw_leaks_held_bytes(const struct tw_leaks *leaks)
{
    return leaks->calls.cap * sizeof(struct tw_handle_call) +
           tw_intmap_held_bytes(&leaks->by_place) + leaks->arena.held_bytes;
}

void tw_leaks_save(const struct tw_leaks *leaks, struct tw_classify_state *saved)
{
    saved->handle_calls = leaks->calls;
    saved->traced_calls = leaks->traced_calls;
    saved->handles_dropped = leaks->dropped;
}

void tw_leaks_load(struct tw_leaks *leaks, const struct tw_classify_state *saved)
{
    TW_VEC_EACH (call, &saved->handle_calls)
        keep(leaks, *call);
    leaks->traced_calls = saved->traced_calls;
    leaks->dropped = saved->handles_dropped;
}

void tw_leaks_free(struct tw_leaks *leaks)
{
    TW_VEC_FREE(&leaks->calls);
    tw_intmap_free(&leaks->by_place);
    tw_arena_free(&leaks->arena);
}
