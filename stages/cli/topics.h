/* The topics of a whole pipeline. */
#pragma once

#include "core/kafka/admin.h"

struct tw_topics_options {
    int64_t partitions, replicas;
    struct tw_texts retentions;
    enum tw_compression compression;
};

struct tw_topic_plans {
    struct tw_topic_plan *items;
    size_t len, cap;
};

/* Every topic under the connection's prefix: those of messages, of checkpoints and of schemas. */
enum tw_status tw_plan_topics(struct tw_kafka *kafka, const struct tw_topics_options *options,
                              struct tw_topic_plans *plans, struct tw_error *err);
