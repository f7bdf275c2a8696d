#include "link/node.h"

#include <assert.h>

#define MOST_ENDS 1024
#define FULL_SERIES_BYTES                                                        \
    (sizeof(struct tw_series) + TW_LINK_WINDOW * sizeof(struct tw_link_sample) + \
     TW_LINK_HISTORY * sizeof(float) + (TW_LINK_WINDOW + 2) * TW_RANK_BYTES)

struct tw_run tw_run_new(const struct tw_origin *origin, int64_t time_us, bool dated)
{
    struct tw_buf encoded = {0};
    tw_origin_encode(&encoded, origin);
    struct tw_run run = {
        .origin = {tw_str_dup(tw_buf_str(&encoded)), encoded.len},
        .capture = tw_str_dup(origin->capture),
        .file = tw_str_dup(origin->file),
        .line = origin->line,
        .time_us = time_us,
        .dated = dated,
    };
    tw_buf_free(&encoded);
    return run;
}

static void free_run(struct tw_run *run)
{
    free((char *)run->origin.ptr);
    free(run->capture);
    free(run->file);
    *run = (struct tw_run){0};
}

struct tw_origin tw_run_origin(const struct tw_run *run, struct tw_arena *arena)
{
    struct tw_error err;
    const struct tw_origin *origin =
        tw_type_decode(&tw_origin_type, tw_arena_copy(arena, run->origin), arena, &err);
    return origin ? *origin : (struct tw_origin){0};
}

int tw_run_compare(const struct tw_run *a, const struct tw_run *b)
{
    if (a->time_us != b->time_us)
        return TW_COMPARE(a->time_us, b->time_us);
    int by_file = strverscmp(a->file, b->file);
    if (by_file)
        return by_file;
    if (a->line != b->line)
        return TW_COMPARE(a->line, b->line);
    return strcmp(a->capture, b->capture);
}

int32_t tw_node_use_run(struct tw_node *node, const struct tw_origin *origin, int64_t time_us,
                        bool dated)
{
    struct tw_run *place = NULL;
    TW_VEC_EACH (run, &node->runs) {
        if (run->uses && run->line == origin->line && tw_str_is(origin->capture, run->capture)) {
            place = run;
            break;
        }
        if (!run->uses && !place)
            place = run;
    }
    if (!place)
        place = TW_VEC_ADD(&node->runs);
    if (!place->uses)
        *place = tw_run_new(origin, time_us, dated);
    place->uses++;
    return (int32_t)(place - node->runs.items);
}

void tw_node_release_run(struct tw_node *node, int32_t run)
{
    assert(node->runs.items[run].uses);
    if (--node->runs.items[run].uses == 0)
        free_run(&node->runs.items[run]);
}

void tw_node_add_end(struct tw_node *node, struct tw_link_end end)
{
    end.name.ptr = tw_str_dup(end.name);
    end.tool.ptr = tw_str_dup(end.tool);
    TW_VEC_PUSH(&node->ends, end);
}

int32_t tw_node_end(struct tw_node *node, struct tw_str name, struct tw_str tool, int32_t gpu,
                    bool may_add)
{
    /* An address means the same to every tool, but each numbers the devices in its own way. */
    tool = tw_str_contains(name, ":") ? TW_STR("") : tool;
    TW_VEC_EACH (end, &node->ends) {
        if (tw_str_eq(end->name, name) && tw_str_eq(end->tool, tool)) {
            end->gpu = gpu;
            return (int32_t)(end - node->ends.items);
        }
    }
    if (!may_add || node->ends.len >= MOST_ENDS)
        return -1;
    tw_node_add_end(node, (struct tw_link_end){.name = name, .tool = tool, .gpu = gpu});
    return (int32_t)node->ends.len - 1;
}

struct tw_link_sample *tw_series_sample(const struct tw_series *series, int32_t run)
{
    TW_VEC_EACH (sample, &series->now.samples)
        if (sample->run == run)
            return sample;
    return NULL;
}

bool tw_case_covers(const struct tw_link_case *c, const struct tw_series *series)
{
    const struct tw_link_series_state *link = &series->now;
    return (c->end == link->end || c->end == link->far_end) &&
           (c->far_end == link->end || c->far_end == link->far_end);
}

struct tw_series *tw_node_add_series(struct tw_node *node, struct tw_cohort *cohort, int32_t end,
                                     int32_t far_end)
{
    struct tw_series *added = TW_VEC_ADD(&node->series);
    *added = (struct tw_series){.now = {.end = end, .far_end = far_end}, .cohort = cohort};
    TW_VEC_RESERVE(&added->now.samples, TW_LINK_WINDOW);
    TW_VEC_RESERVE(&added->now.history, TW_LINK_HISTORY);
    return added;
}

/* It counts lengths, not capacities, so that a restart does not move the limit. */
size_t tw_node_held_bytes(const struct tw_node *node)
{
    size_t bytes = sizeof *node + node->series.len * FULL_SERIES_BYTES +
                   node->cases.len * sizeof(struct tw_link_case);
    TW_VEC_EACH (run, &node->runs)
        bytes += sizeof *run + 2 * run->origin.len;
    TW_VEC_EACH (end, &node->ends)
        bytes += sizeof *end + end->name.len + end->tool.len;
    return bytes;
}

void tw_series_free(struct tw_series *series)
{
    TW_VEC_FREE(&series->now.samples);
    TW_VEC_FREE(&series->now.history);
}

void tw_node_free(void *value)
{
    struct tw_node *node = value;
    TW_VEC_EACH (run, &node->runs)
        free_run(run);
    TW_VEC_EACH (end, &node->ends) {
        free((char *)end->name.ptr);
        free((char *)end->tool.ptr);
    }
    TW_VEC_EACH (series, &node->series)
        tw_series_free(series);
    TW_VEC_FREE(&node->runs);
    TW_VEC_FREE(&node->ends);
    TW_VEC_FREE(&node->series);
    TW_VEC_FREE(&node->cases);
    free(node);
}
