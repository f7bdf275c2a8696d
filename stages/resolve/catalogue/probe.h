/* Finding every place in the catalogue where a pc could lie. A pc and its address agree in their
 * low 12 bits, so there is one place to try in each page of code, and no index to build. */
#pragma once

#include "resolve/catalogue/inventory.h"

struct tw_match {
    const struct tw_binary *binary;
    uint64_t address;
};

struct tw_matches {
    struct tw_match *items;
    size_t len, cap;
};

/* Remembers recent answers about one inventory. All zeros is an empty one. */
struct tw_prober {
    struct tw_map answers;
    size_t match_count;
    uint64_t searches; /* that were not answered from memory */
};

/* The places whose code is `bytes`, of which `before` lie before the pc; with no bytes, those that
 * a call could return to. Valid until the next call. */
const struct tw_matches *tw_probe(struct tw_prober *prober, const struct tw_inventory *inventory,
                                  uint64_t pc, struct tw_str bytes, size_t before);

void tw_prober_clear(struct tw_prober *prober);
