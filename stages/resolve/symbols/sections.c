#include "resolve/symbols/sections.h"

#include <libdeflate.h>
#include <zstd.h>

#include "base/cursor.h"

#define COMPRESSED_WITH_ZSTD 2 /* ELFCOMPRESS_ZSTD, which older headers lack */

static const char *const suffixes[] = {
#define X(id, name) name,
    TW_DWARF_SECTIONS(X)
#undef X
};

#define X(id, name) ".debug_" name "\0"
static const char stand_in_names[] = TW_DWARF_SECTIONS(X);
#undef X

/* After the null section come the DWARF sections, then their names. */
struct tw_stand_in {
    Elf64_Ehdr header;
    Elf64_Shdr sections[TW_DEBUG_SECTION_COUNT + 2];
    char names[sizeof stand_in_names];
};

struct packed {
    uint32_t method;
    uint64_t size;
    struct tw_str bytes;
};

static struct packed read_packing(const struct tw_elf *elf, const struct tw_elf_section *section)
{
    struct packed packed = {.method = ELFCOMPRESS_ZLIB};
    struct tw_cursor c = tw_cursor_on(section->bytes);
    if (!(section->flags & SHF_COMPRESSED)) {
        tw_cursor_skip(&c, strlen("ZLIB"));
        packed.size = __builtin_bswap64(tw_cursor_le64(&c));
    } else if (elf->is_64) {
        packed.method = (uint32_t)tw_cursor_le64(&c);
        packed.size = tw_cursor_le64(&c);
        tw_cursor_le64(&c); /* alignment */
    } else {
        packed.method = tw_cursor_le32(&c);
        packed.size = tw_cursor_le32(&c);
        tw_cursor_le32(&c);
    }
    packed.bytes = tw_cursor_rest(&c);
    return packed;
}

static bool inflate_into(char *out, const struct packed *packed)
{
    struct tw_str in = packed->bytes;
    if (packed->method == COMPRESSED_WITH_ZSTD)
        return ZSTD_decompress(out, packed->size, in.ptr, in.len) == packed->size;
    struct libdeflate_decompressor *zlib = libdeflate_alloc_decompressor();
    bool whole = zlib && packed->method == ELFCOMPRESS_ZLIB &&
                 libdeflate_zlib_decompress(zlib, in.ptr, in.len, out, packed->size, NULL) ==
                     LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(zlib);
    return whole;
}

/* NULL, or what is wrong with the section. */
static const char *take_section(struct tw_dwarf *out, size_t which, const struct tw_elf *elf,
                                const struct tw_elf_section *section, size_t limit_bytes)
{
    if (section->bytes.len < section->size)
        return "reaches beyond the end of the file";
    if (!(section->flags & SHF_COMPRESSED) && !tw_str_starts(section->name, ".z")) {
        out->sections[which] = section->bytes;
        return NULL;
    }
    struct packed packed = read_packing(elf, section);
    if (packed.size > limit_bytes)
        return "would inflate to more than --symbol-cache";
    free(out->inflated[which]);
    out->inflated[which] = tw_alloc(packed.size + 1);
    if (!inflate_into(out->inflated[which], &packed))
        return "cannot be decompressed";
    out->sections[which] = (struct tw_str){out->inflated[which], packed.size};
    return NULL;
}

static void take_sections(struct tw_dwarf *out, const struct tw_elf *elf,
                          struct tw_symbols *symbols)
{
    struct tw_elf_section section;
    for (size_t i = 0; tw_elf_section(elf, i, &section); i++) {
        struct tw_str suffix = section.name;
        if (!tw_eat(&suffix, ".debug_") && !tw_eat(&suffix, ".zdebug_"))
            continue;
        for (size_t which = 0; which < TW_DEBUG_SECTION_COUNT; which++) {
            if (!tw_str_is(suffix, suffixes[which]) || out->sections[which].len)
                continue;
            const char *fault = take_section(out, which, elf, &section, symbols->limit_bytes);
            if (fault)
                tw_symbols_complain(symbols, "its .debug_%s %s", suffixes[which], fault);
        }
    }
}

/* libdw trusts that a section of strings ends with the end of one. */
static void drop_unended_string(struct tw_str *strings)
{
    while (strings->len && strings->ptr[strings->len - 1])
        strings->len--;
}

static struct tw_stand_in *new_stand_in(const struct tw_dwarf *dwarf)
{
    struct tw_stand_in *image = TW_NEW(struct tw_stand_in);
    image->header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_version = EV_CURRENT,
        .e_shoff = offsetof(struct tw_stand_in, sections),
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = TW_LEN(image->sections),
        .e_shstrndx = TW_LEN(image->sections) - 1,
    };
    memcpy(image->names, stand_in_names, sizeof stand_in_names);
    Elf64_Word name_at = 0;
    for (size_t i = 0; i < TW_DEBUG_SECTION_COUNT; i++) {
        image->sections[i + 1] = (Elf64_Shdr){
            .sh_name = name_at,
            .sh_type = dwarf->sections[i].len ? SHT_PROGBITS : SHT_NOBITS,
            .sh_size = 1,
        };
        name_at += (Elf64_Word)strlen(stand_in_names + name_at) + 1;
    }
    image->sections[image->header.e_shstrndx] = (Elf64_Shdr){
        .sh_name = name_at,
        .sh_type = SHT_STRTAB,
        .sh_offset = offsetof(struct tw_stand_in, names),
        .sh_size = sizeof image->names,
    };
    return image;
}

static void point_at(Elf_Data *data, struct tw_str bytes)
{
    if (data) {
        data->d_buf = (void *)bytes.ptr;
        data->d_size = bytes.len;
    }
}

void tw_dwarf_open(struct tw_dwarf *out, const struct tw_elf *elf, struct tw_symbols *symbols)
{
    if (!elf->image.len)
        return;
    take_sections(out, elf, symbols);
    drop_unended_string(&out->sections[TW_DEBUG_STR]);
    drop_unended_string(&out->sections[TW_DEBUG_LINE_STR]);

    elf_version(EV_CURRENT);
    out->stand_in = new_stand_in(out);
    out->elf = elf_memory((char *)out->stand_in, sizeof *out->stand_in);
    for (size_t i = 0; i < TW_DEBUG_SECTION_COUNT; i++) {
        /* Older versions of libdw read a section's converted data, and newer ones its raw data. */
        Elf_Scn *section = elf_getscn(out->elf, i + 1);
        Elf_Data *raw = elf_rawdata(section, NULL);
        point_at(elf_getdata(section, NULL), out->sections[i]);
        point_at(raw, out->sections[i]);
    }
    out->dwarf = dwarf_begin_elf(out->elf, DWARF_C_READ, NULL);
    if (!out->dwarf)
        tw_symbols_complain(symbols, "its DWARF cannot be read: %s", dwarf_errmsg(-1));
}

void tw_dwarf_close(struct tw_dwarf *dwarf)
{
    dwarf_end(dwarf->dwarf);
    elf_end(dwarf->elf);
    free(dwarf->stand_in);
    for (size_t i = 0; i < TW_DEBUG_SECTION_COUNT; i++)
        free(dwarf->inflated[i]);
}
