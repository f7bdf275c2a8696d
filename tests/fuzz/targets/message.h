/* Kafka messages with no broker. Only librdkafka can make one that has headers and a time. */
#pragma once

#include <librdkafka/rdkafka.h>

#include "base/str.h"

/* An event that holds one such message, which borrows `value`. The caller destroys the event. */
rd_kafka_event_t *fuzz_message_event(int64_t time_ms, const char *header_name, struct tw_str header,
                                     struct tw_str value);
