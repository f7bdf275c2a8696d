/* Narrows the records of a topic to those of some nodes, jobs or kinds. */
#pragma once

#include "core/option.h"
#include "core/topic.h"

/* Shell patterns. An empty list lets everything through. */
struct tw_filter {
    struct tw_texts nodes, jobs, kinds;
};

/* Fails if the topic's records have nothing for one of the lists to match. */
enum tw_status tw_filter_check(const struct tw_filter *filter, enum tw_topic topic,
                               struct tw_error *err);

bool tw_filter_passes(const struct tw_filter *filter, enum tw_topic topic, const void *record);
