#include "spelling.h"

#include "base/utf8.h"
#include "harness.h"
#include "steps.h"

static const char *const kind_names[] = {
#define X(id, name) name,
    FUZZ_STEP_KINDS(X)
#undef X
};

static const char *name_of(const struct tw_avro_member *member)
{
    return member->name ? member->name : tw_avro_short_name(member->type);
}

static json_t *spell_bytes(struct tw_str bytes)
{
    struct tw_buf text = {0};
    for (size_t i = 0; i < bytes.len; i++)
        tw_utf8_add_code(&text, (uint8_t)bytes.ptr[i]);
    json_t *value = json_stringn(tw_buf_cstr(&text), text.len);
    tw_buf_free(&text);
    return value;
}

static json_t *spell(struct tw_cursor *in, const struct tw_avro_node *node);

static json_t *spell_record(struct tw_cursor *in, const struct tw_avro_node *record)
{
    json_t *fields = json_object();
    for (size_t i = 0; i < record->member_count; i++) {
        const struct tw_avro_member *field = &record->members[i];
        struct tw_buf zero = {0};
        fuzz_encode(&zero, field->type, NULL);
        if (tw_str_eq(tw_str_take(tw_cursor_rest(in), zero.len), tw_buf_str(&zero)))
            tw_cursor_skip(in, zero.len);
        else
            json_object_set_new(fields, field->name, spell(in, field->type));
        tw_buf_free(&zero);
    }
    return fields;
}

/* A map may repeat a key, so it is a list of keys and values in turn. */
static json_t *spell_list(struct tw_cursor *in, const struct tw_avro_node *list)
{
    json_t *items = json_array();
    for (size_t count; (count = tw_avro_get_block(in, 1));) {
        while (count--) {
            if (list->kind == TW_AVRO_MAP)
                json_array_append_new(items, spell_bytes(tw_avro_get_bytes(in)));
            json_array_append_new(items, spell(in, list->items));
        }
    }
    return items;
}

static json_t *spell(struct tw_cursor *in, const struct tw_avro_node *node)
{
    switch (node->kind) {
    case TW_AVRO_NULL:
        return json_null();
    case TW_AVRO_BOOLEAN:
        return json_boolean(tw_avro_get_boolean(in));
    case TW_AVRO_INT:
    case TW_AVRO_LONG:
        return json_integer(tw_avro_get_long(in));
    case TW_AVRO_FLOAT:
        return json_sprintf("%.9g", tw_avro_get_float(in));
    case TW_AVRO_DOUBLE:
        return json_sprintf("%.17g", tw_avro_get_double(in));
    case TW_AVRO_FIXED:
        return spell_bytes(tw_cursor_take(in, node->least_bytes));
    case TW_AVRO_ENUM:
        return json_string(node->members[tw_avro_get_index(in, node->member_count)].name);
    case TW_AVRO_RECORD:
        return spell_record(in, node);
    case TW_AVRO_ARRAY:
    case TW_AVRO_MAP:
        return spell_list(in, node);
    case TW_AVRO_UNION: {
        struct tw_avro_member *branch = &node->members[tw_avro_get_index(in, node->member_count)];
        return json_pack("{so}", name_of(branch), spell(in, branch->type));
    }
    default:
        return spell_bytes(tw_avro_get_bytes(in));
    }
}

void fuzz_print_steps(const struct tw_stage *stage, struct tw_str steps, FILE *out)
{
    const char *separator = "[\n  ";
    for (struct fuzz_step step; fuzz_eat_step(&steps, &step); separator = ",\n  ") {
        const struct tw_type *type = fuzz_step_type(stage, step.kind);
        struct tw_cursor in = tw_cursor_on(step.body);
        json_t *record = type ? spell(&in, tw_type_schema(type)->root) : json_null();
        json_t *spelled = json_pack("{so}", kind_names[step.kind], record);
        fputs(separator, out);
        json_dumpf(spelled, out, JSON_ENSURE_ASCII);
        json_decref(spelled);
    }
    fputs("\n]\n", out);
    fflush(out);
}

static size_t index_named(const struct tw_avro_node *node, const char *name)
{
    for (size_t i = 0; i < node->member_count; i++)
        if (!name || strcmp(name_of(&node->members[i]), name) == 0)
            return i;
    fprintf(stderr, "fuzz: %s has no %s\n", tw_avro_short_name(node), name);
    abort();
}

