#include "decode/text/transcoder.h"

#include "base/encoding.h"
#include "base/utf8.h"
#include "decode/format.h"

/* UTF-16 has a NUL in each blank and line end. A stretch with none is of a script such as Chinese,
 * or was appended in another encoding; it is judged by so many bytes. */
#define FEWEST_TELLING_BYTES 20
#define MOST_TELLING_BYTES 256
#define DOS_END_OF_FILE '\x1A'

static bool is_utf16(enum tw_encoding encoding)
{
    return encoding == TW_ENCODING_UTF16LE || encoding == TW_ENCODING_UTF16BE;
}

/* The lines of UTF-8 before the first NUL, if they are too many bytes to be UTF-16 by chance.
 * PowerShell's >> appends UTF-16 to any file, and ASCII in that is read by dropping its NULs. */
static size_t leading_utf8_len(struct tw_str head)
{
    const size_t fewest_bytes = 8;
    struct tw_str rest = head;
    struct tw_str lead = tw_eat_field(&rest, '\0');
    size_t last = tw_str_find_last(tw_str_take(lead, tw_utf8_valid_len(lead)), "\n");
    return last != TW_NOT_FOUND && last >= fewest_bytes ? last + 1 : 0;
}

static enum tw_encoding encoding_of(struct tw_str head)
{
    static const enum tw_encoding encodings[] = {
        [TW_NOT_UTF16] = TW_ENCODING_UTF8,
        [TW_UTF16_LITTLE] = TW_ENCODING_UTF16LE,
        [TW_UTF16_BIG] = TW_ENCODING_UTF16BE,
    };
    return leading_utf8_len(head) ? TW_ENCODING_UTF8 : encodings[tw_utf16_order(head)];
}

static struct tw_str from_utf16(struct tw_str *bytes, enum tw_encoding encoding,
                                struct tw_arena *arena)
{
    /* No unit takes more than three bytes, so the buffer never leaves the arena. */
    size_t most = bytes->len / 2 * 3 + 1;
    struct tw_buf out = {.data = tw_arena_alloc(arena, most), .cap = most};
    tw_utf8_add_utf16(&out, bytes, encoding == TW_ENCODING_UTF16BE);
    return tw_buf_str(&out);
}

static bool is_odd_control(char c)
{
    return c != '\0' && (uint8_t)c < ' ' && !(c >= '\a' && c <= '\r') && c != '\x1B';
}

/* UTF-8, or mostly ASCII as in a Windows code page. By their bytes, kana, dots and the rules of
 * boxes are ASCII too, as in "P%P%P%", and India's scripts are half control characters. */
static bool is_8bit_text(struct tw_str bytes, bool is_last)
{
    const size_t line_end_bytes = 4; /* with a byte-order mark and half a character after it */
    size_t blanks = 0, foreign = 0, controls = 0, alternations = 0;
    bool ends_line = is_last;
    for (size_t i = 0; i < bytes.len; i++) {
        char c = bytes.ptr[i];
        if (is_odd_control(c) && c != DOS_END_OF_FILE)
            return false;
        blanks += c == ' ';
        foreign += (uint8_t)c >= 0x80;
        controls += (uint8_t)c < ' ';
        alternations += i >= 2 && c == bytes.ptr[i - 2] && c != bytes.ptr[i - 1];
        ends_line |= (c == '\n' || c == '\r') && i + line_end_bytes >= bytes.len;
    }
    bool is_utf8 = tw_utf8_valid_len(bytes) + 3 >= bytes.len; /* its last character may be cut */
    bool is_line = (ends_line && blanks >= 2) || (is_last && tw_str_ends(bytes, "\n"));
    bool is_telling =
        bytes.len == MOST_TELLING_BYTES || (bytes.len >= FEWEST_TELLING_BYTES && is_line);
    return is_telling && (is_utf8 || foreign <= bytes.len / 8) && controls < bytes.len / 3 &&
           alternations < bytes.len / 3;
}

