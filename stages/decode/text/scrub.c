#include "decode/text/scrub.h"

#include "base/typed.h"
#include "base/utf8.h"

#define ESC '\x1B'
#define LONGEST_COMMAND_BYTES 2048
#define FENCE "```"
#define NUMBERED_ENTITY "&#"
#define LINE_SEPARATOR "\u2028"
#define NEXT_LINE "\xC2\x85"
/* How U+2000 to U+203F start. One literal stands for all, since each costs time at start-up. */
#define PUNCTUATION "\xE2\x80"
#define NO_BREAK_SPACE 0xA0

static const struct trace {
    const char *text;
    const char *meant; /* NULL for the start of an escape sequence */
} traces[] = {
    {"←["},      /* a Windows console */
    {"␛["},      /* an editor */
    {"\uFFFD["}, /* a web page */
    {"^[["},     /* cat -v */
    {"ESC["},    /* less */
    {"#033["},   /* rsyslog */
    /* Quoted strings. */
    {"\\033["},
    {"\\x1b["},
    {"\\x1B["},
    {"\\u001b["},
    {"\\u001B["},
    /* Web pages and editors. */
    {"\u00A0", " "},
    {"\u202F", " "},
    {"\u2007", " "},
    {"\u2002", " "},
    {"\u2003", " "},
    {"\u2009", " "},
    {"\u2010", "-"},
    {"\u2011", "-"},
    {"\uFEFF", ""},
    {"\u200B", ""},
    /* Word processors and mail programs, which make a dash only of a hyphen after a blank. */
    {" –", " -"},
    {" —", " -"},
    {"‘", "'"},
    {"’", "'"},
    {"“", "\""},
    {"”", "\""},
    {"„", "\""},
    /* A page's source. */
    {"&quot;", "\""},
    {"&apos;", "'"},
    {"&lt;", "<"},
    {"&gt;", ">"},
    {"&amp;", "&"},
    {"&nbsp;", " "},
};

/* Those that no fixed text replaces. */
static const char *const other_traces[] = {NUMBERED_ENTITY, "^M\n", NEXT_LINE, NULL};

const char *tw_pasting_trace(size_t index)
{
    if (index >= TW_LEN(traces))
        return other_traces[index - TW_LEN(traces)];
    return strstr(traces[index].text, PUNCTUATION) ? PUNCTUATION : traces[index].text;
}

struct tw_str tw_windows_spelling(struct tw_str text, struct tw_arena *arena)
{
    char *out = tw_arena_alloc(arena, text.len);
    for (size_t i = 0; i < text.len; i++) {
        bool after_blank = i && text.ptr[i - 1] == ' ';
        bool opens = i == 0 || after_blank;
        out[i] = text.ptr[i];
        if (out[i] == '"')
            out[i] = opens ? '\x93' : '\x94';
        else if (out[i] == '\'')
            out[i] = opens ? '\x91' : '\x92';
        else if (out[i] == '-' && after_blank)
            out[i] = '\x96';
    }
    return (struct tw_str){out, text.len};
}

size_t tw_find_windows_space(struct tw_str text)
{
    for (size_t at = 0; at < text.len; at++) {
        const char *found = memchr(text.ptr + at, NO_BREAK_SPACE, text.len - at);
        if (!found)
            break;
        at = (size_t)(found - text.ptr);
        if (at == 0 || (uint8_t)found[-1] < 0x80)
            return at;
    }
    return TW_NOT_FOUND;
}

static size_t skip_range(struct tw_str s, size_t at, char lowest, char highest)
{
    while (at < s.len && s.ptr[at] >= lowest && s.ptr[at] <= highest)
        at++;
    return at;
}

/* A title or a link runs to a bell, or to the escape sequence that ends it. */
static size_t command_len(struct tw_str s)
{
    for (size_t at = 2; at < TW_MIN(s.len, LONGEST_COMMAND_BYTES) && s.ptr[at] != '\n'; at++)
        if (s.ptr[at] == '\a' || s.ptr[at] == ESC)
            return at + (s.ptr[at] == '\a');
    return 2;
}

/* The length of the sequence that starts `s`, by ECMA-48: parameters, intermediates, a final. */
static size_t sequence_len(struct tw_str s)
{
    if (tw_str_starts(s, "\x1B]"))
        return command_len(s);
    size_t at = tw_str_starts(s, "\x1B[") ? skip_range(s, 2, '0', '?') : 1;
    at = skip_range(s, at, '!', '/');
    return at + (at < s.len && s.ptr[at] >= '0' && s.ptr[at] <= '~');
}

struct tw_str tw_scrub_escapes(struct tw_str text, struct tw_arena *arena)
{
    const char *escape = text.len ? memchr(text.ptr, ESC, text.len) : NULL;
    if (!escape)
        return text;
    char *start = tw_arena_alloc(arena, text.len);
    char *out = start;
    for (; escape; escape = memchr(text.ptr, ESC, text.len)) {
        size_t plain = (size_t)(escape - text.ptr);
        out = mempcpy(out, text.ptr, plain);
        text = tw_str_skip(text, plain + sequence_len(tw_str_skip(text, plain)));
    }
    out = mempcpy(out, text.ptr, text.len);
    return (struct tw_str){start, (size_t)(out - start)};
}

/* What only looks like the start of a sequence, such as the pattern ^[[:alpha:]], is left alone. */
static bool eat_visible_sequence(struct tw_str *s)
{
    size_t at = skip_range(*s, 0, '0', '?');
    if (at == s->len || !s->ptr[at] || !strchr("mKJABCDGHhl", s->ptr[at]) || s->ptr[0] == ':')
        return false;
    *s = tw_str_skip(*s, at + 1);
    return true;
}

