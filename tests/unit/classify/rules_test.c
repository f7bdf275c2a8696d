#include <criterion/criterion.h>
#include <fnmatch.h>

#include "classify/rules.h"

static bool own_rule_matches(const char *pattern, const char *code)
{
    struct tw_rule rule = {.sources = ~0U, .code = pattern, .class = TW_CLASS_HARDWARE};
    struct tw_rules rules = {.own = {&rule, 1}};
    struct tw_code_event call = {TW_CODE_TYPE_FAILURE, TW_CODE_SOURCE_HIP, .code = tw_str_of(code)};
    return tw_rules_match(&rules, &call, TW_STR(""), false).class == TW_CLASS_HARDWARE;
}

/* Counting with no zero digit gives every string over the alphabet. */
static void spell(unsigned number, const char *alphabet, char *out)
{
    for (; number; number = (number - 1) / strlen(alphabet))
        *out++ = alphabet[(number - 1) % strlen(alphabet)];
    *out = '\0';
}

Test(rules, short_patterns_match_as_fnmatch_does)
{
    char pattern[8], code[8];
    for (unsigned p = 0; p < 1365; p++) {
        for (unsigned c = 0; c < 63; c++) {
            spell(p, "ab*?", pattern);
            spell(c, "ab", code);
            if (own_rule_matches(pattern, code) != (fnmatch(pattern, code, 0) == 0))
                cr_assert_fail("\"%s\" on \"%s\"", pattern, code);
        }
    }
}

Test(rules, each_alternative_must_match_the_whole)
{
    cr_assert(own_rule_matches("1|4*|7", "45") && own_rule_matches("1|4*|7", "7"));
    cr_assert_not(own_rule_matches("1|4*|7", "17") || own_rule_matches("1|4*|7", "79"));
}
