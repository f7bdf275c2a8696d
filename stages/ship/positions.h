/* The file in which `ship --follow` keeps its positions. It is replaced atomically, and belongs to
 * one process at a time. */
#pragma once

#include "core/avro/container.h"
#include "schemas/position.h"

struct tw_position_file {
    char *path, *draft_path, *lock_path; /* absolute */
    int lock;
    struct tw_container_writer writer;
};

/* Makes the file's directory, takes the lock, and gives each position that the file holds to
 * `take`, borrowed. The file need not exist. It must be closed even if this fails. */
enum tw_status tw_position_file_open(struct tw_position_file *file, const char *path,
                                     void (*take)(void *taker, const struct tw_position *position),
                                     void *taker, struct tw_error *err);

/* Whether the path leads to one of the file's own, which are no input. */
bool tw_position_file_owns(const struct tw_position_file *file, const char *path);

/* Between these two, append to `writer`. Nothing changes until the commit. */
enum tw_status tw_position_file_begin(struct tw_position_file *file, struct tw_error *err);
enum tw_status tw_position_file_commit(struct tw_position_file *file, struct tw_error *err);

/* Accepts one that is all zeros. */
void tw_position_file_close(struct tw_position_file *file);
