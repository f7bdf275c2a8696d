/* The page's link rates: each device's latest, grouped with those that it can be compared to. */
#include <inttypes.h>

#include "base/escape.h"
#include "base/hash.h"
#include "cli/page/page.h"
#include "schemas/link_batch.h"

#define MOST_GROUPS 400
#define MOST_RATES 200000

struct rate {
    double bytes_per_second;
    uint64_t run; /* a hash of the one that it is from */
};

struct links {
    struct tw_page_table groups; /* each is a table of rates */
    size_t rate_count;
};

static void add_rate(struct links *links, const struct tw_origin *origin,
                     const struct tw_link_measurement *measured)
{
    char size[24] = "";
    if (measured->has_size_bytes)
        snprintf(size, sizeof size, "%" PRId64, measured->size_bytes);
    struct tw_str peers[] = {measured->hardware_class, measured->tool, measured->test,
                             tw_str_of(tw_link_direction_names[measured->direction]),
                             tw_str_of(size)};
    struct tw_page_table *group =
        tw_page_row(&links->groups, peers, TW_LEN(peers), sizeof *group, MOST_GROUPS);
    if (!group)
        return;
    struct tw_str link[] = {origin->node, measured->device, measured->peer_device};
    size_t before = group->rows.len;
    struct rate *rate = tw_page_row(group, link, TW_LEN(link), sizeof *rate,
                                    before + (links->rate_count < MOST_RATES));
    links->rate_count += group->rows.len - before;
    if (!rate)
        return;
    /* A run measures a device from each NUMA node, and the nearest shows what the link can do. */
    uint64_t run = tw_hash_more((uint64_t)origin->line, origin->capture);
    if (run != rate->run || measured->bytes_per_second > rate->bytes_per_second)
        *rate = (struct rate){measured->bytes_per_second, run};
}

static void links_add(void *state, enum tw_topic topic, const void *record)
{
    (void)topic;
    const struct tw_link_batch *batch = record;
    TW_VEC_EACH (measured, &batch->measurements)
        if (measured->kind == TW_RATE_KIND_FINAL && measured->has_bytes_per_second)
            add_rate(state, &batch->header.origin, measured);
}

static uint64_t links_write(void *state, struct tw_buf *out)
{
    const struct links *links = state;
    uint64_t left_out = links->groups.refused;
    TW_MAP_EACH (entry, &links->groups.rows) {
        const struct tw_page_table *group = entry->value;
        tw_page_begin_row(out, entry);
        tw_buf_add_text(out, ",\"rates\":[");
        TW_MAP_EACH (row, &group->rows) {
            tw_page_separate(out);
            tw_buf_printf(out, "[%s,", row->key.ptr);
            tw_json_double(out, ((const struct rate *)row->value)->bytes_per_second);
            tw_buf_add_char(out, ']');
        }
        tw_buf_add_text(out, "]}");
        left_out += group->refused;
    }
    return left_out;
}

static void links_close(void *state)
{
    struct links *links = state;
    TW_MAP_EACH (entry, &links->groups.rows)
        tw_page_table_free(entry->value);
    tw_page_table_free(&links->groups);
}

const struct tw_page_part tw_page_links = {
    .name = "links",
    .topics = TW_TOPIC_BIT(TW_TOPIC_LINKS),
    .state_bytes = sizeof(struct links),
    .add = links_add,
    .write = links_write,
    .close = links_close,
};
