/* rocprofv3's JSON: one document, often one line, with an entry for each process. A record names
 * its function by two indexes into tables that the entry also holds. The profiler writes the tables
 * first; where a tool has sorted the keys, records wait for them. */
#pragma once

#include "decode/codes/batch.h"
#include "decode/json_stream.h"

#define TW_ROCPROF_KEY "\"rocprofiler-sdk-tool\""

/* All zeros, but for `batch`, is a document at its start. */
struct tw_rocprof_json {
    struct tw_code_batch *batch; /* its events borrow from the document until it is flushed */
    struct tw_json_stream json;
    bool stopped; /* the rest cannot be read, and that was reported */

    /* Of the entry in hand. */
    struct tw_arena arena; /* holds the host and the names */
    struct tw_map names;   /* of C strings, by KIND/OPERATION */
    uint64_t kinds, operations;
    bool has_pid;
    int64_t pid;
    struct tw_str host;
    struct tw_rocprof_call call;
    struct tw_rocprof_call_list unnamed;
};

/* Takes the next text, which may be cut anywhere. */
void tw_rocprof_json_read(struct tw_rocprof_json *doc, struct tw_str text, struct tw_decoding *d);
void tw_rocprof_json_cross_hole(struct tw_rocprof_json *doc, struct tw_decoding *d);

/* Sends what waits, flushes the batch, and reports a document that is cut short. */
void tw_rocprof_json_finish(struct tw_rocprof_json *doc, struct tw_decoding *d);

/* Leaves a document at its start. */
void tw_rocprof_json_free(struct tw_rocprof_json *doc);
size_t tw_rocprof_json_held_bytes(const struct tw_rocprof_json *doc);
struct tw_rocprof_state tw_rocprof_json_save(const struct tw_rocprof_json *doc,
                                             struct tw_arena *arena);
void tw_rocprof_json_load(struct tw_rocprof_json *doc, const struct tw_rocprof_state *saved);
