/* ascend-dmi --bw: for each direction and device a list of sizes, as a table or in JSON. */
#include "base/decimal.h"
#include "decode/links/fields.h"

#define JSON_KEY "\"bandwidths\""

static const struct title {
    const char *text;
    enum tw_link_direction direction;
} titles[] = {
    {"Host to Device Test", TW_LINK_DIRECTION_H2D},
    {"Device to Host Test", TW_LINK_DIRECTION_D2H},
    {"Device to Device Test", TW_LINK_DIRECTION_LOCAL},
    {"Unidirectional Peer to Peer Test", TW_LINK_DIRECTION_P2P},
    {"Bidirectional Peer to Peer Test", TW_LINK_DIRECTION_P2P_BIDIR_SUM},
};

static const struct title *title_in(struct tw_str text)
{
    for (size_t i = 0; i < TW_LEN(titles); i++)
        if (tw_str_contains(text, titles[i].text))
            return &titles[i];
    return NULL;
}

static bool is_of_pair(const struct title *title)
{
    return title->direction == TW_LINK_DIRECTION_P2P ||
           title->direction == TW_LINK_DIRECTION_P2P_BIDIR_SUM;
}

/* Returns false for several devices, such as "2/3" or "all", whose rate goes to the first. */
static bool read_one_device(struct tw_str id, int32_t *number)
{
    *number = 0;
    return tw_link_to_number(id, number);
}

static void measure(struct tw_link_reader *r, struct tw_link_measurement m)
{
    m.test = TW_STR("bw");
    m.device = tw_arena_printf(r->d->ctx->scratch, "npu%d", m.gpu);
    if (m.has_peer_gpu)
        m.peer_device = tw_arena_printf(r->d->ctx->scratch, "npu%d", m.peer_gpu);
    tw_link_measure(r, m);
}

static bool read_title(struct tw_link_reader *r)
{
    const struct title *title = title_in(r->line->text);
    if (!title || is_of_pair(title))
        return false;
    tw_link_heading(r, title->text, &(struct tw_str){0});
    tw_link_start_table(r, TW_TABLE_PART_CAPTION, TW_STR(""));
    r->now.table.direction = title->direction;
    return true;
}

/* "Device 0: Ascend 310P1." */
static bool read_device(struct tw_link_reader *r, struct tw_str text)
{
    struct tw_link_table *table = &r->now.table;
    struct tw_str id;
    if (!tw_eat(&text, "Device ") || !tw_str_cut(text, ": ", &id, &text) ||
        tw_str_contains(id, " "))
        return false;
    table->contended = !read_one_device(id, &table->source);
    text.len -= tw_str_ends(text, ".");
    tw_link_describe(r, (struct tw_link_device){.number = table->source, .model = text});
    return true;
}

/* [ID] Size(Bytes) Execute Times Bandwidth(GB/s) Elapsed Time(us), where the time is of one copy.
 */
static bool read_row(struct tw_link_reader *r, struct tw_str text)
{
    const struct tw_link_table *table = &r->now.table;
    struct tw_str words[6];
    size_t count = 0;
    while (count < TW_LEN(words) && (words[count] = tw_eat_word(&text)).len)
        count++;
    if (count < 4 || count > 5)
        return false;

    const struct tw_str *size = &words[count - 4];
    struct tw_link_measurement m = {
        .direction = table->direction, .gpu = table->source, .contended = table->contended};
    int32_t copies;
    double rate, copy_us;
    if (!tw_link_to_size(size[0], &m) || !tw_link_to_number(size[1], &copies) ||
        !tw_str_to_decimal(size[2], &rate) || !tw_str_to_decimal(size[3], &copy_us))
        return false;
    m.bytes_per_second = rate * TW_GB;
    m.copy_seconds = copies * copy_us / 1e6;
    m.has_bytes_per_second = m.has_copy_seconds = true;
    measure(r, m);
    return true;
}

static bool read_line(struct tw_link_reader *r, struct tw_str text)
{
    struct tw_link_table *table = &r->now.table;
    if (read_title(r))
        return true;
    if (table->expects == TW_TABLE_PART_NONE)
        return false;
    if (tw_str_ends(text, " Test")) { /* of another kind, whose table looks the same */
        table->expects = TW_TABLE_PART_NONE;
        return false;
    }
    if (tw_str_contains(text, "Size(Bytes)") && tw_str_contains(text, "Bandwidth(GB/s)")) {
        table->expects = TW_TABLE_PART_SIZES;
        tw_link_promise_rates(r);
        return true;
    }
    return read_device(r, text) || (table->expects == TW_TABLE_PART_SIZES && read_row(r, text));
}

