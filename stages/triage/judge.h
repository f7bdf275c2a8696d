/* Sorts a cluster's facts into problems, and says who is to blame for each.
 * The outcome follows from the set of facts alone, whatever order they came in. */
#pragma once

#include "triage/facts.h"

/* What a problem is about, and so what its name is. */
enum tw_scope {
    TW_SCOPE_HARDWARE,  /* a node's broken hardware, with all that it brought down */
    TW_SCOPE_LINK,      /* a node's slow links */
    TW_SCOPE_NODE,      /* failures on a node */
    TW_SCOPE_JOB,       /* failures of a job, whose name may be empty */
    TW_SCOPE_FAULT,     /* one fingerprint on several nodes, with no job named */
    TW_SCOPE_JOB_DATA,  /* a job's telemetry */
    TW_SCOPE_NODE_DATA, /* a node's */
    TW_SCOPE_TRANSPORT, /* the pipeline, which has no name */
};

struct tw_problem {
    struct tw_str subject; /* scope and name: the same for as long as the problem lasts */
    enum tw_scope scope;
    struct tw_str name;
    enum tw_blame blame;
    enum tw_closure closure; /* of a hardware fault that is over */
    int64_t last_seen_at;
    bool lasts;      /* silence does not end it */
    uint64_t digest; /* of its facts: with the blame, all that its description follows from */
    TW_VEC(struct tw_fact *) facts; /* never empty */
};

struct tw_str tw_subject_of(enum tw_scope scope, struct tw_str name, struct tw_arena *arena);

/* Fills an empty map with problems by subject. They borrow from the facts. */
void tw_judge(const struct tw_facts *facts, const struct tw_triage_policy *policy,
              struct tw_map *problems);

/* Orders the problems by subject, and the facts of each: causes first, then the most severe. */
void tw_problems_sort(struct tw_map *problems);

void tw_problem_free(void *problem);
