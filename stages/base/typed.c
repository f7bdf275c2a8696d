#include "base/typed.h"

#include "base/alloc.h"
#include "base/utf8.h"

#define LARGEST_SECRET_BYTES TW_MIB(1)

/* Longer ones come before their prefixes. */
static const struct {
    const char *saved, *meant;
} habits[] = {
    {"\r\n", "\n"}, {"\r", "\n"}, {"\u00A0", " "}, {"\u202F", " "}, {"\u200B", ""}, {"\uFEFF", ""},
};

static const char *eat_habit(struct tw_str *text)
{
    for (size_t i = 0; i < TW_LEN(habits); i++)
        if (text->ptr[0] == habits[i].saved[0] && tw_eat(text, habits[i].saved))
            return habits[i].meant;
    return NULL;
}

void tw_add_windows_marks(struct tw_buf *out, struct tw_str s)
{
    static const char *const marks[UINT8_MAX + 1] = {
        [0x84] = "„", [0x91] = "‘", [0x92] = "’", [0x93] = "“",
        [0x94] = "”", [0x96] = "–", [0x97] = "—", [0xA0] = "\u00A0",
    };
    while (s.len) {
        size_t valid = tw_utf8_valid_len(s);
        const char *mark = valid < s.len ? marks[(uint8_t)s.ptr[valid]] : NULL;
        tw_buf_add(out, tw_str_take(s, mark ? valid : valid + 1));
        tw_buf_add_text(out, mark);
        s = tw_str_skip(s, valid + 1);
    }
}

void tw_add_typed_text(struct tw_buf *out, struct tw_str saved)
{
    struct tw_buf decoded = {0};
    struct tw_buf marked = {0};
    tw_utf8_add_saved_text(&decoded, saved);
    tw_add_windows_marks(&marked, tw_buf_str(&decoded));
    for (struct tw_str rest = tw_buf_str(&marked); rest.len;) {
        const char *meant = eat_habit(&rest);
        if (meant) {
            tw_buf_add_text(out, meant);
        } else {
            tw_buf_add_char(out, rest.ptr[0]);
            rest = tw_str_skip(rest, 1);
        }
    }
    tw_buf_free(&decoded);
    tw_buf_free(&marked);
}

enum tw_status tw_read_typed_text(struct tw_buf *out, const char *path, size_t limit_bytes,
                                  struct tw_error *err)
{
    struct tw_buf saved = {0};
    enum tw_status status = tw_buf_read_file(&saved, path, limit_bytes, err);
    if (status == TW_OK)
        tw_add_typed_text(out, tw_buf_str(&saved));
    tw_buf_free(&saved);
    return status;
}

char *tw_read_secret(const char *path, struct tw_error *err)
{
    struct tw_buf saved = {0};
    struct tw_buf text = {0};
    char *secret = NULL;
    if (tw_buf_read_file(&saved, path, LARGEST_SECRET_BYTES, err) == TW_OK) {
        tw_utf8_add_saved_text(&text, tw_buf_str(&saved));
        while (text.len && (text.data[text.len - 1] == '\n' || text.data[text.len - 1] == '\r'))
            text.len--;
        secret = tw_str_dup(tw_buf_str(&text));
    }
    tw_buf_free(&saved);
    tw_buf_free(&text);
    return secret;
}

enum tw_status tw_refuse_typography(struct tw_str value, struct tw_error *err)
{
    static const struct {
        const char *mark;
        char meant;
    } marks[] = {{"“", '"'},  {"”", '"'}, {"„", '"'}, {"‘", '\''},
                 {"’", '\''}, {"–", '-'}, {"—", '-'}};
    for (size_t i = 0; i < TW_LEN(marks); i++)
        if (tw_str_starts(value, marks[i].mark))
            return tw_fail(err, TW_FATAL, "%s is a word processor's mark: type %c instead",
                           marks[i].mark, marks[i].meant);
    return TW_OK;
}