TW_LINK_RECOGNISER(ascend_dmi, "ascend-dmi", read_line, NULL, "to Device Test", "to Host Test");

/* "33554432 Bytes", or a bare number in that unit. */
static bool read_quantity(const json_t *object, const char *name, const char *unit, double *number)
{
    const json_t *member = json_object_get(object, name);
    struct tw_str digits = tw_str_trim(tw_link_json_text(member));
    tw_eat_suffix(&digits, unit);
    *number = json_number_value(member);
    return json_is_number(member) || tw_str_to_decimal(tw_str_trim(digits), number);
}

static bool read_json_device(const json_t *group, const char *name, int32_t *number)
{
    const json_t *id = json_object_get(group, name);
    if (!json_is_number(id))
        return read_one_device(tw_str_trim(tw_link_json_text(id)), number);
    *number = (int32_t)TW_MIN(TW_MAX(json_number_value(id), 0), INT32_MAX);
    return true;
}

static void read_result(struct tw_link_reader *r, const json_t *result,
                        struct tw_link_measurement m)
{
    double rate, size, copies, copy_us;
    if (!read_quantity(result, "size", "Bytes", &size) || size < 0 || size >= 0x1p63 ||
        !read_quantity(result, "bandwidth", "GB/s", &rate)) {
        tw_link_reject(r, "a result has no size in bytes, or no bandwidth in GB/s");
        return;
    }
    m.size_bytes = (int64_t)size;
    m.bytes_per_second = rate * TW_GB;
    m.has_size_bytes = m.has_bytes_per_second = true;
    if (read_quantity(result, "execute_times", "", &copies) &&
        read_quantity(result, "elapsed_time", "us", &copy_us)) {
        m.copy_seconds = copies * copy_us / 1e6;
        m.has_copy_seconds = true;
    }
    measure(r, m);
}

static void read_group(struct tw_link_reader *r, const json_t *group)
{
    const struct title *title = title_in(tw_link_json_member(group, "type"));
    const json_t *results = json_object_get(group, "results");
    if (!title || !json_is_array(results)) {
        tw_link_reject(r, "a test in its JSON is of an unknown type, or has no results");
        return;
    }
    struct tw_link_measurement m = {
        .direction = title->direction, .has_peer_gpu = is_of_pair(title), .line = r->now.json_line};
    m.contended =
        !read_json_device(group, m.has_peer_gpu ? "source_device_id" : "device_id", &m.gpu);
    if (m.has_peer_gpu)
        m.contended |= !read_json_device(group, "target_device_id", &m.peer_gpu);
    /* Each device is a command of its own, so their number would make no class. */
    tw_link_describe(r, (struct tw_link_device){.number = m.gpu, .model = TW_STR("Ascend")});
    size_t i;
    const json_t *result;
    json_array_foreach (results, i, result)
        read_result(r, result, m);
}

/* Other programs have a key "bandwidths" too. */
static void end_json(struct tw_link_reader *r)
{
    struct tw_str text = tw_buf_str(&r->json);
    if (title_in(text) || tw_str_contains(text, "\"execute_times\"")) {
        json_t *document = tw_link_parse_json(r);
        size_t i;
        const json_t *group;
        json_array_foreach (json_object_get(document, "bandwidths"), i, group)
            read_group(r, group);
        json_decref(document);
    }
    tw_link_drop_json(r);
}

static bool read_json_line(struct tw_link_reader *r, struct tw_str text)
{
    struct tw_str before, after;
    if (tw_str_cut(r->line->text, JSON_KEY, &before, &after) && tw_link_eat(&after, ":")) {
        end_json(r);
        tw_link_json_heading(r, JSON_KEY);
        tw_link_start_json(r);
        text = tw_str_skip(r->line->text, before.len);
    }
    if (!r->now.json_depth || !tw_link_is_json(text))
        return false;
    if (tw_link_gather_json(r, &text))
        end_json(r);
    return true;
}

TW_LINK_RECOGNISER(ascend_dmi_json, "ascend-dmi", read_json_line, end_json, JSON_KEY);
