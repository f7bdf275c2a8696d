#include "core/avro/type.h"

#include <assert.h>

#include "core/avro/schema.h"

const struct tw_avro_schema *tw_type_schema(const struct tw_type *type)
{
    struct tw_error err;
    if (!*type->parsed)
        *type->parsed = tw_avro_schema_parse(tw_str_of(type->schema_text), &err);
    assert(*type->parsed);
    return *type->parsed;
}

void *tw_type_decode(const struct tw_type *type, struct tw_str body, struct tw_arena *arena,
                     struct tw_error *err)
{
    struct tw_cursor in = tw_cursor_on(body);
    const uint8_t *start = in.at;
    void *record = tw_arena_alloc(arena, type->size);
    type->decode(&in, arena, record);
    if (in.failed)
        return tw_fail(err, NULL, "%s is damaged or cut short at byte %td of %zu", type->name,
                       in.at - start, body.len);
    if (tw_cursor_left(&in))
        return tw_fail(err, NULL, "%zu stray bytes follow a %s", tw_cursor_left(&in), type->name);
    return record;
}

void *tw_type_clone(const struct tw_type *type, const void *record, struct tw_arena *arena)
{
    struct tw_buf body = {0};
    struct tw_error err;
    type->encode(&body, record);
    void *copy = tw_type_decode(type, tw_arena_copy(arena, tw_buf_str(&body)), arena, &err);
    tw_buf_free(&body);
    assert(copy);
    return copy;
}
