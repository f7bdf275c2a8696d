/* The JSON of the ROCm Validation Suite: {"pebb": {"ACTION": [RECORD, ...]}} from ROCm 5.0, and
 * flat records before. Many releases write invalid JSON around the records, and a killed run leaves
 * it open, so only the records go to a JSON parser. */
#include "base/decimal.h"
#include "decode/links/fields.h"
#include "decode/links/rvs.h"

#define FLAT_KEY "\"loglevel\""
#define FLAT_RATE_KEY "\"bandwidth (GBps)\""
#define MOST_UNDECIDED 4096

/* The table's test is the action, and its direction tells the module. */
static bool in_module(const struct tw_link_reader *r)
{
    return r->now.table.expects != TW_TABLE_PART_NONE;
}

static bool read_number(const json_t *record, const char *name, int32_t *number)
{
    return tw_link_to_number(tw_str_trim(tw_link_json_member(record, name)), number);
}

/* Flat records of running averages have a blank at the end of some keys. */
static bool read_flat_ends(const json_t *record, int32_t *source, int32_t *destination)
{
    return (read_number(record, "src", source) && read_number(record, "dst", destination)) ||
           (read_number(record, "src ", source) && read_number(record, "dst ", destination));
}

static void set_ends(struct tw_link_measurement *m, bool is_pair, int32_t source,
                     int32_t destination)
{
    m->has_peer_gpu = is_pair;
    m->has_cpu = !is_pair;
    m->cpu = is_pair ? 0 : source;
    m->gpu = is_pair ? source : destination;
    m->peer_gpu = is_pair ? destination : 0;
}

static void read_flat_record(struct tw_link_reader *r, const json_t *record)
{
    struct tw_link_measurement m = {.test = tw_link_json_member(record, "action"),
                                    .line = r->now.json_line};
    struct tw_str rate = tw_link_json_member(record, "bandwidth (GBps)");
    if (!rate.len) {
        rate = tw_link_json_member(record, "pcie-bandwidth (GBps)");
        m.kind = TW_RATE_KIND_INTERVAL;
    }
    int32_t source, destination;
    struct tw_str module = tw_str_trim(tw_link_json_member(record, "module"));
    bool is_pair = tw_str_is_nocase(module, "pbqt") || tw_str_is_nocase(module, "pqt");
    if (!m.test.len || !(is_pair || tw_str_is_nocase(module, "pebb")) ||
        !read_flat_ends(record, &source, &destination)) {
        tw_link_reject(r, "a record has a rate, but no action, module or link after its loglevel");
        return;
    }
    set_ends(&m, is_pair, source, destination);
    tw_link_to_rate(tw_eat_word(&rate), tw_rvs_unit_bytes(r), &m);
    m.has_copy_seconds =
        tw_str_to_decimal(tw_link_json_member(record, "duration (sec)"), &m.copy_seconds);
    tw_link_measure(r, m);
}

/* Running averages look like the final one, which is the last of its link in the action's list. */
static void hold(struct tw_link_reader *r, struct tw_link_measurement m)
{
    TW_VEC_EACH (earlier, &r->now.undecided) {
        if (earlier->cpu == m.cpu && earlier->gpu == m.gpu && earlier->peer_gpu == m.peer_gpu) {
            if (earlier->kind == TW_RATE_KIND_FINAL)
                earlier->kind = TW_RATE_KIND_INTERVAL;
            tw_link_measure(r, *earlier);
            *earlier = m;
            return;
        }
    }
    if (r->now.undecided.len < MOST_UNDECIDED)
        TW_VEC_PUSH(&r->now.undecided, m);
    else
        tw_link_reject(r, "an action has more than %d links", MOST_UNDECIDED);
}

static void end_action(struct tw_link_reader *r, bool complete)
{
    TW_VEC_EACH (m, &r->now.undecided) {
        m->kind = complete ? TW_RATE_KIND_FINAL : m->kind;
        tw_link_measure(r, *m);
    }
    TW_VEC_FREE(&r->now.undecided);
    tw_link_send(r);
}

static void read_record(struct tw_link_reader *r, const json_t *record)
{
    struct tw_str value = tw_link_json_member(record, "throughput");
    if (!value.len)
        return;
    bool has_verdict = json_object_get(record, "pass");
    struct tw_link_measurement m = {
        .test = r->now.table.test,
        .kind = has_verdict ? TW_RATE_KIND_FINAL : TW_RATE_KIND_INTERVAL,
        .line = r->now.json_line,
    };
    int32_t source, destination;
    if (!(read_number(record, "srccpu", &source) || read_number(record, "srcgpu", &source)) ||
        !read_number(record, "dstgpu", &destination) || !tw_rvs_eat_value(&value, &m)) {
        tw_link_reject(r, "a JSON record has a throughput that is not understood, or no link");
        return;
    }
    bool is_pair = r->now.table.direction == TW_LINK_DIRECTION_P2P;
    set_ends(&m, is_pair, source, destination);
    if (is_pair && !has_verdict) /* the source is a topology node, not a GPU's id */
        m.device = tw_arena_printf(&r->arena, "gpu-node%d", source);
    m.bytes_per_second *= tw_rvs_unit_bytes(r);
    hold(r, m);
}

