#include "triage/suppress.h"

#include <criterion/criterion.h>

static bool hides(const char *yaml)
{
    struct tw_frame frames[] = {{.function = TW_STR("load"), .file = TW_STR("/src/lib/tile.h")},
                                {.function = TW_STR("scan<int[4]>")}};
    struct tw_str_entry kernel = {TW_STR("kernel"), TW_STR("blur")};
    struct tw_finding finding = {.frames = {frames, 2}, .details = {&kernel, 1}};

    struct tw_error err;
    struct tw_suppressions all = {0};
    const struct tw_yaml *rule = tw_yaml_parse("rule", tw_str_of(yaml), &all.arena, &err);
    cr_assert_not_null(rule, "%s", err.text);
    TW_VEC_PUSH(&all.rules, (struct tw_suppression){rule, .expires_at = INT64_MAX});
    bool hidden = tw_suppressions_match(&all, &finding);
    tw_suppressions_free(&all);
    return hidden;
}

Test(suppress, a_kernel_is_the_detail_or_any_frame)
{
    cr_assert(hides("kernel: blur"));
    cr_assert(hides("kernel: 'scan<int[4]>'"));
    cr_assert_not(hides("kernel: scan"));
}

Test(suppress, a_file_fits_from_any_slash)
{
    cr_assert(hides("file: tile.h"));
    cr_assert(hides("file: lib/*.h"));
    cr_assert(hides("file: /src/*"));
    cr_assert_not(hides("file: ile.h"));
}

Test(suppress, what_a_finding_lacks_fits_no_pattern)
{
    cr_assert_not(hides("job: '*'"));
}
