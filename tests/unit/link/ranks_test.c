#include <criterion/criterion.h>
#include <stdbool.h>
#include <stdlib.h>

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
    for (int step = 0; step < 20000; step++) {
        int rate = rand_r(&seed) % RATES;
        int owner = rand_r(&seed) % OWNERS;
        bool grows = step < 8000;
        bool removes = held[rate][owner] && (!grows || rand_r(&seed) % 4 == 0);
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

Test(ranks, fill_and_empty_with_rates_that_are_sorted_or_equal)
{
    enum { COUNT = 1 << 16 };
    struct tw_ranks sorted = {0};
    struct tw_ranks equal = {0};
    for (int i = 0; i < COUNT; i++) {
        tw_ranks_add(&sorted, (float)i, NULL);
        tw_ranks_add(&equal, 1, NULL);
    }
    for (int i = 0; i < COUNT; i++) {
        cr_assert_eq(tw_ranks_at(&sorted, 0), (float)i);
        cr_assert_eq(tw_ranks_count_below(&equal, 2), (size_t)(COUNT - i));
        tw_ranks_remove(&sorted, (float)i, NULL);
        tw_ranks_remove(&equal, 1, NULL);
    }
    cr_assert(!sorted.root && !equal.root);
}
