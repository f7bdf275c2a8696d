/* The triage stage. Its side input re-keys findings by cluster, as evidence; its own input keeps
 * that evidence as facts, and from time to time judges them all afresh. */
#include "triage/triage.h"

#include "base/clock.h"
#include "base/units.h"
#include "core/finding.h"
#include "core/metrics.h"
#include "triage/docket.h"

/* Judging costs as much for one new fact as for a thousand, so it waits for this much stream time,
 * and longer the more facts there are. In `run`, where all input has one time, it happens once. */
#define JUDGE_NEWS_AFTER_US TW_SECONDS(5)
#define JUDGE_ANYWAY_AFTER_US TW_MINUTES(1)
#define WAIT_PER_FACT_US TW_MILLIS(200)
/* That wait grows more slowly once it is this part of --resolve-after, whose precision it sets. */
#define WAITS_IN_QUIET_TIME 12
#define LEAST_WAIT_PER_FACT_US TW_MILLIS(5)
/* On Kafka the wall clock steps in, so that news is judged soon, also if stream time stands still.
 * That costs a checkpoint, so a large state waits longer. */
#define REVISIT_EVERY_US TW_SECONDS(1)
#define CHECKPOINT_BYTES_PER_US 4
/* The rest of a key's memory is for its incidents, which repeat their leading findings. */
#define FACTS_IN_STATE 4
#define LONGEST_CLUSTER_BYTES 255

struct triage {
    struct tw_triage_policy policy;
    struct tw_texts suppression_files;

    struct tw_suppressions suppressions;
    uint64_t suppressed;
    bool has_unjudged;
    int64_t next_revisit_us;
};

struct cluster {
    struct triage *triage;
    struct tw_facts facts;
    struct tw_docket docket;
    int64_t ticked_at, judged_at;
    bool unjudged;
};

#define AT(field) offsetof(struct triage, field)

static const struct tw_option options[] = {
    {"suppress", TW_OPT_LIST, AT(suppression_files), NULL,
     "a YAML file of findings to hide and count", "FILE"},
    {"job-nodes", TW_OPT_COUNT, AT(policy.job_nodes), "2",
     "blame a job that fails the same way on this many nodes", .min = 2},
    {"node-jobs", TW_OPT_COUNT, AT(policy.node_jobs), "3",
     "blame a node on which this many jobs fail that fail nowhere else", .min = 2},
    {"resolve-after", TW_OPT_DURATION, AT(policy.quiet_us), "1h",
     "the silence that resolves an incident, unless it is of hardware or a link",
     .min = TW_SECONDS(1), .max = TW_DAYS(365)},
    {"evidence-window", TW_OPT_DURATION, AT(policy.lookback_us), "24h",
     "how long a finding counts towards blame", .min = TW_SECONDS(1), .max = TW_DAYS(365)},
    {"reboot-time", TW_OPT_DURATION, AT(policy.reboot_us), "30s",
     "a boot seen sooner than this after a fault in another log, with no times to compare, "
     "is taken to have come before it",
     .max = TW_DAYS(1)},
    {0},
};

const struct tw_suppressions *tw_triage_suppressions(const void *self)
{
    return &((const struct triage *)self)->suppressions;
}

static enum tw_status triage_start(void *self, struct tw_error *err)
{
    struct triage *triage = self;
    triage->policy.lookback_us = TW_MAX(triage->policy.lookback_us, triage->policy.quiet_us);
    return tw_suppressions_read(&triage->suppressions, &triage->suppression_files, err);
}

static void triage_stop(void *self)
{
    tw_suppressions_free(&((struct triage *)self)->suppressions);
}

static struct tw_str source_of(const struct tw_finding *finding, struct tw_arena *arena)
{
    TW_VEC_EACH (frame, &finding->frames)
        if (frame->file.len)
            return frame->has_line
                       ? tw_arena_printf(arena, "%.*s:%d", TW_STR_ARG(frame->file), frame->line)
                       : frame->file;
    return TW_STR("");
}

static struct tw_finding_summary summarise(const struct tw_finding *finding, struct tw_arena *arena)
{
    return tw_summary_within_limits(&(struct tw_finding_summary){
        .id = finding->id,
        .revision = finding->revision,
        .fingerprint = finding->fingerprint,
        .kind = finding->kind,
        .severity = finding->severity,
        .message = finding->message,
        .count = finding->count,
        .node = finding->origin.node,
        .device = finding->origin.device,
        .job = finding->origin.job,
        .capture = finding->origin.capture,
        .line = finding->origin.line,
        .has_line = finding->origin.has_line,
        .source = source_of(finding, arena),
        .action = tw_lookup(&finding->details, "action"),
        .event = tw_lookup(&finding->details, "event"),
        .time = finding->time,
        .has_time = finding->has_time,
        .observed_at = finding->observed_at,
    });
}

