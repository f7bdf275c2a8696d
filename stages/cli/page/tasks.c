/* What the page shows of tasks: when they ran and were lost, and which operators took the time. */
#include "schemas/tasks.h"

#include <inttypes.h>
#include <math.h>

#include "base/escape.h"
#include "cli/page/page.h"

#define MOST_TIMELINES 16000
#define BUCKETS 128
#define MOST_OPERATORS 20000
#define SHOWN_OPERATORS 1000
#define MOST_RATIOS 24
#define RATIO_NAME_BYTES 48

/* The span is not known ahead: when a task falls beyond the last bucket, the buckets double. */
struct timeline {
    bool started;
    int64_t start_ns;
    unsigned bucket_shift; /* a bucket is 2 to this many nanoseconds */
    size_t last_bucket;    /* of the latest task, which serves for one with no time */
    uint32_t tasks[BUCKETS], lost[BUCKETS];
};

static void halve(uint32_t counts[BUCKETS])
{
    for (size_t i = 0; i < BUCKETS; i++)
        counts[i] = i < BUCKETS / 2 ? counts[2 * i] + counts[2 * i + 1] : 0;
}

static size_t bucket_at(struct timeline *timeline, int64_t time_ns)
{
    timeline->start_ns = timeline->started ? timeline->start_ns : time_ns;
    timeline->started = true;
    uint64_t since_ns =
        time_ns > timeline->start_ns ? (uint64_t)time_ns - (uint64_t)timeline->start_ns : 0;
    for (; since_ns >> timeline->bucket_shift >= BUCKETS; timeline->bucket_shift++) {
        halve(timeline->tasks);
        halve(timeline->lost);
    }
    return since_ns >> timeline->bucket_shift;
}

static void timelines_add(void *state, enum tw_topic topic, const void *record)
{
    (void)topic;
    const struct tw_tasks *batch = record;
    const struct tw_origin *origin = &batch->header.origin;
    struct tw_str names[] = {origin->capture, origin->node, origin->job, origin->device,
                             origin->file};
    struct timeline *timeline = batch->tasks.len ? tw_page_row(state, names, TW_LEN(names),
                                                               sizeof *timeline, MOST_TIMELINES)
                                                 : NULL;
    if (!timeline)
        return;
    TW_VEC_EACH (task, &batch->tasks) {
        if (task->has_start_ns)
            timeline->last_bucket = bucket_at(timeline, task->start_ns);
        timeline->tasks[timeline->last_bucket]++;
        timeline->lost[timeline->last_bucket] += task->status == TW_TASK_STATUS_COUNTERS_MISSING ||
                                                 task->status == TW_TASK_STATUS_LOG_MISSING;
    }
}

static void write_counts(struct tw_buf *out, const char *name, const uint32_t *counts, size_t len)
{
    tw_buf_printf(out, ",\"%s\":[", name);
    for (size_t i = 0; i < len; i++)
        tw_buf_printf(out, "%s%" PRIu32, i ? "," : "", counts[i]);
    tw_buf_add_char(out, ']');
}

static uint64_t timelines_write(void *state, struct tw_buf *out)
{
    const struct tw_page_table *timelines = state;
    TW_MAP_EACH (row, &timelines->rows) {
        const struct timeline *timeline = row->value;
        size_t len = BUCKETS;
        while (len > 1 && timeline->tasks[len - 1] == 0)
            len--;
        tw_page_begin_row(out, row);
        tw_buf_printf(out, ",\"start_ns\":%" PRId64 ",\"bucket_ns\":%" PRIu64, timeline->start_ns,
                      (uint64_t)1 << timeline->bucket_shift);
        write_counts(out, "tasks", timeline->tasks, len);
        write_counts(out, "lost", timeline->lost, len);
        tw_buf_add_char(out, '}');
    }
    return timelines->refused;
}

const struct tw_page_part tw_page_timelines = {
    .name = "timelines",
    .topics = TW_TOPIC_BIT(TW_TOPIC_TASKS),
    .state_bytes = sizeof(struct tw_page_table),
    .add = timelines_add,
    .write = timelines_write,
    .close = tw_page_table_free,
};

/* A pipe's share of the cycles, averaged over the tasks by their duration. */
struct ratio {
    double weighted_sum, weight;
};

struct operator_sum {
    uint64_t tasks;
    double duration_ns;
    struct ratio ratios[MOST_RATIOS];
};

struct operators {
    struct tw_page_table table; /* first, so that it can be freed as one */
    char ratio_names[MOST_RATIOS][RATIO_NAME_BYTES];
};

