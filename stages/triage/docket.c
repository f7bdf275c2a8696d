#include "triage/docket.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/intmap.h"
#include "base/utf8.h"
#include "triage/describe.h"

/* An open incident is sent again this often, so that retention never deletes its last revision. */
#define REMINDER_US TW_DAYS(1)
#define LONGEST_NOTE_BYTES TW_KIB(1)

struct entry {
    struct tw_incident *incident; /* as it was last sent */
    struct tw_arena arena;        /* holds it */
    uint64_t digest;              /* of the problem that it describes; 0 after a restart */
    bool upheld;                  /* by the round in progress */
};

/* One update of the docket. */
struct round {
    struct tw_docket *docket;
    const struct tw_triage_policy *policy;
    struct tw_context *ctx;
    struct tw_intmap successors; /* by an incident's number, one that has taken a fact of it over */
};

/* An id is 12 hexadecimal digits, short enough to type. Facts refer to it as a number. */
static uint64_t number_of(struct tw_str id)
{
    uint64_t number = 0;
    return tw_str_to_hex(id, &number) ? number : 0;
}

static struct tw_str id_of(uint64_t number, struct tw_arena *arena)
{
    return tw_arena_printf(arena, "%012" PRIx64, number);
}

/* The round and the finding keep it apart from earlier incidents of the same subject. */
static uint64_t new_number(const struct round *round, const struct tw_problem *problem)
{
    uint64_t hash = tw_hash_more(round->docket->rounds, round->ctx->key);
    hash = tw_hash_more(hash, problem->subject);
    hash = tw_hash_more(hash, problem->facts.items[0]->is.finding.id);
    return TW_MAX(hash >> 16, 1U);
}

static void free_entry(void *value)
{
    tw_arena_free(&((struct entry *)value)->arena);
    free(value);
}

static void drop(struct tw_docket *docket, struct tw_map_entry *slot)
{
    struct entry *entry = tw_map_remove(&docket->by_subject, slot);
    docket->incident_bytes -= sizeof *entry + entry->arena.held_bytes;
    free_entry(entry);
}

/* `incident` may borrow from the one that it replaces. */
static struct entry *keep(struct tw_docket *docket, struct tw_str subject,
                          const struct tw_incident *incident)
{
    struct entry *entry = TW_NEW(struct entry);
    entry->incident = tw_type_clone(&tw_incident_type, incident, &entry->arena);
    docket->incident_bytes += sizeof *entry + entry->arena.held_bytes;
    struct tw_map_entry *old = tw_map_find(&docket->by_subject, subject);
    if (old)
        drop(docket, old);
    tw_map_put(&docket->by_subject, subject)->value = entry;
    return entry;
}

static void send_revision(struct tw_incident *incident, struct tw_context *ctx)
{
    incident->revision += incident->revision < INT32_MAX;
    incident->updated_at = TW_MAX(incident->updated_at, ctx->now_us);
    tw_emit(ctx, TW_TOPIC_INCIDENTS, ctx->key, incident);
}

static void send_resolved(struct tw_incident incident, const char *resolution,
                          struct tw_context *ctx)
{
    incident.state = TW_INCIDENT_STATE_RESOLVED;
    incident.resolution = tw_str_of(resolution);
    send_revision(&incident, ctx);
}

static bool differ(const struct tw_incident *a, const struct tw_incident *b)
{
    struct tw_buf left = {0};
    struct tw_buf right = {0};
    tw_incident_encode(&left, a);
    tw_incident_encode(&right, b);
    bool different = !tw_str_eq(tw_buf_str(&left), tw_buf_str(&right));
    tw_buf_free(&left);
    tw_buf_free(&right);
    return different;
}

/* The problem as a revision of `last` that is yet to be counted; with no `last`, as a new one. */
static struct tw_incident draft(const struct round *round, const struct tw_problem *problem,
                                const struct tw_incident *last, struct tw_arena *arena)
{
    struct tw_incident incident = tw_describe_problem(problem, arena);
    incident.cluster = round->ctx->key;
    incident.id = last ? last->id : id_of(new_number(round, problem), arena);
    incident.revision = last ? last->revision : -1;
    incident.opened_at = last ? last->opened_at : TW_MIN(problem->last_seen_at, round->ctx->now_us);
    incident.updated_at = last ? last->updated_at : round->ctx->now_us;
    return incident;
}

static void claim_facts(struct round *round, const struct tw_problem *problem, uint64_t number)
{
    TW_VEC_EACH (fact, &problem->facts) {
        uint64_t former = (*fact)->is.incident;
        if (former && former != number)
            *tw_intmap_put(&round->successors, former) = number;
        (*fact)->is.incident = number;
    }
}

/* No incident has told of the problem's cause. */
static bool is_news(const struct tw_problem *problem)
{
    TW_VEC_EACH (fact, &problem->facts)
        if (!(*fact)->is.incident &&
            (problem->scope != TW_SCOPE_HARDWARE || (*fact)->role == TW_ROLE_HARDWARE))
            return true;
    return false;
}

/* Why the problem is over; NULL if it is not. */
static const char *ending_of(const struct round *round, const struct tw_problem *problem)
{
    if (problem->closure != TW_CLOSURE_NONE)
        return tw_closure_names[problem->closure];
    bool quiet = round->ctx->now_us - problem->last_seen_at > round->policy->quiet_us;
    return quiet && !problem->lasts ? "quiet" : NULL;
}

static bool needs_reminder(const struct round *round, const struct tw_incident *incident)
{
    return round->ctx->now_us - REMINDER_US >= incident->updated_at;
}

/* Most problems were over long ago, or are as their incident last told. Those are taken out, and so
 * are neither sorted nor described. */
