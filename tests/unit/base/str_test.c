#include <criterion/criterion.h>

#include "base/cursor.h"
#include "support/pipeline.h"

Test(str, numbers_stop_at_overflow_and_leave_the_text_alone)
{
    uint64_t value = 0;
    cr_assert(tw_str_to_u64(TW_STR("18446744073709551615"), &value) && value == UINT64_MAX);
    cr_assert(tw_str_to_hex(TW_STR("0xFFffFFffFFffFFff"), &value) && value == UINT64_MAX);
    struct tw_str text = TW_STR("18446744073709551616");
    cr_assert_not(tw_eat_u64(&text, &value));
    cr_assert_not(tw_eat_hex(&text, &value));
    cr_assert_eq(text.len, 20);
}

Test(str, reals_are_finite_and_decimal)
{
    double value = 0;
    struct tw_str text = TW_STR("-1.5e2 GB");
    cr_assert(tw_eat_double(&text, &value) && value == -150);
    tw_assert_str(text, " GB");
    cr_assert_not(tw_str_to_double(TW_STR("nan"), &value));
    cr_assert_not(tw_str_to_double(TW_STR("1e999"), &value));
    cr_assert_not(tw_str_to_double(TW_STR("0x10"), &value));
}

Test(str, searching_and_cutting)
{
    struct tw_str text = TW_STR("libstdc+++0x1+0x2");
    cr_assert_eq(tw_str_find(text, "+0x"), 9);
    cr_assert_eq(tw_str_find_last(text, "+0x"), 13);
    cr_assert_eq(tw_str_find_last(text, "+0y"), TW_NOT_FOUND);
    cr_assert_eq(tw_str_find((struct tw_str){0}, "x"), TW_NOT_FOUND);
    tw_assert_str(tw_eat_field(&text, '+'), "libstdc");
    tw_assert_str(tw_eat_field(&text, '/'), "++0x1+0x2");
    cr_assert_eq(text.len, 0);
}

Test(str, paths_and_patterns)
{
    struct tw_str path = TW_STR("a/b/rank[1].done");
    cr_assert_not(tw_eat_suffix(&path, ".don"));
    cr_assert(tw_eat_suffix(&path, ".done"));
    tw_assert_str(tw_str_folder(path), "a/b/");
    tw_assert_str(tw_str_folder(TW_STR("b")), "");
    cr_assert(tw_starts_with_any(path, (const char *const[]){"b/", "a/", NULL}));
    cr_assert_not(tw_starts_with_any(path, (const char *const[]){"b/", NULL}));
    cr_assert(tw_str_fits(path, "a/b/rank[1]"));
    cr_assert(tw_str_fits(path, "*rank?1?"));
    cr_assert_not(tw_str_fits(path, "*rank[1]"));
}

Test(cursor, a_failure_sticks_and_reads_give_zero)
{
    struct tw_cursor c = tw_cursor_on(TW_STR("\x01\x02\x03"));
    cr_assert_eq(tw_cursor_le16(&c), 0x0201);
    cr_assert_eq(tw_cursor_le32(&c), 0);
    cr_assert_eq(tw_cursor_u8(&c), 0);
    cr_assert(c.failed);
}
