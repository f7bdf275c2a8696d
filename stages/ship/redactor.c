#include "ship/redactor.h"

#define BEFORE_BYTES ((ptrdiff_t)sizeof(((struct tw_redactor *)0)->before))
#define WIDEST_CHARACTER_BYTES 4
/* Linux allows a variable 128 KiB. Past that, a header that was cut short hides no more lines. */
#define LONGEST_VARIABLE_BYTES TW_KIB(384)

/* A chunk, and at negative indexes what came before it. */
struct view {
    const char *before, *bytes;
    ptrdiff_t len;
};

static char byte_at(const struct view *v, ptrdiff_t at)
{
    return (char)(at < 0 ? v->before[BEFORE_BYTES + at] : v->bytes[at]);
}

/* Moves to the next character in the direction of `step`, and gives it; 0 if there is none. */
static char step_to_character(const struct view *v, ptrdiff_t *at, int step)
{
    for (int tries = 0; tries < WIDEST_CHARACTER_BYTES; tries++) {
        *at += step;
        if (*at < -BEFORE_BYTES || *at >= v->len)
            break;
        if (byte_at(v, *at))
            return byte_at(v, *at);
    }
    return 0;
}

/* Both keys have one V, which is rare enough to search for. Gives the key's first and last byte. */
static bool has_key_around(const struct view *v, ptrdiff_t at, const char *key, ptrdiff_t *first,
                           ptrdiff_t *last)
{
    const char *anchor = strchr(key, 'V');
    *first = *last = at;
    for (const char *c = anchor + 1; *c; c++)
        if (step_to_character(v, last, 1) != *c)
            return false;
    for (const char *c = anchor; c > key; c--)
        if (step_to_character(v, first, -1) != c[-1])
            return false;
    return true;
}

static bool is_indentation(char c)
{
    return tw_is_space(c) || c == '>';
}

/* Behind any other prefix, the header's next key could not be told from more of a value. */
static bool starts_line(const struct view *v, ptrdiff_t at)
{
    const int deepest = 32;
    for (int depth = 0; depth < deepest; depth++) {
        char c = step_to_character(v, &at, -1);
        if (c == '\n' || c == '\r')
            return true;
        if (!is_indentation(c))
            break;
    }
    return false;
}

static ptrdiff_t find_anchor(const struct view *v, ptrdiff_t at)
{
    for (; at < 0; at++)
        if (byte_at(v, at) == 'V')
            return at;
    const char *found = memchr(v->bytes + at, 'V', (size_t)(v->len - at));
    return found ? found - v->bytes : v->len;
}

/* Gives the place after the next "EnvVar=" that ends in the chunk, or the chunk's end. */
static ptrdiff_t seek_variable(struct tw_redactor *r, const struct view *v, ptrdiff_t from)
{
    ptrdiff_t first;
    ptrdiff_t last;
    ptrdiff_t at = from ? from : -(ptrdiff_t)sizeof "Version=" * WIDEST_CHARACTER_BYTES;
    for (; (at = find_anchor(v, at)) < v->len; at++) {
        if (has_key_around(v, at, "EnvVar=", &first, &last) && last >= 0) {
            r->state = TW_IN_NAME;
            r->runs_on = r->in_atp && starts_line(v, first);
            r->spent = 0;
            return last + 1;
        }
        r->in_atp |= has_key_around(v, at, "TraceFileVersion=", &first, &last) && last >= 0;
    }
    return v->len;
}

/* A line that starts like one of these is let through for as long as it does. */
static void follow_key(struct tw_redactor *r, char c)
{
    static const char *const keys[] = {
        "EnvVar=",          "UserTimer=",      "OS Version=", "DisplayName=",
        "HSAExcludedAPIs=", "CLExcludedAPIs=", "====="};
    if (r->key_len == 0 && is_indentation(c))
        return;
    r->key[r->key_len++] = c;
    for (size_t i = 0; i < TW_LEN(keys); i++) {
        if (strncmp(keys[i], r->key, r->key_len) != 0)
            continue;
        if (keys[i][r->key_len] == '\0') {
            r->state = i == 0 ? TW_IN_NAME : TW_OUTSIDE;
            r->spent = 0;
        }
        return;
    }
    r->state = TW_IN_VALUE;
}

static void take_byte(struct tw_redactor *r, char *c)
{
    if (*c == '\n' || *c == '\r') {
        r->state =
            r->runs_on && r->spent++ < LONGEST_VARIABLE_BYTES ? TW_AFTER_LINE_FEED : TW_OUTSIDE;
        r->key_len = 0;
        return;
    }
    bool in_name = r->state == TW_IN_NAME;
    r->spent++;
    if (r->state == TW_AFTER_LINE_FEED)
        follow_key(r, *c);
    if (r->state == TW_IN_VALUE)
        *c = TW_FILLER;
    else if (in_name && *c == '=')
        r->state = TW_IN_VALUE;
}

void tw_redact(struct tw_redactor *redactor, char *bytes, size_t len)
{
    if (len == 0)
        return;
    struct view view = {redactor->before, bytes, (ptrdiff_t)len};
    for (ptrdiff_t at = 0; at < view.len;) {
        if (redactor->state == TW_OUTSIDE)
            at = seek_variable(redactor, &view, at);
        else if (bytes[at++])
            take_byte(redactor, &bytes[at - 1]);
    }
    size_t added = TW_MIN(len, sizeof redactor->before);
    size_t kept = sizeof redactor->before - added;
    memmove(redactor->before, redactor->before + added, kept);
    memcpy(redactor->before + kept, bytes + len - added, added);
}
