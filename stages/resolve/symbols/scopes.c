/* Functions and their inlined copies, from one walk over .debug_info. Asking libdw for each address
 * is a hundred times slower, and needs .debug_aranges, which clang leaves out. */
#include <dwarf.h>

#include "resolve/symbols/line_program.h"

#define DEEPEST_NESTING 256

struct walk {
    struct tw_symbols *symbols;
    struct tw_line_reader lines;
    struct tw_scope_spans ranges; /* nested, as the DWARF has them */
    struct tw_intmap names;       /* by the address of their bytes */
    bool types_hold_code;
};

static void note_damage(struct walk *walk)
{
    tw_symbols_complain(walk->symbols, "its .debug_info is damaged: %s", dwarf_errmsg(-1));
}

static uint64_t number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : 0;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* The inlined copies of a function all take their name from one DIE. */
static uint32_t name_of(struct walk *walk, Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Die origin = *die;
    if (!dwarf_formref_die(dwarf_attr(die, DW_AT_abstract_origin, &attribute), &origin))
        origin = *die;
    uint64_t *known = tw_intmap_put(&walk->names, (uintptr_t)origin.addr);
    if (!*known) {
        const char *name = text_of(&origin, DW_AT_linkage_name);
        name = name ? name : text_of(&origin, DW_AT_MIPS_linkage_name);
        name = name ? name : text_of(&origin, DW_AT_name);
        *known = tw_symbols_add_text(walk->symbols, tw_str_of(name));
    }
    return (uint32_t)*known;
}

/* The new scope; 0 if the DIE has no live code. */
static uint32_t add_scope(struct walk *walk, Dwarf_Die *die, uint32_t caller)
{
    struct tw_symbols *symbols = walk->symbols;
    size_t ranges_before = walk->ranges.len;
    struct tw_scope_span range = {.scope = (uint32_t)symbols->scopes.len};
    Dwarf_Addr base;
    ptrdiff_t next = 0;
    while ((next = dwarf_ranges(die, next, &base, &range.extent.start, &range.extent.end)) > 0)
        if (tw_symbols_is_live(symbols, range.extent))
            TW_VEC_PUSH(&walk->ranges, range);
    if (next < 0)
        note_damage(walk);
    if (walk->ranges.len == ranges_before)
        return 0;

    struct tw_scope scope = {.name = name_of(walk, die), .caller = caller};
    if (caller)
        scope.call = (struct tw_position){
            tw_line_reader_file(&walk->lines, number_of(die, DW_AT_call_file)),
            (uint32_t)number_of(die, DW_AT_call_line), (uint32_t)number_of(die, DW_AT_call_column)};
    TW_VEC_PUSH(&symbols->scopes, scope);
    return range.scope;
}

static void visit_children(struct walk *walk, Dwarf_Die *parent, uint32_t scope, unsigned depth);

static void visit(struct walk *walk, Dwarf_Die *die, uint32_t scope, unsigned depth)
{
    switch (dwarf_tag(die)) {
    case DW_TAG_subprogram:
        if (!dwarf_hasattr(die, DW_AT_declaration))
            visit_children(walk, die, add_scope(walk, die, 0), depth);
        break;
    case DW_TAG_inlined_subroutine:
        if (scope)
            visit_children(walk, die, add_scope(walk, die, scope), depth);
        break;
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        if (walk->types_hold_code)
            visit_children(walk, die, 0, depth);
        break;
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
        visit_children(walk, die, scope, depth);
        break;
    case DW_TAG_invalid:
        note_damage(walk);
        break;
    default:
        break;
    }
}

static void visit_children(struct walk *walk, Dwarf_Die *parent, uint32_t scope, unsigned depth)
{
    if (depth >= DEEPEST_NESTING) {
        tw_symbols_complain(walk->symbols, "its DWARF nests deeper than %d", DEEPEST_NESTING);
        return;
    }
    Dwarf_Die die;
    int status = dwarf_child(parent, &die);
    for (; status == 0; status = dwarf_siblingof(&die, &die))
        visit(walk, &die, scope, depth + 1);
    if (status < 0)
        note_damage(walk);
}