/* Gives the length of what is surely UTF-16, and sets the encoding if other text follows that: cmd
 * and newer PowerShells append theirs to any file. */
static size_t utf16_len(struct tw_transcoder *t, struct tw_str bytes, bool no_more)
{
    size_t high_byte = t->encoding == TW_ENCODING_UTF16LE;
    for (size_t at = 0; at + 1 < bytes.len;) {
        const char *unit = bytes.ptr + at;
        /* A chunk may end inside a pair of surrogates, which must not move a stretch's start. */
        if (!unit[0] || !unit[1] || ((uint8_t)unit[high_byte] & 0xF8) == 0xD8) {
            at += 2;
            continue;
        }
        struct tw_str stretch = {unit, strnlen(unit, TW_MIN(bytes.len - at, MOST_TELLING_BYTES))};
        bool is_last = at + stretch.len == bytes.len;
        if (is_last && !no_more && stretch.len < MOST_TELLING_BYTES)
            return at;
        stretch.len -= !is_last && stretch.len % 2; /* half a character, such as a line feed */
        if (is_8bit_text(stretch, is_last)) {
            t->encoding = TW_ENCODING_UTF8;
            return at;
        }
        at += stretch.len & ~(size_t)1;
    }
    return bytes.len;
}

static struct tw_str decode_utf16(struct tw_transcoder *t, struct tw_str bytes, bool no_more,
                                  struct tw_arena *arena)
{
    enum tw_encoding encoding = t->encoding;
    size_t len = utf16_len(t, bytes, no_more);
    struct tw_str left = tw_str_take(bytes, len);
    struct tw_str text = from_utf16(&left, encoding, arena);
    struct tw_str rest = tw_str_skip(bytes, len - left.len);
    if (is_utf16(t->encoding)) {
        tw_buf_add(&t->undecoded, rest);
        return text;
    }
    char *both = tw_arena_alloc(arena, text.len + rest.len);
    memcpy(mempcpy(both, text.ptr, text.len), rest.ptr, rest.len);
    return (struct tw_str){both, text.len + rest.len};
}

/* A crash, or a writer that goes on after its file was truncated, leaves runs of NULs. */
static struct tw_str without_nuls(struct tw_str bytes, struct tw_arena *arena)
{
    if (bytes.len == 0 || !memchr(bytes.ptr, '\0', bytes.len))
        return bytes;
    char *out = tw_arena_alloc(arena, bytes.len);
    size_t len = 0;
    for (size_t i = 0; i < bytes.len; i++) {
        out[len] = bytes.ptr[i];
        len += bytes.ptr[i] != '\0';
    }
    return (struct tw_str){out, len};
}

static struct tw_str with_line_feeds(struct tw_str bytes, bool *after_cr, struct tw_arena *arena)
{
    char *out = tw_arena_alloc(arena, bytes.len);
    size_t len = 0;
    for (size_t i = 0; i < bytes.len; i++) {
        char c = bytes.ptr[i];
        if (c != '\n' || !*after_cr)
            out[len++] = (char)(c == '\r' ? '\n' : c);
        *after_cr = c == '\r';
    }
    return (struct tw_str){out, len};
}

static struct tw_str decoded_head(struct tw_str head, struct tw_arena *arena)
{
    enum tw_encoding encoding = encoding_of(head);
    return is_utf16(encoding) ? from_utf16(&head, encoding, arena) : head;
}

/* A text that starts with a progress bar has no line feed either. */
static bool has_cr_for_lf(struct tw_str text)
{
    return tw_str_contains(text, "\r") && !tw_str_contains(text, "\n") &&
           !tw_str_starts(text, "\r") && !tw_str_contains(text, "%|");
}

static void tell_encoding(struct tw_transcoder *t, struct tw_str head, struct tw_arena *arena)
{
    head = tw_str_take(head, TW_SNIFF_BYTES);
    t->encoding = encoding_of(head);
    t->cr_ends_lines = has_cr_for_lf(decoded_head(head, arena));
}

