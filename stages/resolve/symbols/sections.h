/* The DWARF sections of an image, inflated, and libdw's view of them.
 *
 * libdw is shown a stand-in ELF file that holds these sections and no others. So it inflates
 * nothing that goes unused, reads zstd sections in versions that could not, and never learns of a
 * link that it would follow to a file outside the catalogue. */
#pragma once

#include "resolve/symbols/tables.h"

#define TW_DWARF_SECTIONS(X)      \
    X(INFO, "info")               \
    X(ABBREV, "abbrev")           \
    X(LINE, "line")               \
    X(STR, "str")                 \
    X(LINE_STR, "line_str")       \
    X(STR_OFFSETS, "str_offsets") \
    X(ADDR, "addr")               \
    X(RANGES, "ranges")           \
    X(RNGLISTS, "rnglists")

enum tw_dwarf_section {
#define X(id, name) TW_DEBUG_##id,
    TW_DWARF_SECTIONS(X)
#undef X
        TW_DEBUG_SECTION_COUNT
};

struct tw_dwarf {
    Dwarf *dwarf; /* NULL if there is nothing to read */
    struct tw_str sections[TW_DEBUG_SECTION_COUNT];
    char *inflated[TW_DEBUG_SECTION_COUNT];
    struct tw_stand_in *stand_in;
    Elf *elf;
};

/* `out` must be zeroed. Damage becomes the symbols' trouble. */
void tw_dwarf_open(struct tw_dwarf *out, const struct tw_elf *elf, struct tw_symbols *symbols);
void tw_dwarf_close(struct tw_dwarf *dwarf);
