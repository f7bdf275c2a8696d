/* The part that a finding can play in an incident. */
#pragma once

#include "schemas/finding_summary.h"

/* Causes come before effects: an incident lists its findings in this order. */
enum tw_role {
    TW_ROLE_HARDWARE,  /* the node is broken, whatever else is known */
    TW_ROLE_SLOW_LINK, /* confirmed over several runs */
    TW_ROLE_DEFECT,    /* proven of a program, on any hardware */
    TW_ROLE_SUSPECT,   /* a failure that hardware often causes */
    TW_ROLE_FAILURE,   /* a failure that the program usually causes */
    TW_ROLE_TIMEOUT,   /* a rank waited for another: it names a victim */
    TW_ROLE_LOSS,      /* telemetry was lost, or made no sense, on the node */
    TW_ROLE_TRANSPORT, /* telemetry was lost in the pipeline */

    /* These belong to no incident. */
    TW_ROLE_BOOT,
    TW_ROLE_RECOVERY,
    TW_ROLE_PLACEMENT,
    TW_ROLE_NONE,
};

#define TW_PLACEMENT_KIND "placement"

enum tw_role tw_role_of(const struct tw_finding_summary *finding);

/* The kind tells of the analysis, not of the cluster. */
bool tw_kind_is_about_analysis(struct tw_str kind);

static inline bool tw_role_is_failure(enum tw_role role)
{
    return role == TW_ROLE_SUSPECT || role == TW_ROLE_FAILURE;
}

/* Silence does not end it: a dead device says nothing. */
static inline bool tw_role_lasts(enum tw_role role)
{
    return role == TW_ROLE_HARDWARE || role == TW_ROLE_SLOW_LINK;
}
