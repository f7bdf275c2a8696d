/* nvbandwidth's text: a list of devices, then for each test its name, a caption and a matrix. */
#include <ctype.h>

#include "decode/links/fields.h"
#include "decode/links/nvbandwidth.h"

/* The arrows in captions are not reliable, so a cell's meaning comes from the test's name. */
static const struct test_family {
    const char *name;
    enum tw_link_direction one_way, duplex;
    bool contended;
} families[] = {
    {"host_to_device", TW_LINK_DIRECTION_H2D, TW_LINK_DIRECTION_H2D_DUPLEX, false},
    {"device_to_host", TW_LINK_DIRECTION_D2H, TW_LINK_DIRECTION_D2H_DUPLEX, false},
    {"host_to_all", TW_LINK_DIRECTION_H2D, TW_LINK_DIRECTION_H2D_DUPLEX, true},
    {"all_to_host", TW_LINK_DIRECTION_D2H, TW_LINK_DIRECTION_D2H_DUPLEX, true},
    {"all_to_one", TW_LINK_DIRECTION_P2P_TOTAL, TW_LINK_DIRECTION_P2P_TOTAL, true},
    {"one_to_all", TW_LINK_DIRECTION_P2P_TOTAL, TW_LINK_DIRECTION_P2P_TOTAL, true},
    {"all_from_one", TW_LINK_DIRECTION_P2P_TOTAL, TW_LINK_DIRECTION_P2P_TOTAL, true},
    {"broadcast", TW_LINK_DIRECTION_P2P_TOTAL, TW_LINK_DIRECTION_P2P_TOTAL, true},
    {"device_to_device", TW_LINK_DIRECTION_P2P, TW_LINK_DIRECTION_P2P_DUPLEX, false},
    {"device_local_copy", TW_LINK_DIRECTION_LOCAL, TW_LINK_DIRECTION_LOCAL, false},
};

static const struct test_family *family_of(struct tw_str test)
{
    for (size_t i = 0; i < TW_LEN(families) && !tw_str_contains(test, "latency"); i++)
        if (tw_str_contains(test, families[i].name))
            return &families[i];
    return NULL;
}

void tw_nvbandwidth_take_cell(struct tw_link_reader *r, struct tw_str test, struct tw_str part,
                              int32_t row, int32_t column, struct tw_link_measurement m)
{
    const struct test_family *family = family_of(test);
    if (!family && !tw_str_contains(test, "latency"))
        tw_link_reject(r, "the rates of an unknown test are left out");
    if (!family)
        return;
    m.test = part.len ? tw_arena_printf(r->d->ctx->scratch, "%.*s_%.*s", TW_STR_ARG(test),
                                        TW_STR_ARG(part))
                      : test;
    m.direction = tw_str_is(part, "total")                 ? TW_LINK_DIRECTION_P2P_BIDIR_SUM
                  : tw_str_contains(test, "bidirectional") ? family->duplex
                                                           : family->one_way;
    m.contended = family->contended;
    m.gpu = column;
    if (family->one_way == TW_LINK_DIRECTION_P2P) {
        if (row == column)
            return;
        m.gpu = row;
        m.peer_gpu = column;
        m.has_peer_gpu = true;
    } else if (tw_str_contains(test, "host")) {
        m.cpu = row;
        m.has_cpu = true;
    }
    /* No copy that ends is as slow as 0.00. Early releases print it for devices that are no peers,
     * but every device has a link to its host. */
    m.has_bytes_per_second = m.bytes_per_second != 0;
    if (m.has_bytes_per_second || m.has_cpu)
        tw_link_measure(r, m);
}

bool tw_nvbandwidth_read_device(struct tw_link_reader *r, struct tw_str text, int32_t number,
                                struct tw_str node)
{
    struct tw_link_device device = {.node = node};
    if (!tw_link_eat_number(&text, &device.number) || !tw_eat(&text, ": "))
        return false;
    size_t bracket = tw_str_find_last(text, " (");
    if (bracket != TW_NOT_FOUND) {
        struct tw_str inside = tw_str_skip(text, bracket + strlen(" ("));
        device.address = tw_link_pci_address(r, tw_eat_field(&inside, ')'));
    }
    device.model = tw_str_trim(device.address.len ? tw_str_take(text, bracket) : text);
    device.number = number < 0 ? device.number : number;
    tw_link_describe(r, device);
    return true;
}

/* "Device 0: ...", or in a test of several machines "Process 4 (HOST): device 0: ...". */
static bool read_device(struct tw_link_reader *r, struct tw_str text)
{
    int32_t rank;
    struct tw_str node;
    if (tw_eat(&text, "Process "))
        return tw_link_eat_number(&text, &rank) && tw_link_eat(&text, "(") &&
               tw_str_cut(text, "): device ", &node, &text) &&
               tw_nvbandwidth_read_device(r, text, rank, node);
    return tw_eat(&text, "Device ") && tw_nvbandwidth_read_device(r, text, -1, TW_STR(""));
}

