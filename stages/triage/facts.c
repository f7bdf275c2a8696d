#include "triage/facts.h"

#include "base/hash.h"
#include "base/utf8.h"

#define AT(field) offsetof(struct tw_finding_summary, field)

/* Every string of a summary, with the most bytes of it that are kept. */
static const struct {
    size_t offset, limit_bytes;
} texts[] = {
    {AT(id), 600},     {AT(fingerprint), 64}, {AT(kind), 64},  {AT(message), 400},
    {AT(node), 255},   {AT(device), 128},     {AT(job), 320},  {AT(capture), 64},
    {AT(source), 256}, {AT(action), 32},      {AT(event), 32},
};

static struct tw_str *text_of(struct tw_finding_summary *finding, size_t index)
{
    return (struct tw_str *)((char *)finding + texts[index].offset);
}

int64_t tw_time_clamped(int64_t time_us)
{
    return TW_MIN(TW_MAX(time_us, 0), TW_LATEST_TIME_US);
}

struct tw_finding_summary tw_summary_within_limits(const struct tw_finding_summary *whole)
{
    struct tw_finding_summary cut = *whole;
    for (size_t i = 0; i < TW_LEN(texts); i++)
        *text_of(&cut, i) = tw_utf8_take(*text_of(&cut, i), texts[i].limit_bytes);
    cut.time = tw_time_clamped(cut.time);
    cut.observed_at = tw_time_clamped(cut.observed_at);
    return cut;
}

static void release(struct tw_facts *facts, struct tw_fact *fact)
{
    struct tw_fact_card last = facts->index.items[--facts->index.len];
    facts->index.items[fact->card] = last;
    last.fact->card = fact->card;
    tw_names_release(&facts->nodes, fact->is.finding.node);
    tw_names_release(&facts->jobs, fact->is.finding.job);
    facts->fact_bytes -= sizeof *fact + fact->text_bytes;
    free(fact);
}

static void drop(struct tw_facts *facts, struct tw_map_entry *entry)
{
    release(facts, tw_map_remove(&facts->by_id, entry));
}

static struct tw_fact *copy_of(struct tw_fact_state state)
{
    size_t text_bytes = 0;
    for (size_t i = 0; i < TW_LEN(texts); i++)
        text_bytes += text_of(&state.finding, i)->len;

    struct tw_fact *fact = tw_alloc(sizeof *fact + text_bytes);
    fact->is = state;
    for (size_t i = 0; i < TW_LEN(texts); i++) {
        struct tw_str *text = text_of(&fact->is.finding, i);
        if (text->len)
            memcpy(fact->text + fact->text_bytes, text->ptr, text->len);
        text->ptr = fact->text + fact->text_bytes;
        fact->text_bytes += text->len;
    }
    return fact;
}

/* The finding must be within the limits. */
static void keep(struct tw_facts *facts, struct tw_fact_state state)
{
    struct tw_fact *fact = copy_of(state);
    const struct tw_finding_summary *finding = &fact->is.finding;
    fact->role = tw_role_of(finding);
    fact->node_number = tw_names_use(&facts->nodes, finding->node);
    fact->job_number = tw_names_use(&facts->jobs, finding->job);
    fact->way_of_failing =
        tw_hash_more(tw_hash_more(tw_hash(finding->job), finding->kind), finding->fingerprint);
    fact->arrival = ++facts->arrivals;
    facts->fact_bytes += sizeof *fact + fact->text_bytes;
    fact->card = facts->index.len;
    TW_VEC_PUSH(&facts->index,
                (struct tw_fact_card){fact, state.seen_at, fact->node_number, fact->role});

    struct tw_map_entry *entry = tw_map_put(&facts->by_id, finding->id);
    if (entry->value)
        release(facts, entry->value);
    entry->value = fact;
    tw_map_touch(&facts->by_id, entry);
}

static bool supersedes(const struct tw_finding_summary *finding, const struct tw_fact *old)
{
    if (old->role == TW_ROLE_PLACEMENT)
        return finding->observed_at > old->is.finding.observed_at;
    return finding->revision > old->is.finding.revision;
}

