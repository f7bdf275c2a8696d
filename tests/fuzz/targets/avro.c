/* Avro from any client: a writer's schema and its value through the resolver, and a value of each
 * of our types through its generated decoder and every view that prints it. */
#include "cli/page/page.h"
#include "core/avro/json.h"
#include "core/avro/resolve.h"
#include "harness.h"

static void require_stable_encoding(const struct tw_type *type, const void *record,
                                    struct tw_arena *arena)
{
    struct tw_buf first = {0};
    struct tw_buf second = {0};
    type->encode(&first, record);
    type->encode(&second, tw_type_clone(type, record, arena));
    fuzz_require(tw_str_eq(tw_buf_str(&first), tw_buf_str(&second)), "a copy encodes differently");
    tw_buf_free(&first);
    tw_buf_free(&second);
}

static void require_valid_json(const struct tw_type *type, const void *record)
{
    struct tw_buf text = {0};
    json_error_t error;
    tw_record_to_json(type, record, &text);
    json_t *json =
        json_loadb(text.data, text.len, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &error);
    fuzz_require(json || json_error_code(&error) == json_error_null_byte_in_key, error.text);
    json_decref(json);
    tw_buf_free(&text);
}

static void show(const struct tw_view *view, enum tw_topic topic, const void *record)
{
    if (!view || !(view->topics & TW_TOPIC_BIT(topic)))
        return;
    void *state = view->open ? view->open() : NULL;
    for (int times = 0; times < 2; times++) /* so that totals can overflow */
        view->add(state, topic, record, fuzz_nowhere());
    if (view->finish)
        view->finish(state, fuzz_nowhere());
    if (view->close)
        view->close(state);
}

static void show_everywhere(enum tw_topic topic, const void *record)
{
    for (enum tw_layout layout = TW_LAYOUT_TEXT; layout <= TW_LAYOUT_FOLDED; layout++)
        show(tw_view_of(topic, layout), topic, record);
    for (const struct tw_view *const *section = tw_report_sections; *section; section++)
        show(*section, topic, record);
    show(tw_page_view(), topic, record);
}

static void check_record(const struct tw_type *type, const void *record, struct tw_arena *arena)
{
    require_stable_encoding(type, record, arena);
    require_valid_json(type, record);
    for (enum tw_topic topic = TW_TOPIC_RAW; topic < TW_TOPIC_COUNT; topic++)
        if (tw_topics[topic].type == type)
            show_everywhere(topic, record);
}

static const struct tw_type *type_named(struct tw_str name)
{
    const struct tw_type *const *type = tw_all_types;
    while (*type && !tw_str_is(name, strrchr((*type)->name, '.') + 1))
        type++;
    return *type;
}

/* The input is the reader's name, a NUL, the writer's schema or nothing, a NUL and the value. */
void fuzz_avro(struct tw_str input)
{
    const struct tw_type *type = type_named(tw_eat_field(&input, '\0'));
    struct tw_str schema_text = tw_eat_field(&input, '\0');
    if (!type)
        return;
    struct tw_error err;
    struct tw_arena arena = {0};
    struct tw_avro_schema *writer = tw_avro_schema_parse(schema_text, &err);
    struct tw_cursor in = tw_cursor_on(input);
    const void *record =
        tw_type_read(type, writer ? writer : tw_type_schema(type), &in, &arena, &err);
    if (record)
        check_record(type, record, &arena);
    tw_arena_free(&arena);
    tw_avro_schema_free(writer);
}
