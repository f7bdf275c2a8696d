/* Shared by the files of the Kafka runner.
 *
 * A session is one consumer and one transactional producer. When a transaction cannot commit, the
 * session ends with all its state, and the next one restores from the checkpoints as any new owner
 * would. So there is one way to recover, and every restart exercises it. */
#pragma once

#include "core/fold.h"
#include "core/kafka/producer.h"
#include "core/kafka/runner.h"
#include "core/kafka/statistics.h"
#include "core/kafka/stored.h"

#define TW_LONGEST_KEY_BYTES TW_KIB(1) /* of an input message */
#define TW_PARTITIONS_LOST "the group has taken this process's partitions away"

/* An input partition that this process owns. One of the side input has a fold with no keys. */
struct tw_partition {
    enum tw_topic topic;
    int32_t number;
    int64_t next;      /* the offset to process */
    int64_t committed; /* what follows from earlier offsets is already written: it is muted */
    struct tw_fold fold;

    int64_t checkpoint_offset, checkpoint_time_us;
    size_t input_bytes;        /* since that checkpoint */
    struct tw_map part_counts; /* of size_t, for each key in the state topic */
    bool must_checkpoint;      /* replaying the input could not bring the state back */
    bool must_revisit;
};

struct tw_session {
    struct tw_outlet outlet; /* first, so that the outlet leads back to the session */
    const struct tw_runner_config *config;
    struct tw_service *service;
    struct tw_kafka *kafka;
    struct tw_wire *wire;
    struct tw_statistics *statistics;
    const char *state_topic;

    struct tw_consumer consumer;
    struct tw_producer producer;
    TW_VEC(struct tw_partition *) partitions;
    bool assigned;
    bool muted;
    bool holding_message; /* one was polled and is not processed yet */
    struct tw_arena scratch;
    int64_t begun_us; /* when the open transaction began; 0 if there is none */

    /* TW_RETRY: start another session. TW_FATAL: stop. The first of either sticks. */
    enum tw_status status;
    struct tw_error failure;
};

/* transaction.c */

TW_PRINTF(3, 4)
void tw_session_fail(struct tw_session *s, enum tw_status status, const char *format, ...);
void tw_session_open_producer(struct tw_session *s, const char *transactional_id);

/* Begins a transaction unless one is open. False if the session has failed. */
bool tw_session_begin(struct tw_session *s);
void tw_session_emit(struct tw_outlet *outlet, enum tw_topic topic, struct tw_str key,
                     const void *record);

/* Writes to the partition's part of the state topic: a framed record, or for NULL a tombstone. */
void tw_session_store(struct tw_session *s, const struct tw_partition *p, struct tw_str key,
                      const struct tw_type *type, const void *record);
void tw_session_announce(struct tw_session *s, const struct tw_type *type);

/* Commits the outputs, the checkpoints that are due, and the offsets, if any of them is new. With
 * `last`, because the partitions are about to go, every checkpoint is due. */
void tw_session_commit(struct tw_session *s, bool last);
void tw_session_close_producer(struct tw_session *s);

/* checkpoint.c */

bool tw_checkpoint_is_due(const struct tw_session *s, const struct tw_partition *p, bool last);
void tw_checkpoint_write(struct tw_session *s, struct tw_partition *p);
size_t *tw_checkpoint_part_count(struct tw_partition *p, struct tw_str key);

/* restore.c */

/* Loads the checkpoints of the session's partitions, and sets the offsets to resume at in `list`,
 * which names the same partitions in the same order. */
void tw_session_restore(struct tw_session *s, rd_kafka_topic_partition_list_t *list);
