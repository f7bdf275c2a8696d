#include "resolve/catalogue/probe.h"

#define MOST_ANSWERS 32768
#define MOST_MATCHES 1000000

static void search_segment(const struct tw_binary *binary, const struct tw_code_segment *segment,
                           uint64_t pc, struct tw_str bytes, size_t before, struct tw_matches *out)
{
    size_t first = (pc - segment->address) % TW_PAGE_BYTES;
    for (size_t at = first; at < segment->bytes.len; at += TW_PAGE_BYTES) {
        uint64_t address = segment->address + at;
        /* Testing one byte first keeps the loop short, so that its cache misses overlap. */
        bool fits = bytes.len ? segment->bytes.ptr[at] == bytes.ptr[before] &&
                                    tw_code_matches(segment, address, bytes, before)
                              : tw_code_is_return_site(segment, address);
        if (fits)
            TW_VEC_PUSH(out, (struct tw_match){binary, address});
    }
}

static struct tw_matches *search(const struct tw_inventory *inventory, uint64_t pc,
                                 struct tw_str bytes, size_t before)
{
    struct tw_matches *matches = TW_NEW(struct tw_matches);
    TW_MAP_EACH (entry, &inventory->by_id) {
        const struct tw_binary *binary = entry->value;
        if (bytes.len ? before >= bytes.len : !tw_binary_knows_calls(binary))
            continue;
        TW_VEC_EACH (segment, &binary->code)
            search_segment(binary, segment, pc, bytes, before, matches);
    }
    return matches;
}

static void forget_oldest(struct tw_prober *prober)
{
    struct tw_matches *matches = tw_map_remove(&prober->answers, prober->answers.oldest);
    prober->match_count -= matches->len;
    TW_VEC_FREE(matches);
    free(matches);
}

const struct tw_matches *tw_probe(struct tw_prober *prober, const struct tw_inventory *inventory,
                                  uint64_t pc, struct tw_str bytes, size_t before)
{
    while (prober->answers.len > MOST_ANSWERS || prober->match_count > MOST_MATCHES)
        forget_oldest(prober);

    uint64_t numbers[] = {pc % TW_PAGE_BYTES, before};
    struct tw_buf question = {0};
    tw_buf_add(&question, TW_BYTES_OF(numbers));
    tw_buf_add(&question, bytes);
    struct tw_map_entry *answer = tw_map_put(&prober->answers, tw_buf_str(&question));
    tw_buf_free(&question);
    tw_map_touch(&prober->answers, answer);
    if (!answer->value) {
        struct tw_matches *matches = search(inventory, pc, bytes, before);
        prober->match_count += matches->len;
        prober->searches++;
        answer->value = matches;
    }
    return answer->value;
}

void tw_prober_clear(struct tw_prober *prober)
{
    while (prober->answers.len)
        forget_oldest(prober);
    tw_map_free(&prober->answers, NULL);
}
