/* A capture through every stage and the report, for the targets that start from files. */
#pragma once

#include "core/local.h"
#include "schemas/raw.h"

#define FUZZ_MOST_PARTS 16

struct fuzz_pipeline {
    struct tw_local *local;
    void *options[FUZZ_MOST_PARTS];
    void *sections[FUZZ_MOST_PARTS];
    struct tw_buf lines;
    uint64_t digest; /* of the events so far, in any order */
};

/* With `rehearse`, every message is encoded, and every state that is saved must load again. The
 * stages that have the `option`, which may be NULL, get the value. False if one refuses it. */
bool fuzz_pipeline_open(struct fuzz_pipeline *p, bool rehearse, const char *option,
                        const char *value);
void fuzz_pipeline_feed(struct fuzz_pipeline *p, const struct tw_raw *raw);
void fuzz_pipeline_send_file(struct fuzz_pipeline *p, struct tw_str content, size_t chunks);

/* Ends the input, and returns the digest. */
uint64_t fuzz_pipeline_close(struct fuzz_pipeline *p);
