/* A writer's schema, a NUL and a value: the schema parser and the resolver. */
#include "core/avro/resolve.h"
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tw_str body = {(const char *)data, size};
    struct tw_error err;
    struct tw_avro_schema *writer = tw_avro_schema_parse(tw_eat_field(&body, '\0'), &err);
    struct tw_arena arena = {0};
    for (const struct tw_type *const *type = tw_all_types; writer && *type; type++) {
        struct tw_cursor in = tw_cursor_on(body);
        tw_type_read(*type, writer, &in, &arena, &err);
    }
    tw_arena_free(&arena);
    tw_avro_schema_free(writer);
    return 0;
}
