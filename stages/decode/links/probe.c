/* The output of `tracewarden probe --json`: one object a line, unless a formatter has been at it.
 * See docs/probe.md. */
#include "base/clock.h"
#include "decode/links/fields.h"

#define KEY "\"tracewarden_probe\""

static bool read_number(const json_t *object, const char *name, double *number)
{
    const json_t *member = json_object_get(object, name);
    *number = json_number_value(member);
    return json_is_number(member);
}

static bool read_count(const json_t *object, const char *name, int32_t *count)
{
    double number;
    bool known = read_number(object, name, &number) && number >= 0 && number <= INT32_MAX;
    *count = known ? (int32_t)number : 0;
    return known;
}

static bool read_pcie(const json_t *object, struct tw_pcie_link *pcie)
{
    double speed, max_speed;
    if (!read_number(object, "speed_gts", &speed) || !read_count(object, "width", &pcie->width))
        return false;
    read_number(object, "max_speed_gts", &max_speed);
    read_count(object, "max_width", &pcie->max_width);
    pcie->speed_gts = (float)speed;
    pcie->max_speed_gts = (float)max_speed;
    return true;
}

static int index_of(const char *const *names, int count, struct tw_str name)
{
    while (--count >= 0 && !tw_str_is(name, names[count]))
        ;
    return count;
}

static void read_rate(struct tw_link_reader *r, const json_t *line, enum tw_rate_kind kind)
{
    struct tw_link_measurement m = {
        .test = tw_link_json_member(line, "action"),
        .kind = kind,
        .line = r->now.json_line,
        .contended = json_is_true(json_object_get(line, "contended")),
    };
    int direction = index_of(tw_link_direction_names, TW_LINK_DIRECTION_SYMBOL_COUNT,
                             tw_link_json_member(line, "direction"));
    if (direction < 0 || !read_count(line, "gpu", &m.gpu)) {
        tw_link_reject(r, "a rate has no device, or an unknown direction");
        return;
    }
    m.direction = (enum tw_link_direction)direction;
    m.has_cpu = read_count(line, "cpu", &m.cpu);
    double size;
    m.has_size_bytes = read_number(line, "size_bytes", &size) && size >= 1 && size < 0x1p63;
    m.size_bytes = m.has_size_bytes ? (int64_t)size : 0;
    m.has_bytes_per_second = read_number(line, "bytes_per_second", &m.bytes_per_second);
    m.has_copy_seconds = read_number(line, "copy_seconds", &m.copy_seconds);
    m.has_pcie = read_pcie(json_object_get(line, "pcie"), &m.pcie);
    struct tw_str time = tw_link_json_member(line, "time");
    m.has_time = tw_eat_time(&time, &m.time);
    tw_link_describe(r, (struct tw_link_device){
                            .number = m.gpu,
                            .address = tw_link_pci_address(r, tw_link_json_member(line, "device")),
                            .model = tw_link_json_member(line, "model"),
                        });
    tw_link_measure(r, m);
}

static void read_event(struct tw_link_reader *r, const json_t *line)
{
    struct tw_str event = tw_link_json_member(line, "event");
    int kind = index_of(tw_rate_kind_names, TW_RATE_KIND_SYMBOL_COUNT, event);
    if (kind >= 0) {
        read_rate(r, line, (enum tw_rate_kind)kind);
    } else if (tw_str_is(event, "failure")) {
        tw_link_fail(r, (struct tw_link_failure){
                            .device = tw_link_json_member(line, "device"),
                            .wrong_data = json_is_true(json_object_get(line, "wrong_data")),
                            .text = tw_link_json_member(line, "text"),
                            .line = r->now.json_line,
                        });
    } else if (tw_str_is(event, "start")) {
        tw_link_start_run(r);
        r->now.host = tw_link_keep(r, tw_link_json_member(line, "node"));
    } else if (tw_str_is(event, "end")) {
        tw_link_send(r);
    } else if (!event.len) {
        tw_link_reject(r, "an object has no event after " KEY ": keep the order of the keys");
    } else {
        r->d->ctx->records += tw_str_is(event, "link");
    }
}

static void end_object(struct tw_link_reader *r)
{
    json_t *object = r->json.len ? tw_link_parse_json(r) : NULL;
    if (object)
        read_event(r, object);
    json_decref(object);
    tw_link_drop_json(r);
}

/* What follows the innermost open brace. If that was on an earlier line, the key came first. */
static size_t start_of_members(struct tw_str before_key)
{
    size_t closed = 0;
    for (size_t at = before_key.len; at; at--) {
        closed += before_key.ptr[at - 1] == '}';
        if (before_key.ptr[at - 1] == '{' && closed-- == 0)
            return at;
    }
    return before_key.len;
}

static bool start_object(struct tw_link_reader *r, struct tw_str *text)
{
    struct tw_str before, after;
    if (!tw_str_cut(*text, KEY, &before, &after) || !tw_link_eat(&after, ":"))
        return false;
    end_object(r);
    *text = tw_str_skip(*text, start_of_members(before));
    tw_link_start_json(r);
    return true;
}

static bool read_line(struct tw_link_reader *r, struct tw_str text)
{
    struct tw_str whole = r->line->text;
    if (start_object(r, &whole)) {
        tw_link_json_heading(r, KEY);
        text = whole;
    } else if (!r->now.json_depth || !tw_link_is_json(text)) {
        return false;
    }
    while (tw_link_gather_json(r, &text)) {
        end_object(r);
        if (!start_object(r, &text))
            break;
    }
    return true;
}

TW_LINK_RECOGNISER(probe, "probe", read_line, end_object, KEY);
