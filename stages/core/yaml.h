/* Small YAML files (rules, actions) as a tree that remembers its lines, so that whoever checks a
 * value can say where it stands. Every error reads "file:line: cause". */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

enum tw_yaml_kind {
    TW_YAML_NULL, /* nothing, ~ or null; also an empty file */
    TW_YAML_SCALAR,
    TW_YAML_LIST,
    TW_YAML_MAP,
};

/* Aliases and merge keys (<<) are already expanded. `key` and `text` are NUL-terminated. */
struct tw_yaml {
    enum tw_yaml_kind kind;
    const char *file;
    size_t line;                  /* from 1 */
    struct tw_str key;            /* in its parent, if that is a map; else empty */
    struct tw_str text;           /* of a scalar; else empty */
    TW_VEC(struct tw_yaml) items; /* of a list or a map, in the file's order */
};

/* The file's one document, which lives in the arena; NULL with the cause. The file may have a
 * byte-order mark, UTF-16 or CRLF. Its size, depth and number of values are bounded. */
const struct tw_yaml *tw_yaml_read(const char *path, struct tw_arena *arena, struct tw_error *err);
const struct tw_yaml *tw_yaml_parse(const char *name, struct tw_str saved, struct tw_arena *arena,
                                    struct tw_error *err);

/* NULL if the key is absent, or `map` is NULL or no map. */
const struct tw_yaml *tw_yaml_get(const struct tw_yaml *map, const char *key);

/* Puts the node's place before the cause, and gives TW_FATAL. */
TW_PRINTF(3, 4)
enum tw_status tw_yaml_fail(const struct tw_yaml *node, struct tw_error *err, const char *format,
                            ...);

/* Fails unless the node is of that kind. A null passes for an empty list or map. */
enum tw_status tw_yaml_expect(const struct tw_yaml *node, enum tw_yaml_kind kind,
                              struct tw_error *err);

/* Fails unless the node is a map with no keys but these, which end with NULL. */
enum tw_status tw_yaml_expect_keys(const struct tw_yaml *node, const char *const *keys,
                                   struct tw_error *err);

/* The index of a scalar among `choices`, which end with NULL, in any case. */
enum tw_status tw_yaml_choice(const struct tw_yaml *node, const char *const *choices, int *index,
                              struct tw_error *err);