bool tw_facts_add(struct tw_facts *facts, const struct tw_finding_summary *finding, int64_t seen_at)
{
    struct tw_fact_state state = {.finding = tw_summary_within_limits(finding), .seen_at = seen_at};
    state.first_observed_at = state.finding.observed_at;
    struct tw_fact *old = tw_map_get(&facts->by_id, state.finding.id);
    if (old) {
        old->is.first_observed_at = TW_MIN(old->is.first_observed_at, state.first_observed_at);
        if (!supersedes(&state.finding, old))
            return false;
        /* What was closed stays so, unless it has happened again or turned out worse. */
        bool grew =
            finding->count > old->is.finding.count || finding->severity > old->is.finding.severity;
        if (old->is.closure == TW_CLOSURE_NONE || !grew) {
            state.first_observed_at = old->is.first_observed_at;
            state.closure = old->is.closure;
            state.closed_at = old->is.closed_at;
        }
        state.incident = old->is.incident;
    }
    keep(facts, state);
    return true;
}

/* Node clocks and the order of shipping can both mislead, so the best witness decides: the lines of
 * one log, else the node's own times, else the times of observation if a reboot fits between. */
static bool boot_follows(const struct tw_finding_summary *boot,
                         const struct tw_finding_summary *fault, int64_t reboot_us)
{
    if (boot->has_line && fault->has_line && tw_str_eq(boot->capture, fault->capture))
        return boot->line > fault->line;
    if (boot->has_time && fault->has_time)
        return boot->time > fault->time;
    int64_t booted_at = boot->has_time ? TW_MIN(boot->time, boot->observed_at) : boot->observed_at;
    return booted_at > fault->observed_at + reboot_us;
}

static enum tw_closure closure_by(const struct tw_fact *mend, const struct tw_fact *fault,
                                  const struct tw_triage_policy *policy)
{
    const struct tw_finding_summary *after = &mend->is.finding;
    const struct tw_finding_summary *before = &fault->is.finding;
    if (mend->role == TW_ROLE_BOOT && fault->role == TW_ROLE_HARDWARE)
        return boot_follows(after, before, policy->reboot_us) ? TW_CLOSURE_REBOOTED
                                                              : TW_CLOSURE_NONE;
    /* One stage writes both, in order, so arrival can settle a tie. */
    bool later = after->observed_at + (mend->arrival > fault->arrival) > before->observed_at;
    bool pairs = mend->role == TW_ROLE_RECOVERY && fault->role == TW_ROLE_SLOW_LINK &&
                 tw_str_eq(after->device, before->device);
    return pairs && later ? TW_CLOSURE_RECOVERED : TW_CLOSURE_NONE;
}

/* The boots and recoveries of one node, the last to arrive first. */
struct mend {
    const struct tw_fact *fact;
    const struct mend *earlier;
};

/* Bounds the work for a node that keeps rebooting. */
#define MOST_MENDS_TRIED 256

static void try_mends(struct tw_fact *fault, const struct mend *mend,
                      const struct tw_triage_policy *policy)
{
    for (int tried = 0; mend && tried < MOST_MENDS_TRIED; mend = mend->earlier, tried++) {
        enum tw_closure closure = closure_by(mend->fact, fault, policy);
        int64_t mended_at = mend->fact->is.finding.observed_at;
        if (closure != TW_CLOSURE_NONE &&
            (fault->is.closure == TW_CLOSURE_NONE || mended_at < fault->is.closed_at)) {
            fault->is.closure = closure;
            fault->is.closed_at = mended_at;
        }
    }
}

static bool is_open_fault(const struct tw_fact *fact)
{
    return tw_role_lasts(fact->role) && fact->is.closure == TW_CLOSURE_NONE;
}

static int compare_arrivals(const void *left, const void *right)
{
    const struct mend *a = left;
    const struct mend *b = right;
    return TW_COMPARE(a->fact->arrival, b->fact->arrival);
}