static bool is_name(struct tw_str text, const char *punctuation)
{
    for (size_t i = 0; i < text.len; i++)
        if (!isalnum((unsigned char)text.ptr[i]) && !strchr(punctuation, text.ptr[i]))
            return false;
    return text.len > 0;
}

/* A bare word is the host's name only if the list of devices follows it at once. Until then it
 * waits as the table's part. */
static bool read_preamble(struct tw_link_reader *r, struct tw_str text)
{
    struct tw_link_table *table = &r->now.table;
    bool is_device = read_device(r, text);
    if (is_device && table->part.len)
        r->now.host = table->part;
    table->part = is_name(text, "-._") ? tw_link_keep(r, text) : TW_STR("");
    return is_device;
}

static bool read_caption(struct tw_link_reader *r, struct tw_str text)
{
    static const struct {
        const char *printed, *part;
    } parts[] = {{" Read1 ", "read1"},
                 {" Read2 ", "read2"},
                 {" Write1 ", "write1"},
                 {" Write2 ", "write2"},
                 {" Total ", "total"}};
    struct tw_link_table *table = &r->now.table;
    if (!tw_str_ends(text, "bandwidth (GB/s)"))
        return false;
    tw_link_promise_rates(r);
    table->expects = TW_TABLE_PART_COLUMNS;
    table->part = TW_STR("");
    for (size_t i = 0; i < TW_LEN(parts); i++)
        if (tw_str_contains(text, parts[i].printed) &&
            tw_str_contains(table->test, "device_to_device"))
            table->part = tw_str_of(parts[i].part);
    return true;
}

static bool read_row(struct tw_link_reader *r, struct tw_str text)
{
    const struct tw_link_table *table = &r->now.table;
    int32_t row;
    if (!tw_link_eat_row(r, &text, &row))
        return false;
    TW_VEC_EACH (column, &table->columns) {
        struct tw_link_measurement m = {0};
        if (tw_link_eat_rate(&text, TW_GB, &m))
            tw_nvbandwidth_take_cell(r, table->test, table->part, row, *column, m);
    }
    return true;
}

static bool read_test_name(struct tw_link_reader *r)
{
    struct tw_str name;
    if (!tw_str_cut(r->line->text, "Running ", NULL, &name) ||
        !tw_str_cut(name, ".", &name, NULL) || !is_name(name, "_"))
        return false;
    /* The matrix of a test that we do not know must not pass for that of the one before. */
    bool in_output = r->now.table.expects != TW_TABLE_PART_NONE;
    if (!family_of(name) && !(in_output && tw_str_contains(name, "_")))
        return false;
    tw_link_heading(r, "Running ", &(struct tw_str){0});
    tw_link_send(r);
    tw_link_start_table(r, TW_TABLE_PART_CAPTION, name);
    if (family_of(name))
        tw_link_promise_rates(r);
    return true;
}

static bool read_line(struct tw_link_reader *r, struct tw_str text)
{
    struct tw_link_table *table = &r->now.table;
    struct tw_str rest;
    if (tw_link_heading(r, "nvbandwidth Version", &rest)) {
        tw_link_start_run(r);
        table->expects = TW_TABLE_PART_HOST;
        return true;
    }
    if (read_test_name(r))
        return true;
    if (table->expects == TW_TABLE_PART_NONE)
        return false;

    bool wrong_data = tw_str_contains(text, "Invalid value when checking the pattern");
    if (wrong_data || tw_str_contains(text, " in expression ")) {
        tw_link_fail(r, (struct tw_link_failure){.text = text, .wrong_data = wrong_data});
        return true;
    }
    if (table->expects == TW_TABLE_PART_HOST)
        return read_preamble(r, text);
    if (tw_str_starts(text, "SUM ")) { /* a checksum of the cells, and no link's rate */
        table->expects = TW_TABLE_PART_CAPTION;
        tw_link_send(r);
        return true;
    }
    return tw_str_starts(text, "Sample ") /* of --verbose, and there may be many */ ||
           read_caption(r, text) ||
           (table->expects == TW_TABLE_PART_COLUMNS && tw_link_read_columns(r, text)) ||
           (table->expects == TW_TABLE_PART_MATRIX && read_row(r, text));
}

TW_LINK_RECOGNISER(nvbandwidth, "nvbandwidth", read_line, NULL, "nvbandwidth Version",
                   "Running host_", "Running device_", "Running all_to_", "Running one_to_",
                   "Running multinode_");
