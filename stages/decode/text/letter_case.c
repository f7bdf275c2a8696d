#include "decode/text/letter_case.h"

#include "decode/text/matcher.h"
#include "decode/text/recogniser.h"

/* In small letters, a shorter word is a part of ordinary ones. */
#define SHORTEST_SMALL_BYTES 5
#define LONGEST_QUOTE_BYTES 1024

/* clang-format off */
/* A trigger that holds one of these is also printed in one case by ordinary programs. */
static const char *const ordinary_words[] = {
    " hip", " out of memory", "Sanitizer: ", "Watchdog caught", " Output=====", "[0x", NULL,
};

/* For the records whose triggers are ordinary, short, or of one case already. */
static const char *const other_words[] = {
    "+0x", "() [0x", "==ERROR: ", "==WARNING: ", "_NOT_ISSUED_REASON_",
    ": Returned hip", " hipMalloc(", " hipMemcpy(", " hipLaunchKernel(", " hipFree(",
    "HSA_STATUS_ERROR", "HSA_STATUS_SUCCESS", "HIP_RUNTIME_API", "HSA_CORE_API",
    "API\",\"hip", "API\",\"hsa", "API,hip", "API,hsa",
    "Watchdog caught collective", "Tried to allocate ",
    " in block aic", " in block aiv", " - grid_launch_id ",
    "] pcie-bandwidth", "] p2p-bandwidth", "peak bandwidth GB/s", " GBps\"", "GPU Device list",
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

/* Adds the cases of the text's letters, and tells whether there are now both. */
static bool has_both_cases(struct tw_case_watch *seen, struct tw_str text)
{
    bool capital = seen->has_capitals, small = seen->has_small_letters;
    for (size_t at = 0; at < text.len && !(capital && small); at++) {
        capital |= is_capital(text.ptr[at]);
        small |= is_small(text.ptr[at]);
    }
    seen->has_capitals = capital;
    seen->has_small_letters = small;
    return capital && small;
}

static bool is_ordinary(struct tw_str trigger)
{
    for (const char *const *word = ordinary_words; *word; word++)
        if (tw_str_contains(trigger, *word))
            return true;
    return false;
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
    if (!is_trigger(spelling))
        TW_VEC_PUSH(all, (struct tw_literal){spelling});
}

static void add_spellings(struct tw_literals *all, struct tw_str word, struct tw_arena *arena)
{
    add_spelling(all, word, is_small, arena);
    if (word.len >= SHORTEST_SMALL_BYTES)
        add_spelling(all, word, is_capital, arena);
}

/* Made at the first need, and kept for the life of the process. */
static const struct tw_matcher *matcher_of_changed_triggers(void)
{
    static struct tw_matcher *matcher;
    if (matcher)
        return matcher;
    struct tw_literals all = {0};
    struct tw_arena arena = {0};
    for (const char *const *word = other_words; *word; word++)
        add_spellings(&all, tw_str_of(*word), &arena);
    for (size_t i = 0; tw_recognisers[i]; i++)
        for (const char *const *word = tw_recognisers[i]->triggers; word && *word; word++)
            if (!is_ordinary(tw_str_of(*word)))
                add_spellings(&all, tw_str_of(*word), &arena);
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

void tw_case_watch_take(struct tw_case_watch *watch, struct tw_str lines, int64_t number)
{
    if (has_both_cases(watch, lines)) {
        tw_buf_free(&watch->suspect);
        watch->suspect_line = 0;
        return;
    }
    if (watch->suspect.len)
        return;

    struct tw_hits hits = {0};
    tw_matcher_find(matcher_of_changed_triggers(), lines, &hits);
    if (hits.len) {
        const char *feed = memrchr(lines.ptr, '\n', hits.items->at);
        struct tw_str before = tw_str_take(lines, feed ? (size_t)(feed - lines.ptr) + 1 : 0);
        struct tw_str rest = tw_str_skip(lines, before.len);
        tw_buf_set(&watch->suspect, tw_str_take(tw_eat_field(&rest, '\n'), LONGEST_QUOTE_BYTES));
        watch->suspect_line = number ? number + (int64_t)tw_str_count(before, '\n') : 0;
    }
    TW_VEC_FREE(&hits);
}

void tw_case_watch_finish(struct tw_case_watch *watch, struct tw_decoding *d)
{
    if (!watch->suspect.len)
        return;
    struct tw_origin where = tw_origin_at_line(d, watch->suspect_line);
    where.has_line = watch->suspect_line > 0;
    tw_refuse_letter_case(&where, tw_buf_str(&watch->suspect), d);
    tw_buf_free(&watch->suspect);
}

void tw_case_watch_save(const struct tw_case_watch *watch, struct tw_line_state *saved)
{
    saved->has_capitals = watch->has_capitals;
    saved->has_small_letters = watch->has_small_letters;
    saved->suspect = tw_buf_str(&watch->suspect);
    saved->suspect_line = watch->suspect_line;
}

void tw_case_watch_load(struct tw_case_watch *watch, const struct tw_line_state *saved)
{
    watch->has_capitals = saved->has_capitals;
    watch->has_small_letters = saved->has_small_letters;
    tw_buf_set(&watch->suspect, tw_str_take(saved->suspect, LONGEST_QUOTE_BYTES));
    watch->suspect_line = saved->suspect_line;
}

static bool letter_case_line(void *state, const struct tw_line *line, struct tw_decoding *d)
{
    (void)state;
    struct tw_origin where = tw_origin_of_line(d, line);
    if (!has_both_cases(&(struct tw_case_watch){0}, line->text))
        tw_refuse_letter_case(&where, line->text, d);
    return false;
}

const struct tw_recogniser tw_recogniser_letter_case = {
    .name = "letter_case",
    .triggers = commonest,
    .line = letter_case_line,
};
