#include "resolve/symbols/line_program.h"

#include <dwarf.h>
#include <inttypes.h>

#include "base/cursor.h"

#define LENGTH_OF_DWARF64 0xFFFFFFFF

struct program {
    bool is_dwarf64;
    uint16_t version;
    uint8_t instruction_bytes, line_range, opcode_base;
    int8_t line_base;
    struct tw_str operand_counts; /* of the standard opcodes */
    struct tw_cursor code;

    /* The state machine. */
    uint64_t address, file;
    uint32_t line, column;
    struct tw_line_sequence sequence;
};

static uint64_t read_leb(struct tw_cursor *c, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64;) {
        uint8_t byte = tw_cursor_u8(c);
        value |= (uint64_t)(byte & 0x7F) << shift;
        shift += 7;
        if (byte < 0x80)
            return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
    }
    tw_cursor_fail(c);
    return 0;
}

static uint64_t read_unsigned(struct tw_cursor *c)
{
    return read_leb(c, false);
}

static uint64_t read_offset(const struct program *p, struct tw_cursor *c)
{
    return p->is_dwarf64 ? tw_cursor_le64(c) : tw_cursor_le32(c);
}

static struct tw_str string_at(struct tw_str strings, uint64_t offset)
{
    struct tw_str rest = tw_str_skip(strings, offset);
    return tw_eat_field(&rest, '\0');
}

static struct tw_str read_string(struct tw_cursor *c)
{
    struct tw_str text = string_at(tw_cursor_rest(c), 0);
    tw_cursor_skip(c, text.len + 1);
    return text;
}

struct field {
    struct tw_str text;
    uint64_t number;
};

static struct field read_field(const struct tw_dwarf *dwarf, const struct program *p, uint64_t form,
                               struct tw_cursor *c)
{
    switch (form) {
    case DW_FORM_string:
        return (struct field){.text = read_string(c)};
    case DW_FORM_strp:
        return (struct field){string_at(dwarf->sections[TW_DEBUG_STR], read_offset(p, c))};
    case DW_FORM_line_strp:
        return (struct field){string_at(dwarf->sections[TW_DEBUG_LINE_STR], read_offset(p, c))};
    case DW_FORM_udata:
        return (struct field){.number = read_unsigned(c)};
    case DW_FORM_data1:
        return (struct field){.number = tw_cursor_u8(c)};
    case DW_FORM_data2:
        return (struct field){.number = tw_cursor_le16(c)};
    case DW_FORM_data4:
        return (struct field){.number = tw_cursor_le32(c)};
    case DW_FORM_data8:
        return (struct field){.number = tw_cursor_le64(c)};
    case DW_FORM_data16:
        return (struct field){.text = tw_cursor_take(c, 16)};
    case DW_FORM_block:
        return (struct field){.text = tw_cursor_take(c, read_unsigned(c))};
    default:
        tw_cursor_fail(c);
        return (struct field){0};
    }
}

/* From version 5 on, a table starts by describing its columns. */
static void read_described_table(const struct tw_dwarf *dwarf, const struct program *p,
                                 struct tw_cursor *c, struct tw_line_files *table)
{
    uint8_t columns = tw_cursor_u8(c);
    struct tw_cursor description = *c;
    for (unsigned i = 0; i < 2U * columns; i++)
        read_unsigned(c);
    for (uint64_t left = read_unsigned(c); left && columns && !c->failed; left--) {
        struct tw_line_file *entry = TW_VEC_ADD(table);
        struct tw_cursor column = description;
        for (unsigned i = 0; i < columns; i++) {
            uint64_t meaning = read_unsigned(&column);
            struct field field = read_field(dwarf, p, read_unsigned(&column), c);
            if (meaning == DW_LNCT_path)
                entry->name = field.text;
            else if (meaning == DW_LNCT_directory_index)
                entry->directory = field.number;
        }
    }
}

