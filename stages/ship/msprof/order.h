/* The order in which a capture's streams are sent: abreast in time, so that the stages that join
 * them need only a window. This looks at the times of a few records in each block, and at nothing
 * else inside the data. */
#pragma once

#include "ship/msprof/folder.h"

struct tw_msprof_order {
    struct tw_map contexts; /* of struct tw_msprof_context, by the device's folder */
    bool by_size;           /* some clock is of no use, so streams advance by share of their size */
    struct tw_arena arena;
};

/* Learns the clocks that one context file tells. */
void tw_msprof_order_learn(struct tw_msprof_order *order, const struct tw_msprof_series *series);

/* Moves the series' clock to the end of the block that it has just read. */
void tw_msprof_order_advance(struct tw_msprof_order *order, struct tw_msprof_series *series);

/* The series of the lowest rank goes next. */
double tw_msprof_order_rank(const struct tw_msprof_order *order,
                            const struct tw_msprof_folder *folder,
                            const struct tw_msprof_series *series);

void tw_msprof_order_free(struct tw_msprof_order *order);
