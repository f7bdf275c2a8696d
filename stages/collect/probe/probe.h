/* Measures the links between host memory and OpenCL devices, as PEBB does. */
#pragma once

#include <stdio.h>

#include "collect/probe/opencl.h"
#include "core/option.h"

enum tw_numa_choice { TW_NUMA_ALL, TW_NUMA_LOCAL, TW_NUMA_NONE };

struct tw_probe_options {
    bool json, links_only;
    const char *node, *library, *sysfs;
    enum tw_device_type device_type;
    enum tw_numa_choice numa;
    struct tw_texts actions;
    int64_t longest_us;
    size_t largest_block_bytes;
};

extern const struct tw_option_set tw_probe_option_set;

/* Runs the file's actions in order. A link that cannot be measured is counted in `failures`, and
 * the others go on. */
enum tw_status tw_probe_run(const char *actions_path, const struct tw_probe_options *options,
                            FILE *out, size_t *failures, struct tw_error *err);
