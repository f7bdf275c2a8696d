/* Sampling a program's threads with ptrace, which needs no counters and no privileges. A thread is
 * stopped while its code bytes are read, so they are always those of its pc. */
#pragma once

#include "core/option.h"

struct tw_sample_options {
    const char *output;
    int64_t frequency_hz, depth;
    bool maps;
};

/* Runs the program to its end, and gives the status that a shell would. `argv` ends with NULL. */
enum tw_status tw_sample_program(const struct tw_sample_options *options, char *const *argv,
                                 int *exit_status, struct tw_error *err);
