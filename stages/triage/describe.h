/* A problem in the words and lists of an incident. */
#pragma once

#include "triage/judge.h"

/* Fills all but the id, cluster, revision, state and times, from facts that have been sorted.
 * Borrows from them and the arena. */
struct tw_incident tw_describe_problem(const struct tw_problem *problem, struct tw_arena *arena);
