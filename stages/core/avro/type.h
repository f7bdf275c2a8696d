/* What the generator knows about one file of schemas/, for code that handles any record. */
#pragma once

#include "base/vec.h"
#include "core/avro/binary.h"

struct tw_type {
    const char *name;        /* the full Avro name */
    const char *schema_text; /* self-contained, with docs and defaults */
    uint64_t fingerprint;
    size_t size; /* of the struct */
    void (*encode)(struct tw_buf *out, const void *record);
    /* `record` must be zeroed. Its strings borrow from the input; its lists live in the arena. */
    void (*decode)(struct tw_cursor *in, struct tw_arena *arena, void *record);
    struct tw_avro_schema **parsed;
};

/* Every record that has a file in schemas/, then NULL. */
extern const struct tw_type *const tw_all_types[];

/* Parsed on first use and kept for good. One thread only. */
const struct tw_avro_schema *tw_type_schema(const struct tw_type *type);

/* The record that `body` encodes, in the arena and borrowing from `body`; NULL with the cause if
 * it is damaged, cut short or followed by anything. */
void *tw_type_decode(const struct tw_type *type, struct tw_str body, struct tw_arena *arena,
                     struct tw_error *err);

/* A deep copy that lives wholly in the arena. */
__attribute__((returns_nonnull)) void *tw_type_clone(const struct tw_type *type, const void *record,
                                                     struct tw_arena *arena);
