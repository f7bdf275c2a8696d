/* The inside of struct tw_symbols, for the files that fill it. */
#pragma once

#include <elfutils/libdw.h>

#include "base/error.h"
#include "base/intmap.h"
#include "base/map.h"
#include "resolve/symbols/symbols.h"

/* Every sorted table's item starts with one of these. */
struct tw_extent {
    uint64_t start, end;
};

/* Names and files are indexes into `texts`, where 0 is the empty text. */
struct tw_text {
    struct tw_str raw;
    struct tw_str demangled; /* filled on first use */
};

struct tw_position {
    uint32_t file, line, column;
};

struct tw_line_row {
    uint32_t offset; /* from the start of its sequence */
    struct tw_position position;
};

struct tw_line_sequence {
    struct tw_extent extent;
    size_t first_row, row_count;
};

/* A function, or one inlined copy of a function. Scope 0 stands for none. */
struct tw_scope {
    uint32_t name;
    uint32_t caller; /* the scope that it was inlined into, which has a lower index */
    struct tw_position call;
};

struct tw_scope_span {
    struct tw_extent extent;
    uint32_t scope;
};

struct tw_scope_spans {
    struct tw_scope_span *items;
    size_t len, cap;
};

struct tw_function {
    struct tw_extent extent;
    uint32_t name;
    uint32_t rank; /* among aliases, the highest is shown */
};

struct tw_symbols {
    TW_VEC(struct tw_extent) code; /* the executable sections */
    TW_VEC(struct tw_text) texts;
    TW_VEC(struct tw_line_row) rows;
    TW_VEC(struct tw_line_sequence) sequences;
    TW_VEC(struct tw_scope) scopes;
    struct tw_scope_spans spans; /* disjoint, each with its innermost scope */
    TW_VEC(struct tw_function) functions;
    struct tw_intmap function_by_name; /* filled on first use */
    struct tw_arena arena;
    size_t limit_bytes;
    struct tw_error trouble;
};

/* Orders items that start with an extent by that extent's start. */
int tw_extent_compare(const void *left, const void *right);

uint32_t tw_symbols_add_text(struct tw_symbols *symbols, struct tw_str text);

/* Keeps the first trouble only. */
TW_PRINTF(2, 3) void tw_symbols_complain(struct tw_symbols *symbols, const char *format, ...);

/* False for code that the linker removed, whose DWARF stays behind at or near address 0. */
bool tw_symbols_is_live(const struct tw_symbols *symbols, struct tw_extent extent);

/* Adds the functions of an image's symbol tables, MiniDebugInfo included. */
void tw_symbols_read_tables(struct tw_symbols *symbols, const struct tw_elf *elf);

/* Fills `scopes`, `spans`, `rows` and `sequences`. */
void tw_symbols_read_dwarf(struct tw_symbols *symbols, const struct tw_symbol_sources *sources);
