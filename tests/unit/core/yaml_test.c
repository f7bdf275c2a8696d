#include <criterion/criterion.h>

#include "core/yaml.h"
#include "support/pipeline.h"

static struct tw_arena arena;
static struct tw_error err;

static void stop(void)
{
    tw_arena_free(&arena);
}

TestSuite(yaml, .fini = stop);

static const struct tw_yaml *parse(const char *text)
{
    return tw_yaml_parse("f", tw_str_of(text), &arena, &err);
}

Test(yaml, values_keep_their_lines_behind_a_mark_and_crlf)
{
    const struct tw_yaml *root = parse("\xEF\xBB\xBF# c\r\nlist:\r\n- x\r\n- ''\r\n- ~\r\n---\r\n");
    const struct tw_yaml *list = tw_yaml_get(root, "list");
    cr_assert(list && list->line == 2 && list->items.len == 3);
    tw_assert_str(list->items.items[0].text, "x");
    cr_assert(list->items.items[1].kind == TW_YAML_SCALAR && list->items.items[1].line == 4);
    cr_assert_eq(list->items.items[2].kind, TW_YAML_NULL);
    cr_assert_eq(parse("")->kind, TW_YAML_NULL);
}

Test(yaml, utf16_is_read)
{
    const struct tw_yaml *root = tw_yaml_parse("f", TW_STR("\xFF\xFEk\0:\0 \0v\0"), &arena, &err);
    tw_assert_str(tw_yaml_get(root, "k")->text, "v");
}

Test(yaml, a_merge_gives_way_to_the_maps_own_keys)
{
    const struct tw_yaml *b = tw_yaml_get(parse("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}"), "b");
    cr_assert_eq(b->items.len, 2);
    tw_assert_str(tw_yaml_get(b, "x")->text, "1");
    tw_assert_str(tw_yaml_get(b, "y")->text, "3");
}

Test(yaml, errors_name_the_line_and_the_cause)
{
    const char *cases[][2] = {
        {"a: 1\na: 2", "f:2: \"a\" is given twice"},
        {"a: &x [*x]", "f:1: *x has no complete &x"},
        {"a: 1\n---\nb: 2", "f:3: a second document"},
        {"a: 1\nb: \001", "f:2: not YAML: control characters"},
        {"a:\n\t- 1", "f:2: not YAML"},
        {"[a]: 1", "f:1: a key must be plain text"},
        {"a: &a [0,0,0,0,0,0,0,0]\nb: &b [*a,*a,*a,*a,*a,*a,*a,*a]\nc: &c [*b,*b,*b,*b,*b,*b]\n"
         "d: &d [*c,*c,*c,*c,*c,*c,*c,*c]\ne: &e [*d,*d,*d,*d,*d,*d,*d,*d]\n"
         "f: [*e,*e,*e,*e,*e,*e,*e,*e]",
         "f:6: more than 200000 values"},
    };
    for (size_t i = 0; i < TW_LEN(cases); i++) {
        cr_assert_null(parse(cases[i][0]));
        cr_assert(tw_str_starts(tw_str_of(err.text), cases[i][1]), "%s", err.text);
    }
    char deep[200] = {0};
    cr_assert_null(parse(memset(deep, '[', sizeof deep - 1)));
    cr_assert_str_eq(err.text, "f:1: nested more than 64 deep");
}

Test(yaml, an_unknown_key_is_listed_against_the_known)
{
    cr_assert_eq(tw_yaml_expect_keys(parse("a: 1\nc: 2"), (const char *[]){"a", "b", NULL}, &err),
                 TW_FATAL);
    cr_assert_str_eq(err.text, "f:2: \"c\" is not one of a, b");
}
