/* ascend-dmi --bw: for each direction and device, a table of sizes. */
#include "decode/links/fields.h"

static bool read_title(struct tw_link_reader *r)
{
    static const struct {
        const char *title;
        enum tw_link_direction direction;
    } titles[] = {
        {"Host to Device Test", TW_LINK_DIRECTION_H2D},
        {"Device to Host Test", TW_LINK_DIRECTION_D2H},
        {"Device to Device Test", TW_LINK_DIRECTION_LOCAL},
    };
    for (size_t i = 0; i < TW_LEN(titles); i++) {
        if (tw_link_heading(r, titles[i].title, &(struct tw_str){0})) {
            tw_link_start_table(r, TW_TABLE_PART_CAPTION, TW_STR("bw"));
            r->now.table.direction = titles[i].direction;
            return true;
        }
    }
    return false;
}

/* "Device 0: Ascend 310P1." */
static bool read_device(struct tw_link_reader *r, struct tw_str text)
{
    struct tw_link_table *table = &r->now.table;
    if (!tw_eat(&text, "Device ") || !tw_link_eat_number(&text, &table->source) ||
        !tw_eat(&text, ": "))
        return false;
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
        .test = table->test, .direction = table->direction, .gpu = table->source};
    int32_t copies;
    double copy_us;
    if (!tw_link_to_size(size[0], &m) || !tw_link_to_number(size[1], &copies) ||
        !tw_link_to_rate(size[2], TW_GB, &m) || !tw_str_to_double(size[3], &copy_us))
        return false;
    m.device = tw_arena_printf(r->d->ctx->scratch, "npu%d", m.gpu);
    m.copy_seconds = copies * copy_us / 1e6;
    m.has_copy_seconds = true;
    tw_link_measure(r, m);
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
        return true;
    }
    return read_device(r, text) || (table->expects == TW_TABLE_PART_SIZES && read_row(r, text));
}

TW_LINK_RECOGNISER(ascend_dmi, "ascend-dmi", read_line, NULL, "to Device Test", "to Host Test");
