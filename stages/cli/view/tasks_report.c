/* The report's section on Ascend captures: each device, and the operators that took its time. */
#include <math.h>

#include "base/escape.h"
#include "base/map.h"
#include "base/units.h"
#include "base/utf8.h"
#include "cli/view/view.h"
#include "loss/columns.h"

#define SHOWN_DEVICES 12
#define SHOWN_OPERATORS 10
#define SHOWN_NAME_BYTES 72
#define MOST_OPERATORS 65536

static const char *const pipes[] = {"mac", "vec", "scalar", "mte1", "mte2", "mte3", "fixpipe"};

struct total {
    struct tw_str name;
    uint64_t tasks, flawed;
    double time_us;
    double busy[TW_LEN(pipes)], cycles[TW_LEN(pipes)]; /* of the tasks that counted the pipe */
};

struct section {
    struct tw_map devices, operators; /* of struct total, by what is printed for them */
};

static void *section_open(void)
{
    return TW_NEW(struct section);
}

static struct total *total_of(struct tw_map *map, struct tw_str name)
{
    if (map->len >= MOST_OPERATORS && !tw_map_find(map, name))
        name = TW_STR("(further ones)");
    struct tw_map_entry *entry = tw_map_put(map, name);
    if (!entry->value) {
        struct total *total = entry->value = TW_NEW(struct total);
        total->name = entry->key;
    }
    return entry->value;
}

/* For each pipe, the index of its ratio among the metrics, or TW_NOT_FOUND. */
static void find_pipes(const struct tw_str_list *metrics, size_t *indexes)
{
    for (size_t p = 0; p < TW_LEN(pipes); p++)
        indexes[p] = TW_NOT_FOUND;
    for (size_t i = 0; i < metrics->len; i++) {
        struct tw_str pipe = tw_metric_pipe(metrics->items[i]);
        for (size_t p = 0; p < TW_LEN(pipes); p++)
            if (tw_str_is(pipe, pipes[p]))
                indexes[p] = i;
    }
}

static void add_task(struct total *total, const struct tw_task *task)
{
    total->tasks++;
    total->flawed += task->status != TW_TASK_STATUS_OK;
    total->time_us += (double)task->duration_ns / 1000;
}

static void add_side(struct total *total, const struct tw_task_side *side, const size_t *indexes)
{
    double cycles = (double)side->cycles;
    for (size_t p = 0; side->has_cycles && p < TW_LEN(pipes); p++) {
        if (indexes[p] < side->values.len && isfinite(side->values.items[indexes[p]])) {
            total->busy[p] += side->values.items[indexes[p]] * cycles;
            total->cycles[p] += cycles;
        }
    }
}

static void section_add(void *state, enum tw_topic topic, const void *record, FILE *out)
{
    (void)topic;
    (void)out;
    struct section *section = state;
    const struct tw_tasks *batch = record;
    if (batch->tasks.len == 0)
        return;
    const struct tw_origin *origin = &batch->header.origin;
    char *place = tw_format("%.*s  device %d  %.*s", TW_STR_ARG(origin->node), batch->device,
                            TW_STR_ARG(origin->file));
    struct total *device = total_of(&section->devices, tw_str_of(place));
    free(place);

    size_t of_cube[TW_LEN(pipes)];
    size_t of_vector[TW_LEN(pipes)];
    find_pipes(&batch->cube_metrics, of_cube);
    find_pipes(&batch->vector_metrics, of_vector);
    TW_VEC_EACH (task, &batch->tasks) {
        struct total *op =
            total_of(&section->operators, task->name.len ? task->name : TW_STR("(no name)"));
        add_task(device, task);
        add_task(op, task);
        if (task->has_cube)
            add_side(op, &task->cube, of_cube);
        if (task->has_vector)
            add_side(op, &task->vector, of_vector);
    }
}

