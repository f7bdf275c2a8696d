#include <criterion/criterion.h>

#include "link/ranks.h"

static void count_visit(void *owner, void *context)
{
    (void)owner;
    ++*(size_t *)context;
}

Test(ranks, agree_with_a_table_of_counts)
{
    enum { RATES = 40, OWNERS = 3 };
    static char owners[OWNERS];
    size_t held[RATES][OWNERS] = {0};
    struct tw_ranks ranks = {0};
    unsigned seed = 1;
    for (int step = 0; step < 5000; step++) {
        int rate = rand_r(&seed) % RATES;
        int owner = rand_r(&seed) % OWNERS;
        bool removes = held[rate][owner] && rand_r(&seed) % 2;
        (removes ? tw_ranks_remove : tw_ranks_add)(&ranks, (float)rate, &owners[owner]);
        held[rate][owner] = removes ? held[rate][owner] - 1 : held[rate][owner] + 1;

        size_t below[RATES + 1] = {0};
        for (int r = 0; r < RATES; r++)
            below[r + 1] = below[r] + held[r][0] + held[r][1] + held[r][2];
        size_t visited = 0;
        tw_ranks_visit(&ranks, 0.5 * rate, rate, count_visit, &visited);
        cr_assert_eq(visited, below[rate] - below[(rate + 1) / 2]);
        cr_assert_eq(tw_ranks_count(&ranks), below[RATES]);
        cr_assert_eq(tw_ranks_count_below(&ranks, rate), below[rate]);
        if (!removes)
            cr_assert_eq(tw_ranks_at(&ranks, below[rate + 1] - 1), (float)rate);
    }
    tw_ranks_free(&ranks);
}

static size_t depth(const struct tw_ranks *ranks, uint32_t at)
{
    if (!at)
        return 0;
    size_t below = depth(ranks, ranks->nodes.items[at].below);
    size_t above = depth(ranks, ranks->nodes.items[at].above);
    return 1 + (below > above ? below : above);
}

Test(ranks, stay_shallow_when_rates_come_sorted_or_equal)
{
    struct tw_ranks sorted = {0};
    struct tw_ranks equal = {0};
    for (int i = 0; i < 1 << 16; i++) {
        tw_ranks_add(&sorted, (float)i, NULL);
        tw_ranks_add(&equal, 1, NULL);
    }
    cr_assert_lt(depth(&sorted, sorted.root), 4 * 16);
    cr_assert_lt(depth(&equal, equal.root), 4 * 16);
    tw_ranks_free(&sorted);
    tw_ranks_free(&equal);
}
