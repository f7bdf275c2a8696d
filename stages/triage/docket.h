/* The open incidents of one cluster. It turns each new judgement into the changes since the last,
 * and sends those. All zeros is an empty docket. */
#pragma once

#include "core/stage.h"
#include "schemas/evidence.h"
#include "triage/judge.h"

struct tw_docket {
    struct tw_map by_subject;
    size_t incident_bytes;
    uint64_t rounds;
};

/* Opens, revises and resolves incidents to match the facts, and notes in each fact its incident. */
void tw_docket_update(struct tw_docket *docket, struct tw_facts *facts,
                      const struct tw_triage_policy *policy, struct tw_context *ctx);

/* Resolves the incident and closes its facts. Does nothing if it is not open. */
void tw_docket_dismiss(struct tw_docket *docket, struct tw_facts *facts,
                       const struct tw_dismissal *dismissal, struct tw_context *ctx);

size_t tw_docket_held_bytes(const struct tw_docket *docket);
struct tw_incident_map tw_docket_save(const struct tw_docket *docket, struct tw_arena *arena);
void tw_docket_load(struct tw_docket *docket, const struct tw_incident_map *saved);
void tw_docket_free(struct tw_docket *docket);
