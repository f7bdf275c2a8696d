/* rocm-bandwidth-test: matrices in which CPUs and GPUs share one numbering, CPUs first, and sweeps
 * of one link over many sizes. */
#include "decode/links/fields.h"

struct end {
    int32_t number;
    bool is_cpu;
};

/* Gives `m` its ends and direction. Returns false for a copy between CPUs. */
static bool place(struct tw_link_measurement *m, struct end from, struct end to, bool both_ways)
{
    m->has_cpu = from.is_cpu || to.is_cpu;
    m->gpu = from.is_cpu ? to.number : from.number;
    if (m->has_cpu) {
        m->cpu = from.is_cpu ? from.number : to.number;
        m->direction = both_ways     ? TW_LINK_DIRECTION_BIDIR_SUM
                       : from.is_cpu ? TW_LINK_DIRECTION_H2D
                                     : TW_LINK_DIRECTION_D2H;
    } else if (from.number == to.number) {
        m->direction = TW_LINK_DIRECTION_LOCAL;
    } else {
        m->peer_gpu = to.number;
        m->has_peer_gpu = true;
        m->direction = both_ways ? TW_LINK_DIRECTION_P2P_BIDIR_SUM : TW_LINK_DIRECTION_P2P;
    }
    return !(from.is_cpu && to.is_cpu);
}

static bool is_two_way(const struct tw_link_table *table)
{
    return table->direction == TW_LINK_DIRECTION_BIDIR_SUM;
}

/* "1,  NAME,  GPU-UUID,  c3:0.0". Only a GPU has an address, and in old builds not even that. */
static bool read_device(struct tw_link_reader *r, struct tw_str text)
{
    struct tw_link_device device = {0};
    if (!tw_link_eat_number(&text, &device.number) || !tw_link_eat(&text, ","))
        return false;
    device.model = tw_str_trim(tw_eat_field(&text, ','));
    while (text.len && !device.address.len)
        device.address = tw_link_pci_address(r, tw_str_trim(tw_eat_field(&text, ',')));
    tw_link_describe(r, device);
    return true;
}

/* The first GPU is the first device with an address. With no such list, it is the first that the
 * first row has a rate for, as nothing is copied between CPUs. */
static int32_t count_cpus(const struct tw_link_reader *r, struct tw_str first_row)
{
    if (r->d->options->rbt_cpus)
        return (int32_t)r->d->options->rbt_cpus;
    TW_VEC_EACH (device, &r->now.devices)
        if (device->address.len)
            return device->number;
    int32_t cpus = 0;
    while (tw_str_is_nocase(tw_eat_word(&first_row), "N/A"))
        cpus++;
    return TW_MAX(cpus, 1);
}

static bool read_matrix_row(struct tw_link_reader *r, struct tw_str text)
{
    struct tw_link_table *table = &r->now.table;
    int32_t row;
    if (!tw_link_eat_row(r, &text, &row))
        return false;
    if (!table->cpus)
        table->cpus = count_cpus(r, text);
    TW_VEC_EACH (column, &table->columns) {
        struct tw_link_measurement m = {.test = table->test};
        bool mirrored = is_two_way(table) && *column < row;
        if (tw_link_eat_rate(&text, TW_GB, &m) && !mirrored &&
            place(&m, (struct end){row, row < table->cpus},
                  (struct end){*column, *column < table->cpus}, is_two_way(table)))
            tw_link_measure(r, m);
    }
    if (row == table->columns.items[table->columns.len - 1]) {
        table->expects = TW_TABLE_PART_NONE;
        tw_link_send(r);
    }
    return true;
}

/* "Src Device Id: 0 Src Device Type: Cpu". A CPU is kept as the complement of its number. */
static bool read_sweep_end(struct tw_str text, const char *label, int32_t *kept)
{
    if (!tw_eat_past(&text, label) || !tw_link_eat_number(&text, kept))
        return false;
    *kept = tw_str_contains(text, "Type: Cpu") ? ~*kept : *kept;
    return true;
}

static struct end sweep_end(int32_t kept)
{
    return (struct end){kept < 0 ? ~kept : kept, kept < 0};
}

