#include "classify/describe.h"

#include <inttypes.h>

#define MOST_FACTS 32

/* What comes before the code in a message. */
static const char *const subjects[TW_CODE_SOURCE_SYMBOL_COUNT] = {
    [TW_CODE_SOURCE_UNKNOWN] = "A tool reports ",
    [TW_CODE_SOURCE_HIP] = "HIP reports ",
    [TW_CODE_SOURCE_HSA] = "ROCm aborts with ",
    [TW_CODE_SOURCE_OPENCL] = "OpenCL reports ",
    [TW_CODE_SOURCE_CUDA] = "CUDA reports ",
    [TW_CODE_SOURCE_NCCL] = "NCCL ",
    [TW_CODE_SOURCE_ASCEND] = "Ascend reports ",
    [TW_CODE_SOURCE_JOB_PATTERN] = "A line matches ",
    [TW_CODE_SOURCE_XID] = "Xid ",
    [TW_CODE_SOURCE_SXID] = "SXid ",
    [TW_CODE_SOURCE_AMDGPU] = "amdgpu reports ",
    [TW_CODE_SOURCE_AER] = "PCIe error, ",
    [TW_CODE_SOURCE_ASCEND_DRIVER] = "Ascend fault event ",
    [TW_CODE_SOURCE_KERNEL] = "The kernel reports ",
    [TW_CODE_SOURCE_KERNEL_PATTERN] = "A kernel line matches ",
};

struct tw_origin tw_origin_of_event(const struct tw_judge *j, const struct tw_code_event *event)
{
    struct tw_origin origin = *j->origin;
    if (event->node.len)
        origin.node = event->node;
    if (event->device.len)
        origin.device = event->device;
    if (event->trusted) /* the job that happened to run dmesg has nothing to do with it */
        origin.job = TW_STR("");
    if (event->has_pid) {
        origin.pid = event->pid;
        origin.has_pid = true;
    }
    origin.line = event->line;
    origin.has_line = !event->line_unsure;
    return origin;
}

static void add_detail(const struct tw_judge *j, struct tw_finding *finding, const char *name,
                       struct tw_str value)
{
    if (value.len)
        tw_finding_detail(j->ctx, finding, name, "%.*s", TW_STR_ARG(value));
}

void tw_describe_facts(const struct tw_judge *j, const struct tw_code_event *event,
                       struct tw_finding *finding)
{
    add_detail(j, finding, "api", event->api);
    add_detail(j, finding, "code", event->code);
    if (event->has_value)
        tw_finding_detail(j->ctx, finding, "value", "%" PRId64, event->value);
    add_detail(j, finding, "thread", event->thread);
    if (event->has_sequence)
        tw_finding_detail(j->ctx, finding, "sequence", "%" PRId64, event->sequence);
    if (event->has_uptime_us)
        tw_finding_detail(j->ctx, finding, "uptime_us", "%" PRId64, event->uptime_us);
    for (size_t i = 0; i < TW_MIN(event->facts.len, MOST_FACTS); i++) {
        const struct tw_str_entry *fact = &event->facts.items[i];
        add_detail(j, finding, tw_arena_copy(j->ctx->scratch, fact->key).ptr, fact->value);
    }
}

static struct tw_str subject_of(const struct tw_code_event *event, struct tw_arena *arena)
{
    if (event->api.len)
        return tw_arena_printf(arena, "%.*s returned %.*s", TW_STR_ARG(event->api),
                               TW_STR_ARG(event->code));
    const char *quote = event->source == TW_CODE_SOURCE_HSA ? "\"" : "";
    return tw_arena_printf(arena, "%s%s%.*s%s%s%.*s", subjects[event->source], quote,
                           TW_STR_ARG(event->code), quote, event->device.len ? " on " : "",
                           TW_STR_ARG(event->device));
}

/* Nothing that is not the kernel's own word may blame a node. */
static void demote_to_hint(const struct tw_judge *j, struct tw_finding *finding)
{
    finding->kind = TW_STR("device.notice");
    finding->severity = TW_SEVERITY_INFO;
    finding->message =
        tw_arena_printf(j->ctx->scratch, "A program, not the kernel, printed this hint. %.*s",
                        TW_STR_ARG(finding->message));
    add_detail(j, finding, "trusted", TW_STR("false"));
}

struct tw_finding tw_describe(const struct tw_judge *j, const struct tw_code_event *event,
                              const struct tw_rule *rule, struct tw_str cause)
{
    struct tw_context *ctx = j->ctx;
    struct tw_origin origin = tw_origin_of_event(j, event);
    struct tw_str meaning = tw_str_of(rule->meaning);
    meaning.len -= tw_str_ends(meaning, ".");
    struct tw_finding finding =
        tw_finding_new(ctx, &origin, tw_class_kind(rule->class, event->source),
                       tw_class_severity(rule->class, event->source), "%s: %.*s.",
                       subject_of(event, ctx->scratch).ptr, TW_STR_ARG(meaning));
    finding.time = event->time;
    finding.has_time = event->has_time;
    finding.excerpt = tw_arena_printf(ctx->scratch, "%.*s%s%.*s", TW_STR_ARG(cause),
                                      cause.len ? "\n" : "", TW_STR_ARG(event->text));

    struct tw_str source = tw_str_of(tw_code_source_names[event->source]);
    add_detail(j, &finding, "source", source);
    add_detail(j, &finding, "class", tw_str_of(tw_class_names[rule->class]));
    tw_describe_facts(j, event, &finding);
    add_detail(j, &finding, "cause", cause);
    if (tw_is_driver(event->source) && !event->trusted)
        demote_to_hint(j, &finding);
    else
        add_detail(j, &finding, "action", tw_str_of(rule->action));

    /* Which call meets a dead device, or an earlier kernel's fault, is chance. */
    bool any_call = rule->sticks || rule->class == TW_CLASS_NODEVICE;
    tw_finding_set_fingerprint(ctx, &finding,
                               TW_KEY(j, source, any_call ? TW_STR("") : event->api,
                                      event->site.len ? event->site : event->code));
    return finding;
}
