#include "core/kafka/admin.h"

#include <inttypes.h>

#include "base/clock.h"
#include "core/service.h"

struct request {
    rd_kafka_AdminOptions_t *options;
    rd_kafka_queue_t *queue;
    rd_kafka_event_t *reply;
    rd_kafka_resp_err_t code;
    const char *reason;
};

static struct request begin(const struct tw_kafka *kafka, rd_kafka_admin_op_t operation)
{
    struct request request = {rd_kafka_AdminOptions_new(kafka->scout, operation),
                              rd_kafka_queue_new(kafka->scout)};
    int timeout_ms = (int)TW_MIN(kafka->options->timeout_us / 1000, 3600 * 1000);
    rd_kafka_AdminOptions_set_request_timeout(request.options, timeout_ms, NULL, 0);
    return request;
}

static bool await_reply(struct request *request)
{
    request->reply = rd_kafka_queue_poll(request->queue, -1);
    request->code = rd_kafka_event_error(request->reply);
    request->reason = rd_kafka_event_error_string(request->reply);
    return !request->code;
}

static void take_topic_result(struct request *request,
                              const rd_kafka_topic_result_t *const *results)
{
    request->code = rd_kafka_topic_result_error(results[0]);
    request->reason = rd_kafka_topic_result_error_string(results[0]);
}

static enum tw_status end(struct request *request, const char *name, rd_kafka_resp_err_t harmless,
                          struct tw_error *err)
{
    enum tw_status status = TW_OK;
    if (request->code && request->code != harmless)
        status = tw_fail(err, TW_FATAL, "%s: %s", name,
                         request->reason ? request->reason : rd_kafka_err2str(request->code));
    rd_kafka_event_destroy(request->reply);
    rd_kafka_queue_destroy(request->queue);
    rd_kafka_AdminOptions_destroy(request->options);
    return status;
}

const char *const tw_compression_names[] = {"uncompressed", "snappy", "producer", NULL};

static void configure(rd_kafka_NewTopic_t *topic, const struct tw_topic_plan *plan)
{
    /* What the producer chose is a broker's default, and some services refuse the setting. */
    if (plan->compression != TW_AS_PRODUCED)
        rd_kafka_NewTopic_set_config(topic, "compression.type",
                                     tw_compression_names[plan->compression]);
    if (plan->compacted) {
        /* A new owner reads all that is not compacted yet, so segments are kept short. */
        rd_kafka_NewTopic_set_config(topic, "cleanup.policy", "compact");
        rd_kafka_NewTopic_set_config(topic, "segment.bytes", "67108864");
        rd_kafka_NewTopic_set_config(topic, "segment.ms", "600000");
        return;
    }
    char *retention_ms =
        tw_format("%" PRId64, plan->retention_us < 0 ? -1 : plan->retention_us / 1000);
    rd_kafka_NewTopic_set_config(topic, "cleanup.policy", "delete");
    rd_kafka_NewTopic_set_config(topic, "retention.ms", retention_ms);
    rd_kafka_NewTopic_set_config(topic, "message.timestamp.type",
                                 plan->broker_time ? "LogAppendTime" : "CreateTime");
    free(retention_ms);
}

enum tw_status tw_admin_create_topic(struct tw_kafka *kafka, const struct tw_topic_plan *plan,
                                     bool *existed, struct tw_error *err)
{
    char why[256];
    rd_kafka_NewTopic_t *topic =
        rd_kafka_NewTopic_new(plan->name, plan->partitions, plan->replicas, why, sizeof why);
    if (!topic)
        return tw_fail(err, TW_FATAL, "%s: %s", plan->name, why);
    configure(topic, plan);

    struct request request = begin(kafka, RD_KAFKA_ADMIN_OP_CREATETOPICS);
    rd_kafka_CreateTopics(kafka->scout, &topic, 1, request.options, request.queue);
    rd_kafka_NewTopic_destroy(topic);
    size_t count;
    if (await_reply(&request))
        take_topic_result(&request, rd_kafka_CreateTopics_result_topics(request.reply, &count));
    *existed = request.code == RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS;
    return end(&request, plan->name, RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS, err);
}

enum tw_status tw_admin_await_topic(struct tw_kafka *kafka, const char *name, struct tw_error *err)
{
    int64_t deadline_us = tw_clock_monotonic_us() + kafka->options->timeout_us;
    int32_t count;
    while (tw_kafka_partition_count(kafka, name, &count, err) != TW_OK)
        if (tw_clock_monotonic_us() >= deadline_us || !tw_wait_unless_stopped(TW_MILLIS(100)))
            return TW_FATAL;
    return TW_OK;
}

enum tw_status tw_admin_delete_topic(struct tw_kafka *kafka, const char *name, struct tw_error *err)
{
    rd_kafka_DeleteTopic_t *topic = rd_kafka_DeleteTopic_new(name);
    struct request request = begin(kafka, RD_KAFKA_ADMIN_OP_DELETETOPICS);
    rd_kafka_DeleteTopics(kafka->scout, &topic, 1, request.options, request.queue);
    rd_kafka_DeleteTopic_destroy(topic);
    size_t count;
    if (await_reply(&request))
        take_topic_result(&request, rd_kafka_DeleteTopics_result_topics(request.reply, &count));
    return end(&request, name, RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART, err);
}

enum tw_status tw_admin_delete_group(struct tw_kafka *kafka, const char *name, struct tw_error *err)
{
    rd_kafka_DeleteGroup_t *group = rd_kafka_DeleteGroup_new(name);
    struct request request = begin(kafka, RD_KAFKA_ADMIN_OP_DELETEGROUPS);
    rd_kafka_DeleteGroups(kafka->scout, &group, 1, request.options, request.queue);
    rd_kafka_DeleteGroup_destroy(group);
    size_t count;
    if (await_reply(&request)) {
        const rd_kafka_error_t *error = rd_kafka_group_result_error(
            rd_kafka_DeleteGroups_result_groups(request.reply, &count)[0]);
        request.code = rd_kafka_error_code(error);
        request.reason = NULL;
    }
    return end(&request, name, RD_KAFKA_RESP_ERR_GROUP_ID_NOT_FOUND, err);
}