/* The metric's place among the ratios; MOST_RATIOS if it is none, or there is no room. */
static size_t ratio_index(struct operators *operators, const char *side, struct tw_str metric)
{
    char name[RATIO_NAME_BYTES];
    if (!tw_str_ends(metric, "_ratio"))
        return MOST_RATIOS;
    snprintf(name, sizeof name, "%s %.*s", side, TW_STR_ARG(metric));
    size_t index = 0;
    while (index < MOST_RATIOS && *operators->ratio_names[index] &&
           strcmp(operators->ratio_names[index], name) != 0)
        index++;
    if (index < MOST_RATIOS)
        memcpy(operators->ratio_names[index], name, sizeof name);
    return index;
}

struct side_layout {
    size_t indexes[MOST_RATIOS];
    size_t len;
};

static struct side_layout lay_out(struct operators *operators, const char *side,
                                  const struct tw_str_list *metrics)
{
    struct side_layout layout = {.len = TW_MIN(metrics->len, MOST_RATIOS)};
    for (size_t i = 0; i < layout.len; i++)
        layout.indexes[i] = ratio_index(operators, side, metrics->items[i]);
    return layout;
}

static void add_side(struct operator_sum *sum, const struct side_layout *layout,
                     const struct tw_task_side *side, double weight)
{
    for (size_t i = 0; i < TW_MIN(layout->len, side->values.len); i++) {
        if (layout->indexes[i] < MOST_RATIOS && isfinite(side->values.items[i])) {
            sum->ratios[layout->indexes[i]].weighted_sum += side->values.items[i] * weight;
            sum->ratios[layout->indexes[i]].weight += weight;
        }
    }
}

static void operators_add(void *state, enum tw_topic topic, const void *record)
{
    (void)topic;
    struct operators *operators = state;
    const struct tw_tasks *batch = record;
    struct side_layout cube = lay_out(operators, "cube", &batch->cube_metrics);
    struct side_layout vector = lay_out(operators, "vector", &batch->vector_metrics);
    TW_VEC_EACH (task, &batch->tasks) {
        struct tw_str names[] = {batch->header.origin.job, task->name, task->op_type};
        struct operator_sum *sum =
            tw_page_row(&operators->table, names, TW_LEN(names), sizeof *sum, MOST_OPERATORS);
        if (!sum)
            continue;
        double duration_ns = task->has_duration_ns ? (double)task->duration_ns : 0;
        sum->tasks++;
        sum->duration_ns += duration_ns;
        if (task->has_cube)
            add_side(sum, &cube, &task->cube, TW_MAX(duration_ns, 1));
        if (task->has_vector)
            add_side(sum, &vector, &task->vector, TW_MAX(duration_ns, 1));
    }
}

static int longest_first(const struct tw_map_entry *left, const struct tw_map_entry *right)
{
    const struct operator_sum *a = left->value;
    const struct operator_sum *b = right->value;
    return TW_COMPARE(b->duration_ns, a->duration_ns);
}

static void write_operator(const struct operators *operators, const struct tw_map_entry *row,
                           struct tw_buf *out)
{
    const struct operator_sum *sum = row->value;
    tw_page_begin_row(out, row);
    tw_buf_printf(out, ",\"tasks\":%" PRIu64 ",\"duration_ns\":", sum->tasks);
    tw_json_double(out, sum->duration_ns);
    tw_buf_add_text(out, ",\"ratios\":{");
    for (size_t i = 0; i < MOST_RATIOS; i++) {
        if (sum->ratios[i].weight > 0) {
            tw_page_separate(out);
            tw_escape_json(out, tw_str_of(operators->ratio_names[i]));
            tw_buf_add_char(out, ':');
            tw_json_double(out, sum->ratios[i].weighted_sum / sum->ratios[i].weight);
        }
    }
    tw_buf_add_text(out, "}}");
}

static uint64_t operators_write(void *state, struct tw_buf *out)
{
    struct operators *operators = state;
    tw_map_sort(&operators->table.rows, longest_first);
    size_t shown = 0;
    for (const struct tw_map_entry *row = operators->table.rows.oldest;
         row && shown < SHOWN_OPERATORS; row = row->newer, shown++)
        write_operator(operators, row, out);
    return operators->table.rows.len - shown + operators->table.refused;
}

const struct tw_page_part tw_page_operators = {
    .name = "operators",
    .topics = TW_TOPIC_BIT(TW_TOPIC_TASKS),
    .state_bytes = sizeof(struct operators),
    .add = operators_add,
    .write = operators_write,
    .close = tw_page_table_free,
};
