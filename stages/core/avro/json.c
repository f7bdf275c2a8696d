#include "core/avro/json.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/escape.h"
#include "core/avro/schema.h"

static void write_value(const struct tw_avro_node *node, struct tw_cursor *in, struct tw_buf *out);

static void write_base64(struct tw_str bytes, struct tw_buf *out)
{
    static const char digits[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
    tw_buf_add_char(out, '"');
    for (; bytes.len; bytes = tw_str_skip(bytes, 3)) {
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (i < bytes.len ? (uint8_t)bytes.ptr[i] : 0U);
        for (size_t i = 0; i < 4; i++)
            tw_buf_add_char(out, digits[i <= bytes.len ? group >> (18 - 6 * i) & 63 : 64]);
    }
    tw_buf_add_char(out, '"');
}

static void write_integer(const struct tw_avro_node *node, int64_t value, struct tw_buf *out)
{
    uint64_t bits = node->kind == TW_AVRO_INT ? (uint32_t)value : (uint64_t)value;
    switch (node->meaning) {
    case TW_AVRO_PLAIN:
        tw_buf_printf(out, "%" PRId64, value);
        break;
    case TW_AVRO_UNSIGNED:
        tw_buf_printf(out, "%" PRIu64, bits);
        break;
    case TW_AVRO_ADDRESS:
        tw_buf_printf(out, "\"0x%" PRIx64 "\"", bits);
        break;
    case TW_AVRO_TIMESTAMP:
        tw_buf_add_char(out, '"');
        tw_time_format(out, value);
        tw_buf_add_char(out, '"');
        break;
    }
}

static void write_fields(const struct tw_avro_node *record, struct tw_cursor *in,
                         struct tw_buf *out)
{
    for (size_t i = 0; i < record->member_count; i++) {
        tw_buf_add_text(out, i ? ",\"" : "\"");
        tw_buf_add_text(out, record->members[i].name);
        tw_buf_add_text(out, "\":");
        write_value(record->members[i].type, in, out);
    }
}

static void write_collection(const struct tw_avro_node *node, struct tw_cursor *in,
                             struct tw_buf *out)
{
    bool is_map = node->kind == TW_AVRO_MAP;
    const char *separator = "";
    tw_buf_add_char(out, is_map ? '{' : '[');
    for (size_t left = 0; left || (left = tw_avro_get_block(in, 1)); left--) {
        tw_buf_add_text(out, separator);
        separator = ",";
        if (is_map) {
            tw_escape_json(out, tw_avro_get_bytes(in));
            tw_buf_add_char(out, ':');
        }
        write_value(node->items, in, out);
    }
    tw_buf_add_char(out, is_map ? '}' : ']');
}

static const struct tw_avro_member *get_member(const struct tw_avro_node *node,
                                               struct tw_cursor *in)
{
    return &node->members[tw_avro_get_index(in, node->member_count)];
}

static void write_value(const struct tw_avro_node *node, struct tw_cursor *in, struct tw_buf *out)
{
    switch (node->kind) {
    case TW_AVRO_NULL:
        tw_buf_add_text(out, "null");
        break;
    case TW_AVRO_BOOLEAN:
        tw_buf_add_text(out, tw_avro_get_boolean(in) ? "true" : "false");
        break;
    case TW_AVRO_INT:
    case TW_AVRO_LONG:
        write_integer(node, tw_avro_get_long(in), out);
        break;
    case TW_AVRO_FLOAT:
        tw_json_double(out, tw_avro_get_float(in));
        break;
    case TW_AVRO_DOUBLE:
        tw_json_double(out, tw_avro_get_double(in));
        break;
    case TW_AVRO_BYTES:
        write_base64(tw_avro_get_bytes(in), out);
        break;
    case TW_AVRO_FIXED:
        write_base64(tw_cursor_take(in, node->least_bytes), out);
        break;
    case TW_AVRO_STRING:
        tw_escape_json(out, tw_avro_get_bytes(in));
        break;
    case TW_AVRO_ENUM:
        tw_escape_json(out, tw_str_of(get_member(node, in)->name));
        break;
    case TW_AVRO_UNION:
        write_value(get_member(node, in)->type, in, out);
        break;
    case TW_AVRO_RECORD:
        tw_buf_add_char(out, '{');
        write_fields(node, in, out);
        tw_buf_add_char(out, '}');
        break;
    case TW_AVRO_ARRAY:
    case TW_AVRO_MAP:
        write_collection(node, in, out);
        break;
    }
}

void tw_record_to_json(const struct tw_type *type, const void *record, struct tw_buf *out)
{
    struct tw_buf body = {0};
    type->encode(&body, record);
    struct tw_cursor in = tw_cursor_on(tw_buf_str(&body));
    write_value(tw_type_schema(type)->root, &in, out);
    tw_buf_free(&body);
}

static bool is_batch(const struct tw_avro_node *record)
{
    for (size_t i = 0; i < record->member_count; i++)
        if (tw_avro_attribute(record->members[i].json, "event"))
            return true;
    return false;
}

/* In a list of unions, each item is named after its branch. */
static void write_events(const struct tw_avro_member *list, struct tw_cursor *in,
                         struct tw_str origin, struct tw_buf *out)
{
    for (size_t left = 0; left || (left = tw_avro_get_block(in, 1)); left--) {
        const struct tw_avro_node *item = list->type->items;
        const char *name = tw_avro_attribute(list->json, "event");
        if (item->kind == TW_AVRO_UNION) {
            item = get_member(item, in)->type;
            name = tw_avro_short_name(item);
        }
        tw_buf_printf(out, "{\"event\":\"%s\",", name);
        write_fields(item, in, out);
        tw_buf_printf(out, ",\"origin\":%.*s}\n", TW_STR_ARG(origin));
    }
}

/* A batch starts with its header, and a header with its origin. */
static void write_batch(const struct tw_avro_node *batch, struct tw_cursor in, struct tw_buf *out)
{
    struct tw_buf origin = {0};
    struct tw_buf unused = {0};
    struct tw_cursor at_origin = in;
    write_value(batch->members[0].type->members[0].type, &at_origin, &origin);
    for (size_t i = 0; i < batch->member_count; i++) {
        if (tw_avro_attribute(batch->members[i].json, "event"))
            write_events(&batch->members[i], &in, tw_buf_str(&origin), out);
        else
            write_value(batch->members[i].type, &in, &unused);
    }
    tw_buf_free(&origin);
    tw_buf_free(&unused);
}

void tw_record_to_event_lines(const struct tw_type *type, const void *record, struct tw_buf *out)
{
    const struct tw_avro_node *root = tw_type_schema(type)->root;
    if (!is_batch(root)) {
        tw_record_to_json(type, record, out);
        tw_buf_add_char(out, '\n');
        return;
    }
    struct tw_buf body = {0};
    type->encode(&body, record);
    write_batch(root, tw_cursor_on(tw_buf_str(&body)), out);
    tw_buf_free(&body);
}
