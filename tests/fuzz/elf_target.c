/* Any binary: its module id, its symbols and its DWARF. */
#include "harness.h"
#include "resolve/symbols/symbols.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tw_str image = {(const char *)data, size};
    struct tw_arena arena = {0};
    struct tw_symbol_sources sources = {0};
    tw_module_id(&arena, image);
    if (tw_elf_open(&sources.runtime, image)) {
        sources.debug = sources.runtime;
        struct tw_symbols *symbols = tw_symbols_load(&sources, FUZZ_STATE_LIMIT_BYTES);
        struct tw_source_places places = {0};
        for (uint64_t address = 0; address < 0x2000; address += 13)
            tw_symbols_find(symbols, address, &places);
        TW_VEC_FREE(&places);
        tw_symbols_free(symbols);
    }
    tw_arena_free(&arena);
    return 0;
}
