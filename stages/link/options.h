/* The thresholds of the link stage. */
#pragma once

#include "core/option.h"

/* A link's latest runs stay open to judgement, in case its peers or an earlier run come late. */
#define TW_LINK_WINDOW 6

struct tw_link_options {
    double degraded_below, suspect_below, suspect_sigmas, numa_below;
    struct tw_texts floors, ceilings;
    size_t least_block_bytes;
    int64_t recover_after;
    int64_t age_us;
};

extern const struct tw_option tw_link_option_table[];

enum tw_status tw_link_options_check(const struct tw_link_options *options, struct tw_error *err);

/* The floor or the ceiling of a class, in bytes a second; 0 if it has none. */
double tw_link_bound(const struct tw_texts *bounds, struct tw_str hardware_class);