/* Before version 5, both tables count from 1. */
static void read_old_tables(struct tw_line_reader *reader, struct tw_cursor *c)
{
    TW_VEC_ADD(&reader->directories);
    for (struct tw_str name; (name = read_string(c)).len;)
        TW_VEC_ADD(&reader->directories)->name = name;
    TW_VEC_ADD(&reader->files);
    for (struct tw_str name; (name = read_string(c)).len;) {
        TW_VEC_PUSH(&reader->files, (struct tw_line_file){name, read_unsigned(c)});
        read_unsigned(c); /* time */
        read_unsigned(c); /* size */
    }
}

static bool read_header(struct tw_line_reader *reader, uint64_t offset, struct program *p)
{
    struct tw_cursor all = tw_cursor_on(reader->dwarf->sections[TW_DEBUG_LINE]);
    tw_cursor_skip(&all, offset);
    uint64_t length = tw_cursor_le32(&all);
    p->is_dwarf64 = length == LENGTH_OF_DWARF64;
    p->code = tw_cursor_on(tw_cursor_take(&all, p->is_dwarf64 ? tw_cursor_le64(&all) : length));
    p->version = tw_cursor_le16(&p->code);
    tw_cursor_skip(&p->code, p->version >= 5 ? 2 : 0); /* address and selector sizes */

    struct tw_cursor c = tw_cursor_on(tw_cursor_take(&p->code, read_offset(p, &p->code)));
    p->instruction_bytes = tw_cursor_u8(&c);
    tw_cursor_skip(&c, p->version >= 4 ? 2 : 1); /* operations per instruction, default is_stmt */
    p->line_base = (int8_t)tw_cursor_u8(&c);
    p->line_range = tw_cursor_u8(&c);
    p->opcode_base = tw_cursor_u8(&c);
    p->operand_counts = tw_cursor_take(&c, (size_t)p->opcode_base - 1);
    if (p->version >= 5) {
        read_described_table(reader->dwarf, p, &c, &reader->directories);
        read_described_table(reader->dwarf, p, &c, &reader->files);
    } else {
        read_old_tables(reader, &c);
    }
    return !c.failed && p->version >= 2 && p->version <= 5 && p->line_range;
}

static void join(struct tw_buf *path, struct tw_str part)
{
    if (tw_str_starts(part, "/"))
        path->len = 0;
    if (part.len && path->len && !tw_str_ends(tw_buf_str(path), "/"))
        tw_buf_add_char(path, '/');
    tw_buf_add(path, part);
}

static uint32_t intern_path(struct tw_line_reader *reader, const struct tw_line_file *file)
{
    tw_buf_set(&reader->path, reader->work_directory);
    if (file->directory < reader->directories.len)
        join(&reader->path, reader->directories.items[file->directory].name);
    join(&reader->path, file->name);

    struct tw_map_entry *entry = tw_map_put(&reader->paths, tw_buf_str(&reader->path));
    if (!entry->value) {
        entry->value = TW_NEW(uint32_t);
        *(uint32_t *)entry->value = tw_symbols_add_text(reader->symbols, entry->key);
    }
    return *(uint32_t *)entry->value;
}

uint32_t tw_line_reader_file(struct tw_line_reader *reader, uint64_t index)
{
    if (index >= reader->files.len)
        return 0;
    struct tw_line_file *file = &reader->files.items[index];
    if (!file->text && file->name.len)
        file->text = intern_path(reader, file);
    return file->text;
}

static void start_sequence(const struct tw_symbols *symbols, struct program *p)
{
    p->address = p->column = 0;
    p->file = p->line = 1;
    p->sequence = (struct tw_line_sequence){.first_row = symbols->rows.len};
}

