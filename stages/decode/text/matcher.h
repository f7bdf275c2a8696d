/* Finds many literals in one pass over a text, at a cost that hardly depends on their number. */
#pragma once

#include "base/str.h"
#include "base/vec.h"

struct tw_literal {
    struct tw_str text; /* not empty, with no line feed; borrowed for as long as the matcher */
    uint64_t marks;     /* the caller's, given back with each hit */
};

struct tw_hit {
    size_t at;
    uint64_t marks;
};

struct tw_hits {
    struct tw_hit *items;
    size_t len, cap;
};

struct tw_matcher *tw_matcher_new(const struct tw_literal *literals, size_t count);

/* Replaces `hits` with every occurrence. Those of one line come in any order, but before those of
 * the next. */
void tw_matcher_find(const struct tw_matcher *matcher, struct tw_str text, struct tw_hits *hits);

void tw_matcher_free(struct tw_matcher *matcher);
