#include <avro.h>
#include <criterion/criterion.h>

#include "core/avro/schema.h"
#include "schemas/frame.h"
#include "schemas/origin.h"
#include "support/pipeline.h"

static uint64_t fingerprint_of(const char *text)
{
    struct tw_error err;
    struct tw_avro_schema *schema = tw_avro_schema_parse(tw_str_of(text), &err);
    uint64_t fingerprint = schema ? schema->fingerprint : 0;
    tw_avro_schema_free(schema);
    return fingerprint;
}

Test(avro, fingerprints_are_those_of_the_specification)
{
    cr_assert_eq(fingerprint_of("\"int\""), 0x7275d51a3f395c8f);
    cr_assert_eq(fingerprint_of("{\"type\": \"string\", \"doc\": \"changes nothing\"}"),
                 0x8f014872634503c7);
}

Test(avro, a_recursive_schema_is_refused)
{
    cr_assert_eq(fingerprint_of("{\"type\":\"record\",\"name\":\"R\",\"fields\":[{\"name\":\"r\","
                                "\"type\":[\"null\",\"R\"]}]}"),
                 0);
}

static avro_value_t field_of(avro_value_t *record, const char *name)
{
    avro_value_t field;
    cr_assert_eq(avro_value_get_by_name(record, name, &field, NULL), 0);
    if (avro_value_get_type(&field) == AVRO_UNION) {
        avro_value_t choice = field;
        avro_value_get_current_branch(&choice, &field);
    }
    return field;
}

Test(avro, avro_c_finds_each_member_of_a_struct_in_its_field)
{
    struct tw_frame frame = {.function = TW_STR("f\xFF"),
                             .file = TW_STR("a.c"),
                             .address = UINT64_MAX - 1,
                             .has_address = true};
    struct tw_buf body = {0};
    tw_frame_encode(&body, &frame);

    avro_schema_t schema;
    cr_assert_eq(avro_schema_from_json_length(tw_frame_type.schema_text,
                                              strlen(tw_frame_type.schema_text), &schema),
                 0);
    avro_value_iface_t *class = avro_generic_class_from_schema(schema);
    avro_reader_t reader = avro_reader_memory(body.data, (int64_t)body.len);
    avro_value_t record;
    avro_generic_value_new(class, &record);
    cr_assert_eq(avro_value_read(reader, &record), 0);

    const char *text;
    int64_t number;
    avro_value_t field = field_of(&record, "function");
    cr_assert(avro_value_get_string(&field, &text, NULL) == 0 &&
              strcmp(text, "f\xEF\xBF\xBD") == 0);
    field = field_of(&record, "address");
    cr_assert(avro_value_get_long(&field, &number) == 0 && number == -2);
    field = field_of(&record, "line");
    cr_assert_eq(avro_value_get_type(&field), AVRO_NULL);

    avro_value_decref(&record);
    avro_reader_free(reader);
    avro_value_iface_decref(class);
    avro_schema_decref(schema);
    tw_buf_free(&body);
}

/* An origin's first nine fields, all empty, come before its labels. */
#define EMPTY_FIELDS "\0\0\0\0\0\0\0\0\0"

Test(avro, a_map_may_come_in_several_blocks_with_sizes)
{
    struct tw_arena arena = {0};
    struct tw_error err;
    const struct tw_origin *origin =
        tw_type_decode(&tw_origin_type, TW_STR(EMPTY_FIELDS "\1\10\2k\2v\2\2x\2y\0"), &arena, &err);
    cr_assert(origin && origin->labels.len == 2);
    tw_assert_str(tw_lookup(&origin->labels, "k"), "v");
    tw_assert_str(tw_lookup(&origin->labels, "x"), "y");
    tw_arena_free(&arena);
}

Test(avro, a_count_that_the_input_cannot_hold_allocates_nothing)
{
    struct tw_arena arena = {0};
    struct tw_error err;
    cr_assert_null(
        tw_type_decode(&tw_origin_type, TW_STR(EMPTY_FIELDS "\xFE\xFF\xFF\xFF\x07"), &arena, &err));
    cr_assert_lt(arena.held_bytes, TW_KIB(1));
    tw_arena_free(&arena);
}
