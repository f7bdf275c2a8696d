#include "decode/links/fields.h"

#include "base/decimal.h"
#include "core/pcie.h"

#define LARGEST_JSON_BYTES TW_MIB(4)

bool tw_link_eat(struct tw_str *s, const char *literal)
{
    struct tw_str rest = *s;
    tw_eat_spaces(&rest);
    if (!tw_eat(&rest, literal))
        return false;
    *s = rest;
    return true;
}

bool tw_link_eat_number(struct tw_str *s, int32_t *number)
{
    struct tw_str rest = *s;
    uint64_t value;
    tw_eat_spaces(&rest);
    if (!tw_eat_u64(&rest, &value) || value > INT32_MAX)
        return false;
    *number = (int32_t)value;
    *s = rest;
    return true;
}

bool tw_link_to_number(struct tw_str word, int32_t *number)
{
    return tw_link_eat_number(&word, number) && word.len == 0;
}

bool tw_link_to_size(struct tw_str word, struct tw_link_measurement *m)
{
    uint64_t bytes;
    m->has_size_bytes = tw_str_to_whole(word, &bytes) && bytes <= INT64_MAX;
    m->size_bytes = m->has_size_bytes ? (int64_t)bytes : 0;
    return m->has_size_bytes;
}

static bool has_decimals(struct tw_str word)
{
    return tw_str_contains(word, ".") || tw_str_contains(word, ",");
}

static bool set_rate(struct tw_str word, double unit_bytes, struct tw_link_measurement *m)
{
    double rate;
    m->has_bytes_per_second = tw_str_to_decimal(word, &rate);
    m->bytes_per_second = m->has_bytes_per_second ? rate * unit_bytes : 0;
    return m->has_bytes_per_second;
}

bool tw_link_to_rate(struct tw_str word, double unit_bytes, struct tw_link_measurement *m)
{
    return set_rate(has_decimals(word) ? word : TW_STR(""), unit_bytes, m);
}

bool tw_link_eat_rate(struct tw_str *row, double unit_bytes, struct tw_link_measurement *m)
{
    struct tw_str word = tw_eat_word(row);
    return (row->len ? set_rate : tw_link_to_rate)(word, unit_bytes, m);
}

struct tw_str tw_link_pci_address(struct tw_link_reader *r, struct tw_str text)
{
    uint64_t parts[3];
    uint64_t function = 0;
    size_t count = 0;
    do {
        if (!tw_eat_hex(&text, &parts[count++]))
            return TW_STR("");
    } while (count < TW_LEN(parts) && tw_eat(&text, ":"));
    if (count < 2 || (tw_eat(&text, ".") && !tw_eat_hex(&text, &function)) || text.len)
        return TW_STR("");
    return tw_pci_address(r->d->ctx->scratch, count == 3 ? parts[0] : 0, parts[count - 2],
                          parts[count - 1], function);
}

bool tw_link_read_columns(struct tw_link_reader *r, struct tw_str text)
{
    struct tw_link_table *table = &r->now.table;
    TW_VEC_FREE(&table->columns);
    for (struct tw_str word; (word = tw_eat_word(&text)).len;)
        if (table->columns.len == TW_LINK_MOST_DEVICES ||
            !tw_link_to_number(word, TW_VEC_ADD(&table->columns)))
            return false;
    if (table->columns.len)
        table->expects = TW_TABLE_PART_MATRIX;
    return table->columns.len > 0;
}

static bool eat_cell(struct tw_str *row)
{
    struct tw_str rest = *row;
    return tw_link_eat_rate(row, 1, &(struct tw_link_measurement){0}) ||
           tw_str_is_nocase(tw_eat_word(&rest), "N/A");
}

/* A job's own line may start with a number too, but then goes on with words. */
static bool look_like_cells(struct tw_str cells)
{
    struct tw_str first = tw_eat_word(&cells);
    struct tw_str second = tw_eat_word(&cells);
    if (tw_str_is_nocase(first, "N/A"))
        return true;
    return first.len && tw_is_digit(*first.ptr) &&
           (has_decimals(first) || !second.len || tw_is_digit(*second.ptr));
}

bool tw_link_eat_row(struct tw_link_reader *r, struct tw_str *text, int32_t *row)
{
    struct tw_str cells = *text;
    if (!tw_link_to_number(tw_eat_word(&cells), row))
        return false;
    struct tw_str rest = cells;
    size_t count = 0;
    while (count < r->now.table.columns.len && eat_cell(&rest))
        count++;
    if (count == r->now.table.columns.len && !rest.len) {
        r->now.promised_at = 0;
        *text = cells;
        return true;
    }
    if (look_like_cells(cells))
        tw_link_reject(r, "a row does not have one rate for each column, the last with decimals");
    return false;
}

void tw_link_json_heading(struct tw_link_reader *r, const char *key)
{
    struct tw_str text = r->line->text;
    bool brace_first = tw_str_find(text, "{") < tw_str_find(text, key);
    tw_link_heading(r, brace_first ? "{" : key, &text);
}

bool tw_link_is_json(struct tw_str text)
{
    if (tw_eat(&text, "[")) { /* as a log's level does */
        text = tw_str_trim(text);
        return !text.len || tw_link_is_json(tw_str_take(text, 1));
    }
    return text.len && strchr("\"{}],", *text.ptr);
}

void tw_link_start_json(struct tw_link_reader *r)
{
    tw_buf_set(&r->json, TW_STR("{"));
    r->now.json_depth = 1;
    r->now.json_line = r->line->number;
    tw_link_want_more(r);
}

json_t *tw_link_parse_json(struct tw_link_reader *r)
{
    json_error_t why;
    json_t *json = tw_json_parse(tw_buf_str(&r->json), 0, &why);
    if (!json)
        tw_link_reject(r, "its JSON is cut short or damaged: %s", why.text);
    return json;
}

void tw_link_drop_json(struct tw_link_reader *r)
{
    tw_buf_free(&r->json);
    r->now.json_depth = 0;
}

bool tw_link_gather_json(struct tw_link_reader *r, struct tw_str *text)
{
    if (r->json.len + text->len > LARGEST_JSON_BYTES) {
        tw_link_reject(r, "a JSON object is larger than 4 MiB");
        tw_link_drop_json(r);
        *text = TW_STR("");
        return false;
    }
    /* No JSON string spans lines, so only the depth is carried from one to the next. */
    size_t used = 0;
    for (bool quoted = false; used < text->len && r->now.json_depth > 0; used++) {
        char c = text->ptr[used];
        if (c == '"')
            quoted = !quoted;
        else if (quoted)
            used += c == '\\';
        else
            r->now.json_depth += (c == '{') - (c == '}');
    }
    tw_buf_add(&r->json, tw_str_take(*text, used));
    tw_buf_add_char(&r->json, '\n');
    *text = tw_str_skip(*text, used);
    return r->now.json_depth == 0;
}

struct tw_str tw_link_json_text(const json_t *string)
{
    return tw_str_of(json_string_value(string));
}

struct tw_str tw_link_json_member(const json_t *object, const char *name)
{
    return tw_link_json_text(json_object_get(object, name));
}
