/* A reader's life: the lines it is shown, its memory and its checkpoint. */
#include "decode/links/reader.h"

#include "base/utf8.h"

/* A job's own prints may fall between the lines of a table. */
#define PATIENCE_LINES 64
#define MOST_PREFIX_WORDS 16
#define LONGEST_KEPT_BYTES 256

struct tw_str tw_link_keep(struct tw_link_reader *r, struct tw_str text)
{
    return text.len ? tw_arena_copy(&r->arena, tw_utf8_take(text, LONGEST_KEPT_BYTES)) : TW_STR("");
}

void tw_link_want_more(struct tw_link_reader *r)
{
    r->now.patience = PATIENCE_LINES;
}

bool tw_link_heading(struct tw_link_reader *r, const char *marker, struct tw_str *rest)
{
    struct tw_str prefix;
    if (!tw_str_cut(r->line->text, marker, &prefix, rest))
        return false;
    *rest = tw_str_trim(*rest);
    /* A word that runs into the marker is a progress indicator, which later lines lack. */
    while (prefix.len && !tw_is_space(prefix.ptr[prefix.len - 1]))
        prefix.len--;
    r->now.prefix_words = 0;
    for (struct tw_str word; (word = tw_eat_word(&prefix)).len;)
        r->now.prefix_words += !tw_str_starts(word, "..") && !tw_str_starts(word, "==");
    tw_link_want_more(r);
    return true;
}

void tw_link_start_table(struct tw_link_reader *r, enum tw_table_part expects, struct tw_str test)
{
    TW_VEC_FREE(&r->now.table.columns);
    r->now.table = (struct tw_link_table){.expects = expects, .test = tw_link_keep(r, test)};
}

void tw_link_reject(struct tw_link_reader *r, const char *cause)
{
    struct tw_origin where = tw_origin_of_line(r->d, r->line);
    tw_decoding_reject(r->d, &where, TW_SEVERITY_WARNING, r->line->text, "%s: %s", r->tool->name,
                       cause);
}

static void free_lists(struct tw_link_reading *now)
{
    TW_VEC_FREE(&now->devices);
    TW_VEC_FREE(&now->measurements);
    TW_VEC_FREE(&now->failures);
    TW_VEC_FREE(&now->undecided);
    TW_VEC_FREE(&now->finished);
    TW_VEC_FREE(&now->table.columns);
}

/* Makes a copy of `reading` the state, in an arena that holds nothing else. */
static void adopt(struct tw_link_reader *r, const struct tw_link_reading *reading)
{
    struct tw_arena fresh = {0};
    const struct tw_link_reading *copy = tw_type_clone(&tw_link_reading_type, reading, &fresh);
    free_lists(&r->now);
    tw_arena_free(&r->arena);
    r->now = *copy;
    r->arena = fresh;
    r->compacted_bytes = fresh.held_bytes;
}

static void interrupt(struct tw_link_reader *r)
{
    if (r->tool->interrupt)
        r->tool->interrupt(r);
    tw_link_start_table(r, TW_TABLE_PART_NONE, TW_STR(""));
    r->now.patience = 0;
    r->now.prefix_words = 0;
}

void *tw_link_reader_open(const struct tw_link_tool *tool)
{
    struct tw_link_reader *r = TW_NEW(struct tw_link_reader);
    r->tool = tool;
    return r;
}

bool tw_link_reader_line(void *state, const struct tw_line *line, struct tw_decoding *d)
{
    struct tw_link_reader *r = state;
    r->d = d;
    r->line = line;
    if (r->arena.held_bytes > 2 * r->compacted_bytes + TW_KIB(256))
        adopt(r, &r->now);
    if (line->after_hole)
        interrupt(r);

    struct tw_str text = line->text;
    for (int32_t i = 0; i < TW_MIN(r->now.prefix_words, MOST_PREFIX_WORDS); i++)
        tw_eat_word(&text);
    bool understood = r->tool->read(r, tw_str_trim(text));
    if (r->now.patience > 0 && understood) {
        tw_link_want_more(r);
    } else if (r->now.patience > 0 && --r->now.patience == 0) {
        interrupt(r);
        tw_link_send(r);
    }
    return r->now.patience > 0;
}

void tw_link_reader_pause(void *state, struct tw_decoding *d)
{
    struct tw_link_reader *r = state;
    r->d = d;
    tw_link_send(r);
}

void tw_link_reader_finish(void *state, struct tw_decoding *d)
{
    struct tw_link_reader *r = state;
    r->d = d;
    r->line = &(struct tw_line){.number = r->now.json_line};
    interrupt(r);
    tw_link_send(r);
}

void tw_link_reader_close(void *state)
{
    struct tw_link_reader *r = state;
    free_lists(&r->now);
    tw_buf_free(&r->json);
    tw_intmap_free(&r->finished);
    tw_arena_free(&r->arena);
    free(r);
}

size_t tw_link_reader_held_bytes(const void *state)
{
    const struct tw_link_reader *r = state;
    const struct tw_link_reading *now = &r->now;
    return sizeof *r + r->arena.held_bytes + r->json.cap + tw_intmap_held_bytes(&r->finished) +
           (now->measurements.cap + now->undecided.cap) * sizeof(struct tw_link_measurement) +
           now->devices.cap * sizeof(struct tw_link_device) + now->finished.cap * sizeof(uint64_t);
}

void tw_link_reader_save(const void *state, struct tw_text_state *checkpoint,
                         struct tw_arena *arena)
{
    const struct tw_link_reader *r = state;
    struct tw_link_reading_map others = checkpoint->links;
    TW_ARENA_LIST(arena, &checkpoint->links, others.len + 1);
    struct tw_link_reading_entry *saved = checkpoint->links.items;
    TW_VEC_EACH (other, &others)
        *saved++ = *other;
    *saved = (struct tw_link_reading_entry){tw_str_of(r->tool->reader), r->now};
    saved->value.json = tw_buf_str(&r->json);
}

enum tw_status tw_link_reader_load(void *state, const struct tw_text_state *checkpoint,
                                   struct tw_error *err)
{
    struct tw_link_reader *r = state;
    TW_VEC_EACH (saved, &checkpoint->links) {
        if (!tw_str_is(saved->key, r->tool->reader))
            continue;
        struct tw_link_reading reading = saved->value;
        if (reading.json_depth < 0 || reading.json_depth > (int64_t)reading.json.len ||
            reading.devices.len > TW_LINK_MOST_DEVICES)
            return tw_fail(err, TW_BAD_RECORD, "the state of %s is damaged", r->tool->reader);
        tw_buf_set(&r->json, reading.json);
        reading.json = TW_STR("");
        adopt(r, &reading);
        TW_VEC_EACH (hash, &r->now.finished)
            tw_intmap_put(&r->finished, *hash);
    }
    return TW_OK;
}
