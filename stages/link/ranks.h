/* Rates in order, each with an owner. Adding, removing and finding by rank take O(log n), so a
 * median costs no more in a large fleet. All zeros is empty. */
#pragma once

#include <stddef.h>

/* For memory budgets: a rate in blocks that are two thirds full, and the first block. */
#define TW_RANK_BYTES ((size_t)24)
#define TW_RANKS_LEAST_BYTES ((size_t)520)

struct tw_ranks {
    struct tw_rank_block *root;
};

/* The same rate and owner may be added more than once. No rate is NaN. */
void tw_ranks_add(struct tw_ranks *ranks, float rate, void *owner);
void tw_ranks_remove(struct tw_ranks *ranks, float rate, void *owner);

size_t tw_ranks_count(const struct tw_ranks *ranks);
size_t tw_ranks_count_below(const struct tw_ranks *ranks, double rate);

/* Rank 0 is the lowest. */
float tw_ranks_at(const struct tw_ranks *ranks, size_t rank);

/* Visits the owner of each rate from `low` up to, but not including, `high`, in no set order. */
void tw_ranks_visit(const struct tw_ranks *ranks, double low, double high,
                    void (*visit)(void *owner, void *context), void *context);

void tw_ranks_free(struct tw_ranks *ranks);