/* Of several rows for one address, only the last is ever found. */
static void add_row(struct tw_line_reader *reader, struct program *p)
{
    struct tw_symbols *symbols = reader->symbols;
    if (!p->sequence.row_count)
        p->sequence.extent.start = p->address;
    struct tw_line_row row = {(uint32_t)(p->address - p->sequence.extent.start),
                              {tw_line_reader_file(reader, p->file), p->line, p->column}};
    if (p->sequence.row_count && symbols->rows.items[symbols->rows.len - 1].offset == row.offset) {
        symbols->rows.items[symbols->rows.len - 1] = row;
    } else {
        TW_VEC_PUSH(&symbols->rows, row);
        p->sequence.row_count++;
    }
}

static void end_sequence(struct tw_symbols *symbols, struct program *p)
{
    p->sequence.extent.end = p->address;
    if (p->sequence.row_count && tw_symbols_is_live(symbols, p->sequence.extent))
        TW_VEC_PUSH(&symbols->sequences, p->sequence);
    else
        symbols->rows.len = p->sequence.first_row;
    start_sequence(symbols, p);
}

static void run_extended(struct tw_symbols *symbols, struct program *p)
{
    struct tw_cursor c = tw_cursor_on(tw_cursor_take(&p->code, read_unsigned(&p->code)));
    uint8_t opcode = tw_cursor_u8(&c);
    if (opcode == DW_LNE_end_sequence)
        end_sequence(symbols, p);
    else if (opcode == DW_LNE_set_address)
        p->address = tw_cursor_left(&c) == 4 ? tw_cursor_le32(&c) : tw_cursor_le64(&c);
}

static void advance(struct program *p, uint64_t instructions)
{
    p->address += instructions * p->instruction_bytes;
}

static void run_standard(struct tw_line_reader *reader, struct program *p, uint8_t opcode)
{
    switch (opcode) {
    case DW_LNS_copy:
        add_row(reader, p);
        break;
    case DW_LNS_advance_pc:
        advance(p, read_unsigned(&p->code));
        break;
    case DW_LNS_advance_line:
        p->line += (uint32_t)read_leb(&p->code, true);
        break;
    case DW_LNS_set_file:
        p->file = read_unsigned(&p->code);
        break;
    case DW_LNS_set_column:
        p->column = (uint32_t)read_unsigned(&p->code);
        break;
    case DW_LNS_const_add_pc:
        advance(p, (255U - p->opcode_base) / p->line_range);
        break;
    case DW_LNS_fixed_advance_pc:
        p->address += tw_cursor_le16(&p->code);
        break;
    default:
        for (uint8_t left = (uint8_t)p->operand_counts.ptr[opcode - 1]; left; left--)
            read_unsigned(&p->code);
    }
}

static bool run(struct tw_line_reader *reader, struct program *p)
{
    start_sequence(reader->symbols, p);
    while (tw_cursor_left(&p->code)) {
        uint8_t opcode = tw_cursor_u8(&p->code);
        if (opcode >= p->opcode_base) {
            unsigned special = opcode - p->opcode_base;
            advance(p, special / p->line_range);
            p->line += (uint32_t)p->line_base + special % p->line_range;
            add_row(reader, p);
        } else if (opcode) {
            run_standard(reader, p, opcode);
        } else {
            run_extended(reader->symbols, p);
        }
    }
    return !p->code.failed && !p->sequence.row_count;
}

void tw_line_reader_read(struct tw_line_reader *reader, uint64_t offset,
                         struct tw_str work_directory)
{
    reader->work_directory = work_directory;
    reader->directories.len = reader->files.len = 0;
    struct program program = {0};
    bool is_shared = (*tw_intmap_put(&reader->programs_run, offset))++;
    if (!read_header(reader, offset, &program) || (!is_shared && !run(reader, &program)))
        tw_symbols_complain(reader->symbols,
                            "the line table at byte %" PRIu64 " of its .debug_line is damaged",
                            offset);
}

void tw_line_reader_free(struct tw_line_reader *reader)
{
    TW_VEC_FREE(&reader->directories);
    TW_VEC_FREE(&reader->files);
    tw_intmap_free(&reader->programs_run);
    tw_map_free(&reader->paths, free);
    tw_buf_free(&reader->path);
}
