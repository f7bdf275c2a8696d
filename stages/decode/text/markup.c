#include "decode/text/markup.h"

#include <ctype.h>

#include "base/buf.h"

#define LONGEST_TAG_BYTES 2048

enum layout { INLINE, CELL, BLOCK, BREAK };

/* clang-format off */
static const struct element {
    const char *name;
    enum layout layout;
} elements[] = {
    {"span"}, {"a"}, {"b"}, {"i"}, {"u"}, {"em"}, {"strong"}, {"mark"}, {"font"}, {"code"},
    {"samp"}, {"tt"}, {"time"}, {"wbr"},
    {"br", BREAK}, {"td", CELL}, {"th", CELL},
    {"pre", BLOCK}, {"div", BLOCK}, {"p", BLOCK}, {"textarea", BLOCK}, {"details", BLOCK},
    {"h1", BLOCK}, {"h2", BLOCK}, {"h3", BLOCK}, {"li", BLOCK}, {"ol", BLOCK}, {"ul", BLOCK},
    {"tr", BLOCK}, {"tbody", BLOCK}, {"table", BLOCK}, {"body", BLOCK}, {"html", BLOCK},
    /* A report of tests in JUnit's XML. */
    {"testsuites", BLOCK}, {"testsuite", BLOCK}, {"testcase", BLOCK}, {"failure", BLOCK},
    {"system-out", BLOCK}, {"system-err", BLOCK},
};
/* clang-format on */

struct tag {
    const struct element *element;
    bool closes;
    struct tw_str attributes;
};

static const struct element *eat_element(struct tw_str *s)
{
    int initial = s->len ? tolower((uint8_t)s->ptr[0]) : 0;
    if (!isalpha(initial))
        return NULL;
    size_t len = 0;
    while (len < s->len && (isalnum((uint8_t)s->ptr[len]) || s->ptr[len] == '-'))
        len++;
    struct tw_str name = tw_str_take(*s, len);
    *s = tw_str_skip(*s, len);
#pragma GCC unroll 64 /* which makes the initials constants */
    for (size_t i = 0; i < TW_LEN(elements); i++)
        if (initial == elements[i].name[0] && tw_str_is_nocase(name, elements[i].name))
            return &elements[i];
    return NULL;
}

/* Up to the tag's end, which a quoted value may hide. False if it has none. */
static bool eat_attributes(struct tw_str *s, struct tw_str *attributes)
{
    char quote = 0;
    for (size_t i = 0; i < TW_MIN(s->len, LONGEST_TAG_BYTES) && s->ptr[i] != '<'; i++) {
        char c = s->ptr[i];
        if (c == '>' && !quote) {
            *attributes = tw_str_take(*s, i);
            *s = tw_str_skip(*s, i + 1);
            return true;
        }
        if (c == quote)
            quote = 0;
        else if (!quote && (c == '"' || c == '\''))
            quote = c;
    }
    return false;
}

/* Words without a value, as in Python's <code object f at 0x7f>, are no attributes. */
static bool eat_tag(struct tw_str *s, struct tag *tag)
{
    struct tw_str rest = *s;
    if (!tw_eat(&rest, "<"))
        return false;
    tag->closes = tw_eat(&rest, "/");
    tag->element = eat_element(&rest);
    if (!tag->element || !eat_attributes(&rest, &tag->attributes))
        return false;
    tw_eat_suffix(&tag->attributes, "/");
    if (tw_str_trim(tag->attributes).len &&
        !(tw_is_space(tag->attributes.ptr[0]) && tw_str_contains(tag->attributes, "=")))
        return false;
    *s = rest;
    return true;
}

static struct tw_str eat_up_to_bracket(struct tw_str *s)
{
    const char *bracket = s->len ? memchr(s->ptr, '<', s->len) : NULL;
    struct tw_str text = bracket ? tw_str_take(*s, (size_t)(bracket - s->ptr)) : *s;
    *s = tw_str_skip(*s, text.len);
    return text;
}

