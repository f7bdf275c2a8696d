/* DWARF line programs, versions 2 to 5. libdw's reader merges a unit's sequences by address, which
 * mixes code that the linker removed into live code, and takes most of the time of a load. */
#pragma once

#include "base/buf.h"
#include "resolve/symbols/sections.h"

struct tw_line_file {
    struct tw_str name;
    uint64_t directory;
    uint32_t text; /* the whole path, once something has used it */
};

struct tw_line_files {
    struct tw_line_file *items;
    size_t len, cap;
};

/* Set the first two members, and zero the rest. */
struct tw_line_reader {
    struct tw_symbols *symbols;
    const struct tw_dwarf *dwarf;

    struct tw_str work_directory; /* these three are of the unit last read */
    struct tw_line_files directories, files;
    struct tw_intmap programs_run;
    struct tw_map paths;
    struct tw_buf path;
};

/* Adds the rows and sequences of the program at that offset of .debug_line. */
void tw_line_reader_read(struct tw_line_reader *reader, uint64_t offset,
                         struct tw_str work_directory);

/* The text of a file of the unit last read; 0 if there is no such file. */
uint32_t tw_line_reader_file(struct tw_line_reader *reader, uint64_t index);

void tw_line_reader_free(struct tw_line_reader *reader);
