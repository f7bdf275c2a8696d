#include "base/str.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "base/alloc.h"

bool tw_str_is_nocase(struct tw_str s, const char *text)
{
    return s.len == strlen(text) && (s.len == 0 || strncasecmp(s.ptr, text, s.len) == 0);
}

int tw_str_compare(struct tw_str a, struct tw_str b)
{
    int order = a.len && b.len ? memcmp(a.ptr, b.ptr, TW_MIN(a.len, b.len)) : 0;
    return order ? order : TW_COMPARE(a.len, b.len);
}

struct tw_str tw_str_trim(struct tw_str s)
{
    tw_eat_spaces(&s);
    while (s.len && tw_is_space(s.ptr[s.len - 1]))
        s.len--;
    return s;
}

size_t tw_str_find(struct tw_str s, const char *needle)
{
    const char *at = s.len ? memmem(s.ptr, s.len, needle, strlen(needle)) : NULL;
    return at ? (size_t)(at - s.ptr) : TW_NOT_FOUND;
}

size_t tw_str_find_last(struct tw_str s, const char *needle)
{
    for (size_t end = s.len; end;) {
        const char *at = memrchr(s.ptr, needle[0], end);
        if (!at)
            break;
        end = (size_t)(at - s.ptr);
        if (tw_str_starts(tw_str_skip(s, end), needle))
            return end;
    }
    return TW_NOT_FOUND;
}

bool tw_str_contains(struct tw_str s, const char *needle)
{
    return tw_str_find(s, needle) != TW_NOT_FOUND;
}

bool tw_starts_with_any(struct tw_str s, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (tw_str_starts(s, *prefixes))
            return true;
    return false;
}

bool tw_str_fits(struct tw_str s, const char *pattern)
{
    char *text = tw_str_dup(s);
    bool fits = tw_str_is(s, pattern) || fnmatch(pattern, text, 0) == 0;
    free(text);
    return fits;
}

size_t tw_str_count(struct tw_str s, char c)
{
    /* The compiler turns a loop of a fixed length into vector instructions. */
    enum { STRIDE = 128 };
    size_t count = 0;
    size_t at = 0;
    for (; at + STRIDE <= s.len; at += STRIDE) {
        uint8_t in_stride = 0;
#pragma GCC unroll 8
        for (size_t i = 0; i < STRIDE; i++)
            in_stride = (uint8_t)(in_stride + (s.ptr[at + i] == c));
        count += in_stride;
    }
    for (; at < s.len; at++)
        count += s.ptr[at] == c;
    return count;
}

bool tw_str_cut(struct tw_str s, const char *separator, struct tw_str *before, struct tw_str *after)
{
    size_t at = tw_str_find(s, separator);
    if (at == TW_NOT_FOUND)
        return false;
    if (before)
        *before = tw_str_take(s, at);
    if (after)
        *after = tw_str_skip(s, at + strlen(separator));
    return true;
}

struct tw_str tw_str_basename(struct tw_str path)
{
    size_t slash = tw_str_find_last(path, "/");
    return slash == TW_NOT_FOUND ? path : tw_str_skip(path, slash + 1);
}

struct tw_str tw_str_folder(struct tw_str path)
{
    return tw_str_take(path, path.len - tw_str_basename(path).len);
}

char *tw_str_dup(struct tw_str s)
{
    char *copy = tw_alloc(s.len + 1);
    if (s.len)
        memcpy(copy, s.ptr, s.len);
    return copy;
}

void tw_eat_spaces(struct tw_str *s)
{
    size_t n = 0;
    while (n < s->len && tw_is_space(s->ptr[n]))
        n++;
    *s = tw_str_skip(*s, n);
}

bool tw_eat_past(struct tw_str *s, const char *needle)
{
    return tw_str_cut(*s, needle, NULL, s);
}

struct tw_str tw_eat_word(struct tw_str *s)
{
    tw_eat_spaces(s);
    size_t n = 0;
    while (n < s->len && !tw_is_space(s->ptr[n]))
        n++;
    struct tw_str word = tw_str_take(*s, n);
    *s = tw_str_skip(*s, n);
    return word;
}

struct tw_str tw_eat_field(struct tw_str *s, char separator)
{
    const char *at = s->len ? memchr(s->ptr, separator, s->len) : NULL;
    struct tw_str field = at ? tw_str_take(*s, (size_t)(at - s->ptr)) : *s;
    *s = tw_str_skip(*s, field.len + 1);
    return field;
}

bool tw_eat_u64(struct tw_str *s, uint64_t *out)
{
    uint64_t value = 0;
    size_t n = 0;
    for (; n < s->len && tw_is_digit(s->ptr[n]); n++)
        if (__builtin_mul_overflow(value, 10U, &value) ||
            __builtin_add_overflow(value, (unsigned)(s->ptr[n] - '0'), &value))
            return false;
    if (n == 0)
        return false;
    *out = value;
    *s = tw_str_skip(*s, n);
    return true;
}

bool tw_eat_i64(struct tw_str *s, int64_t *out)
{
    struct tw_str rest = *s;
    bool negative = tw_eat(&rest, "-");
    uint64_t magnitude;
    if (!tw_eat_u64(&rest, &magnitude) || magnitude > INT64_MAX)
        return false;
    *out = negative ? -(int64_t)magnitude : (int64_t)magnitude;
    *s = rest;
    return true;
}

static int hex_digit(char c)
{
    if (tw_is_digit(c))
        return c - '0';
    int lower = c | 0x20;
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

bool tw_eat_hex(struct tw_str *s, uint64_t *out)
{
    struct tw_str rest = *s;
    if (!tw_eat(&rest, "0x"))
        tw_eat(&rest, "0X");
    uint64_t value = 0;
    size_t n = 0;
    for (; n < rest.len && hex_digit(rest.ptr[n]) >= 0; n++) {
        if (value >> 60)
            return false;
        value = value << 4 | (uint64_t)hex_digit(rest.ptr[n]);
    }
    if (n == 0)
        return false;
    *out = value;
    *s = tw_str_skip(rest, n);
    return true;
}

bool tw_eat_double(struct tw_str *s, double *out)
{
    char text[64];
    size_t n = 0;
    for (; n < s->len && n < sizeof text - 1 && s->ptr[n] && strchr("0123456789+-.eE", s->ptr[n]);
         n++)
        text[n] = s->ptr[n];
    text[n] = '\0';

    char *end;
    double value = strtod(text, &end);
    if (end == text || !isfinite(value))
        return false;
    *out = value;
    *s = tw_str_skip(*s, (size_t)(end - text));
    return true;
}

bool tw_str_to_u64(struct tw_str s, uint64_t *out)
{
    return tw_eat_u64(&s, out) && s.len == 0;
}

bool tw_str_to_hex(struct tw_str s, uint64_t *out)
{
    return tw_eat_hex(&s, out) && s.len == 0;
}

bool tw_str_to_double(struct tw_str s, double *out)
{
    return tw_eat_double(&s, out) && s.len == 0;
}

bool tw_eat_last_number(struct tw_str *s, const char *separator, uint64_t most, uint64_t *out)
{
    size_t at = tw_str_find_last(*s, separator);
    uint64_t number;
    if (at == TW_NOT_FOUND || !tw_str_to_u64(tw_str_skip(*s, at + strlen(separator)), &number) ||
        number > most)
        return false;
    s->len = at;
    *out = number;
    return true;
}
