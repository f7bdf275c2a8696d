/* Three passes gather what is known of each node and job; a fourth gives each fact to a problem.
 * Wherever there is a choice, times and names decide it, and never the order of the facts. */
#include "triage/judge.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/intmap.h"

/* Two witnesses are enough to blame a node, if both saw what hardware often causes. */
#define SUSPICIOUS_WITNESSES 2
/* On fewer nodes than this, one complaint of the driver is taken for a problem of each. */
#define WIDESPREAD_SUSPECT_NODES 5
/* Further apart than this, two events' own times differ by more than a time zone. */
#define UNRELATED_US TW_DAYS(1)

struct node {
    struct tw_str name;
    const struct tw_fact *fault; /* its first open hardware fault; else the last one closed */
    int64_t lone_jobs;           /* the jobs that fail here and nowhere else */
    int64_t suspicious_jobs;     /* those of them with a failure that hardware often causes */
    bool driver_suspects;
    const struct tw_fact *last_job_trouble; /* a job's latest failure or timeout here */
};

struct job {
    struct node *failed_on; /* the node of its failures, unless `failed_widely` */
    bool failed_widely, suspicious;
    const struct node *broken; /* a node that it ran on, with a hardware fault */
    bool active_when_broken;   /* it wrote something there near the time of that */
};

struct court {
    const struct tw_triage_policy *policy;
    struct tw_arena arena;
    struct node *nodes; /* by number, as are the jobs */
    struct job *jobs;
    size_t job_count;
    struct tw_intmap spreads;  /* the nodes on which a job failed one way, by a hash of the two */
    struct tw_intmap counted;  /* those hashes with a node's number added */
    struct tw_problem *latest; /* a problem's facts tend to come together */
};

/* A problem's identity, and what one fact says of its blame. */
struct verdict {
    enum tw_scope scope;
    struct tw_str name;
    enum tw_blame blame;
};

static struct node *node_of(struct court *court, const struct tw_fact *fact)
{
    return &court->nodes[fact->node_number];
}

/* NULL if the fact names no job. */
static struct job *job_of(struct court *court, const struct tw_fact *fact)
{
    return fact->is.finding.job.len ? &court->jobs[fact->job_number] : NULL;
}

static bool is_open(const struct tw_fact *fact)
{
    return fact->is.closure == TW_CLOSURE_NONE;
}

static bool is_better_fault(const struct tw_fact *a, const struct tw_fact *b)
{
    int order = is_open(b) - is_open(a);
    order = order ? order : TW_COMPARE(b->is.closed_at, a->is.closed_at);
    order = order ? order : TW_COMPARE(a->is.first_observed_at, b->is.first_observed_at);
    return (order ? order : tw_str_compare(a->is.finding.id, b->is.finding.id)) < 0;
}

static bool is_later(const struct tw_fact *a, const struct tw_fact *b)
{
    int order = TW_COMPARE(b->is.finding.observed_at, a->is.finding.observed_at);
    return (order ? order : tw_str_compare(a->is.finding.job, b->is.finding.job)) < 0;
}

static int64_t spread_of(const struct court *court, const struct tw_fact *fact)
{
    const uint64_t *nodes = tw_intmap_find(&court->spreads, fact->way_of_failing);
    return nodes ? (int64_t)*nodes : 0;
}

static void note_failure(struct court *court, const struct tw_fact *fact, struct node *node)
{
    uint64_t way = fact->way_of_failing;
    if ((*tw_intmap_put(&court->counted, way + fact->node_number))++ == 0)
        ++*tw_intmap_put(&court->spreads, way);

    struct job *job = job_of(court, fact);
    if (!job) {
        node->driver_suspects |= fact->role == TW_ROLE_SUSPECT;
        return;
    }
    job->failed_widely |= job->failed_on && job->failed_on != node;
    job->failed_on = node;
    job->suspicious |= fact->role == TW_ROLE_SUSPECT;
}

