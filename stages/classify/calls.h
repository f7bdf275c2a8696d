/* The verdicts on a runtime's calls, each in the light of what its thread and process did before.
 */
#pragma once

#include "classify/host.h"

void tw_judge_success(struct tw_judge *j, const struct tw_code_event *call);
void tw_judge_failure(struct tw_judge *j, const struct tw_code_event *call);
void tw_judge_cause(struct tw_judge *j, const struct tw_code_event *cause);

/* The base rule of --strict: every status but success and INFO_BREAK is an error of its own. */
void tw_judge_strictly(struct tw_judge *j, const struct tw_code_event *call);

/* Decides whatever has waited for a later call since `cutoff_us` or longer. */
void tw_judge_overdue_calls(struct tw_judge *j, int64_t cutoff_us);
