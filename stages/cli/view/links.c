/* The report's section on bandwidth: the spread of each test's final rates, and where there are few
 * links, the running and final average of each. */
#include "base/escape.h"
#include "base/map.h"
#include "base/units.h"
#include "cli/view/view.h"
#include "schemas/link_batch.h"

#define SHOWN_TESTS 12
#define SHOWN_LINKS 16
#define GB 1e9

struct mean {
    double sum, count;
};

struct link {
    struct mean running, final;
};

/* The rates of one class, tool, test and direction. Of a sweep, only the largest size counts. */
struct test {
    int64_t size_bytes;
    struct tw_map links; /* by name */
};

static void *section_open(void)
{
    return TW_NEW(struct tw_map);
}

static void *find_or_add(struct tw_map *map, struct tw_buf *key, size_t size)
{
    void *value = tw_map_ensure(map, tw_buf_str(key), size);
    key->len = 0;
    return value;
}

static void add_rate(struct tw_map *tests, struct tw_str node, const struct tw_link_measurement *m,
                     struct tw_buf *name)
{
    tw_buf_printf(name, "%.*s: %.*s %.*s, %s", TW_STR_ARG(m->hardware_class), TW_STR_ARG(m->tool),
                  TW_STR_ARG(m->test), tw_link_direction_names[m->direction]);
    struct test *test = find_or_add(tests, name, sizeof *test);
    if (m->size_bytes < test->size_bytes)
        return;
    if (m->size_bytes > test->size_bytes)
        tw_map_free(&test->links, free);
    test->size_bytes = m->size_bytes;

    tw_buf_printf(name, "%.*s %.*s", TW_STR_ARG(node), TW_STR_ARG(m->device));
    if (m->has_peer_gpu)
        tw_buf_printf(name, " with %.*s", TW_STR_ARG(m->peer_device));
    if (m->has_cpu)
        tw_buf_printf(name, " with CPU %d", m->cpu);
    struct link *link = find_or_add(&test->links, name, sizeof *link);
    struct mean *mean = m->kind == TW_RATE_KIND_FINAL ? &link->final : &link->running;
    mean->sum += m->bytes_per_second / GB;
    mean->count++;
}

static void section_add(void *state, enum tw_topic topic, const void *record, FILE *out)
{
    (void)topic;
    (void)out;
    const struct tw_link_batch *batch = record;
    struct tw_buf name = {0};
    TW_VEC_EACH (m, &batch->measurements)
        if (m->has_bytes_per_second && m->kind != TW_RATE_KIND_STALE &&
            m->direction != TW_LINK_DIRECTION_LOCAL)
            add_rate(state, batch->header.origin.node, m, &name);
    tw_buf_free(&name);
}

static void add_mean(struct tw_buf *text, struct mean mean)
{
    if (mean.count > 0)
        tw_buf_printf(text, " %8.1f", mean.sum / mean.count);
    else
        tw_buf_printf(text, " %8s", "-");
}

static void describe_links(struct tw_buf *text, struct tw_str title, const struct test *test)
{
    tw_buf_add_text(text, "  running    final  ");
    tw_escape_terminal(text, title);
    tw_buf_add_char(text, '\n');
    TW_MAP_EACH (entry, &test->links) {
        const struct link *link = entry->value;
        add_mean(text, link->running);
        add_mean(text, link->final);
        tw_buf_add_text(text, "    ");
        tw_escape_terminal(text, entry->key);
        tw_buf_add_char(text, '\n');
    }
}

static int compare_rates(const void *left, const void *right)
{
    const double *a = left;
    const double *b = right;
    return TW_COMPARE(*a, *b);
}

static void describe_spread(struct tw_buf *text, struct tw_str title, const struct test *test)
{
    TW_VEC(double) rates = {0};
    TW_MAP_EACH (entry, &test->links) {
        const struct link *link = entry->value;
        if (link->final.count > 0)
            TW_VEC_PUSH(&rates, link->final.sum / link->final.count);
    }
    if (!rates.len)
        return;
    TW_VEC_SORT(&rates, compare_rates);
    tw_buf_printf(text, " %8s %8.1f %8.1f %8.1f  ", tw_show_count(rates.len).text, rates.items[0],
                  (rates.items[(rates.len - 1) / 2] + rates.items[rates.len / 2]) / 2,
                  rates.items[rates.len - 1]);
    tw_escape_terminal(text, title);
    tw_buf_add_char(text, '\n');
    TW_VEC_FREE(&rates);
}

static void section_finish(void *state, FILE *out)
{
    const struct tw_map *tests = state;
    if (!tests->len)
        return;
    size_t links = 0;
    TW_MAP_EACH (entry, tests)
        links += ((const struct test *)entry->value)->links.len;

    const struct tw_palette *colours = tw_palette_for(out);
    struct tw_buf text = {0};
    tw_buf_printf(&text, "%sLink bandwidth%s (GB/s, averaged over runs)\n\n", colours->bold,
                  colours->plain);
    if (links > SHOWN_LINKS)
        tw_buf_add_text(&text, "    links   lowest   median  highest\n");
    size_t count = 0;
    TW_MAP_EACH (entry, tests)
        if (count++ < SHOWN_TESTS)
            (links > SHOWN_LINKS ? describe_spread : describe_links)(&text, entry->key,
                                                                     entry->value);
    if (count > SHOWN_TESTS)
        tw_buf_printf(&text, "... and %zu more; --emit links lists all\n", count - SHOWN_TESTS);
    tw_buf_add_char(&text, '\n');
    tw_view_write(&text, out);
    tw_buf_free(&text);
}

static void free_test(void *value)
{
    tw_map_free(&((struct test *)value)->links, free);
    free(value);
}

static void section_close(void *state)
{
    tw_map_free(state, free_test);
    free(state);
}

const struct tw_view tw_view_links_report = {
    .topics = TW_TOPIC_BIT(TW_TOPIC_LINKS),
    .open = section_open,
    .add = section_add,
    .finish = section_finish,
    .close = section_close,
};
