#include <criterion/criterion.h>

#include "base/clock.h"
#include "base/units.h"

static int64_t time_of(const char *text)
{
    struct tw_str rest = tw_str_of(text);
    int64_t time_us;
    return tw_eat_time(&rest, &time_us) && rest.len == 0 ? time_us : -1;
}

static int64_t size_of(const char *text)
{
    size_t bytes;
    return tw_parse_size(tw_str_of(text), &bytes) ? (int64_t)bytes : -1;
}

static int64_t duration_of(const char *text)
{
    int64_t duration_us;
    return tw_parse_duration(tw_str_of(text), &duration_us) ? duration_us : -1;
}

Test(units, times_as_logs_and_people_write_them)
{
    cr_assert_eq(time_of("2026-03-03T09:15:02.120044Z"), 1772529302120044);
    cr_assert_eq(time_of("2026-03-03 10:45:02,120044999+0130"), 1772529302120044);
    cr_assert_eq(time_of("2026-03-03T04:15-05:00"), 1772529300000000);
    cr_assert_eq(time_of("2024-02-29"), 1709164800000000);
    cr_assert_eq(time_of("2026-02-29"), -1);
    cr_assert_eq(time_of("2026-00-10"), -1);
}

Test(units, sizes_and_durations_need_a_known_unit)
{
    cr_assert_eq(size_of("256Mi"), 268435456);
    cr_assert_eq(size_of("1.5 KiB"), 1536);
    cr_assert_eq(size_of("2GB"), 2000000000);
    cr_assert_eq(size_of("1,5G"), -1);
    cr_assert_eq(size_of("-1"), -1);
    cr_assert_eq(duration_of("1h30m"), 5400000000);
    cr_assert_eq(duration_of("250ms"), 250000);
    cr_assert_eq(duration_of("0"), 0);
    cr_assert_eq(duration_of("30"), -1);
}

Test(units, quantities_for_people)
{
    cr_assert_str_eq(tw_show_count(1234567).text, "1,234,567");
    cr_assert_str_eq(tw_show_size(1572864).text, "1.5 MiB");
    cr_assert_str_eq(tw_show_duration(2500000).text, "2.5 s");
}
