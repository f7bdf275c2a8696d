/* A batch of tasks as a table with the vendor's columns, for whatever shows tasks.
 *
 *     struct tw_task_columns columns = tw_task_columns_of(batch, &arena);
 *     TW_VEC_EACH (column, &columns)
 *         if (tw_task_column_value(column, task, &value)) ...
 */
#pragma once

#include "loss/metrics.h"

enum tw_task_column_kind {
    TW_COLUMN_CORE_TIME,
    TW_COLUMN_CYCLES,
    TW_COLUMN_PIPE_TIME,
    TW_COLUMN_METRIC,
    TW_COLUMN_CUBE_UTILIZATION,
};

struct tw_task_column {
    struct tw_str name; /* as in op_summary: "aiv_mte2_ratio", "aicore_time(us)" */
    struct tw_str pipe; /* "mte2", for a pipe's ratio or time; else empty */
    enum tw_task_column_kind kind;
    size_t of_cube, of_vector; /* the metric's index; TW_NOT_FOUND if that side is not shown here */
    bool is_count;             /* to be shown with every digit */
};

struct tw_task_columns {
    struct tw_task_column *items;
    size_t len, cap;
};

/* The columns of metrics, in the vendor's order. They live in the arena. */
struct tw_task_columns tw_task_columns_of(const struct tw_tasks *batch, struct tw_arena *arena);

/* False if the value is not known. A side that took no part in a task has values of 0. */
bool tw_task_column_value(const struct tw_task_column *column, const struct tw_task *task,
                          double *value);