struct tw_str tw_transcode(struct tw_transcoder *t, struct tw_str bytes, bool no_more,
                           struct tw_arena *arena)
{
    if (t->encoding == TW_ENCODING_UNTOLD &&
        t->undecoded.len + bytes.len < (no_more ? 1 : TW_SNIFF_BYTES)) {
        tw_buf_add(&t->undecoded, bytes);
        return TW_STR("");
    }
    if (t->undecoded.len) {
        tw_buf_add(&t->undecoded, bytes);
        bytes = tw_arena_copy(arena, tw_buf_str(&t->undecoded));
        tw_buf_free(&t->undecoded);
    }
    if (t->encoding == TW_ENCODING_UNTOLD)
        tell_encoding(t, bytes, arena);

    struct tw_str text = is_utf16(t->encoding) ? decode_utf16(t, bytes, no_more, arena) : bytes;
    text = without_nuls(text, arena);
    return t->cr_ends_lines ? with_line_feeds(text, &t->after_cr, arena) : text;
}

void tw_transcoder_cross_hole(struct tw_transcoder *t, uint64_t offset, struct tw_str *bytes)
{
    t->undecoded.len = 0;
    t->after_cr = false;
    if (is_utf16(t->encoding))
        *bytes = tw_str_skip(*bytes, offset % 2);
}

/* Random bytes hold one odd control character in eleven, and tables of numbers many more. */
static bool is_mostly_printable(struct tw_str text)
{
    size_t filled = 0;
    size_t oddness = 0;
    for (size_t i = 0; i < text.len; i++) {
        bool starts_nuls = text.ptr[i] == '\0' && i && text.ptr[i - 1] != '\0';
        filled += text.ptr[i] != '\0';
        oddness += is_odd_control(text.ptr[i]) ? 32 : starts_nuls ? 8 : 0;
    }
    return oddness <= filled;
}

/* A program may print a stretch of binary among its lines. */
static bool has_many_plain_lines(struct tw_str text)
{
    const size_t shortest = 16;
    size_t plain_bytes = 0;
    for (struct tw_str rest = text; rest.len;) {
        struct tw_str line = tw_eat_field(&rest, '\n');
        size_t n = 0;
        while (n < line.len && line.ptr[n] && !is_odd_control(line.ptr[n]))
            n++;
        if (n == line.len && n >= shortest && tw_utf8_valid_len(line) == n)
            plain_bytes += n;
    }
    return plain_bytes * 4 > text.len;
}

bool tw_looks_like_text(struct tw_str head)
{
    /* These can start with enough text, or zeros, to pass. */
    static const char *const magics[] = {"\177ELF", "%PDF-", "!<arch>\n", "SQLite format 3"};
    const size_t tar_magic_at = 257;
    for (size_t i = 0; i < TW_LEN(magics); i++)
        if (tw_str_starts(head, magics[i]))
            return false;
    if (tw_str_starts(tw_str_skip(head, tar_magic_at), "ustar") && !head.ptr[tar_magic_at - 1])
        return false;

    struct tw_arena arena = {0};
    struct tw_str appended = tw_str_skip(head, leading_utf8_len(head));
    struct tw_str text = decoded_head(tw_utf16_order(appended) ? appended : head, &arena);
    bool is_text = is_mostly_printable(text) || has_many_plain_lines(text);
    tw_arena_free(&arena);
    return is_text;
}

void tw_transcoder_save(const struct tw_transcoder *t, struct tw_line_state *saved)
{
    saved->encoding = t->encoding;
    saved->cr_ends_lines = t->cr_ends_lines;
    saved->after_cr = t->after_cr;
    saved->undecoded = tw_buf_str(&t->undecoded);
}

void tw_transcoder_load(struct tw_transcoder *t, const struct tw_line_state *saved)
{
    t->encoding = saved->encoding;
    t->cr_ends_lines = saved->cr_ends_lines;
    t->after_cr = saved->after_cr;
    tw_buf_set(&t->undecoded, saved->undecoded);
}
