#include "resolve/catalogue/binary.h"

#include <elf.h>

#include "base/cursor.h"

#define MOST_CODE_SEGMENTS 16

static bool has_section(const struct tw_elf *elf, const char *name)
{
    return tw_elf_section_bytes(elf, name).len > 0;
}

/* A separate debug file keeps the segments' headers but none of their bytes. */
static void read_code(struct tw_binary *binary, const struct tw_elf *elf)
{
    struct tw_elf_segment segment;
    size_t index = 0;
    for (; tw_elf_segment(elf, index, &segment); index++) {
        if (segment.type != PT_LOAD || !(segment.flags & PF_X) || !segment.size)
            continue;
        if (segment.bytes.len < segment.size || segment.address > UINT64_MAX - segment.size)
            binary->damage = "its code reaches beyond the end of the file";
        else if (binary->code.len < MOST_CODE_SEGMENTS)
            TW_VEC_PUSH(&binary->code,
                        (struct tw_code_segment){segment.address, segment.offset, segment.bytes});
    }
    if (index < elf->segment_count)
        binary->damage = "its program headers lie beyond the end of the file";
}

static bool is_debug_file(const struct tw_elf *elf)
{
    struct tw_elf_section section;
    for (size_t i = 0; tw_elf_section(elf, i, &section); i++)
        if (section.flags & SHF_EXECINSTR)
            return section.type == SHT_NOBITS;
    return false;
}

/* How much an image can tell: lines, names, or neither. */
static int debug_worth(const struct tw_elf *elf)
{
    if (has_section(elf, ".debug_info") || has_section(elf, ".zdebug_info"))
        return 2;
    return has_section(elf, ".symtab");
}

void tw_binary_add_image(struct tw_binary *binary, struct tw_str path, struct tw_str image)
{
    struct tw_elf elf;
    if (!binary->path.len)
        binary->path = path;
    if (!tw_elf_open(&elf, image)) {
        binary->damage = "it ends inside its ELF header";
        return;
    }
    if (!binary->code.len && !is_debug_file(&elf)) {
        binary->path = path;
        binary->images.runtime = elf;
        binary->damage = NULL;
        read_code(binary, &elf);
    }
    if (debug_worth(&elf) > debug_worth(&binary->images.debug) ||
        (debug_worth(&elf) == 0 && !binary->images.debug.image.len && is_debug_file(&elf)))
        binary->images.debug = elf;
}

bool tw_binary_has_dwarf(const struct tw_binary *binary)
{
    return debug_worth(&binary->images.debug) == 2;
}

void tw_binary_free(struct tw_binary *binary)
{
    TW_VEC_FREE(&binary->code);
    free(binary);
}

const struct tw_code_segment *tw_binary_segment_at(const struct tw_binary *binary, uint64_t address)
{
    TW_VEC_EACH (segment, &binary->code)
        if (address - segment->address < segment->bytes.len)
            return segment;
    return NULL;
}

bool tw_binary_address_of(const struct tw_binary *binary, uint64_t offset, uint64_t *address)
{
    TW_VEC_EACH (segment, &binary->code) {
        if (offset - segment->offset < segment->bytes.len) {
            *address = offset - segment->offset + segment->address;
            return true;
        }
    }
    return false;
}

uint64_t tw_code_mapped_size(const struct tw_code_segment *segment)
{
    uint64_t size = segment->address % TW_PAGE_BYTES + segment->bytes.len;
    return (size + TW_PAGE_BYTES - 1) / TW_PAGE_BYTES * TW_PAGE_BYTES;
}

bool tw_code_matches(const struct tw_code_segment *segment, uint64_t address, struct tw_str bytes,
                     size_t before)
{
    size_t at = address - segment->address;
    size_t back = TW_MIN(at, before);
    struct tw_str code = tw_str_skip(segment->bytes, at - back);
    bytes = tw_str_skip(bytes, before - back);
    return tw_str_eq(tw_str_take(code, bytes.len), tw_str_take(bytes, code.len));
}

bool tw_binary_knows_calls(const struct tw_binary *binary)
{
    return binary->images.runtime.machine == EM_X86_64;
}

/* The length of FF /2, a call through a register or memory; 0 for anything else. */
static size_t indirect_call_length(const uint8_t *code, size_t available)
{
    if (code[0] != 0xFF || (code[1] & 0x38) != 0x10)
        return 0;
    unsigned mode = code[1] >> 6;
    unsigned base = code[1] & 7;
    bool has_index = base == 4 && mode != 3;
    if (has_index && available > 2)
        base = code[2] & 7;
    size_t displacement = mode == 2 || (mode == 0 && base == 5) ? 4 : mode == 1;
    return 2 + has_index + displacement;
}

static bool follows_call(const struct tw_code_segment *segment, size_t at)
{
    const size_t direct_length = 5;
    const size_t longest = 7;
    const uint8_t *end = (const uint8_t *)segment->bytes.ptr + at;
    if (at >= direct_length && *(end - direct_length) == 0xE8) {
        struct tw_cursor operand = {end - sizeof(int32_t), end};
        if (at + (size_t)(int32_t)tw_cursor_le32(&operand) < segment->bytes.len)
            return true;
    }
    for (size_t length = 2; length <= TW_MIN(at, longest); length++)
        if (indirect_call_length(end - length, length) == length)
            return true;
    return false;
}

bool tw_code_is_signal_return(const struct tw_code_segment *segment, uint64_t address)
{
    struct tw_str rt_sigreturn = TW_STR("\x48\xC7\xC0\x0F\x00\x00\x00\x0F\x05");
    struct tw_str code = tw_str_skip(segment->bytes, address - segment->address);
    return tw_str_eq(tw_str_take(code, rt_sigreturn.len), rt_sigreturn);
}

bool tw_code_is_return_site(const struct tw_code_segment *segment, uint64_t address)
{
    size_t at = address - segment->address;
    return at <= segment->bytes.len &&
           (follows_call(segment, at) || tw_code_is_signal_return(segment, address));
}

bool tw_binary_has_same_code(const struct tw_binary *a, const struct tw_binary *b)
{
    bool same = a->code.len == b->code.len;
    for (size_t i = 0; same && i < a->code.len; i++)
        same = a->code.items[i].address == b->code.items[i].address &&
               tw_str_eq(a->code.items[i].bytes, b->code.items[i].bytes);
    return same;
}