static void note_fact(struct court *court, const struct tw_fact *fact)
{
    struct node *node = node_of(court, fact);
    node->name = fact->is.finding.node;
    if (fact->role == TW_ROLE_HARDWARE && (!node->fault || is_better_fault(fact, node->fault)))
        node->fault = fact;
    if (!is_open(fact))
        return;
    if (tw_role_is_failure(fact->role))
        note_failure(court, fact, node);
    bool is_trouble = tw_role_is_failure(fact->role) || fact->role == TW_ROLE_TIMEOUT;
    if (is_trouble && fact->is.finding.job.len &&
        (!node->last_job_trouble || is_later(fact, node->last_job_trouble)))
        node->last_job_trouble = fact;
}

static bool is_near_or_after(const struct court *court, const struct tw_fact *fault,
                             const struct tw_fact *fact)
{
    return fact->is.finding.observed_at >= fault->is.first_observed_at - court->policy->quiet_us;
}

/* A fault that is over explains nothing new, but ranks go on waiting for its node for a while. */
static bool came_while_broken(const struct court *court, const struct tw_fact *fault,
                              const struct tw_fact *fact)
{
    if (is_open(fault))
        return true;
    if (fault->is.finding.has_time && fact->is.finding.has_time &&
        llabs(fact->is.finding.time - fault->is.finding.time) > UNRELATED_US)
        return false;
    const struct tw_triage_policy *policy = court->policy;
    int64_t grace_us = fact->role == TW_ROLE_TIMEOUT ? policy->quiet_us : policy->reboot_us;
    return fact->is.first_observed_at <= fault->is.closed_at + grace_us;
}

static bool explains(const struct court *court, const struct node *node, const struct tw_fact *fact)
{
    return node && node->fault && is_near_or_after(court, node->fault, fact) &&
           came_while_broken(court, node->fault, fact);
}

/* For a node with a fault. Any fact that names a job shows that the job ran there. */
static void note_exposure(struct court *court, const struct tw_fact *fact)
{
    const struct node *node = node_of(court, fact);
    struct job *job = job_of(court, fact);
    if (!job || !came_while_broken(court, node->fault, fact))
        return;
    bool active = is_near_or_after(court, node->fault, fact);
    int order = job->broken ? is_open(job->broken->fault) - is_open(node->fault) : -1;
    order = order ? order : job->active_when_broken - active;
    if ((order ? order : tw_str_compare(node->name, job->broken->name)) < 0) {
        job->broken = node;
        job->active_when_broken = active;
    }
}

static void count_lone_jobs(struct court *court)
{
    for (const struct job *job = court->jobs; job < court->jobs + court->job_count; job++) {
        bool is_victim = job->broken && job->active_when_broken;
        if (job->failed_on && !job->failed_widely && !is_victim) {
            job->failed_on->lone_jobs++;
            job->failed_on->suspicious_jobs += job->suspicious;
        }
    }
}

static bool is_blamed(const struct court *court, const struct node *node)
{
    int64_t suspicious = node->driver_suspects ? node->lone_jobs : node->suspicious_jobs;
    return node->lone_jobs >= court->policy->node_jobs || suspicious >= SUSPICIOUS_WITNESSES;
}

/* The fact that names this one's job. The kernel log names none, so its lines go with the job that
 * is failing there at the time. */
static const struct tw_fact *job_witness(struct court *court, const struct tw_fact *fact)
{
    const struct tw_fact *trouble = node_of(court, fact)->last_job_trouble;
    if (!fact->is.finding.job.len && trouble &&
        llabs(trouble->is.finding.observed_at - fact->is.finding.observed_at) <=
            court->policy->quiet_us)
        return trouble;
    return fact;
}

