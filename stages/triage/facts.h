/* What is known of one cluster: the latest revision of each finding, and where jobs have run.
 * Below the limit, its content does not depend on the order of arrival. All zeros is empty. */
#pragma once

#include "base/map.h"
#include "schemas/triage_state.h"
#include "triage/names.h"
#include "triage/policy.h"
#include "triage/role.h"

/* Times are clamped to this, about the year 20,000, so that sums of them cannot overflow. */
#define TW_LATEST_TIME_US ((int64_t)1 << 59)

struct tw_fact {
    struct tw_fact_state is;
    /* What every round would otherwise work out again. */
    enum tw_role role;
    uint32_t node_number, job_number;
    uint64_t way_of_failing; /* a hash of job, kind and fingerprint */
    uint64_t arrival;        /* higher for each fact or revision that is kept */
    size_t card;             /* its place in the index */
    size_t text_bytes;
    char text[]; /* what the finding's strings point to */
};

/* Enough of a fact to tell that a round can pass it by, as it can most, with no miss of the cache.
 */
struct tw_fact_card {
    struct tw_fact *fact;
    int64_t seen_at;
    uint32_t node_number;
    enum tw_role role;
};

struct tw_facts {
    struct tw_map by_id;               /* of facts, the last to arrive being the newest */
    TW_VEC(struct tw_fact_card) index; /* in no order */
    struct tw_names nodes, jobs;
    size_t fact_bytes;
    uint64_t arrivals;
};

int64_t tw_time_clamped(int64_t time_us);

/* The finding with its texts cut to what triage keeps of them. It borrows from `whole`. */
struct tw_finding_summary tw_summary_within_limits(const struct tw_finding_summary *whole);

/* Keeps a copy, unless that revision or a higher one is there. Returns whether it did. */
bool tw_facts_add(struct tw_facts *facts, const struct tw_finding_summary *finding,
                  int64_t seen_at);

/* Closes the hardware faults that a reboot followed, and the slow links that have recovered. */
void tw_facts_close_mended(struct tw_facts *facts, const struct tw_triage_policy *policy);

void tw_facts_dismiss(struct tw_facts *facts, uint64_t incident, int64_t now_us);

void tw_facts_expire(struct tw_facts *facts, const struct tw_triage_policy *policy, int64_t now_us);

/* Drops facts until they hold no more than this: first those that play no part, and last the faults
 * that are open. Returns how many were dropped that did play one. */
uint64_t tw_facts_shrink(struct tw_facts *facts, size_t to_bytes);

size_t tw_facts_held_bytes(const struct tw_facts *facts);
struct tw_fact_state_list tw_facts_save(const struct tw_facts *facts, struct tw_arena *arena);
void tw_facts_load(struct tw_facts *facts, const struct tw_fact_state_list *saved);
void tw_facts_free(struct tw_facts *facts);
