/* What the probe prints: lines for people, or with --json those that decode/links/probe.c reads. */
#pragma once

#include "collect/probe/trial.h"
#include "schemas/link_measurement.h"

void tw_output_start(const struct tw_probe_options *options, FILE *out);
void tw_output_action(const struct tw_trial *trial);
void tw_output_link(const struct tw_trial *trial, const struct tw_pair *pair);
void tw_output_rate(const struct tw_trial *trial, const struct tw_pair *pair,
                    enum tw_rate_kind kind, const struct tw_copies *copies);
/* `pair` is NULL for a failure of the whole action. */
void tw_output_failure(const struct tw_trial *trial, const struct tw_pair *pair, const char *text,
                       bool wrong_data);
void tw_output_end(const struct tw_trial *trial);
