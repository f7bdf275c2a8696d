#include <criterion/criterion.h>

#include "base/alloc.h"
#include "base/decimal.h"

Test(decimal, the_last_mark_that_stands_once_is_the_decimal_one)
{
    static const struct {
        const char *text;
        double value;
    } cases[] = {
        {"55.5", 55.5},      {"55,5", 55.5},         {"1,250", 1.25},    {"1,234.5", 1234.5},
        {"1.234,5", 1234.5}, {"1.234.567", 1234567}, {"5,55E+01", 55.5}, {"54", 54},
    };
    double value;
    for (size_t i = 0; i < TW_LEN(cases); i++)
        cr_assert(tw_str_to_decimal(tw_str_of(cases[i].text), &value) && value == cases[i].value,
                  "%s", cases[i].text);
    for (const char *const *text = (const char *[]){"", "1,2,3", "12,34.5", "0.8.1", "5 ", NULL};
         *text; text++)
        cr_assert_not(tw_str_to_decimal(tw_str_of(*text), &value), "%s", *text);
}

Test(decimal, a_whole_number_may_have_thousands_or_zeros_but_no_lost_digits)
{
    uint64_t value;
    for (const char *const *text = (const char *[]){"1024", "1,024", "1.024", "1024.0", "1.024,00",
                                                    "1024.000", "1,024.000", NULL};
         *text; text++)
        cr_assert(tw_str_to_whole(tw_str_of(*text), &value) && value == 1024, "%s", *text);
    for (const char *const *text =
             (const char *[]){"", "1024.5", "-1", "3.36E+07", "0.500", "1024.500", NULL};
         *text; text++)
        cr_assert_not(tw_str_to_whole(tw_str_of(*text), &value), "%s", *text);
}