void tw_facts_close_mended(struct tw_facts *facts, const struct tw_triage_policy *policy)
{
    TW_VEC(struct mend) mends = {0};
    TW_VEC_EACH (card, &facts->index)
        if (card->role == TW_ROLE_BOOT || card->role == TW_ROLE_RECOVERY)
            TW_VEC_PUSH(&mends, (struct mend){card->fact});
    TW_VEC_SORT(&mends, compare_arrivals);

    const struct mend **last = tw_alloc(tw_names_bound(&facts->nodes) * sizeof(struct mend *));
    TW_VEC_EACH (mend, &mends) {
        mend->earlier = last[mend->fact->node_number];
        last[mend->fact->node_number] = mend;
    }
    TW_VEC_EACH (card, &facts->index)
        if (last[card->node_number] && tw_role_lasts(card->role) && is_open_fault(card->fact))
            try_mends(card->fact, last[card->node_number], policy);
    free(last);
    TW_VEC_FREE(&mends);
}

void tw_facts_dismiss(struct tw_facts *facts, uint64_t incident, int64_t now_us)
{
    TW_MAP_EACH (entry, &facts->by_id) {
        struct tw_fact *fact = entry->value;
        if (fact->is.incident == incident && fact->is.closure == TW_CLOSURE_NONE) {
            fact->is.closure = TW_CLOSURE_DISMISSED;
            fact->is.closed_at = now_us;
        }
    }
}

void tw_facts_expire(struct tw_facts *facts, const struct tw_triage_policy *policy, int64_t now_us)
{
    /* Backwards, because the last card takes the place of one that is dropped. */
    for (size_t i = facts->index.len; i-- > 0;) {
        struct tw_fact_card card = facts->index.items[i];
        int64_t since_us =
            now_us - (card.role == TW_ROLE_NONE ? policy->quiet_us : policy->lookback_us);
        if (card.seen_at < since_us && card.fact->is.closed_at < since_us &&
            !is_open_fault(card.fact))
            drop(facts, tw_map_find(&facts->by_id, card.fact->is.finding.id));
    }
}

enum worth { WORTHLESS, ORDINARY, PRECIOUS };

static enum worth worth_of(const struct tw_fact *fact)
{
    if (fact->role == TW_ROLE_NONE)
        return WORTHLESS;
    return is_open_fault(fact) ? PRECIOUS : ORDINARY;
}

uint64_t tw_facts_shrink(struct tw_facts *facts, size_t to_bytes)
{
    uint64_t dropped = 0;
    for (enum worth worth = WORTHLESS; worth <= PRECIOUS; worth++) {
        TW_MAP_EACH (entry, &facts->by_id) {
            if (tw_facts_held_bytes(facts) > to_bytes && worth_of(entry->value) == worth) {
                dropped += worth > WORTHLESS;
                drop(facts, entry);
            }
        }
    }
    return dropped;
}

size_t tw_facts_held_bytes(const struct tw_facts *facts)
{
    return facts->by_id.held_bytes + facts->fact_bytes +
           facts->index.len * sizeof(struct tw_fact_card) + tw_names_held_bytes(&facts->nodes) +
           tw_names_held_bytes(&facts->jobs);
}

struct tw_fact_state_list tw_facts_save(const struct tw_facts *facts, struct tw_arena *arena)
{
    struct tw_fact_state_list saved;
    TW_ARENA_LIST(arena, &saved, facts->by_id.len);
    struct tw_fact_state *out = saved.items;
    TW_MAP_EACH (entry, &facts->by_id)
        *out++ = ((const struct tw_fact *)entry->value)->is;
    return saved;
}

void tw_facts_load(struct tw_facts *facts, const struct tw_fact_state_list *saved)
{
    TW_VEC_EACH (item, saved) {
        struct tw_fact_state state = *item;
        state.finding = tw_summary_within_limits(&state.finding);
        state.first_observed_at = tw_time_clamped(state.first_observed_at);
        state.seen_at = tw_time_clamped(state.seen_at);
        state.closed_at = tw_time_clamped(state.closed_at);
        keep(facts, state);
    }
}

void tw_facts_free(struct tw_facts *facts)
{
    tw_map_free(&facts->by_id, free);
    TW_VEC_FREE(&facts->index);
    tw_names_free(&facts->nodes);
    tw_names_free(&facts->jobs);
    facts->fact_bytes = 0;
}
