/* One action, run on its pairs of NUMA node and device. */
#pragma once

#include <pthread.h>

#include "collect/probe/copier.h"
#include "collect/probe/probe.h"

/* Timed copies. Bytes are counted one way. */
struct tw_copies {
    uint64_t count, bytes, busy_ns;
};

struct tw_pair {
    const struct tw_device *device;
    const struct tw_numa_node *numa; /* NULL if it is not bound */
    size_t largest_block_bytes;

    /* Its worker's. */
    struct tw_copier copier;
    bool checked, failed;

    /* Under the trial's lock. */
    struct tw_copies total, unreported;
    struct tw_pcie_link pcie; /* the best seen; a width of 0 if none was */
};

struct tw_trial {
    struct tw_action action;
    const struct tw_probe_options *options;
    const struct tw_opencl *cl;
    FILE *out; /* under the lock */
    TW_VEC(struct tw_pair) pairs;

    int64_t deadline_us;
    pthread_mutex_t lock;
    pthread_cond_t worker_ended;
    size_t workers;
};

/* Prints the running and final averages, and returns the number of pairs that failed. */
size_t tw_trial_run(struct tw_trial *trial);