static enum tw_status take_finding(void *self, const void *message, struct tw_context *ctx)
{
    struct triage *triage = self;
    const struct tw_finding *finding = message;
    if (finding->id.len == 0 || finding->origin.cluster.len > LONGEST_CLUSTER_BYTES)
        return tw_fail(ctx->err, TW_BAD_RECORD,
                       "a finding needs an id, and a cluster name of at most %d bytes",
                       LONGEST_CLUSTER_BYTES);
    if (tw_kind_is_about_analysis(finding->kind))
        return TW_OK;

    struct tw_evidence evidence = {.cluster = finding->origin.cluster,
                                   .observed_at = finding->observed_at,
                                   .finding = summarise(finding, ctx->scratch),
                                   .has_finding = true};
    /* At info a finding starts nothing, but a boot or a recovery still ends a fault. */
    if (tw_suppressions_match(&triage->suppressions, finding)) {
        triage->suppressed += finding->revision == 0;
        evidence.finding.severity = TW_SEVERITY_INFO;
    }
    /* A revision that plays no part may replace one that did. */
    if (tw_role_of(&evidence.finding) != TW_ROLE_NONE || finding->revision > 0)
        tw_emit(ctx, TW_TOPIC_EVIDENCE, evidence.cluster, &evidence);
    return TW_OK;
}

static void *cluster_open(void *self)
{
    struct cluster *cluster = TW_NEW(struct cluster);
    cluster->triage = self;
    return cluster;
}

static void cluster_close(void *state)
{
    struct cluster *cluster = state;
    tw_facts_free(&cluster->facts);
    tw_docket_free(&cluster->docket);
    free(cluster);
}

static void judge(struct cluster *cluster, struct tw_context *ctx)
{
    tw_docket_update(&cluster->docket, &cluster->facts, &cluster->triage->policy, ctx);
    tw_facts_expire(&cluster->facts, &cluster->triage->policy, ctx->now_us);
    cluster->judged_at = ctx->now_us;
    cluster->unjudged = false;
}

static void report_dropped(const struct cluster *cluster, uint64_t count, struct tw_context *ctx)
{
    struct tw_finding finding = tw_finding_incomplete(
        ctx, &(struct tw_origin){.cluster = ctx->key}, "memory", TW_SEVERITY_WARNING,
        "Triage dropped %s of its oldest facts, so incidents may be incomplete: give it more "
        "--memory or a shorter --evidence-window.",
        tw_show_count(count).text);
    finding.count = count;
    finding.exact = false;
    uint64_t round = htole64(cluster->docket.rounds);
    tw_finding_set_id(ctx, &finding, TW_BYTES_OF(round));
    tw_finding_emit(ctx, &finding);
}

/* A healthy cluster is full of placements and of revisions of noise, which can wait for a tick. */
static bool is_urgent(const struct cluster *cluster, const struct tw_finding_summary *finding,
                      struct tw_arena *scratch)
{
    enum tw_role role = tw_role_of(finding);
    if (role == TW_ROLE_PLACEMENT)
        return tw_map_find(&cluster->docket.by_subject,
                           tw_subject_of(TW_SCOPE_HARDWARE, finding->node, scratch));
    const struct tw_fact *replaced = tw_map_get(&cluster->facts.by_id, finding->id);
    return role != TW_ROLE_NONE || (replaced && replaced->role != TW_ROLE_NONE);
}

static void add_fact(struct cluster *cluster, const struct tw_finding_summary *finding,
                     struct tw_context *ctx)
{
    bool urgent = is_urgent(cluster, finding, ctx->scratch);
    /* A finding from a stage that lags ages from now, not from when its input was received. */
    if (tw_facts_add(&cluster->facts, finding, TW_MAX(ctx->now_us, cluster->ticked_at)))
        cluster->unjudged |= urgent;

    size_t limit_bytes = ctx->state_limit_bytes / FACTS_IN_STATE;
    if (tw_facts_held_bytes(&cluster->facts) <= limit_bytes)
        return;
    judge(cluster, ctx);
    uint64_t dropped = tw_facts_shrink(&cluster->facts, limit_bytes / 4 * 3);
    if (dropped)
        report_dropped(cluster, dropped, ctx);
}

static void add_placement(struct cluster *cluster, const struct tw_placement *placement,
                          struct tw_context *ctx)
{
    struct tw_finding_summary fact = tw_summary_within_limits(&(struct tw_finding_summary){
        .kind = TW_STR(TW_PLACEMENT_KIND),
        .node = placement->node,
        .job = placement->job,
        .observed_at = ctx->now_us,
    });
    fact.id =
        tw_arena_printf(ctx->scratch, "%.*s\n%.*s", TW_STR_ARG(fact.node), TW_STR_ARG(fact.job));
    add_fact(cluster, &fact, ctx);
}

static bool is_due(const struct cluster *cluster, int64_t now_us)
{
    int64_t facts = (int64_t)cluster->facts.by_id.len;
    int64_t wait_us =
        TW_MIN(facts * WAIT_PER_FACT_US, cluster->triage->policy.quiet_us / WAITS_IN_QUIET_TIME);
    wait_us = TW_MAX(wait_us, facts * LEAST_WAIT_PER_FACT_US);
    wait_us += cluster->unjudged ? JUDGE_NEWS_AFTER_US : JUDGE_ANYWAY_AFTER_US;
    return now_us - cluster->judged_at >= wait_us;
}

