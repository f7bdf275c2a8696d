#include "sanitize/written.h"

#define PAGE_WORDS (TW_WRITTEN_PAGE_SPAN / 64)
#define LONGEST_SHORT_WRITE TW_KIB(64)

struct tw_written tw_written_new(size_t *held_bytes)
{
    return (struct tw_written){
        .bits = {.content_bytes = TW_WRITTEN_PAGE_SPAN / 8, .held_bytes = held_bytes}};
}

static struct tw_byte_span within_page(struct tw_byte_span span, uint64_t number)
{
    struct tw_byte_span page = tw_span_at(number * TW_WRITTEN_PAGE_SPAN, TW_WRITTEN_PAGE_SPAN);
    return (struct tw_byte_span){TW_MAX(span.start, page.start), TW_MIN(span.end, page.end)};
}

/* The position of the first span that ends after the address. */
static size_t first_span_after(const struct tw_written *written, uint64_t address)
{
    size_t low = 0;
    for (size_t high = written->spans.len; low < high;) {
        size_t middle = (low + high) / 2;
        if (written->spans.items[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

bool tw_written_at_once(const struct tw_written *written, struct tw_byte_span span)
{
    size_t i = first_span_after(written, span.start);
    return i < written->spans.len && written->spans.items[i].start <= span.start &&
           span.end <= written->spans.items[i].end;
}

static void insert_span(struct tw_written *written, struct tw_byte_span span)
{
    if (span.start >= span.end)
        return;
    size_t at = first_span_after(written, span.start);
    TW_VEC_INSERT(&written->spans, at, span);
    *written->bits.held_bytes += 2 * sizeof span;
}

/* Removes the spans that overlap this one, and gives what they and it cover together. */
static struct tw_byte_span absorb_spans(struct tw_written *written, struct tw_byte_span span)
{
    const struct tw_byte_span *items = written->spans.items;
    size_t first = first_span_after(written, span.start);
    size_t count = 0;
    while (first + count < written->spans.len && items[first + count].start < span.end)
        count++;
    if (count == 0)
        return span;
    span.start = TW_MIN(span.start, items[first].start);
    span.end = TW_MAX(span.end, items[first + count - 1].end);
    TW_VEC_REMOVE(&written->spans, first, count);
    *written->bits.held_bytes -= count * 2 * sizeof span;
    return span;
}

void tw_written_add(struct tw_written *written, struct tw_byte_span span)
{
    if (span.end - span.start > LONGEST_SHORT_WRITE) {
        insert_span(written, absorb_spans(written, span));
        return;
    }
    while (span.start < span.end) {
        uint64_t *words = tw_pages_touch(&written->bits, span.start / TW_WRITTEN_PAGE_SPAN);
        size_t word = tw_written_word_of(span.start);
        words[word] |= tw_written_take_word(&span);
    }
}

/* A long span is met by going through the pages that exist, and a short one by its own pages.
 * Both count down, so that the page just visited may be removed. */
struct page_walk {
    const struct tw_pages *pages;
    uint64_t first_number, left;
    bool through_table;
};

static struct page_walk walk_pages(const struct tw_pages *pages, struct tw_byte_span span)
{
    uint64_t first = span.start / TW_WRITTEN_PAGE_SPAN;
    uint64_t count = span.start < span.end ? (span.end - 1) / TW_WRITTEN_PAGE_SPAN - first + 1 : 0;
    return (struct page_walk){pages, first, TW_MIN(count, pages->all.len), count > pages->all.len};
}

static uint64_t *next_page(struct page_walk *walk, uint64_t *number)
{
    uint64_t *words = NULL;
    while (!words && walk->left--) {
        *number = walk->through_table ? walk->pages->all.items[walk->left]->number
                                      : walk->first_number + walk->left;
        words = tw_pages_find(walk->pages, *number);
    }
    return words;
}

void tw_written_remove(struct tw_written *written, struct tw_byte_span span)
{
    static const uint64_t no_bits[PAGE_WORDS];
    if (span.start >= span.end)
        return;
    struct tw_byte_span covered = absorb_spans(written, span);
    insert_span(written, (struct tw_byte_span){covered.start, span.start});
    insert_span(written, (struct tw_byte_span){span.end, covered.end});

    struct page_walk walk = walk_pages(&written->bits, span);
    uint64_t number;
    for (uint64_t *words; (words = next_page(&walk, &number));) {
        for (struct tw_byte_span part = within_page(span, number); part.start < part.end;) {
            size_t word = tw_written_word_of(part.start);
            words[word] &= ~tw_written_take_word(&part);
        }
        if (memcmp(words, no_bits, sizeof no_bits) == 0)
            tw_pages_remove(&written->bits, number);
    }
}

static uint64_t count_clear_bits(const struct tw_written *written, struct tw_byte_span span)
{
    uint64_t clear = span.end - span.start;
    struct page_walk walk = walk_pages(&written->bits, span);
    uint64_t number;
    for (const uint64_t *words; (words = next_page(&walk, &number));) {
        for (struct tw_byte_span part = within_page(span, number); part.start < part.end;) {
            uint64_t word = words[tw_written_word_of(part.start)];
            clear -= (uint64_t)__builtin_popcountll(word & tw_written_take_word(&part));
        }
    }
    return clear;
}

uint64_t tw_written_missing(const struct tw_written *written, struct tw_byte_span span)
{
    uint64_t missing = 0;
    for (size_t i = first_span_after(written, span.start);
         i < written->spans.len && written->spans.items[i].start < span.end; i++) {
        struct tw_byte_span known = written->spans.items[i];
        if (known.start > span.start)
            missing += count_clear_bits(written, (struct tw_byte_span){span.start, known.start});
        span.start = TW_MIN(known.end, span.end);
    }
    return missing + count_clear_bits(written, span);
}

uint64_t tw_written_first_missing(const struct tw_written *written, struct tw_byte_span span)
{
    while (span.end - span.start > 1) {
        uint64_t middle = span.start + (span.end - span.start) / 2;
        if (tw_written_missing(written, (struct tw_byte_span){span.start, middle}))
            span.end = middle;
        else
            span.start = middle;
    }
    return span.start;
}

void tw_written_save(const struct tw_written *written, struct tw_memory_state *saved,
                     struct tw_arena *arena)
{
    saved->written_spans = written->spans;
    TW_ARENA_LIST(arena, &saved->written_pages, written->bits.all.len);
    struct tw_shadow_page *out = saved->written_pages.items;
    TW_VEC_EACH (page, &written->bits.all) {
        uint64_t *words = TW_ARENA_ARRAY(arena, uint64_t, PAGE_WORDS);
        for (size_t i = 0; i < PAGE_WORDS; i++)
            words[i] = htole64((*page)->content[i]);
        *out++ = (struct tw_shadow_page){(*page)->number,
                                         {(const char *)words, TW_WRITTEN_PAGE_SPAN / 8}};
    }
}

bool tw_written_load(struct tw_written *written, const struct tw_memory_state *saved)
{
    uint64_t last_end = 0;
    TW_VEC_EACH (span, &saved->written_spans) {
        if (span->start < last_end || span->start >= span->end)
            return false;
        insert_span(written, *span);
        last_end = span->end;
    }
    TW_VEC_EACH (page, &saved->written_pages) {
        if (page->content.len != TW_WRITTEN_PAGE_SPAN / 8 ||
            page->number > UINT64_MAX / TW_WRITTEN_PAGE_SPAN)
            return false;
        struct tw_cursor in = tw_cursor_on(page->content);
        uint64_t *words = tw_pages_touch(&written->bits, page->number);
        for (size_t i = 0; i < PAGE_WORDS; i++)
            words[i] = tw_cursor_le64(&in);
    }
    return true;
}

void tw_written_clear(struct tw_written *written)
{
    absorb_spans(written, (struct tw_byte_span){0, UINT64_MAX});
    TW_VEC_FREE(&written->spans);
    tw_pages_clear(&written->bits);
}