size_t tw_find_tag(struct tw_str text)
{
    struct tw_str rest = text;
    for (eat_up_to_bracket(&rest); rest.len; eat_up_to_bracket(&rest)) {
        size_t at = text.len - rest.len;
        tw_eat(&rest, "<");
        tw_eat(&rest, "/");
        if (eat_element(&rest))
            return at;
    }
    return TW_NOT_FOUND;
}

/* A bare start tag inside a line could be a template's argument, so it proves nothing. A page
 * escapes every other "<", unless it only put tags around each line. */
static bool is_markup(struct tw_str line)
{
    bool proven = false, at_edge = false, has_bare_bracket = false;
    line = tw_str_trim(line);
    struct tw_str rest = line;
    for (eat_up_to_bracket(&rest); rest.len; eat_up_to_bracket(&rest)) {
        bool first = rest.len == line.len;
        struct tag tag;
        if (!eat_tag(&rest, &tag)) {
            has_bare_bracket = true;
            rest = tw_str_skip(rest, 1);
        } else if (first || tag.closes || tag.attributes.len || tag.element->layout == BREAK) {
            proven = true;
            at_edge |= first || tag.element->layout == BLOCK ||
                       (rest.len == 0 && tag.element->layout == BREAK);
        }
    }
    /* As after a page's head, on the same line. */
    at_edge |= tw_str_contains(line, "><pre>");
    return (proven && !has_bare_bracket) || at_edge;
}

/* The numbers in a viewer's margin are no part of the log. */
static void skip_line_number(const struct tag *tag, struct tw_str *rest)
{
    if (!tw_str_contains(tag->attributes, "line-num") &&
        !tw_str_contains(tag->attributes, "lineno"))
        return;
    struct tw_str after = *rest;
    uint64_t number;
    if (tw_str_to_u64(tw_str_trim(eat_up_to_bracket(&after)), &number))
        *rest = after;
}

static bool is_in_line(const struct tw_buf *shown)
{
    return shown->len && shown->data[shown->len - 1] != '\n';
}

static void lay_out(const struct tag *tag, struct tw_buf *shown)
{
    enum layout layout = tag->element->layout;
    if (layout == BREAK || (layout == BLOCK && is_in_line(shown)))
        tw_buf_add_char(shown, '\n');
    else if (layout == CELL && !tag->closes && is_in_line(shown))
        tw_buf_add_char(shown, '\t');
}

/* The blanks before a block indent the source, and those before anything else the log. */
static struct tw_str without_source_indent(struct tw_str line)
{
    struct tw_str rest = line;
    tw_eat_spaces(&rest);
    struct tw_str after = rest;
    struct tag tag;
    return eat_tag(&after, &tag) && tag.element->layout != INLINE ? rest : line;
}

/* Tags in the strings of JSON or CSV are content. A page that leaves quotes unescaped still has a
 * tag at the line's end, or at the start of the first string. */
static bool is_data(struct tw_str line)
{
    line = tw_str_trim(line);
    tw_eat(&line, "[");
    if (tw_eat(&line, "{"))
        tw_eat_spaces(&line);
    return tw_eat(&line, "\"") && !tw_str_starts(line, "<") && !tw_str_ends(line, ">");
}

bool tw_strip_markup(struct tw_str *line, struct tw_arena *arena)
{
    if (is_data(*line) || !is_markup(*line))
        return false;
    struct tw_buf shown = {0};
    for (struct tw_str rest = without_source_indent(*line); rest.len;) {
        struct tag tag;
        if (eat_tag(&rest, &tag)) {
            lay_out(&tag, &shown);
            skip_line_number(&tag, &rest);
            tw_eat(&rest, "<![CDATA[");
        } else if (tw_eat(&rest, "<")) {
            tw_buf_add_char(&shown, '<');
        }
        struct tw_str text = eat_up_to_bracket(&rest);
        if (tw_str_starts(rest, "</"))
            tw_eat_suffix(&text, "]]>");
        tw_buf_add(&shown, text);
    }
    if (is_in_line(&shown))
        tw_buf_add_char(&shown, '\n');
    *line = tw_arena_copy(arena, tw_buf_str(&shown));
    tw_buf_free(&shown);
    return true;
}