static struct verdict judge_nameless(const struct court *court, const struct tw_fact *fact)
{
    const struct tw_finding_summary *finding = &fact->is.finding;
    int64_t needed =
        fact->role == TW_ROLE_SUSPECT ? WIDESPREAD_SUSPECT_NODES : court->policy->job_nodes;
    if (fact->role == TW_ROLE_TIMEOUT)
        return (struct verdict){TW_SCOPE_FAULT, finding->kind};
    if (spread_of(court, fact) < needed)
        return (struct verdict){TW_SCOPE_NODE, finding->node};
    /* A crash's fingerprint is one place in one program; a driver's is only an error code. */
    return (struct verdict){TW_SCOPE_FAULT, finding->fingerprint,
                            tw_str_is(finding->kind, "crash.fault") ? TW_BLAME_JOB
                                                                    : TW_BLAME_UNKNOWN};
}

/* For a failure or a timeout. The first explanation that fits is taken: broken hardware here,
 * broken hardware under another rank, a node on which different jobs fail, and only then the job.
 */
static struct verdict judge_trouble(struct court *court, const struct tw_fact *fact)
{
    const struct node *node = node_of(court, fact);
    const struct tw_fact *witness = job_witness(court, fact);
    const struct job *job = job_of(court, witness);
    bool named_job = fact->is.finding.job.len;
    if (explains(court, node, fact))
        return (struct verdict){TW_SCOPE_HARDWARE, node->name, TW_BLAME_NODE};
    if (!named_job && is_blamed(court, node))
        return (struct verdict){TW_SCOPE_NODE, node->name, TW_BLAME_NODE};
    if (!job)
        return judge_nameless(court, fact);

    if (explains(court, job->broken, fact) &&
        (job->active_when_broken || fact->role == TW_ROLE_TIMEOUT))
        return (struct verdict){TW_SCOPE_HARDWARE, job->broken->name, TW_BLAME_NODE};
    if (job->failed_on && !job->failed_widely && is_blamed(court, job->failed_on))
        return (struct verdict){TW_SCOPE_NODE, job->failed_on->name, TW_BLAME_NODE};
    bool widespread = named_job && spread_of(court, fact) >= court->policy->job_nodes;
    return (struct verdict){TW_SCOPE_JOB, witness->is.finding.job,
                            widespread ? TW_BLAME_JOB : TW_BLAME_UNKNOWN};
}

static struct verdict judge_fact(struct court *court, const struct tw_fact *fact)
{
    const struct tw_finding_summary *finding = &fact->is.finding;
    switch (fact->role) {
    case TW_ROLE_HARDWARE:
        return (struct verdict){TW_SCOPE_HARDWARE, finding->node, TW_BLAME_NODE};
    case TW_ROLE_SLOW_LINK:
        return (struct verdict){TW_SCOPE_LINK, finding->node, TW_BLAME_NODE};
    case TW_ROLE_DEFECT:
        return (struct verdict){TW_SCOPE_JOB, finding->job, TW_BLAME_JOB};
    case TW_ROLE_TRANSPORT:
        return (struct verdict){TW_SCOPE_TRANSPORT};
    case TW_ROLE_LOSS:
        if (explains(court, node_of(court, fact), fact))
            return (struct verdict){TW_SCOPE_HARDWARE, finding->node, TW_BLAME_NODE};
        return finding->job.len ? (struct verdict){TW_SCOPE_JOB_DATA, finding->job}
                                : (struct verdict){TW_SCOPE_NODE_DATA, finding->node};
    default:
        return judge_trouble(court, fact);
    }
}

/* A closed hardware fault still makes a problem, one that is over, to hold its victims. */
static bool takes_part(struct court *court, const struct tw_fact *fact)
{
    if (fact->role == TW_ROLE_HARDWARE)
        return is_open(fact) == is_open(node_of(court, fact)->fault);
    return is_open(fact);
}

struct tw_str tw_subject_of(enum tw_scope scope, struct tw_str name, struct tw_arena *arena)
{
    /* Stored in checkpoints. */
    static const char *const scope_names[] = {"hardware/", "link/",     "node/",      "job/",
                                              "fault/",    "job-data/", "node-data/", "transport/"};
    struct tw_str prefix = tw_str_of(scope_names[scope]);
    char *subject = tw_arena_alloc(arena, prefix.len + name.len);
    memcpy(subject, prefix.ptr, prefix.len);
    if (name.len)
        memcpy(subject + prefix.len, name.ptr, name.len);
    return (struct tw_str){subject, prefix.len + name.len};
}

