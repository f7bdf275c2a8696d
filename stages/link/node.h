/* A node's runs and devices, which its series and cases refer to by index. */
#pragma once

#include "link/fleet.h"

/* The index of the run that starts at `origin`, with one more use; release it afterwards. */
int32_t tw_node_use_run(struct tw_node *node, const struct tw_origin *origin, int64_t time_us,
                        bool dated);
void tw_node_release_run(struct tw_node *node, int32_t run);

struct tw_run tw_run_new(const struct tw_origin *origin, int64_t time_us, bool dated);
struct tw_origin tw_run_origin(const struct tw_run *run, struct tw_arena *arena);

/* By time. Runs of one time, as all are that `run` reads, go by file name and then by line. */
int tw_run_compare(const struct tw_run *a, const struct tw_run *b);

/* The index of a device, or -1 if it is new and may not be added. */
int32_t tw_node_end(struct tw_node *node, struct tw_str name, struct tw_str tool, int32_t gpu,
                    bool may_add);
void tw_node_add_end(struct tw_node *node, struct tw_link_end end);

struct tw_series *tw_node_add_series(struct tw_node *node, struct tw_cohort *cohort, int32_t end,
                                     int32_t far_end);

/* The series' sample of that run, or NULL. */
struct tw_link_sample *tw_series_sample(const struct tw_series *series, int32_t run);

/* Whether the series is a link of the case's device, or joins its pair. */
bool tw_case_covers(const struct tw_link_case *c, const struct tw_series *series);

size_t tw_node_held_bytes(const struct tw_node *node);
void tw_series_free(struct tw_series *series);
void tw_node_free(void *value);
