/* The text format: cuts pieces into lines and shows each to the recognisers that want it. */
#include "base/utf8.h"
#include "decode/format.h"
#include "decode/text/recogniser.h"

struct reader {
    void *state;
    bool open, wants_next;
};

struct text {
    const struct tw_decode_options *options;
    int64_t lines;
    struct tw_buf partial;
    struct reader readers[TW_MOST_RECOGNISERS];
};

static bool text_sniff(struct tw_str head)
{
    return !memchr(head.ptr, '\0', head.len);
}

static void *text_open(const struct tw_decode_options *options)
{
    struct text *text = TW_NEW(struct text);
    text->options = options;
    return text;
}

static struct reader *open_reader(struct text *text, size_t i)
{
    struct reader *reader = &text->readers[i];
    if (!reader->open && tw_recognisers[i]->open)
        reader->state = tw_recognisers[i]->open(text->options);
    reader->open = true;
    return reader;
}

static bool is_triggered(const struct tw_recogniser *recogniser, const struct tw_line *line)
{
    for (const char *const *trigger = recogniser->triggers; trigger && *trigger; trigger++)
        if (tw_str_contains(line->text, *trigger))
            return true;
    return recogniser->sees_first_line && line->number == 1;
}

static void take_line(struct text *text, struct tw_decoding *d)
{
    struct tw_buf repaired = {0};
    struct tw_str bytes = tw_buf_str(&text->partial);
    tw_eat(&bytes, "\xEF\xBB\xBF");
    bytes.len -= tw_str_ends(bytes, "\r");
    tw_utf8_add_repaired(&repaired, bytes);
    struct tw_line line = {.text = tw_arena_copy(d->ctx->scratch, tw_buf_str(&repaired)),
                           .number = ++text->lines};
    tw_buf_free(&repaired);
    text->partial.len = 0;

    for (size_t i = 0; tw_recognisers[i]; i++) {
        if (text->readers[i].wants_next || is_triggered(tw_recognisers[i], &line)) {
            struct reader *reader = open_reader(text, i);
            reader->wants_next = tw_recognisers[i]->line(reader->state, &line, d);
        }
    }
}

#define CALL_OPEN_READERS(text, member, d)                        \
    for (size_t i = 0; tw_recognisers[i]; i++)                    \
        if ((text)->readers[i].open && tw_recognisers[i]->member) \
    tw_recognisers[i]->member((text)->readers[i].state, d)

static void text_feed(void *state, const struct tw_piece *piece, struct tw_decoding *d)
{
    struct text *text = state;
    for (struct tw_str rest = piece->bytes; rest.len;) {
        size_t before = rest.len;
        struct tw_str part = tw_eat_field(&rest, '\n');
        tw_buf_add(&text->partial,
                   tw_str_take(part, text->options->longest_line_bytes - text->partial.len));
        if (part.len < before)
            take_line(text, d);
    }
    CALL_OPEN_READERS(text, flush, d);
}

static void text_pause(void *state, struct tw_decoding *d)
{
    struct text *text = state;
    CALL_OPEN_READERS(text, pause, d);
    CALL_OPEN_READERS(text, flush, d);
}

static void text_finish(void *state, struct tw_decoding *d)
{
    struct text *text = state;
    if (text->partial.len)
        take_line(text, d);
    CALL_OPEN_READERS(text, finish, d);
    CALL_OPEN_READERS(text, flush, d);
}

static void text_close(void *state)
{
    struct text *text = state;
    for (size_t i = 0; tw_recognisers[i]; i++)
        if (text->readers[i].open && tw_recognisers[i]->close)
            tw_recognisers[i]->close(text->readers[i].state);
    tw_buf_free(&text->partial);
    free(text);
}

static size_t text_held_bytes(const void *state)
{
    const struct text *text = state;
    size_t bytes = sizeof *text + text->partial.cap;
    for (size_t i = 0; tw_recognisers[i]; i++)
        if (text->readers[i].open && tw_recognisers[i]->held_bytes)
            bytes += tw_recognisers[i]->held_bytes(text->readers[i].state);
    return bytes;
}

static void text_save(const void *state, struct tw_capture_state *checkpoint,
                      struct tw_arena *arena)
{
    const struct text *text = state;
    struct tw_text_state *saved = &checkpoint->text;
    checkpoint->has_text = true;
    saved->lines = text->lines;
    saved->partial = tw_buf_str(&text->partial);
    saved->open.items = TW_ARENA_ARRAY(arena, struct tw_bool_entry, TW_MOST_RECOGNISERS);
    for (size_t i = 0; tw_recognisers[i]; i++) {
        const struct reader *reader = &text->readers[i];
        if (!reader->open)
            continue;
        saved->open.items[saved->open.len++] =
            (struct tw_bool_entry){tw_str_of(tw_recognisers[i]->name), reader->wants_next};
        if (tw_recognisers[i]->save)
            tw_recognisers[i]->save(reader->state, saved, arena);
    }
}

static enum tw_status text_load(void *state, const struct tw_capture_state *checkpoint,
                                struct tw_error *err)
{
    struct text *text = state;
    const struct tw_text_state *saved = &checkpoint->text;
    text->lines = saved->lines;
    tw_buf_set(&text->partial, tw_str_take(saved->partial, text->options->longest_line_bytes));
    TW_VEC_EACH (open, &saved->open) {
        for (size_t i = 0; tw_recognisers[i]; i++) {
            if (text->readers[i].open || !tw_str_is(open->key, tw_recognisers[i]->name))
                continue;
            struct reader *reader = open_reader(text, i);
            reader->wants_next = open->value;
            if (tw_recognisers[i]->load &&
                tw_recognisers[i]->load(reader->state, saved, err) != TW_OK)
                return TW_BAD_RECORD;
        }
    }
    return TW_OK;
}

const struct tw_format tw_format_text = {
    .name = "text",
    .sniff = text_sniff,
    .open = text_open,
    .feed = text_feed,
    .pause = text_pause,
    .finish = text_finish,
    .close = text_close,
    .held_bytes = text_held_bytes,
    .save = text_save,
    .load = text_load,
};