/* The size and its unit, then mean time, mean rate, least time and peak rate. */
static bool read_sweep_row(struct tw_link_reader *r, struct tw_str text)
{
    const struct tw_link_table *table = &r->now.table;
    int32_t size;
    if (!tw_link_eat_number(&text, &size))
        return false;
    int shift = tw_link_eat(&text, "KB") ? 10 : tw_link_eat(&text, "MB") ? 20 : 0;
    if (!shift && !tw_link_eat(&text, "Bytes"))
        return false;
    struct tw_link_measurement m = {
        .test = table->test, .size_bytes = (int64_t)size << shift, .has_size_bytes = true};
    for (int column = 0; column < 4; column++) {
        if (!tw_link_eat_rate(&text, TW_GB, &m)) {
            tw_link_reject(r, "a row of a sweep is cut short");
            return true;
        }
    }
    if (place(&m, sweep_end(table->source), sweep_end(table->destination), is_two_way(table)))
        tw_link_measure(r, m);
    return true;
}

static bool read_title(struct tw_link_reader *r)
{
    static const struct {
        const char *title, *test;
        enum tw_table_part expects;
        bool both_ways;
    } tables[] = {
        {"Unidirectional copy peak bandwidth GB/s", "unidir", TW_TABLE_PART_COLUMNS, false},
        {"Bidirectional copy peak bandwidth GB/s", "bidir", TW_TABLE_PART_COLUMNS, true},
        {"Bdirectional copy peak bandwidth GB/s", "bidir", TW_TABLE_PART_COLUMNS, true},
        {"Unidirectional Benchmark Result", "sweep", TW_TABLE_PART_SIZES, false},
        {"Bidirectional Benchmark Result", "sweep", TW_TABLE_PART_SIZES, true},
        {"Data Path Validation", "", TW_TABLE_PART_CAPTION, false},
        {"Inter-Device ", "", TW_TABLE_PART_NONE, false},
    };
    for (size_t i = 0; i < TW_LEN(tables); i++) {
        struct tw_str rest;
        if (!tw_link_heading(r, tables[i].title, &rest))
            continue;
        bool is_transfer_bench = tw_str_starts(rest, "["); /* the same title, another table */
        tw_link_send(r);
        tw_link_start_table(r, is_transfer_bench ? TW_TABLE_PART_NONE : tables[i].expects,
                            tw_str_of(tables[i].test));
        if (tables[i].both_ways)
            r->now.table.direction = TW_LINK_DIRECTION_BIDIR_SUM;
        if (r->now.table.expects != TW_TABLE_PART_NONE && r->now.table.test.len)
            tw_link_promise_rates(r);
        return true;
    }
    return false;
}

static bool read_validation_row(struct tw_link_reader *r, struct tw_str text)
{
    int32_t row;
    if (!tw_link_eat_number(&text, &row))
        return false;
    if (tw_str_contains(text, " FAIL"))
        tw_link_fail(r, (struct tw_link_failure){
                            .wrong_data = true,
                            .text = tw_arena_printf(r->d->ctx->scratch,
                                                    "a copy from device %d failed validation", row),
                        });
    return true;
}

static bool read_line(struct tw_link_reader *r, struct tw_str text)
{
    struct tw_link_table *table = &r->now.table;
    if (tw_link_heading(r, "RocmBandwidthTest Version", &(struct tw_str){0})) {
        tw_link_start_run(r);
        return true;
    }
    if (read_title(r))
        return true;
    switch (table->expects) {
    case TW_TABLE_PART_CAPTION:
        return read_validation_row(r, text);
    case TW_TABLE_PART_COLUMNS:
        return tw_eat(&text, "D/D") && tw_link_read_columns(r, text);
    case TW_TABLE_PART_MATRIX:
        return table->columns.len && read_matrix_row(r, text);
    case TW_TABLE_PART_SIZES:
        return read_sweep_end(text, "Src Device Id:", &table->source) ||
               read_sweep_end(text, "Dst Device Id:", &table->destination) ||
               read_sweep_row(r, text);
    default: /* rows of topology are the tool's too, and there may be many */
        return tw_eat(&text, "Device:")
                   ? read_device(r, text)
                   : tw_link_eat_number(&text, &table->source) && tw_str_starts(text, "      ");
    }
}

TW_LINK_RECOGNISER(rocm_bandwidth_test, "rocm-bandwidth-test", read_line, NULL,
                   "RocmBandwidthTest Version", "directional copy peak bandwidth",
                   "directional Benchmark Result");