static void parse_record(struct tw_link_reader *r)
{
    struct tw_str text = tw_buf_str(&r->json);
    if (tw_str_contains(text, in_module(r) ? "\"throughput\"" : "bandwidth (GBps)\"")) {
        json_t *record = tw_link_parse_json(r);
        if (record)
            (in_module(r) ? read_record : read_flat_record)(r, record);
        json_decref(record);
    }
    tw_link_drop_json(r);
}

/* If `*s` starts with a key that names a module, moves past it and starts that module. */
static bool eat_module(struct tw_link_reader *r, struct tw_str *s)
{
    static const char *const keys[] = {"\"pebb\"", "\"pbqt\"", "\"pqt\""};
    for (size_t i = 0; i < TW_LEN(keys); i++) {
        struct tw_str rest = *s;
        if (tw_eat(&rest, keys[i]) && tw_link_eat(&rest, ":") && tw_link_eat(&rest, "{")) {
            tw_link_start_table(r, TW_TABLE_PART_ACTION, TW_STR(""));
            r->now.table.direction = i ? TW_LINK_DIRECTION_P2P : TW_LINK_DIRECTION_UNKNOWN;
            *s = rest;
            return true;
        }
    }
    return false;
}

/* Reads one token of what lies between a module's records. */
static void eat_structure(struct tw_link_reader *r, struct tw_str *s)
{
    struct tw_link_table *table = &r->now.table;
    bool in_list = table->expects == TW_TABLE_PART_RECORDS;
    if (tw_eat(s, "\"")) {
        table->test = tw_link_keep(r, tw_eat_field(s, '"'));
        if (tw_link_eat(s, ":") && tw_link_eat(s, "["))
            table->expects = TW_TABLE_PART_RECORDS;
    } else if (in_list && tw_eat(s, "{")) {
        tw_link_start_json(r);
    } else if (in_list && tw_eat(s, "]")) {
        end_action(r, true);
        table->expects = TW_TABLE_PART_ACTION;
    } else if (!in_list && tw_eat(s, "}")) {
        table->expects = TW_TABLE_PART_NONE;
    } else {
        *s = tw_str_skip(*s, 1);
    }
}

static void interrupt(struct tw_link_reader *r)
{
    tw_link_drop_json(r);
    end_action(r, false);
}

/* Moves to the next module or flat record. Such a record starts at its brace or, if that was on an
 * earlier line, at "loglevel", which RVS writes first. */
static bool find_start(struct tw_link_reader *r, struct tw_str *s)
{
    struct tw_str record = {0};
    bool has_rate = false;
    for (; s->len; *s = tw_str_skip(*s, 1)) {
        record = tw_str_starts(*s, "{") ? tw_str_skip(*s, 1) : record;
        has_rate |= tw_str_starts(*s, FLAT_RATE_KEY);
        if (eat_module(r, s))
            return true;
        struct tw_str rest = *s;
        if (tw_eat(&rest, FLAT_KEY) && tw_link_eat(&rest, ":")) {
            *s = record.ptr ? record : *s;
            tw_link_start_json(r);
            return true;
        }
    }
    if (has_rate)
        tw_link_reject(r, "a rate comes before its record's loglevel: keep the order of the keys");
    return false;
}

static bool read_line(struct tw_link_reader *r, struct tw_str s)
{
    if (!r->now.json_depth && !in_module(r)) {
        s = r->line->text;
        if (!find_start(r, &s))
            return false;
        tw_link_json_heading(r, "\"");
    } else if (!tw_link_is_json(s)) {
        return false;
    }
    while (s.len) {
        if (r->now.json_depth) {
            if (tw_link_gather_json(r, &s))
                parse_record(r);
        } else if (in_module(r)) {
            eat_structure(r, &s);
        } else {
            find_start(r, &s);
        }
    }
    return true;
}

TW_LINK_RECOGNISER(rvs_json, "rvs", read_line, interrupt, "\"pebb\"", "\"pbqt\"", "\"pqt\"",
                   FLAT_KEY, FLAT_RATE_KEY);
