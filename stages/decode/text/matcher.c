/* The text is sampled: four bytes, a gram, at every even position. A literal enters two of its
 * grams that lie side by side in a filter, so one of them is sampled wherever it occurs. The loop
 * that asks the filter has no branch and needs no vector instructions; only where the filter says
 * yes is anything compared. The few literals that are shorter than a gram are found with memchr. */
#include "decode/text/matcher.h"

#include <endian.h>

#include "base/alloc.h"

#define GRAM_BYTES 4
#define BLOCK_BYTES 64
#define FILTER_BITS 16
#define BUCKETS 4096
/* Only so much of a gram's last byte counts, so that a literal of four bytes can enter its second
 * gram with every value of the byte that follows it. */
#define LAST_BYTE_VALUES 32U

struct entry {
    uint32_t gram;
    uint32_t next;  /* in the bucket: an index plus one, or 0 */
    size_t gram_at; /* in the literal */
    struct tw_literal literal;
};

struct tw_matcher {
    uint8_t filter[1 << FILTER_BITS];
    uint32_t buckets[BUCKETS];
    TW_VEC(struct entry) entries;
    TW_VEC(struct tw_literal) short_literals;
};

static uint32_t gram_of(const char *at)
{
    uint32_t bytes;
    memcpy(&bytes, at, sizeof bytes);
    return le32toh(bytes) & ((LAST_BYTE_VALUES << 24) - 1);
}

/* The multiplier is even, which pushes the bits that do not count out of the product. */
static uint32_t slot_of(const char *at)
{
    uint32_t bytes;
    memcpy(&bytes, at, sizeof bytes);
    return le32toh(bytes) * (0x9E3779B1U * (256 / LAST_BYTE_VALUES)) >> (32 - FILTER_BITS);
}

/* A guess at how often a byte occurs in logs. */
static int commonness(char c)
{
    if (strchr(" 0", c))
        return 6;
    if (strchr("etaoinsr:", c))
        return 5;
    if (tw_is_digit(c) || strchr("lcdpum.,=[]-_/", c))
        return 4;
    return c >= 'a' && c <= 'z' ? 3 : 1;
}

/* Where the least common run of `width` bytes starts. */
static size_t rarest_part(struct tw_str text, size_t width)
{
    size_t rarest = 0;
    int least = INT32_MAX;
    for (size_t at = 0; at + width <= text.len; at++) {
        int sum = 0;
        for (size_t i = 0; i < width; i++)
            sum += commonness(text.ptr[at + i]);
        if (sum < least) {
            least = sum;
            rarest = at;
        }
    }
    return rarest;
}

static void enter_gram(struct tw_matcher *m, const struct tw_literal *literal, size_t gram_at,
                       const char *gram)
{
    uint32_t slot = slot_of(gram);
    m->filter[slot] = 1;
    TW_VEC_PUSH(&m->entries,
                (struct entry){gram_of(gram), m->buckets[slot % BUCKETS], gram_at, *literal});
    m->buckets[slot % BUCKETS] = (uint32_t)m->entries.len;
}

static void enter_literal(struct tw_matcher *m, const struct tw_literal *literal)
{
    struct tw_str text = literal->text;
    size_t at = rarest_part(text, GRAM_BYTES + 1);
    enter_gram(m, literal, at, text.ptr + at);
    if (text.len > GRAM_BYTES) {
        enter_gram(m, literal, at + 1, text.ptr + at + 1);
        return;
    }
    for (unsigned following = 0; following < LAST_BYTE_VALUES; following++)
        enter_gram(m, literal, 1,
                   (const char[]){text.ptr[1], text.ptr[2], text.ptr[3], (char)following});
}

struct tw_matcher *tw_matcher_new(const struct tw_literal *literals, size_t count)
{
    struct tw_matcher *m = TW_NEW(struct tw_matcher);
    for (size_t i = 0; i < count; i++) {
        if (literals[i].text.len >= GRAM_BYTES)
            enter_literal(m, &literals[i]);
        else
            TW_VEC_PUSH(&m->short_literals, literals[i]);
    }
    return m;
}

/* The literal is a hit if it starts `back` bytes before `at`. */
static void try_literal(const struct tw_literal *literal, struct tw_str text, size_t at,
                        size_t back, struct tw_hits *hits)
{
    if (at >= back &&
        tw_str_eq(tw_str_take(tw_str_skip(text, at - back), literal->text.len), literal->text))
        TW_VEC_PUSH(hits, (struct tw_hit){at - back, literal->marks});
}

/* `block` has the bytes of `text` from `block_at`, and may be read a gram past its end. */
static void find_in_block(const struct tw_matcher *m, const char *block, struct tw_str text,
                          size_t block_at, struct tw_hits *hits)
{
    uint32_t passed = 0;
#pragma GCC unroll 32
    for (size_t at = BLOCK_BYTES; at; at -= 2)
        passed = passed * 2 + m->filter[slot_of(block + at - 2)];

    for (; passed; passed &= passed - 1) {
        size_t at = 2 * (size_t)__builtin_ctz(passed);
        for (uint32_t next = m->buckets[slot_of(block + at) % BUCKETS]; next;) {
            const struct entry *entry = &m->entries.items[next - 1];
            if (entry->gram == gram_of(block + at))
                try_literal(&entry->literal, text, block_at + at, entry->gram_at, hits);
            next = entry->next;
        }
    }
}

static void find_short(const struct tw_literal *literal, struct tw_str text, struct tw_hits *hits)
{
    size_t rarest = rarest_part(literal->text, 1);
    const char *end = text.ptr + text.len;
    for (const char *at = text.ptr;
         at < end && (at = memchr(at, literal->text.ptr[rarest], (size_t)(end - at))); at++)
        try_literal(literal, text, (size_t)(at - text.ptr), rarest, hits);
}

static int by_position(const void *a, const void *b)
{
    const struct tw_hit *x = a;
    const struct tw_hit *y = b;
    return (x->at > y->at) - (x->at < y->at);
}

void tw_matcher_find(const struct tw_matcher *matcher, struct tw_str text, struct tw_hits *hits)
{
    hits->len = 0;
    char padded[BLOCK_BYTES + GRAM_BYTES];
    for (size_t at = 0; at < text.len; at += BLOCK_BYTES) {
        const char *block = text.ptr + at;
        if (text.len - at < sizeof padded)
            block = memcpy(memset(padded, 0, sizeof padded), block, text.len - at);
        find_in_block(matcher, block, text, at, hits);
    }

    size_t in_order = hits->len;
    TW_VEC_EACH (literal, &matcher->short_literals)
        find_short(literal, text, hits);
    if (hits->len > in_order)
        TW_VEC_SORT(hits, by_position);
}

void tw_matcher_free(struct tw_matcher *matcher)
{
    if (!matcher)
        return;
    TW_VEC_FREE(&matcher->entries);
    TW_VEC_FREE(&matcher->short_literals);
    free(matcher);
}
