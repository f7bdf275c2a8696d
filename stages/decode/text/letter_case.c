#include "decode/text/letter_case.h"

#include "decode/text/matcher.h"
#include "decode/text/recogniser.h"

/* In small letters, a shorter trigger is a part of ordinary words. */
#define SHORTEST_SMALL_BYTES 5

/* For the records whose triggers are that short, or are of one case already. */
/* clang-format off */
static const char *const other_words[] = {
    "0x", "HSA_STATUS_", "_RUNTIME_API", "_CORE_API", "_EXT_API", "_NOT_ISSUED_REASON_",
    "API\",\"hip", "API\",\"hsa", "API,hip", "API,hsa",
    "====== ERROR: ", "====== WARNING: ", "[RESULT] [", "peak bandwidth GB/s",
    "GBps\"", "GPU Device list", "Driver Version\"",
    NULL,
};
/* clang-format on */

/* Below a title, or inside a wrapping, only the commonest records are noticed. These are of
 * "RuntimeError:", "Returned hipError" and "NVRM: Xid", within TW_CHEAP_LITERAL_BYTES. */
static const char *const commonest[] = {"MEERROR:", "meerror:", "D HIPERR", "d hiperr",
                                        "VRM: XID", "vrm: xid", NULL};

static bool is_capital(char c)
{
    return c >= 'A' && c <= 'Z';
}

static bool is_small(char c)
{
    return c >= 'a' && c <= 'z';
}

/* Returns how much of the text passes before both cases have been seen. */
static size_t note_cases(struct tw_letter_cases *seen, struct tw_str text)
{
    for (size_t at = 0; at < text.len; at++) {
        seen->capital |= is_capital(text.ptr[at]);
        seen->small |= is_small(text.ptr[at]);
        if (seen->capital && seen->small)
            return at;
    }
    return text.len;
}

static bool is_trigger(struct tw_str text)
{
    for (size_t i = 0; tw_recognisers[i]; i++)
        for (const char *const *trigger = tw_recognisers[i]->triggers; trigger && *trigger;
             trigger++)
            if (tw_str_is(text, *trigger))
                return true;
    return false;
}

static void add_spelling(struct tw_literals *all, struct tw_str word, bool (*changes)(char),
                         struct tw_arena *arena)
{
    char *changed = tw_arena_alloc(arena, word.len);
    for (size_t i = 0; i < word.len; i++)
        changed[i] = (char)(changes(word.ptr[i]) ? word.ptr[i] ^ ('a' - 'A') : word.ptr[i]);
    struct tw_str spelling = {changed, word.len};
    if (!tw_str_eq(spelling, word) && !is_trigger(spelling))
        TW_VEC_PUSH(all, (struct tw_literal){spelling});
}

static void add_spellings(struct tw_literals *all, const char *const *words, struct tw_arena *arena)
{
    for (; words && *words; words++) {
        add_spelling(all, tw_str_of(*words), is_small, arena);
        if (strlen(*words) >= SHORTEST_SMALL_BYTES)
            add_spelling(all, tw_str_of(*words), is_capital, arena);
    }
}

/* Made at the first need, and kept for the life of the process. */
static const struct tw_matcher *matcher_of_changed_triggers(void)
{
    static struct tw_matcher *matcher;
    if (matcher)
        return matcher;
    struct tw_literals all = {0};
    struct tw_arena arena = {0};
    add_spellings(&all, other_words, &arena);
    for (size_t i = 0; tw_recognisers[i]; i++)
        if (tw_recognisers[i]->triggers != commonest)
            add_spellings(&all, tw_recognisers[i]->triggers, &arena);
    matcher = tw_matcher_new(all.items, all.len);
    TW_VEC_FREE(&all);
    tw_arena_free(&arena);
    return matcher;
}

void tw_refuse_letter_case(const struct tw_origin *where, struct tw_str line, struct tw_decoding *d)
{
    tw_decoding_reject(d, where, TW_SEVERITY_WARNING, line,
                       "the letter case of this log seems to have been changed, which hides its "
                       "records: give it as it was written");
}

static size_t start_of_line(struct tw_str text, size_t at)
{
    const char *feed = memrchr(text.ptr, '\n', at);
    return feed ? (size_t)(feed - text.ptr) + 1 : 0;
}

void tw_watch_letter_case(struct tw_letter_cases *seen, struct tw_str lines, int64_t number,
                          struct tw_decoding *d)
{
    size_t len = note_cases(seen, lines);
    if (len < lines.len)
        lines.len = start_of_line(lines, len);
    if (lines.len == 0)
        return;

    struct tw_hits hits = {0};
    tw_matcher_find(matcher_of_changed_triggers(), lines, &hits);
    if (hits.len) {
        struct tw_str before = tw_str_take(lines, start_of_line(lines, hits.items->at));
        struct tw_str rest = tw_str_skip(lines, before.len);
        struct tw_origin where = tw_origin_at_line(d, number + (int64_t)tw_str_count(before, '\n'));
        where.has_line = number > 0;
        tw_refuse_letter_case(&where, tw_eat_field(&rest, '\n'), d);
        *seen = (struct tw_letter_cases){true, true}; /* once is enough */
    }
    TW_VEC_FREE(&hits);
}

static bool letter_case_line(void *state, const struct tw_line *line, struct tw_decoding *d)
{
    (void)state;
    struct tw_origin where = tw_origin_of_line(d, line);
    if (note_cases(&(struct tw_letter_cases){0}, line->text) == line->text.len)
        tw_refuse_letter_case(&where, line->text, d);
    return false;
}

const struct tw_recogniser tw_recogniser_letter_case = {
    .name = "letter_case",
    .triggers = commonest,
    .line = letter_case_line,
};
