/* Bytes that travel with their length. A tw_str owns nothing and is not NUL-terminated. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct tw_str {
    const char *ptr; /* may be NULL when len is 0 */
    size_t len;
};

#define TW_STR(literal) ((struct tw_str){"" literal, sizeof(literal) - 1})
/* The bytes of an object, as a key. The object must have no padding. */
#define TW_BYTES_OF(object) ((struct tw_str){(const char *)&(object), sizeof(object)})
/* The two arguments of "%.*s". */
#define TW_STR_ARG(s) (int)(s).len, (s).ptr ? (s).ptr : ""
#define TW_NOT_FOUND SIZE_MAX

static inline struct tw_str tw_str_of(const char *text)
{
    return (struct tw_str){text, text ? strlen(text) : 0};
}

/* The first `n` bytes, or all there are. */
static inline struct tw_str tw_str_take(struct tw_str s, size_t n)
{
    return (struct tw_str){s.ptr, n < s.len ? n : s.len};
}

/* What follows the first `n` bytes, or nothing. */
static inline struct tw_str tw_str_skip(struct tw_str s, size_t n)
{
    n = n < s.len ? n : s.len;
    return n ? (struct tw_str){s.ptr + n, s.len - n} : s;
}

static inline bool tw_str_eq(struct tw_str a, struct tw_str b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.ptr, b.ptr, a.len) == 0);
}

static inline bool tw_str_is(struct tw_str s, const char *text)
{
    return tw_str_eq(s, tw_str_of(text));
}

static inline bool tw_str_starts(struct tw_str s, const char *prefix)
{
    return tw_str_is(tw_str_take(s, strlen(prefix)), prefix);
}

static inline bool tw_str_ends(struct tw_str s, const char *suffix)
{
    return s.len >= strlen(suffix) && tw_str_is(tw_str_skip(s, s.len - strlen(suffix)), suffix);
}

static inline bool tw_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool tw_is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* Takes `suffix` off the end of `*s`, if it is there. */
static inline bool tw_eat_suffix(struct tw_str *s, const char *suffix)
{
    bool found = tw_str_ends(*s, suffix);
    s->len -= found ? strlen(suffix) : 0;
    return found;
}

/* The same for `separator` and a decimal number of at most `most`. */
bool tw_eat_last_number(struct tw_str *s, const char *separator, uint64_t most, uint64_t *out);

bool tw_str_is_nocase(struct tw_str s, const char *text);
int tw_str_compare(struct tw_str a, struct tw_str b);
struct tw_str tw_str_trim(struct tw_str s);

/* The position of the first, or last, occurrence of `needle`, or TW_NOT_FOUND. */
size_t tw_str_find(struct tw_str s, const char *needle);
size_t tw_str_find_last(struct tw_str s, const char *needle);
bool tw_str_contains(struct tw_str s, const char *needle);

/* `prefixes` ends with NULL. */
bool tw_starts_with_any(struct tw_str s, const char *const *prefixes);

/* Whether `s` fits a shell pattern, or is the pattern itself: the names of kernels and ranks have
 * brackets in them. */
bool tw_str_fits(struct tw_str s, const char *pattern);

size_t tw_str_count(struct tw_str s, char c);

/* Splits at the first `separator`. Without one it returns false and stores nothing.
 * `before` and `after` may be NULL. */
bool tw_str_cut(struct tw_str s, const char *separator, struct tw_str *before,
                struct tw_str *after);

/* What follows the last slash; and what comes before that, with the slash. */
struct tw_str tw_str_basename(struct tw_str path);
struct tw_str tw_str_folder(struct tw_str path);

/* A NUL-terminated copy, to be released with free(). */
char *tw_str_dup(struct tw_str s);

/* Each of these reads from the front of `*s` and moves past what it read.
 * One that returns false has left `*s` alone. Numbers do not depend on the locale. */
static inline bool tw_eat(struct tw_str *s, const char *literal)
{
    if (!tw_str_starts(*s, literal))
        return false;
    *s = tw_str_skip(*s, strlen(literal));
    return true;
}
void tw_eat_spaces(struct tw_str *s);
bool tw_eat_past(struct tw_str *s, const char *needle);
struct tw_str tw_eat_word(struct tw_str *s); /* skips blanks, then reads up to the next */
struct tw_str tw_eat_field(struct tw_str *s, char separator); /* and the separator, if any */
bool tw_eat_u64(struct tw_str *s, uint64_t *out);             /* decimal; false on overflow */
bool tw_eat_i64(struct tw_str *s, int64_t *out);
bool tw_eat_hex(struct tw_str *s, uint64_t *out);  /* with or without 0x */
bool tw_eat_double(struct tw_str *s, double *out); /* finite and decimal */

/* The whole of `s` as a number. */
bool tw_str_to_u64(struct tw_str s, uint64_t *out);
bool tw_str_to_hex(struct tw_str s, uint64_t *out);
bool tw_str_to_double(struct tw_str s, double *out);
