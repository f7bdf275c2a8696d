#include "loss/columns.h"

#include <math.h>

static bool holds_counts(const struct tw_task_column *column)
{
    static const char *const measures[] = {"_ratio", "_rate", "_bound", "(GB/s)"};
    bool is_count = column->kind == TW_COLUMN_CYCLES || column->kind == TW_COLUMN_METRIC;
    for (size_t i = 0; is_count && i < TW_LEN(measures); i++)
        is_count = !tw_str_ends(column->name, measures[i]);
    return is_count;
}

static void add(struct tw_task_columns *columns, struct tw_task_column column)
{
    column.is_count = holds_counts(&column);
    columns->items[columns->len++] = column;
}

static size_t index_among(const struct tw_str_list *names, struct tw_str name)
{
    for (size_t i = 0; i < TW_MIN(names->len, TW_MOST_METRICS); i++)
        if (tw_str_eq(names->items[i], name))
            return i;
    return TW_NOT_FOUND;
}

static void add_metric(struct tw_task_columns *columns, const char *prefix, struct tw_str metric,
                       size_t of_cube, size_t of_vector, struct tw_arena *arena)
{
    struct tw_str pipe = tw_metric_pipe(metric);
    if (pipe.len) {
        struct tw_str stem = tw_str_take(metric, metric.len - strlen("ratio"));
        add(columns, (struct tw_task_column){
                         tw_arena_printf(arena, "%s%.*stime(us)", prefix, TW_STR_ARG(stem)), pipe,
                         TW_COLUMN_PIPE_TIME, of_cube, of_vector});
    }
    add(columns,
        (struct tw_task_column){tw_arena_printf(arena, "%s%.*s", prefix, TW_STR_ARG(metric)), pipe,
                                TW_COLUMN_METRIC, of_cube, of_vector});
}

static void add_totals(struct tw_task_columns *columns, const char *time, const char *cycles,
                       size_t of_cube, size_t of_vector)
{
    add(columns,
        (struct tw_task_column){tw_str_of(time), {0}, TW_COLUMN_CORE_TIME, of_cube, of_vector});
    add(columns,
        (struct tw_task_column){tw_str_of(cycles), {0}, TW_COLUMN_CYCLES, of_cube, of_vector});
}

/* Vector cores count two events for pipes that only cube cores have. */
static bool vector_cores_lack(struct tw_str metric)
{
    return tw_str_is(metric, "mac_ratio") || tw_str_is(metric, "mte1_ratio");
}

static void add_each_side(struct tw_task_columns *columns, const struct tw_tasks *batch,
                          struct tw_arena *arena)
{
    add_totals(columns, "aicore_time(us)", "aic_total_cycles", 0, TW_NOT_FOUND);
    for (size_t i = 0; i < TW_MIN(batch->cube_metrics.len, TW_MOST_METRICS); i++)
        add_metric(columns, "aic_", batch->cube_metrics.items[i], i, TW_NOT_FOUND, arena);
    add_totals(columns, "aiv_time(us)", "aiv_total_cycles", TW_NOT_FOUND, 0);
    for (size_t i = 0; i < TW_MIN(batch->vector_metrics.len, TW_MOST_METRICS); i++)
        if (!vector_cores_lack(batch->vector_metrics.items[i]))
            add_metric(columns, "aiv_", batch->vector_metrics.items[i], TW_NOT_FOUND, i, arena);
}

/* On these chips a task has one side, and both kinds share their columns. */
static void add_either_side(struct tw_task_columns *columns, const struct tw_tasks *batch,
                            struct tw_arena *arena)
{
    add_totals(columns, "aicore_time(us)", "total_cycles", 0, 0);
    for (size_t i = 0; i < TW_MIN(batch->cube_metrics.len, TW_MOST_METRICS); i++) {
        struct tw_str metric = batch->cube_metrics.items[i];
        add_metric(columns, "", metric, i, index_among(&batch->vector_metrics, metric), arena);
    }
    for (size_t i = 0; i < TW_MIN(batch->vector_metrics.len, TW_MOST_METRICS); i++) {
        struct tw_str metric = batch->vector_metrics.items[i];
        if (index_among(&batch->cube_metrics, metric) == TW_NOT_FOUND)
            add_metric(columns, "", metric, TW_NOT_FOUND, i, arena);
    }
}

struct tw_task_columns tw_task_columns_of(const struct tw_tasks *batch, struct tw_arena *arena)
{
    const size_t most = 2 * (2 + 2 * TW_MOST_METRICS) + 1;
    struct tw_task_columns columns = {.items = TW_ARENA_ARRAY(arena, struct tw_task_column, most)};
    enum tw_npu_family family = tw_npu_family_of(batch->platform);
    (family == TW_NPU_SPLIT || family == TW_NPU_WIDE ? add_each_side
                                                     : add_either_side)(&columns, batch, arena);
    if (family != TW_NPU_UNIFIED)
        add(&columns, (struct tw_task_column){.name = TW_STR("cube_utilization(%)"),
                                              .kind = TW_COLUMN_CUBE_UTILIZATION});
    return columns;
}

static double side_value(enum tw_task_column_kind kind, const struct tw_task_side *side,
                         size_t index)
{
    double time_us = side->has_time_us ? side->time_us : NAN;
    double metric = index < side->values.len ? side->values.items[index] : NAN;
    switch (kind) {
    case TW_COLUMN_CORE_TIME:
        return time_us;
    case TW_COLUMN_CYCLES:
        return side->has_cycles ? (double)side->cycles : NAN;
    case TW_COLUMN_PIPE_TIME:
        return metric * time_us;
    default:
        return metric;
    }
}

bool tw_task_column_value(const struct tw_task_column *column, const struct tw_task *task,
                          double *value)
{
    bool is_mixed = task->engine == TW_ENGINE_MIXED_CUBE || task->engine == TW_ENGINE_MIXED_VECTOR;
    if (column->kind == TW_COLUMN_CUBE_UTILIZATION)
        *value = task->has_cube_utilization ? task->cube_utilization : NAN;
    else if (task->has_cube && column->of_cube != TW_NOT_FOUND)
        *value = side_value(column->kind, &task->cube, column->of_cube);
    else if (task->has_vector && column->of_vector != TW_NOT_FOUND)
        *value = side_value(column->kind, &task->vector, column->of_vector);
    else
        *value = (task->has_cube || task->has_vector) && !is_mixed ? 0 : NAN;
    return isfinite(*value);
}