static bool is_c(int language)
{
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11;
}

static void visit_units(struct walk *walk, Dwarf *dwarf)
{
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    uint8_t type;
    int status;
    /* Not asking for a skeleton's split unit keeps libdw from opening its .dwo file. */
    while ((status = dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, NULL)) == 0) {
        if (type == DW_UT_type || type == DW_UT_partial)
            continue;
        if (type == DW_UT_skeleton)
            tw_symbols_complain(walk->symbols, "its inlined calls are in split DWARF files");
        if (dwarf_hasattr(&die, DW_AT_stmt_list))
            tw_line_reader_read(&walk->lines, number_of(&die, DW_AT_stmt_list),
                                tw_str_of(text_of(&die, DW_AT_comp_dir)));
        walk->types_hold_code = !is_c((int)number_of(&die, DW_AT_language));
        visit_children(walk, &die, 0, 0);
    }
    if (status < 0)
        note_damage(walk);
}

static int compare_ranges(const void *left, const void *right)
{
    const struct tw_scope_span *a = left;
    const struct tw_scope_span *b = right;
    int order = tw_extent_compare(a, b);
    return order ? order : TW_COMPARE(a->scope, b->scope);
}

/* Gives the addresses from `*painted` up to `limit` to the innermost of the open ranges. */
static void paint_up_to(uint64_t limit, uint64_t *painted, struct tw_scope_spans *open,
                        struct tw_scope_spans *out)
{
    while (open->len && *painted < limit) {
        const struct tw_scope_span *top = &open->items[open->len - 1];
        uint64_t end = TW_MIN(top->extent.end, limit);
        if (end > *painted) {
            TW_VEC_PUSH(out, (struct tw_scope_span){{*painted, end}, top->scope});
            *painted = end;
        }
        open->len -= top->extent.end <= limit;
    }
    *painted = limit;
}

static void flatten(struct tw_scope_spans *ranges, struct tw_scope_spans *out)
{
    struct tw_scope_spans open = {0};
    uint64_t painted = 0;
    TW_VEC_SORT(ranges, compare_ranges);
    TW_VEC_EACH (range, ranges) {
        paint_up_to(range->extent.start, &painted, &open, out);
        TW_VEC_PUSH(&open, *range);
    }
    paint_up_to(UINT64_MAX, &painted, &open, out);
    TW_VEC_FREE(&open);
}

/* Where a linker folded functions, their sequences coincide. The first sorts last, and is found. */
static int compare_sequences(const void *left, const void *right)
{
    const struct tw_line_sequence *a = left;
    const struct tw_line_sequence *b = right;
    int order = tw_extent_compare(a, b);
    return order ? order : TW_COMPARE(b->first_row, a->first_row);
}

void tw_symbols_read_dwarf(struct tw_symbols *symbols, const struct tw_symbol_sources *sources)
{
    struct tw_dwarf own = {0};
    struct tw_dwarf shared = {0};
    tw_dwarf_open(&own, &sources->debug, symbols);
    tw_dwarf_open(&shared, &sources->shared_debug, symbols);
    struct walk walk = {.symbols = symbols, .lines = {symbols, &own}};
    if (own.dwarf && shared.dwarf)
        dwarf_setalt(own.dwarf, shared.dwarf);
    else if (tw_elf_section_bytes(&sources->debug, ".gnu_debugaltlink").len)
        tw_symbols_complain(symbols, "the dwz file that it shares is not in the catalogue");
    if (own.dwarf)
        visit_units(&walk, own.dwarf);
    tw_line_reader_free(&walk.lines);
    tw_intmap_free(&walk.names);
    tw_dwarf_close(&own);
    tw_dwarf_close(&shared);

    flatten(&walk.ranges, &symbols->spans);
    TW_VEC_FREE(&walk.ranges);
    TW_VEC_SORT(&symbols->sequences, compare_sequences);
}
