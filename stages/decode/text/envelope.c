/* JSON is read here, not by jansson, which would cost twenty times the rest of a line's handling
 * and refuses the invalid UTF-8 that programs print. */
#include "decode/text/envelope.h"

#include "base/clock.h"
#include "base/utf8.h"

const char *const tw_envelope_traces[] = {"stdout P", "stderr P", "\"log\":", "\"MESSAGE\"", NULL};

/* "2026-03-03T09:15:02.120044712Z stderr F text". The first of the tags is P or F. */
static bool open_cri(struct tw_str text, struct tw_line *line, struct tw_envelope *envelope)
{
    int64_t time_us;
    if (text.len < sizeof "2026-" || text.ptr[4] != '-' || !tw_eat_time(&text, &time_us))
        return false;
    bool is_stderr = tw_eat(&text, " stderr ");
    if (!is_stderr && !tw_eat(&text, " stdout "))
        return false;
    struct tw_str tags = tw_eat_field(&text, ' ');
    struct tw_str tag = tw_eat_field(&tags, ':');
    if (!tw_str_is(tag, "P") && !tw_str_is(tag, "F"))
        return false;
    *envelope = (struct tw_envelope){is_stderr ? TW_STDERR : TW_STDOUT, tw_str_is(tag, "P")};
    line->text = text;
    line->in_container = line->has_time = true;
    line->time_us = time_us;
    return true;
}

/* Gives what stands between the quotes, still escaped. */
static bool eat_string(struct tw_str *s, struct tw_str *content)
{
    if (!tw_eat(s, "\""))
        return false;
    for (size_t from = 0; from < s->len;) {
        const char *quote = memchr(s->ptr + from, '"', s->len - from);
        if (!quote)
            break;
        size_t len = (size_t)(quote - s->ptr);
        size_t backslashes = 0;
        while (backslashes < len && s->ptr[len - 1 - backslashes] == '\\')
            backslashes++;
        if (backslashes % 2 == 0) {
            *content = tw_str_take(*s, len);
            *s = tw_str_skip(*s, len + 1);
            return true;
        }
        from = len + 1;
    }
    return false;
}

static void skip_value(struct tw_str *s)
{
    struct tw_str content;
    for (size_t depth = 0; s->len && (depth || (s->ptr[0] != ',' && s->ptr[0] != '}'));) {
        char c = s->ptr[0];
        depth += c == '{' || c == '[';
        depth -= depth && (c == '}' || c == ']');
        if (c != '"')
            *s = tw_str_skip(*s, 1);
        else if (!eat_string(s, &content))
            *s = TW_STR("");
    }
}

static bool eat_unit(struct tw_str *s, uint64_t *unit)
{
    const size_t digits = 4;
    struct tw_str rest = *s;
    if (!tw_eat(&rest, "\\u") || rest.len < digits ||
        !tw_str_to_hex(tw_str_take(rest, digits), unit))
        return false;
    *s = tw_str_skip(rest, digits);
    return true;
}

static void eat_escape(struct tw_str *s, struct tw_buf *out)
{
    static const char letters[] = "nrtbf";
    uint64_t code;
    uint64_t low;
    if (eat_unit(s, &code)) {
        struct tw_str rest = *s;
        if ((code & 0xFC00) == 0xD800 && eat_unit(&rest, &low) && (low & 0xFC00) == 0xDC00) {
            code = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF));
            *s = rest;
        }
        if (code)
            tw_utf8_add_code(out, (uint32_t)code);
    } else if (s->len > 1) {
        const char *letter = memchr(letters, s->ptr[1], sizeof letters - 1);
        tw_buf_add_char(out, (char)(letter ? "\n\r\t\b\f"[letter - letters] : s->ptr[1]));
        *s = tw_str_skip(*s, 2);
    } else {
        *s = TW_STR("");
    }
}

static struct tw_str unescape(struct tw_str content, struct tw_arena *arena)
{
    /* No escape is shorter than what it stands for, so the buffer never leaves the arena. */
    struct tw_buf out = {.data = tw_arena_alloc(arena, content.len + 1), .cap = content.len + 1};
    while (content.len) {
        const char *backslash = memchr(content.ptr, '\\', content.len);
        size_t plain = backslash ? (size_t)(backslash - content.ptr) : content.len;
        tw_buf_add(&out, tw_str_take(content, plain));
        content = tw_str_skip(content, plain);
        eat_escape(&content, &out);
    }
    return tw_buf_str(&out);
}

/* The journal gives a message with a control character, such as a colour's, as "[27,91,...]". */
static struct tw_str from_numbers(struct tw_str list, struct tw_arena *arena)
{
    char *out = tw_arena_alloc(arena, list.len);
    size_t len = 0;
    while (list.len) {
        uint64_t byte;
        if (!tw_eat_u64(&list, &byte))
            list = tw_str_skip(list, 1);
        else if (byte && byte <= UINT8_MAX)
            out[len++] = (char)byte;
    }
    return (struct tw_str){out, len};
}

