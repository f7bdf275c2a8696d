/* One build of a program, library or device kernel, and what its code says about an address. */
#pragma once

#include "resolve/symbols/symbols.h"

/* Binaries are loaded at multiples of this, so a pc and its address agree in their low bits. */
#define TW_PAGE_BYTES 4096U

struct tw_code_segment {
    uint64_t address, offset;
    struct tw_str bytes;
};

struct tw_binary {
    struct tw_str id;
    struct tw_str path; /* in the catalogue; that of the runtime file if it is there */
    struct tw_symbol_sources images;
    TW_VEC(struct tw_code_segment) code; /* none if only its debug file is there */
    const char *damage;                  /* of its headers, or NULL */
};

struct tw_binaries {
    struct tw_binary **items;
    size_t len, cap;
};

/* Takes from one more file of this build what the binary still lacks. Both are borrowed. */
void tw_binary_add_image(struct tw_binary *binary, struct tw_str path, struct tw_str image);
void tw_binary_free(struct tw_binary *binary);

bool tw_binary_has_dwarf(const struct tw_binary *binary);

const struct tw_code_segment *tw_binary_segment_at(const struct tw_binary *binary,
                                                   uint64_t address);

/* False if the offset is not that of code. */
bool tw_binary_address_of(const struct tw_binary *binary, uint64_t offset, uint64_t *address);

/* The size of the segment's mapping in a process. */
uint64_t tw_code_mapped_size(const struct tw_code_segment *segment);

/* Whether the code around `address` is `bytes`, of which `before` lie before it. Bytes beyond the
 * segment are not compared. */
bool tw_code_matches(const struct tw_code_segment *segment, uint64_t address, struct tw_str bytes,
                     size_t before);

/* Whether a call could return to `address`: it follows a call instruction, or is where signal
 * handlers return. These know x86-64 only. */
bool tw_binary_knows_calls(const struct tw_binary *binary);
bool tw_code_is_return_site(const struct tw_code_segment *segment, uint64_t address);
bool tw_code_is_signal_return(const struct tw_code_segment *segment, uint64_t address);

bool tw_binary_has_same_code(const struct tw_binary *a, const struct tw_binary *b);
