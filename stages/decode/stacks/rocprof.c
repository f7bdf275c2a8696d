/* The CSV of rocprofv3's PC sampling. It holds no addresses: a row names its source line, and after
 * " -> " those that it was inlined into. */
#include <ctype.h>
#include <inttypes.h>

#include "base/decimal.h"
#include "decode/stacks/reader.h"
#include "decode/text/launcher.h"

#define MOST_COLUMNS 64
#define MOST_PREFIX_CELLS 2 /* a prefix may hold the separator, as 09:15:02,120 does */

enum column { UNUSED, TIME, DISPATCH, INSTRUCTION, COMMENT, ISSUED, STALL_REASON, COLUMN_COUNT };

static const char *const titles[COLUMN_COUNT] = {
    [TIME] = "Sample_Timestamp",          [DISPATCH] = "Dispatch_Id",
    [INSTRUCTION] = "Instruction",        [COMMENT] = "Instruction_Comment",
    [ISSUED] = "Wave_Issued_Instruction", [STALL_REASON] = "Stall_Reason",
};

/* Moves past the cell and its separator. A doubled quote inside quotes is left doubled. */
static struct tw_str eat_cell(struct tw_str *row, char separator)
{
    bool quoted = false;
    size_t end = 0;
    for (; end < row->len && (quoted || row->ptr[end] != separator); end++)
        quoted ^= row->ptr[end] == '"';
    struct tw_str cell = tw_str_trim(tw_str_take(*row, end));
    *row = tw_str_skip(*row, end + 1);
    if (tw_eat(&cell, "\""))
        cell.len -= tw_str_ends(cell, "\"");
    return tw_str_trim(cell);
}

/* In any case, and with blanks for underscores. */
static bool is_title(struct tw_str cell, const char *title)
{
    size_t i = 0;
    while (i < cell.len && title[i] &&
           tolower((unsigned char)(cell.ptr[i] == ' ' ? '_' : cell.ptr[i])) == tolower(title[i]))
        i++;
    return i == cell.len && !title[i];
}

static enum column column_titled(struct tw_str title)
{
    enum column column = COLUMN_COUNT - 1;
    while (column != UNUSED && !is_title(title, titles[column]))
        column--;
    return column;
}

/* The column whose title ends the cell, after a prefix: that ends with no letter. */
static enum column column_behind_prefix(struct tw_str cell)
{
    tw_eat_suffix(&cell, "\"");
    for (enum column column = UNUSED + 1; column < COLUMN_COUNT; column++) {
        size_t start = cell.len - TW_MIN(cell.len, strlen(titles[column]));
        if (!is_title(tw_str_skip(cell, start), titles[column]))
            continue;
        struct tw_str prefix = tw_str_trim(tw_str_take(cell, start));
        if (prefix.len && !isalpha((uint8_t)prefix.ptr[prefix.len - 1]) &&
            !tw_str_ends(prefix, "_"))
            return column;
    }
    return UNUSED;
}

/* A row is whole, whatever other ranks print around it. */
static struct tw_str row_of(const struct tw_stack_reader *reader)
{
    struct tw_str text = reader->line->text;
    tw_eat_launcher_prefixes(&text);
    return text;
}

static bool read_titles(struct tw_stack_reader *reader, char separator)
{
    char columns[MOST_COLUMNS];
    size_t count = 0;
    bool has_prefix = false;
    for (struct tw_str text = row_of(reader); text.len && count < MOST_COLUMNS;) {
        struct tw_str cell = eat_cell(&text, separator);
        enum column column = column_titled(cell);
        if (column == UNUSED && count < MOST_PREFIX_CELLS) {
            column = column_behind_prefix(cell);
            has_prefix |= column != UNUSED;
        }
        columns[count++] = (char)column;
    }
    if (!memchr(columns, TIME, count) || !memchr(columns, COMMENT, count))
        return false;
    tw_stack_end(reader);
    if (has_prefix) {
        tw_stack_refuse_prefix(reader, "a table of PC samples");
        return true;
    }
    reader->at.dialect = TW_STACK_DIALECT_ROCPROF;
    reader->at.separator = (unsigned char)separator;
    tw_buf_set(&reader->columns, (struct tw_str){columns, count});
    return true;
}

/* A whole number without what a spreadsheet adds; any other cell as it is. */
static struct tw_str plain_number(const struct tw_stack_reader *reader, struct tw_str cell)
{
    uint64_t number;
    if (tw_str_to_u64(cell, &number) || !tw_str_to_whole(cell, &number))
        return cell;
    return tw_arena_printf(reader->d->ctx->scratch, "%" PRIu64, number);
}

static void add_sample(struct tw_stack_reader *reader, const struct tw_str *cells)
{
    tw_stack_begin(reader, TW_STACK_DIALECT_ROCPROF, TW_STACK_KIND_SAMPLE)->counter =
        TW_STR("pc_sample");
    for (struct tw_str rest = cells[COMMENT]; rest.len;) {
        struct tw_str place = rest;
        struct tw_raw_frame frame = {.inlined = tw_str_cut(rest, " -> ", &place, &rest)};
        if (tw_read_source_place(place, &frame))
            tw_stack_add_frame(reader, frame);
        rest.len = frame.inlined ? rest.len : 0;
    }
    if (!reader->at.open.frames.len)
        tw_stack_add_frame(reader, (struct tw_raw_frame){.function = cells[INSTRUCTION]});

    struct tw_str reason = cells[STALL_REASON];
    tw_eat_past(&reason, "_REASON_");
    struct tw_str issued = plain_number(reader, cells[ISSUED]);
    tw_stack_add_detail(reader, "dispatch", plain_number(reader, cells[DISPATCH]));
    tw_stack_add_detail(reader, "instruction", cells[INSTRUCTION]);
    tw_stack_add_detail(reader, "issued", issued);
    if (!tw_str_is(issued, "1"))
        tw_stack_add_detail(reader, "stall_reason", reason);
    tw_stack_end(reader);
}

static bool starts_with_digit(struct tw_str cell)
{
    return cell.len && tw_is_digit(cell.ptr[0]);
}

static bool read_row(struct tw_stack_reader *reader)
{
    struct tw_str cells[COLUMN_COUNT] = {0};
    struct tw_str text = row_of(reader);
    bool has_comment = false;
    for (size_t i = 0; i < reader->columns.len && text.len; i++) {
        uint8_t column = (uint8_t)reader->columns.data[i];
        cells[column < COLUMN_COUNT ? column : UNUSED] =
            eat_cell(&text, (char)reader->at.separator);
        has_comment |= column == COMMENT;
    }
    /* The time only tells a row from other text, so a row may have lost it. */
    uint64_t dispatch;
    if (!starts_with_digit(cells[TIME]) &&
        !(has_comment && tw_str_to_whole(cells[DISPATCH], &dispatch)))
        return false;
    if (has_comment)
        add_sample(reader, cells);
    else if (cells[DISPATCH].len)
        tw_stack_reject_line(reader, "a whole row of PC samples");
    return has_comment;
}

bool tw_read_rocprof_row(struct tw_stack_reader *reader, struct tw_str text)
{
    if (reader->at.dialect == TW_STACK_DIALECT_ROCPROF && (!text.len || read_row(reader)))
        return true;
    for (const char *separator = ",;\t|"; *separator; separator++)
        if (read_titles(reader, *separator))
            return true;
    return false;
}
