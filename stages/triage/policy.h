/* The thresholds and windows by which triage judges. */
#pragma once

#include <stdint.h>

struct tw_triage_policy {
    int64_t job_nodes;   /* the nodes on which a job must fail the same way to be blamed */
    int64_t node_jobs;   /* the jobs that must fail on a node, and nowhere else, for it to be */
    int64_t quiet_us;    /* the silence that resolves an incident; also how far a cause reaches */
    int64_t lookback_us; /* how long a fact is kept */
    int64_t reboot_us;   /* the least time that a reboot takes */
};