static void encode_bytes(struct tw_buf *out, const struct tw_avro_node *node, json_t *value)
{
    struct tw_str text = {json_string_value(value), json_string_length(value)};
    struct tw_buf bytes = {0};
    uint32_t code;
    for (size_t len; (len = tw_utf8_decode(text, &code)); text = tw_str_skip(text, len))
        tw_buf_add_char(&bytes, (char)code);
    while (node->kind == TW_AVRO_FIXED && bytes.len < node->least_bytes)
        tw_buf_add_char(&bytes, 0);
    (node->kind == TW_AVRO_FIXED ? tw_buf_add : tw_avro_put_bytes)(out, tw_buf_str(&bytes));
    tw_buf_free(&bytes);
}

static void encode_record(struct tw_buf *out, const struct tw_avro_node *record, json_t *fields)
{
    for (void *at = json_object_iter(fields); at; at = json_object_iter_next(fields, at))
        index_named(record, json_object_iter_key(at));
    for (size_t i = 0; i < record->member_count; i++)
        fuzz_encode(out, record->members[i].type, json_object_get(fields, record->members[i].name));
}

static void encode_list(struct tw_buf *out, const struct tw_avro_node *list, json_t *items)
{
    for (size_t i = 0; i < json_array_size(items); i++) {
        tw_avro_put_long(out, 1);
        if (list->kind == TW_AVRO_MAP)
            encode_bytes(out, list, json_array_get(items, i++));
        fuzz_encode(out, list->items, json_array_get(items, i));
    }
    tw_avro_put_long(out, 0);
}

void fuzz_encode(struct tw_buf *out, const struct tw_avro_node *node, json_t *value)
{
    const char *text = json_string_value(value);
    switch (node->kind) {
    case TW_AVRO_NULL:
        break;
    case TW_AVRO_BOOLEAN:
        tw_avro_put_boolean(out, json_is_true(value));
        break;
    case TW_AVRO_INT:
    case TW_AVRO_LONG:
        tw_avro_put_long(out, json_integer_value(value));
        break;
    case TW_AVRO_FLOAT:
        tw_avro_put_float(out, text ? strtof(text, NULL) : 0);
        break;
    case TW_AVRO_DOUBLE:
        tw_avro_put_double(out, text ? strtod(text, NULL) : 0);
        break;
    case TW_AVRO_ENUM:
        tw_avro_put_long(out, (int64_t)index_named(node, text));
        break;
    case TW_AVRO_RECORD:
        encode_record(out, node, value);
        break;
    case TW_AVRO_ARRAY:
    case TW_AVRO_MAP:
        encode_list(out, node, value);
        break;
    case TW_AVRO_UNION: {
        size_t branch = index_named(node, json_object_iter_key(json_object_iter(value)));
        tw_avro_put_long(out, (int64_t)branch);
        fuzz_encode(out, node->members[branch].type,
                    json_object_iter_value(json_object_iter(value)));
        break;
    }
    default:
        encode_bytes(out, node, value);
    }
}

static void parse_step(const struct tw_stage *stage, json_t *step, struct tw_buf *steps)
{
    enum fuzz_step_kind kind = 0;
    while (kind < FUZZ_STEP_KIND_COUNT && !json_object_get(step, kind_names[kind]))
        kind++;
    fuzz_require(kind < FUZZ_STEP_KIND_COUNT, "a step is of no known kind");
    const struct tw_type *type = fuzz_step_type(stage, kind);
    struct tw_buf body = {0};
    if (type)
        fuzz_encode(&body, tw_type_schema(type)->root, json_object_get(step, kind_names[kind]));
    fuzz_add_step(steps, (struct fuzz_step){kind, tw_buf_str(&body)});
    tw_buf_free(&body);
}

void fuzz_parse_steps(const struct tw_stage *stage, struct tw_str text, struct tw_buf *steps)
{
    json_error_t error;
    json_t *all = json_loadb(text.ptr, text.len, JSON_ALLOW_NUL, &error);
    fuzz_require(all, error.text);
    for (size_t i = 0; i < json_array_size(all); i++)
        parse_step(stage, json_array_get(all, i), steps);
    json_decref(all);
}
