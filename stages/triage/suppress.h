/* Findings that an operator has chosen not to hear about, from YAML files. All zeros has none. */
#pragma once

#include "core/option.h"
#include "core/yaml.h"
#include "schemas/finding.h"

struct tw_suppression {
    const struct tw_yaml *rule; /* its patterns, and its place in the file */
    struct tw_str reason;
    int64_t expires_at; /* INT64_MAX for never */
};

struct tw_suppressions {
    TW_VEC(struct tw_suppression) rules;
    struct tw_arena arena;
};

enum tw_status tw_suppressions_read(struct tw_suppressions *suppressions,
                                    const struct tw_texts *paths, struct tw_error *err);

/* The first rule that hides the finding at its time of observation, or NULL. */
const struct tw_suppression *tw_suppressions_match(const struct tw_suppressions *suppressions,
                                                   const struct tw_finding *finding);

void tw_suppressions_free(struct tw_suppressions *suppressions);
