/* The findings that suppressions hide from a command's output, counted by rule. */
#pragma once

#include <stdio.h>

#include "triage/suppress.h"

struct tw_hidden {
    const struct tw_suppressions *suppressions;
    uint64_t *by_rule;
    uint64_t total;
};

/* Warns of the rules that have expired. */
struct tw_hidden tw_hidden_start(const struct tw_suppressions *suppressions);

/* Counts the finding and returns true, if a rule hides it. */
bool tw_hidden_take(struct tw_hidden *hidden, const struct tw_finding *finding);

/* A line for each rule that hid something: to `report`, or to the log if that is NULL. */
void tw_hidden_print(const struct tw_hidden *hidden, FILE *report);

void tw_hidden_free(struct tw_hidden *hidden);
