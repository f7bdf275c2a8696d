#include <criterion/criterion.h>

#include "sanitize/written.h"

enum { MEMORY_BYTES = 300000 };

static struct tw_byte_span any_span(unsigned *seed)
{
    static const unsigned longest[] = {8, 200, 9000, 150000};
    uint64_t size = 1 + (unsigned)rand_r(seed) % longest[(unsigned)rand_r(seed) / 16 % 4];
    return tw_span_at((unsigned)rand_r(seed) % (MEMORY_BYTES - size), size);
}

Test(written, agrees_with_a_flag_for_each_byte)
{
    static char flags[MEMORY_BYTES];
    unsigned seed = 1;
    size_t held_bytes = 0;
    struct tw_written written = tw_written_new(&held_bytes);
    for (int round = 0; round < 2000; round++) {
        struct tw_byte_span span = any_span(&seed);
        bool adding = round % 3;
        (adding ? tw_written_add : tw_written_remove)(&written, span);
        memset(flags + span.start, adding, span.end - span.start);

        span = any_span(&seed);
        uint64_t missing = 0;
        for (uint64_t byte = span.start; byte < span.end; byte++)
            missing += !flags[byte];
        const char *first = memchr(flags + span.start, 0, span.end - span.start);
        if (tw_written_missing(&written, span) != missing ||
            (first && tw_written_first_missing(&written, span) != (uint64_t)(first - flags)))
            cr_assert_fail("round %d", round);
    }
    tw_written_remove(&written, (struct tw_byte_span){0, UINT64_MAX});
    cr_assert_eq(held_bytes, 0);
    tw_written_clear(&written);
}
