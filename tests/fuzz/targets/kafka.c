/* What the Kafka runner and alert hear from outside: framed messages, a state topic, and the
 * replies of the schema registry and of receivers, which come from the mock in server.h. */
#include "alert/receiver.h"
#include "base/clock.h"
#include "cli/stages.h"
#include "core/kafka/registry.h"
#include "core/kafka/stored.h"
#include "harness.h"
#include "message.h"
#include "schemas/raw.h"
#include "server.h"
#include "steps.h"

#define SINGLE_OBJECT_PREFIX_BYTES 10

/* There is no broker to ask, so the schema that the bytes name is noted as never published. */
static struct tw_str unpublished(struct tw_wire *wire, struct tw_str framed)
{
    if (tw_str_starts(framed, TW_SINGLE_OBJECT_MARK))
        tw_map_put(&wire->writers, tw_str_take(framed, SINGLE_OBJECT_PREFIX_BYTES));
    return framed;
}

/* The registry's replies, a form feed and a message. */
static void framed_message(struct tw_str input)
{
    struct tw_kafka_options options = {.registry_url = fuzz_server_url()};
    struct tw_wire wire = {&(struct tw_kafka){&options}};
    struct tw_arena arena = {0};
    struct tw_error err;
    void *record;
    fuzz_server_script(tw_eat_field(&input, '\f'));
    tw_wire_read(&wire, &tw_raw_type, unpublished(&wire, input), &arena, &record, &err);
    tw_arena_free(&arena);
    tw_wire_free(&wire);
}

/* The registry's replies, a form feed, and in Avro a message's time, the header that names its
 * schema, and its value. */
static void message_with_header(struct tw_str input)
{
    struct tw_kafka_options options = {.registry_url = fuzz_server_url()};
    struct tw_wire wire = {&(struct tw_kafka){&options}};
    struct tw_arena arena = {0};
    struct tw_error err;
    void *record;
    fuzz_server_script(tw_eat_field(&input, '\f'));
    struct tw_cursor in = tw_cursor_on(input);
    int64_t time_ms = tw_avro_get_long(&in);
    struct tw_str header = unpublished(&wire, tw_avro_get_bytes(&in));
    struct tw_str value = fuzz_copy(unpublished(&wire, tw_avro_get_bytes(&in)));

    rd_kafka_event_t *event = fuzz_message_event(time_ms, "__value_schema_id", header, value);
    tw_wire_read_message(&wire, TW_TOPIC_RAW, rd_kafka_event_message_next(event), &arena, &record,
                         &err);
    rd_kafka_event_destroy(event);
    fuzz_free(value);
    tw_arena_free(&arena);
    tw_wire_free(&wire);
}

static void registration(struct tw_str replies)
{
    struct tw_error err;
    uint32_t id;
    fuzz_server_script(replies);
    tw_registry_id(&(struct tw_kafka_options){.registry_url = fuzz_server_url()}, "raw", "{}", &id,
                   &err);
}

static void load_state(struct tw_fold *fold, struct tw_wire *wire, const struct tw_map_entry *entry)
{
    const struct tw_stored_state *state = entry->value;
    struct tw_error err;
    void *checkpoint;
    if (tw_wire_read(wire, fold->stage->checkpoint, unpublished(wire, tw_buf_str(&state->bytes)),
                     fold->scratch, &checkpoint, &err) == TW_OK)
        tw_fold_load(fold, entry->key, &state->book, checkpoint, &err);
}

/* As a new owner of a partition of raw does, and then one message. */
static void resume_from(const struct tw_stored *stored, struct tw_wire *wire)
{
    struct fuzz_fold f;
    struct tw_error err;
    fuzz_fold_open(&f, &tw_stage_decode);
    f.fold.time_us = stored->time_us;
    f.fold.retired_us = TW_DAYS(7);
    TW_MAP_EACH (entry, &stored->states)
        load_state(&f.fold, wire, entry);
    tw_fold_sort(&f.fold);
    tw_fold_process(&f.fold, TW_TOPIC_RAW, FUZZ_KEY, &(struct tw_raw){.bytes = TW_STR("\n")}, &err);
    fuzz_fold_close(&f);
}

/* Keys and values in turn, each as Avro bytes. An empty value is a tombstone. */
static void state_topic(struct tw_str input)
{
    struct tw_wire wire = {&(struct tw_kafka){&(struct tw_kafka_options){0}}};
    struct tw_stored stored = {0};
    struct tw_arena arena = {0};
    struct tw_error err;
    for (struct tw_cursor in = tw_cursor_on(input); tw_cursor_left(&in);) {
        struct tw_str key = tw_avro_get_bytes(&in);
        struct tw_str value = fuzz_copy(unpublished(&wire, tw_avro_get_bytes(&in)));
        rd_kafka_message_t message = {.key = (char *)key.ptr,
                                      .key_len = key.len,
                                      .payload = (char *)value.ptr,
                                      .len = value.len};
        tw_stored_add(&stored, &wire, &message, &arena, &err);
        fuzz_free(value);
    }
    resume_from(&stored, &wire);
    tw_stored_free(&stored);
    tw_arena_free(&arena);
    tw_wire_free(&wire);
}

static void receiver_reply(struct tw_str reply)
{
    const char *url = fuzz_server_url();
    struct tw_alert_options options = {.webhooks = {&url, 1}, .timeout_us = TW_SECONDS(10)};
    struct tw_receivers receivers = {0};
    struct tw_error err = {""};
    fuzz_server_script(reply);
    fuzz_require(tw_receivers_start(&receivers, &options, &err) == TW_OK, err.text);
    struct tw_post *post = tw_post_start(&receivers, receivers.all.items, TW_STR("[]"));
    while (tw_post_outcome(post) == TW_POST_PENDING && !tw_receivers_poll(&receivers))
        curl_multi_wait(receivers.multi, NULL, 0, 1, NULL);
    tw_post_free(post);
    tw_receivers_stop(&receivers);
}

void fuzz_kafka(struct tw_str input)
{
    static fuzz_part *const parts[] = {framed_message, registration, state_topic, receiver_reply,
                                       message_with_header};
    fuzz_one_of(parts, TW_LEN(parts), input);
}
