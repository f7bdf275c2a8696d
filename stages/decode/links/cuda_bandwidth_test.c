/* bandwidthTest of the CUDA samples: a table of sizes for each direction, or a line for each size
 * with --csv. */
#include "decode/links/fields.h"

#define MIB 1048576.0

static const struct {
    const char *title, *csv;
    enum tw_link_direction direction;
} directions[] = {
    {"Host to Device Bandwidth,", "H2D", TW_LINK_DIRECTION_H2D},
    {"Device to Host Bandwidth,", "D2H", TW_LINK_DIRECTION_D2H},
    {"Device to Device Bandwidth,", "D2D", TW_LINK_DIRECTION_LOCAL},
};

/* With several devices the rate is their sum, which is given to the first. */
static void measure(struct tw_link_reader *r, struct tw_link_measurement m)
{
    m.test = m.pageable ? TW_STR("pageable") : TW_STR("pinned");
    m.gpu = r->now.devices.len ? r->now.devices.items->number : 0;
    tw_link_measure(r, m);
}

/* "H2D-Pinned, Bandwidth = 12.4 GB/s, Time = 0.00549 s, Size = 68000000 bytes, NumDevsUsed = 1" */
static bool read_csv(struct tw_link_reader *r, struct tw_str text)
{
    struct tw_link_measurement m = {0};
    for (size_t i = 0; i < TW_LEN(directions); i++)
        if (tw_str_starts(text, directions[i].csv))
            m.direction = directions[i].direction;
    m.pageable = tw_str_contains(text, "-Paged");
    if (!m.direction || !tw_eat_past(&text, "Bandwidth ="))
        return false;
    struct tw_str rate = tw_eat_word(&text);
    double unit_bytes = tw_link_eat(&text, "MB/s") ? MIB : TW_GB;
    int32_t devices;
    if (tw_link_to_rate(rate, unit_bytes, &m) && tw_eat_past(&text, "Size =") &&
        tw_link_to_size(tw_eat_word(&text), &m) && tw_eat_past(&text, "NumDevsUsed =") &&
        tw_link_eat_number(&text, &devices)) {
        m.contended = devices > 1;
        measure(r, m);
    } else {
        tw_link_reject(r, "a line of rates is cut short");
    }
    return true;
}

static bool read_title(struct tw_link_reader *r)
{
    for (size_t i = 0; i < TW_LEN(directions); i++) {
        struct tw_str rest;
        int32_t devices;
        if (tw_link_heading(r, directions[i].title, &rest) && tw_link_eat_number(&rest, &devices)) {
            tw_link_start_table(r, TW_TABLE_PART_CAPTION, TW_STR(""));
            r->now.table.direction = directions[i].direction;
            r->now.table.contended = devices > 1;
            tw_link_promise_rates(r);
            return true;
        }
    }
    return false;
}

static bool read_caption(struct tw_link_table *table, struct tw_str text)
{
    table->pageable |= tw_str_starts(text, "PAGEABLE Memory");
    if (!tw_str_starts(text, "Transfer Size"))
        return false;
    table->mebibytes = tw_str_contains(text, "(MB/s)");
    table->expects = TW_TABLE_PART_SIZES;
    return true;
}

/* The tool prints one decimal, so 12,345 is from a spreadsheet, and could mean either. */
static bool may_have_thousands(struct tw_str rate)
{
    return rate.len > strlen(",345") && strchr(".,", rate.ptr[rate.len - strlen(",345")]);
}

static bool read_row(struct tw_link_reader *r, struct tw_str text)
{
    const struct tw_link_table *table = &r->now.table;
    struct tw_link_measurement m = {
        .direction = table->direction, .pageable = table->pageable, .contended = table->contended};
    if (!tw_link_to_size(tw_eat_word(&text), &m))
        return false;
    struct tw_str rate = tw_eat_word(&text);
    if (text.len || !rate.len || !tw_is_digit(*rate.ptr))
        return false;
    if (table->mebibytes && may_have_thousands(rate))
        tw_link_reject(r, "%.*s may have thousands or decimals", TW_STR_ARG(rate));
    else if (tw_link_to_rate(rate, table->mebibytes ? MIB : TW_GB, &m))
        measure(r, m);
    else
        tw_link_reject(r, "a rate is cut short, or is no number");
    return true;
}

static bool read_device(struct tw_link_reader *r, struct tw_str text)
{
    struct tw_link_device device = {0};
    if (!tw_eat(&text, "Device ") || !tw_link_eat_number(&text, &device.number) ||
        !tw_eat(&text, ": "))
        return false;
    device.model = text;
    tw_link_describe(r, device);
    return true;
}

static bool read_line(struct tw_link_reader *r, struct tw_str text)
{
    struct tw_link_table *table = &r->now.table;
    struct tw_str rest;
    if (tw_link_heading(r, "[CUDA Bandwidth Test]", &rest)) {
        tw_link_start_run(r);
        table->expects = TW_TABLE_PART_HOST;
        return true;
    }
    if ((tw_link_heading(r, "bandwidthTest-", &rest) && read_csv(r, rest)) || read_title(r))
        return true;

    bool failed = tw_str_starts(text, "CUDA error at") || tw_str_is(text, "Result = FAIL");
    if (failed && table->expects != TW_TABLE_PART_NONE)
        tw_link_fail(r, (struct tw_link_failure){.text = text});
    if (failed || tw_str_starts(text, "Result = ")) {
        table->expects = TW_TABLE_PART_NONE;
        tw_link_send(r);
        return false;
    }
    return (table->expects == TW_TABLE_PART_HOST && read_device(r, text)) ||
           (table->expects == TW_TABLE_PART_CAPTION && read_caption(table, text)) ||
           (table->expects == TW_TABLE_PART_SIZES && read_row(r, text));
}

TW_LINK_RECOGNISER(cuda_bandwidth_test, "bandwidthTest", read_line, NULL, "[CUDA Bandwidth Test]",
                   "bandwidthTest-", "Device Bandwidth,", "Host Bandwidth,");