static struct tw_problem *problem_of(struct court *court, struct verdict verdict,
                                     struct tw_map *problems)
{
    if (court->latest && court->latest->scope == verdict.scope &&
        tw_str_eq(court->latest->name, verdict.name))
        return court->latest;
    struct tw_map_entry *entry =
        tw_map_put(problems, tw_subject_of(verdict.scope, verdict.name, &court->arena));
    if (!entry->value) {
        struct tw_problem *added = entry->value = TW_NEW(struct tw_problem);
        *added = (struct tw_problem){entry->key, verdict.scope, verdict.name};
    }
    return court->latest = entry->value;
}

static void assign(struct court *court, struct tw_fact *fact, struct tw_map *problems)
{
    struct verdict verdict = judge_fact(court, fact);
    struct tw_problem *problem = problem_of(court, verdict, problems);
    if (verdict.blame != TW_BLAME_UNKNOWN)
        problem->blame = verdict.blame;
    if (fact == node_of(court, fact)->fault)
        problem->closure = fact->is.closure;
    problem->last_seen_at = TW_MAX(problem->last_seen_at, fact->is.seen_at);
    problem->lasts |= tw_role_lasts(fact->role);
    problem->digest += tw_hash(TW_BYTES_OF(fact->arrival));
    TW_VEC_PUSH(&problem->facts, fact);
}

static int compare_facts(const void *left, const void *right)
{
    const struct tw_fact *a = *(struct tw_fact *const *)left;
    const struct tw_fact *b = *(struct tw_fact *const *)right;
    int order = TW_COMPARE(a->role, b->role);
    order = order ? order : TW_COMPARE(b->is.finding.severity, a->is.finding.severity);
    order = order ? order : !a->is.finding.source.len - !b->is.finding.source.len;
    /* The driver's word, which names the device, comes before a job's. */
    order = order ? order : tw_str_compare(a->is.finding.job, b->is.finding.job);
    order = order ? order : tw_str_compare(a->is.finding.node, b->is.finding.node);
    order = order ? order : TW_COMPARE(a->is.finding.line, b->is.finding.line);
    return order ? order : tw_str_compare(a->is.finding.id, b->is.finding.id);
}

static int compare_subjects(const struct tw_map_entry *a, const struct tw_map_entry *b)
{
    return tw_str_compare(a->key, b->key);
}

void tw_problems_sort(struct tw_map *problems)
{
    tw_map_sort(problems, compare_subjects);
    TW_MAP_EACH (entry, problems) {
        struct tw_problem *problem = entry->value;
        TW_VEC_SORT(&problem->facts, compare_facts);
    }
}

void tw_judge(const struct tw_facts *facts, const struct tw_triage_policy *policy,
              struct tw_map *problems)
{
    struct court court = {.policy = policy, .job_count = tw_names_bound(&facts->jobs)};
    court.nodes = TW_ARENA_ARRAY(&court.arena, struct node, tw_names_bound(&facts->nodes));
    court.jobs = TW_ARENA_ARRAY(&court.arena, struct job, court.job_count);

    TW_VEC_EACH (card, &facts->index)
        if (card->role < TW_ROLE_BOOT)
            note_fact(&court, card->fact);
    TW_VEC_EACH (card, &facts->index)
        if (court.nodes[card->node_number].fault)
            note_exposure(&court, card->fact);
    count_lone_jobs(&court);
    TW_VEC_EACH (card, &facts->index)
        if (card->role < TW_ROLE_BOOT && takes_part(&court, card->fact))
            assign(&court, card->fact, problems);

    tw_intmap_free(&court.spreads);
    tw_intmap_free(&court.counted);
    tw_arena_free(&court.arena);
}

void tw_problem_free(void *problem)
{
    TW_VEC_FREE(&((struct tw_problem *)problem)->facts);
    free(problem);
}
