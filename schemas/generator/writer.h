/* Writes the C for one schema file. docs/schemas.md shows how each Avro type maps to C. */
#pragma once

#include "generator/unit.h"

struct writer {
    struct tw_buf text;
    int indent;
    struct tw_arena arena;
};

/* One line, indented by the braces that earlier lines left open. */
TW_PRINTF(2, 3) void line(struct writer *w, const char *format, ...);

/* A formatted string that lives as long as the writer. */
#define TEXT(w, ...) (tw_arena_printf(&(w)->arena, __VA_ARGS__).ptr)

/* "key_state" for the type KeyState; the kind's name for a type without one. */
const char *c_name(struct writer *w, const struct tw_avro_node *node);

/* "TW_SEVERITY_WARNING". */
const char *c_constant(struct writer *w, const char *prefix, const char *symbol);

/* The tag of a branch of the union `owner`: "TW_BATCH_EVENTS_LAUNCH". */
const char *c_branch_constant(struct writer *w, const char *owner,
                              const struct tw_avro_node *branch);

/* The C type of a value that is no array, map or union. */
const char *c_simple_type(struct writer *w, const struct tw_avro_node *node);

/* Returns TW_FATAL for a shape that has no C form. */
enum tw_status write_header(struct writer *w, const struct unit *unit, struct tw_error *err);
void write_source(struct writer *w, const struct unit *unit);

void writer_free(struct writer *w);
