#include "base/elf.h"

#include <elf.h>

#include "base/cursor.h"
#include "base/hash.h"

#define LONGEST_BUILD_ID_BYTES 64

static struct tw_str slice(struct tw_str bytes, uint64_t offset, uint64_t size)
{
    return tw_str_take(tw_str_skip(bytes, offset), size);
}

static uint64_t read_number(const struct tw_elf *elf, struct tw_cursor *c, size_t size)
{
    struct tw_str bytes = tw_cursor_take(c, size);
    uint64_t value = 0;
    for (size_t i = 0; i < bytes.len; i++)
        value = value << 8 | (uint8_t)bytes.ptr[elf->is_big_endian ? i : bytes.len - 1 - i];
    return value;
}

static uint16_t read_half(const struct tw_elf *elf, struct tw_cursor *c)
{
    return (uint16_t)read_number(elf, c, 2);
}

static uint32_t read_word(const struct tw_elf *elf, struct tw_cursor *c)
{
    return (uint32_t)read_number(elf, c, 4);
}

static uint64_t read_address(const struct tw_elf *elf, struct tw_cursor *c)
{
    return read_number(elf, c, elf->is_64 ? 8 : 4);
}

bool tw_elf_open(struct tw_elf *elf, struct tw_str image)
{
    *elf = (struct tw_elf){.image = image};
    if (image.len < EI_NIDENT || !tw_str_starts(image, ELFMAG))
        return false;
    elf->is_64 = image.ptr[EI_CLASS] == ELFCLASS64;
    elf->is_big_endian = image.ptr[EI_DATA] == ELFDATA2MSB;

    struct tw_cursor c = tw_cursor_on(tw_str_skip(image, EI_NIDENT));
    elf->type = read_half(elf, &c);
    elf->machine = read_half(elf, &c);
    read_word(elf, &c);    /* version */
    read_address(elf, &c); /* entry */
    elf->segments_at = read_address(elf, &c);
    elf->sections_at = read_address(elf, &c);
    tw_cursor_skip(&c, 8); /* flags, and the sizes of this header and of a segment's */
    elf->segment_count = read_half(elf, &c);
    read_half(elf, &c); /* the size of a section's header */
    elf->section_count = read_half(elf, &c);
    elf->names_index = read_half(elf, &c);
    return !c.failed;
}

static struct tw_cursor table_entry(const struct tw_elf *elf, uint64_t table_at, size_t index,
                                    size_t entry_size)
{
    return tw_cursor_on(slice(tw_str_skip(elf->image, table_at), index * entry_size, entry_size));
}

bool tw_elf_segment(const struct tw_elf *elf, size_t index, struct tw_elf_segment *out)
{
    struct tw_cursor c = table_entry(elf, elf->segments_at, index,
                                     elf->is_64 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr));
    out->type = read_word(elf, &c);
    if (elf->is_64)
        out->flags = read_word(elf, &c);
    out->offset = read_address(elf, &c);
    out->address = read_address(elf, &c);
    read_address(elf, &c); /* physical address */
    out->size = read_address(elf, &c);
    read_address(elf, &c); /* size in memory */
    if (!elf->is_64)
        out->flags = read_word(elf, &c);
    out->alignment = read_address(elf, &c);
    out->bytes = slice(elf->image, out->offset, out->size);
    return index < elf->segment_count && !c.failed;
}

static bool read_section(const struct tw_elf *elf, size_t index, struct tw_elf_section *out,
                         uint32_t *name_at)
{
    struct tw_cursor c = table_entry(elf, elf->sections_at, index,
                                     elf->is_64 ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr));
    *name_at = read_word(elf, &c);
    out->type = read_word(elf, &c);
    out->flags = read_address(elf, &c);
    out->address = read_address(elf, &c);
    uint64_t offset = read_address(elf, &c);
    out->size = read_address(elf, &c);
    out->link = read_word(elf, &c);
    read_word(elf, &c); /* info */
    out->alignment = read_address(elf, &c);
    out->bytes = slice(elf->image, offset, out->type == SHT_NOBITS ? 0 : out->size);
    return index < elf->section_count && !c.failed;
}

bool tw_elf_section(const struct tw_elf *elf, size_t index, struct tw_elf_section *out)
{
    struct tw_elf_section names;
    uint32_t name_at;
    bool has_names = read_section(elf, elf->names_index, &names, &name_at);
    if (!read_section(elf, index, out, &name_at))
        return false;
    struct tw_str rest = has_names ? tw_str_skip(names.bytes, name_at) : TW_STR("");
    out->name = tw_eat_field(&rest, '\0');
    return true;
}

struct tw_str tw_elf_section_bytes(const struct tw_elf *elf, const char *name)
{
    struct tw_elf_section section;
    for (size_t i = 0; tw_elf_section(elf, i, &section); i++)
        if (tw_str_is(section.name, name))
            return section.bytes;
    return TW_STR("");
}

static struct tw_str build_id_in_notes(const struct tw_elf *elf, struct tw_str notes,
                                       uint64_t alignment)
{
    size_t mask = alignment == 8 ? 7 : 3;
    for (struct tw_cursor c = tw_cursor_on(notes); tw_cursor_left(&c);) {
        uint32_t owner_size = read_word(elf, &c);
        uint32_t content_size = read_word(elf, &c);
        uint32_t type = read_word(elf, &c);
        struct tw_str owner = tw_cursor_take(&c, owner_size);
        tw_cursor_skip(&c, -(sizeof(Elf64_Nhdr) + owner_size) & mask);
        struct tw_str content = tw_cursor_take(&c, content_size);
        if (type == NT_GNU_BUILD_ID && tw_str_eq(owner, TW_STR("GNU\0")) &&
            content.len <= LONGEST_BUILD_ID_BYTES)
            return content;
        tw_cursor_skip(&c, -(size_t)content_size & mask);
    }
    return TW_STR("");
}

/* Sections come first, since the segments of a separate debug file point nowhere. */
static struct tw_str build_id(const struct tw_elf *elf)
{
    struct tw_str id = {0};
    struct tw_elf_section section;
    for (size_t i = 0; !id.len && tw_elf_section(elf, i, &section); i++)
        if (section.type == SHT_NOTE)
            id = build_id_in_notes(elf, section.bytes, section.alignment);
    struct tw_elf_segment segment;
    for (size_t i = 0; !id.len && tw_elf_segment(elf, i, &segment); i++)
        if (segment.type == PT_NOTE)
            id = build_id_in_notes(elf, segment.bytes, segment.alignment);
    return id;
}

struct tw_str tw_module_id_of_build(struct tw_arena *arena, struct tw_str build_id)
{
    static const char digits[] = "0123456789abcdef";
    char *hex = tw_arena_alloc(arena, 2 * build_id.len + 1);
    for (size_t i = 0; i < build_id.len; i++) {
        hex[2 * i] = digits[(uint8_t)build_id.ptr[i] >> 4];
        hex[2 * i + 1] = digits[build_id.ptr[i] & 0xF];
    }
    return (struct tw_str){hex, 2 * build_id.len};
}

struct tw_str tw_module_id(struct tw_arena *arena, struct tw_str image)
{
    struct tw_elf elf;
    struct tw_str id = tw_elf_open(&elf, image) ? build_id(&elf) : TW_STR("");
    return id.len ? tw_module_id_of_build(arena, id) : tw_hash_id(arena, &image, 1);
}
