#include "core/option.h"

#include <assert.h>
#include <ctype.h>

#include "base/clock.h"
#include "base/units.h"

static const struct {
    const char *value_name, *expected;
} types[] = {
    [TW_OPT_FLAG] = {NULL, "true or false"},
    [TW_OPT_TEXT] = {"TEXT", "text"},
    [TW_OPT_LIST] = {"TEXT", "text"},
    [TW_OPT_CHOICE] = {"NAME", "one of "},
    [TW_OPT_COUNT] = {"N", "a whole number"},
    [TW_OPT_REAL] = {"X", "a number such as 0.7"},
    [TW_OPT_SIZE] = {"SIZE", "a size such as 64KiB or 2GiB"},
    [TW_OPT_DURATION] = {"TIME", "a duration such as 250ms, 30s or 7d"},
    [TW_OPT_TIME] = {"WHEN", "a time such as 2026-03-03T09:15:00Z, 2026-03-03, -2h or now"},
};

static bool parse_choice(const char *const *choices, struct tw_str text, int *index)
{
    for (*index = 0; choices[*index]; ++*index)
        if (tw_str_is_nocase(text, choices[*index]))
            return true;
    return false;
}

static bool parse_flag(struct tw_str text, bool *on)
{
    static const char *const off_then_on[] = {"false", "true", "0",  "1", "no",
                                              "yes",   "off",  "on", NULL};
    int index;
    bool known = parse_choice(off_then_on, text, &index);
    *on = index % 2;
    return known;
}

static bool parse_time(struct tw_str text, int64_t *time_us)
{
    int64_t ago_us = 0;
    if (tw_str_is(text, "now") || (tw_eat(&text, "-") && tw_parse_duration(text, &ago_us))) {
        *time_us = tw_clock_wall_us() - ago_us;
        return true;
    }
    return tw_eat_time(&text, time_us) && text.len == 0;
}

static bool parse(const struct tw_option *option, void *field, const char *value)
{
    struct tw_str text = tw_str_trim(tw_str_of(value));
    switch (option->type) {
    case TW_OPT_FLAG:
        return parse_flag(text, field);
    case TW_OPT_TEXT:
        *(const char **)field = *value ? value : NULL;
        return true;
    case TW_OPT_LIST:
        TW_VEC_PUSH((struct tw_texts *)field, value);
        return true;
    case TW_OPT_CHOICE:
        return parse_choice(option->choices, text, field);
    case TW_OPT_COUNT:
        return tw_eat_i64(&text, field) && text.len == 0;
    case TW_OPT_REAL:
        return tw_str_to_double(text, field);
    case TW_OPT_SIZE:
        return tw_parse_size(text, field);
    case TW_OPT_DURATION:
        return tw_parse_duration(text, field);
    case TW_OPT_TIME:
        return parse_time(text, field);
    }
    return false;
}

static double magnitude(const struct tw_option *option, const void *field)
{
    switch (option->type) {
    case TW_OPT_COUNT:
    case TW_OPT_DURATION:
        return (double)*(const int64_t *)field;
    case TW_OPT_SIZE:
        return (double)*(const size_t *)field;
    case TW_OPT_REAL:
        return *(const double *)field;
    default:
        return option->min;
    }
}

static enum tw_status out_of_range(const struct tw_option *option, const char *text,
                                   const char *side, double bound, struct tw_error *err)
{
    if (option->type == TW_OPT_SIZE || option->type == TW_OPT_DURATION) {
        struct tw_shown shown = option->type == TW_OPT_SIZE ? tw_show_size((uint64_t)bound)
                                                            : tw_show_duration((int64_t)bound);
        return tw_fail(err, TW_FATAL, "%s is out of range: at %s %s", text, side, shown.text);
    }
    return tw_fail(err, TW_FATAL, "%s is out of range: at %s %.10g", text, side, bound);
}

static void list_choices(const struct tw_option *option, struct tw_buf *out)
{
    for (size_t i = 0; option->choices && option->choices[i]; i++)
        tw_buf_printf(out, "%s%s", i ? ", " : "", option->choices[i]);
}

enum tw_status tw_option_store(const struct tw_option *option, void *object, const char *text,
                               struct tw_error *err)
{
    void *field = (char *)object + option->offset;
    if (!parse(option, field, text)) {
        struct tw_buf choices = {0};
        list_choices(option, &choices);
        tw_error_set(err, "\"%s\" is not %s%s", text, types[option->type].expected,
                     tw_buf_cstr(&choices));
        tw_buf_free(&choices);
        return TW_FATAL;
    }
    double value = magnitude(option, field);
    if (value < option->min)
        return out_of_range(option, text, "least", option->min, err);
    if (option->max > 0 && value > option->max)
        return out_of_range(option, text, "most", option->max, err);
    return TW_OK;
}

void *tw_option_set_new(const struct tw_option_set *set)
{
    void *object = tw_alloc(set->object_size);
    for (const struct tw_option *option = set->options; option && option->name; option++) {
        struct tw_error err;
        enum tw_status status =
            option->initial ? tw_option_store(option, object, option->initial, &err) : TW_OK;
        assert(status == TW_OK);
    }
    return object;
}

void tw_option_set_free(const struct tw_option_set *set, void *object)
{
    for (const struct tw_option *option = set->options; object && option && option->name; option++)
        if (option->type == TW_OPT_LIST)
            TW_VEC_FREE((struct tw_texts *)((char *)object + option->offset));
    free(object);
}

const struct tw_option *tw_option_set_find(const struct tw_option_set *set, struct tw_str name)
{
    for (const struct tw_option *option = set->options; option && option->name; option++)
        if (tw_str_is(name, option->name))
            return option;
    return NULL;
}

static bool is_on_by_default(const struct tw_option *option)
{
    return option->type == TW_OPT_FLAG && tw_str_is(tw_str_of(option->initial), "true");
}

void tw_option_synopsis(const struct tw_option *option, struct tw_buf *out)
{
    if (option->letter)
        tw_buf_printf(out, "-%c, ", option->letter);
    tw_buf_printf(out, "--%s%s", is_on_by_default(option) ? "[no-]" : "", option->name);
    if (option->type != TW_OPT_FLAG)
        tw_buf_printf(out, " %s",
                      option->value_name ? option->value_name : types[option->type].value_name);
}

void tw_option_describe(const struct tw_option *option, struct tw_buf *out)
{
    tw_buf_add_text(out, option->help);
    tw_buf_add_text(out, option->choices ? ": " : "");
    list_choices(option, out);
    if (option->type == TW_OPT_LIST)
        tw_buf_add_text(out, "; may be repeated");
    if (option->initial)
        tw_buf_printf(out, " (default: %s)", is_on_by_default(option) ? "on" : option->initial);
}

void tw_option_variable(const struct tw_option *option, struct tw_buf *out)
{
    tw_buf_add_text(out, "TW_");
    for (const char *c = option->name; *c; c++)
        tw_buf_add_char(out, (char)(*c == '-' ? '_' : toupper((unsigned char)*c)));
}
