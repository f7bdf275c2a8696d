/* The headers of an ELF image in memory, of either class and byte order. Nothing is trusted, and
 * nothing is allocated. */
#pragma once

#include "base/arena.h"

struct tw_elf {
    struct tw_str image;
    bool is_64, is_big_endian;
    uint16_t type, machine;
    uint64_t segments_at, sections_at;
    size_t segment_count, section_count, names_index;
};

/* In both of these, `bytes` is as much of the content as the image holds. */
struct tw_elf_segment {
    uint32_t type, flags;
    uint64_t offset, address, size, alignment;
    struct tw_str bytes;
};

struct tw_elf_section {
    struct tw_str name;
    uint32_t type, link;
    uint64_t flags, address, size, alignment;
    struct tw_str bytes;
};

/* False if the image does not start with a whole ELF header. It is borrowed. */
bool tw_elf_open(struct tw_elf *elf, struct tw_str image);

/* False past the last one, and for a header that lies outside the image. */
bool tw_elf_segment(const struct tw_elf *elf, size_t index, struct tw_elf_segment *out);
bool tw_elf_section(const struct tw_elf *elf, size_t index, struct tw_elf_section *out);

/* The content of the first section of that name; empty if there is none. */
struct tw_str tw_elf_section_bytes(const struct tw_elf *elf, const char *name);

/* What identifies a binary wherever it lies: its GNU build id, or else a 128-bit hash of all its
 * bytes, in hexadecimal. The image need not be valid ELF. */
struct tw_str tw_module_id(struct tw_arena *arena, struct tw_str image);

/* The module id that a build id stands for. */
struct tw_str tw_module_id_of_build(struct tw_arena *arena, struct tw_str build_id);
