#include <criterion/criterion.h>

#include "decode/json_stream.h"

static struct tw_buf steps;

static void stop(void)
{
    tw_buf_free(&steps);
}

TestSuite(json_stream, .fini = stop);

/* "path=text" for a scalar, "path." for an end and "path!cause" for damage. */
static const char *read_in_pieces(struct tw_str text, size_t piece_bytes)
{
    struct tw_json_stream json = {0};
    struct tw_json_item item;
    enum tw_json_step step = TW_JSON_NEEDS_MORE;
    steps.len = 0;
    for (; text.len && step != TW_JSON_DAMAGED; text = tw_str_skip(text, piece_bytes)) {
        struct tw_str piece = tw_str_take(text, piece_bytes);
        while (step != TW_JSON_DAMAGED && (step = tw_json_next(&json, &piece, &item)))
            tw_buf_printf(&steps, "%.*s%c%.*s ", TW_STR_ARG(item.path), " =.!"[step],
                          TW_STR_ARG(step == TW_JSON_END ? TW_STR("") : item.text));
    }
    tw_json_free(&json);
    return tw_buf_cstr(&steps);
}

Test(json_stream, paths_and_values_do_not_depend_on_the_pieces)
{
    struct tw_str text = TW_STR("x {\"a\": [{\"b/c\": -1.5e3}, \"]\\\"\\\\\", []], \"\": null} y");
    for (size_t size = 1; size <= text.len; size++)
        cr_assert_str_eq(read_in_pieces(text, size),
                         "/a/#/b~c=-1.5e3 /a/#. /a/#=]\\\"\\\\ /a/#. /a. /=null . ");
}

Test(json_stream, damage_is_named)
{
    cr_assert_str_eq(read_in_pieces(TW_STR("{\"a\" 1}"), 3), "/a!expected a colon ");
    cr_assert_str_eq(read_in_pieces(TW_STR("{\"a\":}"), 3), "/a!expected a value ");
    cr_assert_str_eq(read_in_pieces(TW_STR("{\"a\":[1}"), 3),
                     "/a/#=1 /a/#!expected a comma or a closing bracket ");
    char deep[400] = "{\"a\":";
    memset(deep + 5, '[', 300);
    cr_assert(strstr(read_in_pieces(tw_str_of(deep), 7), "!more than 256 levels of nesting"));
}
