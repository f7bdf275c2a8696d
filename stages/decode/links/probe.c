/* The output of `tracewarden probe --json`: one object a line. See docs/probe.md. */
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
    m.size_bytes = json_integer_value(json_object_get(line, "size_bytes"));
    m.has_size_bytes = m.size_bytes > 0;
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
                        });
    } else if (tw_str_is(event, "start")) {
        tw_link_start_run(r);
        r->now.host = tw_link_keep(r, tw_link_json_member(line, "node"));
    } else if (tw_str_is(event, "end")) {
        tw_link_send(r);
    } else {
        r->d->ctx->records += tw_str_is(event, "link");
    }
}

static bool read_line(struct tw_link_reader *r, struct tw_str text)
{
    struct tw_str before;
    size_t brace = tw_str_cut(text, KEY, &before, NULL) ? tw_str_find_last(before, "{") : 0;
    if (brace == TW_NOT_FOUND || !tw_str_starts(tw_str_skip(text, brace), "{"))
        return false;
    text = tw_str_skip(text, brace);
    json_t *line = json_loadb(text.ptr, text.len, JSON_DISABLE_EOF_CHECK, NULL);
    if (line)
        read_event(r, line);
    else
        tw_link_reject(r, "a line is cut short, or is not valid JSON");
    json_decref(line);
    return true;
}

TW_LINK_RECOGNISER(probe, "probe", read_line, NULL, KEY);
