/* A producer that knows of no broker gives each message back when it is purged. */
#include "message.h"

#include "harness.h"

static rd_kafka_t *producer(void)
{
    static rd_kafka_t *made;
    if (made)
        return made;
    char trouble[256] = "";
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_events(conf, RD_KAFKA_EVENT_DR);
    rd_kafka_conf_set_log_cb(conf, NULL);
    made = rd_kafka_new(RD_KAFKA_PRODUCER, conf, trouble, sizeof trouble);
    fuzz_require(made, trouble);
    return made;
}

static rd_kafka_event_t *next_report(void)
{
    rd_kafka_queue_t *queue = rd_kafka_queue_get_main(producer());
    rd_kafka_event_t *event;
    while (rd_kafka_event_type(event = rd_kafka_queue_poll(queue, -1)) != RD_KAFKA_EVENT_DR)
        rd_kafka_event_destroy(event);
    rd_kafka_queue_destroy(queue);
    return event;
}

rd_kafka_event_t *fuzz_message_event(int64_t time_ms, const char *header_name, struct tw_str header,
                                     struct tw_str value)
{
    rd_kafka_resp_err_t refusal =
        rd_kafka_producev(producer(), RD_KAFKA_V_TOPIC("topic"), RD_KAFKA_V_TIMESTAMP(time_ms),
                          RD_KAFKA_V_HEADER(header_name, header.ptr, (ssize_t)header.len),
                          RD_KAFKA_V_VALUE((char *)value.ptr, value.len), RD_KAFKA_V_END);
    fuzz_require(!refusal, rd_kafka_err2str(refusal));
    rd_kafka_purge(producer(), RD_KAFKA_PURGE_F_QUEUE);
    return next_report();
}