static void describe_devices(struct tw_buf *text, const struct tw_map *devices)
{
    tw_buf_printf(text, "%12s %10s %10s  %s\n", "tasks", "incomplete", "task time", "where");
    size_t shown = 0;
    TW_MAP_EACH (entry, devices) {
        const struct total *device = entry->value;
        if (shown++ >= SHOWN_DEVICES)
            continue;
        tw_buf_printf(text, "%12s %10s %7.2f ms  ", tw_show_count(device->tasks).text,
                      tw_show_count(device->flawed).text, device->time_us / 1000);
        tw_escape_terminal(text, device->name);
        tw_buf_add_char(text, '\n');
    }
    if (shown > SHOWN_DEVICES)
        tw_buf_printf(text, "  ... and %zu more\n", shown - SHOWN_DEVICES);
}

static int longest_first(const void *left, const void *right)
{
    const struct total *a = left;
    const struct total *b = right;
    return a->time_us != b->time_us ? TW_COMPARE(b->time_us, a->time_us)
                                    : tw_str_compare(a->name, b->name);
}

static void describe_operator(struct tw_buf *text, const struct total *op, double all_us)
{
    tw_buf_printf(text, "%6.1f%% %10s %9.1f", all_us > 0 ? 100 * op->time_us / all_us : 0,
                  tw_show_count(op->tasks).text, op->time_us / (double)op->tasks);
    for (size_t p = 0; p < TW_LEN(pipes); p++) {
        int width = (int)TW_MAX(strlen(pipes[p]), 4);
        if (op->cycles[p] > 0)
            tw_buf_printf(text, " %*.0f%%", width - 1, 100 * op->busy[p] / op->cycles[p]);
        else
            tw_buf_printf(text, " %*s", width, "-");
    }
    tw_buf_add_text(text, "  ");
    tw_escape_terminal(text, tw_utf8_take(op->name, SHOWN_NAME_BYTES));
    tw_buf_add_text(text, op->name.len > SHOWN_NAME_BYTES ? "...\n" : "\n");
}

static void describe_operators(struct tw_buf *text, const struct tw_map *operators)
{
    TW_VEC(struct total) sorted = {0};
    double all_us = 0;
    TW_MAP_EACH (entry, operators) {
        const struct total *op = entry->value;
        TW_VEC_PUSH(&sorted, *op);
        all_us += op->time_us;
    }
    TW_VEC_SORT(&sorted, longest_first);

    tw_buf_printf(text, "%7s %10s %9s", "time", "tasks", "mean us");
    for (size_t p = 0; p < TW_LEN(pipes); p++)
        tw_buf_printf(text, " %4s", pipes[p]);
    tw_buf_add_text(text, "  operator\n");
    for (size_t i = 0; i < TW_MIN(sorted.len, SHOWN_OPERATORS); i++)
        describe_operator(text, &sorted.items[i], all_us);
    if (sorted.len > SHOWN_OPERATORS)
        tw_buf_printf(text, "  ... and %zu more; --emit tasks --csv lists every task\n",
                      sorted.len - SHOWN_OPERATORS);
    TW_VEC_FREE(&sorted);
}

static void section_finish(void *state, FILE *out)
{
    const struct section *section = state;
    if (section->devices.len == 0)
        return;
    const struct tw_palette *colours = tw_palette_for(out);
    struct tw_buf text = {0};
    tw_buf_printf(&text, "%sAscend captures%s\n\n", colours->bold, colours->plain);
    describe_devices(&text, &section->devices);
    tw_buf_printf(&text, "\n%sTop operators%s, and how busy they kept each pipe\n\n", colours->bold,
                  colours->plain);
    describe_operators(&text, &section->operators);
    tw_buf_add_char(&text, '\n');
    tw_view_write(&text, out);
    tw_buf_free(&text);
}

static void section_close(void *state)
{
    struct section *section = state;
    tw_map_free(&section->devices, free);
    tw_map_free(&section->operators, free);
    free(section);
}

const struct tw_view tw_view_tasks_report = {
    .topics = TW_TOPIC_BIT(TW_TOPIC_TASKS),
    .open = section_open,
    .add = section_add,
    .finish = section_finish,
    .close = section_close,
};