static const struct trace *eat_trace(struct tw_str *s, bool keep_quotes)
{
    for (const struct trace *trace = traces; trace < traces + TW_LEN(traces); trace++) {
        struct tw_str rest = *s;
        if (s->ptr[0] == trace->text[0] && tw_eat(&rest, trace->text) &&
            !(keep_quotes && tw_str_is(tw_str_of(trace->meant), "\"")) &&
            (trace->meant || eat_visible_sequence(&rest))) {
            *s = rest;
            return trace;
        }
    }
    return NULL;
}

/* "&#39;" or "&#x27;". */
static bool eat_numbered_entity(struct tw_str *s, struct tw_buf *out)
{
    struct tw_str rest = *s;
    uint64_t code;
    if (!tw_eat(&rest, NUMBERED_ENTITY))
        return false;
    bool is_hex = tw_eat(&rest, "x") || tw_eat(&rest, "X");
    if (!(is_hex ? tw_eat_hex : tw_eat_u64)(&rest, &code) || !tw_eat(&rest, ";") || code == 0 ||
        code > UINT32_MAX)
        return false;
    tw_utf8_add_code(out, code == NO_BREAK_SPACE ? ' ' : (uint32_t)code);
    *s = rest;
    return true;
}

static bool is_odd(char c)
{
    return (uint8_t)(c - ' ') > '~' - ' ' || c == '^' || c == '#' || c == '\\' || c == '&';
}

static bool may_start_trace(char c)
{
    return is_odd(c) || c == ' ' || c == 'E';
}

bool tw_is_surely_clean(struct tw_str text)
{
    bool odd = false;
    for (size_t i = 0; i < text.len; i++)
        odd |= is_odd(text.ptr[i]) || text.ptr[i] == '<' || text.ptr[i] == '`';
    return !odd && !tw_str_contains(text, "ESC[");
}

struct tw_str tw_scrub_pasting(struct tw_str text, struct tw_arena *arena)
{
    /* Beside straight quotes, as in a string of JSON, curly ones are meant. */
    bool keep_quotes = tw_str_contains(text, "\"");
    /* A page's source would have escaped this too, so beside it entities are meant. */
    bool keep_entities = tw_str_contains(text, "<");
    struct tw_buf marked = {0};
    tw_eat_suffix(&text, "^M");
    /* UTF-16 that was appended to UTF-8 has lost its NULs by now, but not its byte-order mark. */
    if (!tw_eat(&text, "\xFF\xFE"))
        tw_eat(&text, "\xFE\xFF");
    tw_add_windows_marks(&marked, text);
    text = tw_buf_str(&marked);
    /* Nothing is shorter than what it stands for, so the buffer never leaves the arena. */
    struct tw_buf out = {.data = tw_arena_alloc(arena, text.len + 1), .cap = text.len + 1};
    while (text.len) {
        bool is_meant = !may_start_trace(text.ptr[0]) || (keep_entities && text.ptr[0] == '&');
        const struct trace *trace = is_meant ? NULL : eat_trace(&text, keep_quotes);
        if (trace) {
            tw_buf_add_text(&out, trace->meant);
        } else if (is_meant || !eat_numbered_entity(&text, &out)) {
            tw_buf_add_char(&out, text.ptr[0]);
            text = tw_str_skip(text, 1);
        }
    }
    tw_buf_free(&marked);
    return tw_buf_str(&out);
}

bool tw_scrub_separators(struct tw_str *line, struct tw_arena *arena)
{
    size_t first = TW_MIN(tw_str_find(*line, LINE_SEPARATOR), tw_str_find(*line, NEXT_LINE));
    if (first == TW_NOT_FOUND || tw_str_count(tw_str_take(*line, first), '"') % 2)
        return false;
    char *out = tw_arena_alloc(arena, line->len + 1);
    size_t len = 0;
    for (struct tw_str rest = *line; rest.len; len++) {
        bool separates = tw_eat(&rest, LINE_SEPARATOR) || tw_eat(&rest, NEXT_LINE);
        out[len] = (char)(separates ? '\n' : rest.ptr[0]);
        rest = tw_str_skip(rest, !separates);
    }
    if (out[len - 1] != '\n')
        out[len++] = '\n';
    *line = (struct tw_str){out, len};
    return true;
}

/* A chat puts a fence on the first and last line of the text. One with only the name of a language
 * is a line of its own, and stays. */
static struct tw_str without_fences(struct tw_str line)
{
    struct tw_str rest = line;
    if (tw_eat(&rest, FENCE) && skip_range(rest, 0, 'a', 'z') < tw_str_trim(rest).len)
        line = rest;
    if (line.len > strlen(FENCE) && tw_eat_suffix(&rest, FENCE) && tw_str_trim(rest).len)
        line.len -= strlen(FENCE);
    return line;
}

struct tw_str tw_scrub_quoting(struct tw_str line)
{
    struct tw_str rest = tw_str_skip(line, skip_range(line, 0, ' ', ' '));
    while (tw_eat(&rest, ">")) {
        tw_eat(&rest, " ");
        line = rest;
    }
    if (rest.len > 2 && rest.ptr[0] == '`' && rest.ptr[1] != '`' && tw_str_ends(rest, "`"))
        return (struct tw_str){rest.ptr + 1, rest.len - 2};
    return without_fences(line);
}
