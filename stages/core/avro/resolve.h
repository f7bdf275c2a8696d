/* Schema resolution, by the rules of the Avro specification. avro-c's own has no defaults, and
 * pairs enum symbols by position. A value is rewritten in the reader's encoding, for a generated
 * decoder. */
#pragma once

#include "core/avro/schema.h"
#include "core/avro/type.h"

/* Reads one value written with `writer`, and appends it as `reader` would have written it. */
enum tw_status tw_avro_resolve(const struct tw_avro_node *writer, const struct tw_avro_node *reader,
                               struct tw_cursor *in, struct tw_buf *out, struct tw_error *err);

/* Reads one record written with `writer`, which may be the type's own schema or another version.
 * It borrows from the input and the arena. NULL, with the cause, if it cannot be read. */
void *tw_type_read(const struct tw_type *type, const struct tw_avro_schema *writer,
                   struct tw_cursor *in, struct tw_arena *arena, struct tw_error *err);