static void pass_over_unchanged(struct round *round, struct tw_map *problems)
{
    TW_MAP_EACH (slot, problems) {
        const struct tw_problem *problem = slot->value;
        struct entry *entry = tw_map_get(&round->docket->by_subject, problem->subject);
        bool is_over = ending_of(round, problem);
        bool is_history =
            is_over && !entry && !is_news(problem) && problem->scope != TW_SCOPE_HARDWARE;
        bool stands = !is_over && entry && entry->digest == problem->digest &&
                      entry->incident->blame == problem->blame &&
                      !needs_reminder(round, entry->incident);
        if (stands)
            entry->upheld = true;
        if (is_history || stands)
            tw_problem_free(tw_map_remove(problems, slot));
    }
}

/* A problem that is over before it was first judged still gets an incident, a resolved one. */
static void take_problem(struct round *round, const struct tw_problem *problem,
                         struct tw_arena *arena)
{
    struct tw_map_entry *slot = tw_map_find(&round->docket->by_subject, problem->subject);
    struct entry *entry = slot ? slot->value : NULL;
    const char *ending = ending_of(round, problem);
    if (ending && !entry && !is_news(problem)) {
        /* Late victims of a fault that is over belong to its incident, and start no other. */
        claim_facts(round, problem, problem->facts.items[0]->is.incident);
        return;
    }

    struct tw_incident incident = draft(round, problem, entry ? entry->incident : NULL, arena);
    claim_facts(round, problem, number_of(incident.id));
    if (ending) {
        send_resolved(incident, ending, round->ctx);
        if (slot)
            drop(round->docket, slot);
        return;
    }
    if (!entry || differ(&incident, entry->incident) || needs_reminder(round, &incident)) {
        send_revision(&incident, round->ctx);
        entry = keep(round->docket, problem->subject, &incident);
    }
    entry->digest = problem->digest;
    entry->upheld = true;
}

static struct tw_intmap closures_by_incident(const struct tw_facts *facts)
{
    struct tw_intmap closures = {0};
    TW_MAP_EACH (slot, &facts->by_id) {
        const struct tw_fact *fact = slot->value;
        if (fact->is.closure != TW_CLOSURE_NONE)
            *tw_intmap_put(&closures, fact->is.incident) = fact->is.closure;
    }
    return closures;
}

/* Resolves the incidents whose problem is gone: its facts were mended, or taken over by another,
 * or were revised away. */
static void resolve_the_rest(struct round *round, const struct tw_facts *facts)
{
    struct tw_intmap closures = {0};
    bool has_closures = false;
    TW_MAP_EACH (slot, &round->docket->by_subject) {
        struct entry *entry = slot->value;
        if (entry->upheld) {
            entry->upheld = false;
            continue;
        }
        if (!has_closures)
            closures = closures_by_incident(facts);
        has_closures = true;
        struct tw_incident incident = *entry->incident;
        const uint64_t *successor = tw_intmap_find(&round->successors, number_of(incident.id));
        const uint64_t *closure = tw_intmap_find(&closures, number_of(incident.id));
        if (successor)
            incident.merged_into = id_of(*successor, round->ctx->scratch);
        send_resolved(incident,
                      successor ? "merged"
                      : closure ? tw_closure_names[*closure]
                                : "withdrawn",
                      round->ctx);
        drop(round->docket, slot);
    }
    tw_intmap_free(&closures);
}

void tw_docket_update(struct tw_docket *docket, struct tw_facts *facts,
                      const struct tw_triage_policy *policy, struct tw_context *ctx)
{
    struct round round = {docket, policy, ctx};
    struct tw_map problems = {0};
    struct tw_arena arena = {0};
    docket->rounds++;
    tw_facts_close_mended(facts, policy);
    tw_judge(facts, policy, &problems);
    pass_over_unchanged(&round, &problems);
    tw_problems_sort(&problems);
    TW_MAP_EACH (entry, &problems) {
        take_problem(&round, entry->value, &arena);
        tw_arena_reset(&arena);
    }
    resolve_the_rest(&round, facts);
    tw_arena_free(&arena);
    tw_map_free(&problems, tw_problem_free);
    tw_intmap_free(&round.successors);
}

void tw_docket_dismiss(struct tw_docket *docket, struct tw_facts *facts,
                       const struct tw_dismissal *dismissal, struct tw_context *ctx)
{
    TW_MAP_EACH (slot, &docket->by_subject) {
        struct tw_incident incident = *((const struct entry *)slot->value)->incident;
        if (tw_str_eq(incident.id, dismissal->incident)) {
            tw_facts_dismiss(facts, number_of(incident.id), ctx->now_us);
            incident.note = tw_utf8_take(dismissal->note, LONGEST_NOTE_BYTES);
            send_resolved(incident, "dismissed", ctx);
            drop(docket, slot);
        }
    }
}

size_t tw_docket_held_bytes(const struct tw_docket *docket)
{
    return docket->by_subject.held_bytes + docket->incident_bytes;
}

struct tw_incident_map tw_docket_save(const struct tw_docket *docket, struct tw_arena *arena)
{
    struct tw_incident_map saved;
    TW_ARENA_LIST(arena, &saved, docket->by_subject.len);
    struct tw_incident_entry *out = saved.items;
    TW_MAP_EACH (slot, &docket->by_subject)
        *out++ =
            (struct tw_incident_entry){slot->key, *((const struct entry *)slot->value)->incident};
    return saved;
}

void tw_docket_load(struct tw_docket *docket, const struct tw_incident_map *saved)
{
    TW_VEC_EACH (item, saved)
        keep(docket, item->key, &item->value);
}

void tw_docket_free(struct tw_docket *docket)
{
    tw_map_free(&docket->by_subject, free_entry);
    docket->incident_bytes = 0;
}
