/* One file of schemas/, read and checked. */
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "core/avro/schema.h"

struct unit {
    char *stem; /* "key_state" for key_state.avsc */
    char *text; /* self-contained: the types of other files are written out where first used */
    struct tw_avro_schema *schema;
    struct tw_map imports; /* stems of the files whose types it uses, by type name */
    TW_VEC(const struct tw_avro_node *) own_types; /* the named ones, each after those it uses */
};

/* A type that the file does not define is taken from the file named after it, in the same
 * directory: KeyState from key_state.avsc. */
enum tw_status unit_load(struct unit *unit, const char *path, struct tw_error *err);
void unit_free(struct unit *unit);

/* "KeyState" as "key_state". */
const char *snake_case(struct tw_arena *arena, const char *name);