/* The members that matter, of Docker's envelope, the journal's and a shipper's. */
enum member {
    LOG,
    STREAM,
    TIME,
    MESSAGE,
    HOST,
    TAG,
    TRANSPORT,
    REALTIME,
    LINE,
    STAMP,
    NODE,
    MEMBERS
};
static const struct {
    const char *name;
    enum member member;
} member_names[] = {
    {"log", LOG},
    {"stream", STREAM},
    {"time", TIME},
    {"MESSAGE", MESSAGE},
    {"_HOSTNAME", HOST},
    {"SYSLOG_IDENTIFIER", TAG},
    {"_TRANSPORT", TRANSPORT},
    {"__REALTIME_TIMESTAMP", REALTIME},
    /* What shippers, and those who pick fields with jq, call a line, its time and its host. */
    {"line", LINE},
    {"message", LINE},
    {"msg", LINE},
    {"timestamp", STAMP},
    {"@timestamp", STAMP},
    {"ts", STAMP},
    {"date", STAMP},
    {"host", NODE},
};

struct members {
    struct tw_str strings[MEMBERS]; /* one that is absent, or is no string, has a NULL `ptr` */
    struct tw_str message_numbers;
    bool has_others;
};

enum writer { NO_WRITER, DOCKER, JOURNAL, SHIPPER };

static bool eat_token(struct tw_str *s, const char *token)
{
    tw_eat_spaces(s);
    bool eaten = tw_eat(s, token);
    tw_eat_spaces(s);
    return eaten;
}

static void note_member(struct members *members, struct tw_str name, struct tw_str string)
{
    for (size_t i = 0; i < TW_LEN(member_names); i++) {
        if (tw_str_is(name, member_names[i].name)) {
            members->has_others |= members->strings[member_names[i].member].ptr != NULL;
            members->strings[member_names[i].member] = string;
            return;
        }
    }
    members->has_others = true;
}

static bool read_members(struct tw_str text, struct members *members)
{
    if (!eat_token(&text, "{"))
        return false;
    do {
        struct tw_str name;
        struct tw_str string = {0};
        if (!eat_string(&text, &name) || !eat_token(&text, ":"))
            return false;
        struct tw_str value = text;
        if (!tw_str_starts(text, "\""))
            skip_value(&text);
        else if (!eat_string(&text, &string))
            return false;
        if (tw_str_starts(value, "[") && tw_str_is(name, "MESSAGE") &&
            !tw_str_contains(tw_str_take(value, value.len - text.len), "\""))
            members->message_numbers = tw_str_take(value, value.len - text.len);
        note_member(members, name, string);
    } while (eat_token(&text, ","));
    return tw_eat(&text, "}");
}

/* An object with other members may be a program's own record, all of which must stay in sight. */
static enum writer writer_of(struct tw_str text, struct members *members)
{
    const struct tw_str *strings = members->strings;
    if (!read_members(text, members))
        return NO_WRITER;
    if (strings[LOG].ptr && strings[STREAM].ptr)
        return DOCKER;
    if ((strings[MESSAGE].ptr || members->message_numbers.ptr) && strings[TRANSPORT].ptr)
        return JOURNAL;
    bool has_one_text = !strings[LOG].ptr != !strings[LINE].ptr;
    return has_one_text && !members->has_others ? SHIPPER : NO_WRITER;
}

bool tw_is_json_envelope(struct tw_str text)
{
    return tw_str_starts(text, "{\"log\":") || writer_of(text, &(struct members){0}) != NO_WRITER;
}

static void open_journal(const struct members *members, struct tw_line *line,
                         struct tw_arena *arena)
{
    const struct tw_str *strings = members->strings;
    uint64_t time_us = 0;
    line->text = strings[MESSAGE].ptr ? unescape(strings[MESSAGE], arena)
                                      : from_numbers(members->message_numbers, arena);
    line->host = strings[HOST];
    line->tag = strings[TAG];
    line->from_kernel = tw_str_is(strings[TRANSPORT], "kernel");
    line->has_time = tw_str_to_u64(strings[REALTIME], &time_us) && time_us <= INT64_MAX;
    line->time_us = line->has_time ? (int64_t)time_us : 0;
}

static void open_docker(struct tw_str *strings, struct tw_line *line, struct tw_envelope *envelope,
                        struct tw_arena *arena)
{
    line->text = unescape(strings[LOG], arena);
    line->in_container = true;
    line->has_time = tw_eat_time(&strings[TIME], &line->time_us);
    envelope->stream = tw_str_is(strings[STREAM], "stderr") ? TW_STDERR : TW_STDOUT;
    envelope->partial = !tw_eat_suffix(&line->text, "\n");
}

static void open_shipped(struct tw_str *strings, struct tw_line *line, struct tw_arena *arena)
{
    line->text = unescape(strings[strings[LOG].ptr ? LOG : LINE], arena);
    tw_eat_suffix(&line->text, "\n");
    line->has_time = tw_eat_time(&strings[strings[TIME].ptr ? TIME : STAMP], &line->time_us);
    line->host = strings[NODE];
}

static bool open_json(struct tw_str text, struct tw_line *line, struct tw_envelope *envelope,
                      struct tw_arena *arena)
{
    struct members members = {0};
    enum writer writer = writer_of(text, &members);
    if (writer == DOCKER)
        open_docker(members.strings, line, envelope, arena);
    else if (writer == JOURNAL)
        open_journal(&members, line, arena);
    else if (writer == SHIPPER)
        open_shipped(members.strings, line, arena);
    return writer == DOCKER || writer == JOURNAL;
}

bool tw_open_envelope(struct tw_line *line, struct tw_envelope *envelope, struct tw_arena *arena)
{
    struct tw_str text = line->text;
    *envelope = (struct tw_envelope){0};
    tw_eat_spaces(&text);
    return tw_str_starts(text, "{") ? open_json(text, line, envelope, arena)
                                    : open_cri(text, line, envelope);
}
