/* What log rotation leaves beside a file. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "ship/place.h"

/* Whether `path` is `original` with a number or a date put in, as kern.log.1, syslog-20260303 and
 * app.2.log are, or with the ending of a compressed file, or both. */
bool tw_is_rotation_of(struct tw_str path, struct tw_str original);

/* Every path that `path` would be a rotation of. They borrow from it and from the arena. */
struct tw_originals {
    struct tw_str *items;
    size_t len;
};
struct tw_originals tw_originals_of(struct tw_str path, struct tw_arena *arena);

/* A file in the directory of another. */
struct tw_sibling {
    int fd; /* -1 if none was found */
    char *path;
    struct tw_file_key key;
};

/* The file that was at `path` and has been renamed. */
struct tw_sibling tw_find_renamed(const char *path, struct tw_str key);

/* The newest rotation of `path` that is a copy of it as it was: one that fits the place, or that
 * starts alike and was made before the file got that far. */
struct tw_sibling tw_find_copy(const char *path, const struct tw_place *place);
