/* bare_copy BROKERS FROM TO MESSAGES [SETTING VALUE]...
 *
 * The floor for a stage's cost: copies that many messages from one topic to another exactly once,
 * with librdkafka alone and a transaction every 100 ms. The settings are for the producer. */
#include <librdkafka/rdkafka.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"

static void must(rd_kafka_error_t *error)
{
    if (error) {
        fprintf(stderr, "%s\n", rd_kafka_error_string(error));
        exit(2);
    }
}

static rd_kafka_conf_t *with(rd_kafka_conf_t *conf, char *const *settings)
{
    char why[512];
    for (; *settings; settings += 2)
        if (rd_kafka_conf_set(conf, settings[0], settings[1], why, sizeof why) != RD_KAFKA_CONF_OK)
            must(rd_kafka_error_new(RD_KAFKA_RESP_ERR__FAIL, "%s", why));
    return conf;
}

static rd_kafka_t *client(rd_kafka_type_t type, rd_kafka_conf_t *conf)
{
    char why[512];
    rd_kafka_t *made = rd_kafka_new(type, conf, why, sizeof why);
    must(made ? NULL : rd_kafka_error_new(RD_KAFKA_RESP_ERR__FAIL, "%s", why));
    return made;
}

static long copy_for_a_while(rd_kafka_t *consumer, rd_kafka_t *producer, rd_kafka_topic_t *to)
{
    long copied = 0;
    for (int64_t end_us = tw_clock_monotonic_us() + TW_MILLIS(100);
         tw_clock_monotonic_us() < end_us;) {
        rd_kafka_message_t *m = rd_kafka_consumer_poll(consumer, 100);
        if (!m)
            continue;
        while (!m->err && rd_kafka_produce(to, m->partition, RD_KAFKA_MSG_F_COPY, m->payload,
                                           m->len, m->key, m->key_len, NULL) != 0)
            rd_kafka_poll(producer, 10);
        copied += !m->err;
        rd_kafka_message_destroy(m);
    }
    return copied;
}

static void commit(rd_kafka_t *consumer, rd_kafka_t *producer)
{
    rd_kafka_topic_partition_list_t *offsets;
    rd_kafka_assignment(consumer, &offsets);
    rd_kafka_position(consumer, offsets);
    rd_kafka_consumer_group_metadata_t *group = rd_kafka_consumer_group_metadata(consumer);
    must(rd_kafka_send_offsets_to_transaction(producer, offsets, group, -1));
    must(rd_kafka_commit_transaction(producer, -1));
    rd_kafka_consumer_group_metadata_destroy(group);
    rd_kafka_topic_partition_list_destroy(offsets);
}

int main(int argc, char **argv)
{
    if (argc < 5 || argc % 2 == 0)
        return 2;
    char *id = tw_format("%s.%ld", argv[3], (long)tw_clock_wall_us());
    char *reading[] = {
        "bootstrap.servers", argv[1],    "group.id", id, "enable.auto.commit", "false",
        "auto.offset.reset", "earliest", NULL};
    char *writing[] = {"bootstrap.servers", argv[1], "transactional.id", id, NULL};
    rd_kafka_t *consumer = client(RD_KAFKA_CONSUMER, with(rd_kafka_conf_new(), reading));
    rd_kafka_t *producer =
        client(RD_KAFKA_PRODUCER, with(with(rd_kafka_conf_new(), writing), argv + 5));
    rd_kafka_topic_t *to = rd_kafka_topic_new(producer, argv[3], NULL);
    rd_kafka_topic_partition_list_t *from = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(from, argv[2], RD_KAFKA_PARTITION_UA);
    rd_kafka_subscribe(consumer, from);
    must(rd_kafka_init_transactions(producer, -1));

    for (long left = strtol(argv[4], NULL, 10); left > 0;) {
        must(rd_kafka_begin_transaction(producer));
        left -= copy_for_a_while(consumer, producer, to);
        commit(consumer, producer);
    }
    rd_kafka_topic_partition_list_destroy(from);
    rd_kafka_topic_destroy(to);
    rd_kafka_consumer_close(consumer);
    rd_kafka_destroy(consumer);
    rd_kafka_destroy(producer);
    free(id);
    return 0;
}