static enum tw_status cluster_process(void *state, const void *message, struct tw_context *ctx)
{
    struct cluster *cluster = state;
    const struct tw_evidence *evidence = message;
    if (ctx->now_us != tw_time_clamped(ctx->now_us) || ctx->key.len > LONGEST_CLUSTER_BYTES)
        return tw_fail(ctx->err, TW_BAD_RECORD, "evidence with an impossible time or cluster name");
    if (cluster->judged_at == 0)
        cluster->judged_at = ctx->now_us;

    /* Before the message is added, so that it cannot prolong an incident that has gone quiet. */
    if (evidence->has_dismissal || is_due(cluster, ctx->now_us))
        judge(cluster, ctx);

    if (evidence->has_finding)
        add_fact(cluster, &evidence->finding, ctx);
    else if (evidence->has_placement)
        add_placement(cluster, &evidence->placement, ctx);
    else if (evidence->has_dismissal)
        tw_docket_dismiss(&cluster->docket, &cluster->facts, &evidence->dismissal, ctx);
    else
        cluster->ticked_at = ctx->now_us;
    cluster->triage->has_unjudged |= cluster->unjudged;
    return TW_OK;
}

static void cluster_revisit(void *state, struct tw_context *ctx)
{
    struct cluster *cluster = state;
    ctx->now_us = tw_time_clamped(ctx->now_us);
    if (cluster->unjudged)
        judge(cluster, ctx);
    cluster->triage->next_revisit_us +=
        (int64_t)(tw_facts_held_bytes(&cluster->facts) / CHECKPOINT_BYTES_PER_US);
}

static void cluster_settle(void *state, enum tw_ending why, struct tw_context *ctx)
{
    struct cluster *cluster = state;
    ctx->now_us = tw_time_clamped(ctx->now_us);
    judge(cluster, ctx);
    if (why == TW_IDLE && cluster->docket.by_subject.len)
        ctx->fate = TW_KEEP;
    if (why == TW_EVICTED)
        report_dropped(cluster, cluster->facts.by_id.len, ctx);
}

static bool triage_refresh(void *self)
{
    struct triage *triage = self;
    int64_t now_us = tw_clock_monotonic_us();
    if (!triage->has_unjudged || now_us < triage->next_revisit_us)
        return false;
    triage->has_unjudged = false;
    triage->next_revisit_us = now_us + REVISIT_EVERY_US;
    return true;
}

static size_t cluster_held_bytes(const void *state)
{
    const struct cluster *cluster = state;
    return sizeof *cluster + tw_facts_held_bytes(&cluster->facts) +
           tw_docket_held_bytes(&cluster->docket);
}

static void cluster_save(const void *state, void *checkpoint, struct tw_arena *arena)
{
    const struct cluster *cluster = state;
    *(struct tw_triage_state *)checkpoint = (struct tw_triage_state){
        .facts = tw_facts_save(&cluster->facts, arena),
        .incidents = tw_docket_save(&cluster->docket, arena),
        .ticked_at = cluster->ticked_at,
        .judged_at = cluster->judged_at,
        .rounds = cluster->docket.rounds,
        .unjudged = cluster->unjudged,
    };
}

static enum tw_status cluster_load(void *state, const void *checkpoint, struct tw_error *err)
{
    (void)err;
    struct cluster *cluster = state;
    const struct tw_triage_state *saved = checkpoint;
    tw_facts_load(&cluster->facts, &saved->facts);
    tw_docket_load(&cluster->docket, &saved->incidents);
    cluster->ticked_at = tw_time_clamped(saved->ticked_at);
    cluster->judged_at = tw_time_clamped(saved->judged_at);
    cluster->docket.rounds = saved->rounds;
    cluster->unjudged = saved->unjudged;
    cluster->triage->has_unjudged |= cluster->unjudged;
    return TW_OK;
}

static void triage_metrics(const void *self, struct tw_metrics *out)
{
    tw_metrics_counter(out, "findings_suppressed_total", "Findings that a suppression hid.",
                       ((const struct triage *)self)->suppressed);
}

const struct tw_stage tw_stage_triage = {
    .name = "triage",
    .summary = "group findings into incidents, and say whether a node or a job is to blame",
    .options = {"Triage", sizeof(struct triage), options},
    .input = TW_TOPIC_EVIDENCE,
    .side_input = TW_TOPIC_FINDINGS,
    .start = triage_start,
    .stop = triage_stop,
    .open = cluster_open,
    .process = cluster_process,
    .process_side = take_finding,
    .settle = cluster_settle,
    .close = cluster_close,
    .held_bytes = cluster_held_bytes,
    .checkpoint = &tw_triage_state_type,
    .save = cluster_save,
    .load = cluster_load,
    .refresh = triage_refresh,
    .revisit = cluster_revisit,
    .metrics = triage_metrics,
};
