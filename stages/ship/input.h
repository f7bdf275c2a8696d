/* The captures below the paths that the user gave, and the options that describe them. */
#pragma once

#include "core/option.h"
#include "ship/reader.h"

struct tw_input_options {
    const char *cluster, *node, *job;
    struct tw_texts labels;
    struct tw_texts path_labels;
    struct tw_texts includes, excludes;
    const char *format;
    size_t chunk_bytes;
};

extern const struct tw_option_set tw_input_option_set;

/* Finds the mistakes that the option table cannot. */
enum tw_status tw_input_options_check(const struct tw_input_options *options, struct tw_error *err);

struct tw_input {
    char *path;
    const char *below; /* the end of `path`: what lies below the path that the user gave */
    const struct tw_reader *reader;
    uint64_t size_bytes; /* on disk, for showing progress */
    int64_t modified_us; /* of its newest file */
    bool is_directory;
    bool is_pipe; /* or the standard input, or anything else that can be read only once */
};

struct tw_inputs {
    struct tw_input *items;
    size_t len, cap;
};

/* Adds the captures at or below `path`, in order of name. One that cannot be opened is added too,
 * so that it is reported like any other bad input. */
void tw_inputs_find(struct tw_inputs *inputs, const char *path,
                    const struct tw_input_options *options);
void tw_inputs_free(struct tw_inputs *inputs);
