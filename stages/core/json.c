#include "core/json.h"

#include <stdio.h>

static bool exceed(struct tw_str before, json_error_t *why, int limit, const char *what)
{
    if (why) {
        size_t feed = tw_str_find_last(before, "\n");
        size_t line_start = feed == TW_NOT_FOUND ? 0 : feed + 1;
        *why = (json_error_t){.line = (int)tw_str_count(before, '\n') + 1,
                              .column = (int)(before.len - line_start) + 1,
                              .position = (int)before.len};
        snprintf(why->text, sizeof why->text, "more than %d %s", limit, what);
    }
    return false;
}

/* Every value but the outermost follows an opening bracket or a comma. */
static bool is_within_limits(struct tw_str text, json_error_t *why)
{
    size_t depth = 0;
    size_t values = 0;
    bool quoted = false;
    for (size_t at = 0; at < text.len; at++) {
        char c = text.ptr[at];
        quoted ^= c == '"';
        if (quoted) {
            at += c == '\\';
            continue;
        }
        bool opens = c == '{' || c == '[';
        depth += opens;
        depth -= depth && (c == '}' || c == ']');
        values += opens || c == ',';
        if (depth > TW_JSON_DEEPEST_NESTING)
            return exceed(tw_str_take(text, at), why, TW_JSON_DEEPEST_NESTING, "levels of nesting");
        if (values > TW_JSON_MOST_VALUES)
            return exceed(tw_str_take(text, at), why, TW_JSON_MOST_VALUES, "values");
    }
    return true;
}

json_t *tw_json_parse(struct tw_str text, size_t flags, json_error_t *why)
{
    return is_within_limits(text, why) ? json_loadb(text.len ? text.ptr : "", text.len, flags, why)
                                       : NULL;
}
