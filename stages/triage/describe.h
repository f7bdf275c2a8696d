/* A problem in the words and lists of an incident. */
#pragma once

#include "triage/judge.h"

/* Fills all but the id, cluster, revision, state and times. Borrows from the arena and the facts.
 */
struct tw_incident tw_describe_problem(const struct tw_problem *problem, struct tw_arena *arena);
