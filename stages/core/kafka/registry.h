/* A client of the Confluent Schema Registry. An outage is TW_RETRY; only a definite "no such
 * schema" is TW_BAD_RECORD; a wrong address, credential or schema is TW_FATAL. */
#pragma once

#include "core/avro/schema.h"
#include "core/kafka/options.h"

/* The id of a schema under the subject TOPIC-value, which is registered if the options allow. */
enum tw_status tw_registry_id(const struct tw_kafka_options *options, const char *topic,
                              const char *schema_text, uint32_t *id, struct tw_error *err);

/* `reference` is what follows a message's first byte: a 4-byte id or a 16-byte GUID. */
enum tw_status tw_registry_schema(const struct tw_kafka_options *options, struct tw_str reference,
                                  struct tw_avro_schema **schema, struct tw_error *err);
