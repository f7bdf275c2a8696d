/* Functions from .symtab, .dynsym and the xz-compressed image in .gnu_debugdata. */
#include <lzma.h>

#include "base/buf.h"
#include "base/cursor.h"
#include "resolve/symbols/tables.h"

#define LONGEST_RANKED_NAME 0xFFFF

static Elf64_Sym read_symbol(const struct tw_elf *elf, struct tw_cursor *c)
{
    Elf64_Sym symbol = {.st_name = tw_cursor_le32(c)};
    if (!elf->is_64) {
        symbol.st_value = tw_cursor_le32(c);
        symbol.st_size = tw_cursor_le32(c);
    }
    symbol.st_info = tw_cursor_u8(c);
    symbol.st_other = tw_cursor_u8(c);
    symbol.st_shndx = tw_cursor_le16(c);
    if (elf->is_64) {
        symbol.st_value = tw_cursor_le64(c);
        symbol.st_size = tw_cursor_le64(c);
    }
    return symbol;
}

/* Of several names for one function, people know the public, plain and short one. */
static uint32_t rank_of(const Elf64_Sym *symbol, struct tw_str name)
{
    bool is_public = ELF64_ST_BIND(symbol->st_info) != STB_LOCAL;
    bool is_plain = !tw_str_starts(name, "__");
    return (uint32_t)is_public << 17 | (uint32_t)is_plain << 16 |
           (uint32_t)(LONGEST_RANKED_NAME - TW_MIN(name.len, LONGEST_RANKED_NAME));
}

static void read_table(struct tw_symbols *symbols, const struct tw_elf *elf,
                       const struct tw_elf_section *table)
{
    struct tw_elf_section names;
    if (table->bytes.len < table->size || !tw_elf_section(elf, table->link, &names)) {
        tw_symbols_complain(symbols, "its symbol table is damaged");
        return;
    }
    for (struct tw_cursor c = tw_cursor_on(table->bytes); tw_cursor_left(&c);) {
        Elf64_Sym symbol = read_symbol(elf, &c);
        unsigned type = ELF64_ST_TYPE(symbol.st_info);
        struct tw_extent extent = {symbol.st_value, symbol.st_value + symbol.st_size};
        if (c.failed || symbol.st_shndx == SHN_UNDEF || !tw_symbols_is_live(symbols, extent) ||
            (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE))
            continue;
        struct tw_str rest = tw_str_skip(names.bytes, symbol.st_name);
        struct tw_str name = tw_eat_field(&rest, '\0');
        tw_str_cut(name, "@", &name, NULL);
        TW_VEC_PUSH(&symbols->functions,
                    (struct tw_function){extent, tw_symbols_add_text(symbols, name),
                                         rank_of(&symbol, name)});
    }
}

static void read_plain_tables(struct tw_symbols *symbols, const struct tw_elf *elf)
{
    bool seen[2] = {false, false};
    struct tw_elf_section section;
    for (size_t i = 0; tw_elf_section(elf, i, &section); i++) {
        bool is_dynamic = section.type == SHT_DYNSYM;
        if ((is_dynamic || section.type == SHT_SYMTAB) && !seen[is_dynamic]) {
            seen[is_dynamic] = true;
            read_table(symbols, elf, &section);
        }
    }
}

static bool inflate_xz(struct tw_str packed, size_t limit_bytes, struct tw_buf *out)
{
    lzma_stream xz = {.next_in = (const uint8_t *)packed.ptr, .avail_in = packed.len};
    lzma_ret result = lzma_stream_decoder(&xz, TW_MIB(128), 0);
    while (result == LZMA_OK && out->len < limit_bytes) {
        xz.avail_out = TW_KIB(64);
        xz.next_out = (uint8_t *)tw_buf_reserve(out, xz.avail_out);
        result = lzma_code(&xz, LZMA_FINISH);
        out->len = xz.total_out;
    }
    lzma_end(&xz);
    return result == LZMA_STREAM_END;
}

void tw_symbols_read_tables(struct tw_symbols *symbols, const struct tw_elf *elf)
{
    read_plain_tables(symbols, elf);
    struct tw_str packed = tw_elf_section_bytes(elf, ".gnu_debugdata");
    if (!packed.len)
        return;
    struct tw_buf image = {0};
    struct tw_elf inner;
    if (inflate_xz(packed, symbols->limit_bytes, &image) && tw_elf_open(&inner, tw_buf_str(&image)))
        read_plain_tables(symbols, &inner);
    else
        tw_symbols_complain(symbols, "its .gnu_debugdata %s",
                            image.len >= symbols->limit_bytes
                                ? "would inflate to more than --symbol-cache"
                                : "is damaged");
    tw_buf_free(&image);
}
