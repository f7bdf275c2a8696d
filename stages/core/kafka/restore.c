/* Taking partitions over: their states from the state topic, and the offsets to resume at. */
#include <inttypes.h>

#include "base/clock.h"
#include "core/finding.h"
#include "core/kafka/session.h"

#define NO_CHECKPOINT (-1)
#define LONGEST_PART_KEY_BYTES (2 * TW_LONGEST_KEY_BYTES)

struct restoring {
    struct tw_partition *p;
    struct tw_stored stored;
    struct tw_map strays; /* by their message's key */
};

static struct tw_context context_at(struct tw_session *s, struct tw_partition *p, const char *topic,
                                    int64_t offset, struct tw_str key, struct tw_error *err)
{
    s->outlet.topic = tw_str_of(topic);
    s->outlet.partition = p->number;
    s->outlet.offset = offset;
    struct tw_context ctx = tw_fold_context(&p->fold, key, err);
    ctx.now_us = tw_clock_wall_us();
    return ctx;
}

/* A message that is no checkpoint. It waits for the end of the scan, because a later one with its
 * key shows that it was set aside before. */
struct stray {
    int64_t offset;
    struct tw_buf bytes;
    struct tw_error reason;
};

static void free_stray(void *value)
{
    struct stray *stray = value;
    tw_buf_free(&stray->bytes);
    free(stray);
}

static void note_stray(struct tw_map *strays, const rd_kafka_message_t *message,
                       const struct tw_error *reason)
{
    struct tw_map_entry *entry = tw_map_find(strays, tw_message_key(message));
    if (entry)
        free_stray(tw_map_remove(strays, entry));
    if (!reason)
        return;
    struct stray *stray = TW_NEW(struct stray);
    *stray = (struct stray){.offset = message->offset, .reason = *reason};
    tw_buf_set(&stray->bytes, tw_message_value(message));
    tw_map_put(strays, tw_message_key(message))->value = stray;
}

/* A stray under a key of ours has hidden nothing yet, but compaction would let it: so all is
 * written again. */
static void set_strays_aside(struct tw_session *s, struct restoring *r)
{
    TW_MAP_EACH (entry, &r->strays) {
        struct stray *stray = entry->value;
        struct tw_context ctx =
            context_at(s, r->p, s->state_topic, stray->offset, entry->key, &stray->reason);
        tw_emit_dead_letter(&ctx, tw_buf_str(&stray->bytes), tw_str_of(stray->reason.text));
        tw_session_store(s, r->p, entry->key, NULL, NULL);
        TW_MAP_EACH (stored, &r->p->part_counts)
            tw_map_put(&r->p->fold.changed, stored->key);
        r->p->must_checkpoint = true;
    }
}

static void report_unreadable_state(struct tw_session *s, struct tw_partition *p, struct tw_str key,
                                    const struct tw_stored_state *state, struct tw_error *cause)
{
    struct tw_context ctx = context_at(s, p, s->state_topic, state->offset, key, cause);
    struct tw_finding finding = tw_finding_incomplete(
        &ctx, &(struct tw_origin){0}, "checkpoint", TW_SEVERITY_WARNING,
        "The %s stage starts %.*s afresh, because its checkpoint cannot be read: %s.",
        s->outlet.stage, TW_STR_ARG(key), cause->text);
    finding.exact = false;
    tw_finding_set_id(&ctx, &finding,
                      tw_arena_printf(ctx.scratch, "checkpoint %" PRId64, state->offset));
    tw_finding_emit(&ctx, &finding);
    tw_emit_dead_letter(&ctx, tw_buf_str(&state->bytes), finding.message);
    tw_map_put(&p->fold.changed, key);
    p->must_checkpoint = true;
}

static void load_states(struct tw_session *s, struct restoring *r)
{
    struct tw_partition *p = r->p;
    if (r->stored.has_header) {
        p->checkpoint_offset = r->stored.offset;
        p->fold.time_us = r->stored.time_us;
    }
    TW_MAP_EACH (entry, &r->stored.states) {
        struct tw_stored_state *state = entry->value;
        struct tw_error err;
        void *checkpoint;
        enum tw_status status =
            tw_wire_read(s->wire, p->fold.stage->checkpoint, tw_buf_str(&state->bytes), &s->scratch,
                         &checkpoint, &err);
        if (status == TW_OK)
            status = tw_fold_load(&p->fold, entry->key, &state->book, checkpoint, &err);
        if (status == TW_BAD_RECORD)
            report_unreadable_state(s, p, entry->key, state, &err);
        else if (status != TW_OK)
            tw_session_fail(s, status, "%s: %s", s->state_topic, err.text);
        *tw_checkpoint_part_count(p, entry->key) = state->parts_seen;
        tw_arena_reset(&s->scratch);
        tw_stored_drop(&r->stored, entry);
    }
    tw_fold_sort(&p->fold);
    s->statistics->restores++;
}

static enum tw_status scan_state_topic(struct tw_session *s, struct restoring *by_number,
                                       const rd_kafka_topic_partition_list_t *wanted,
                                       struct tw_error *err)
{
    struct tw_scan *scan = tw_scan_open(
        s->kafka, &(struct tw_scan_range){.topic = s->state_topic, .partitions = wanted}, err);
    enum tw_status status = scan ? TW_RETRY : TW_FATAL;
    while (status != TW_FATAL) {
        const rd_kafka_message_t *message;
        status = tw_should_stop() ? TW_FATAL : tw_scan_next(scan, &message, err);
        if (status != TW_OK)
            continue;
        if (!message)
            break;
        /* It can hide nothing, and the tombstone that erases a stray could be too large to send. */
        if (message->key_len > LONGEST_PART_KEY_BYTES) {
            tw_log(TW_LOG_WARNING,
                   "%s, partition %d, offset %" PRId64
                   " is passed over: its key is longer than any checkpoint's",
                   s->state_topic, message->partition, message->offset);
            continue;
        }
        struct restoring *r = &by_number[message->partition];
        status = tw_stored_add(&r->stored, s->wire, message, &s->scratch, err);
        note_stray(&r->strays, message, status == TW_OK ? NULL : err);
        tw_arena_reset(&s->scratch);
    }
    tw_scan_close(scan);
    return status;
}

static void read_checkpoints(struct tw_session *s)
{
    struct tw_error err = {"stopped"};
    int32_t count;
    if (tw_kafka_partition_count(s->kafka, s->state_topic, &count, &err) != TW_OK) {
        tw_session_fail(s, TW_FATAL, "%s", err.text);
        return;
    }
    struct restoring *by_number = tw_alloc((size_t)count * sizeof *by_number);
    rd_kafka_topic_partition_list_t *wanted = rd_kafka_topic_partition_list_new(0);
    TW_VEC_EACH (owned, &s->partitions) {
        struct tw_partition *p = *owned;
        if (p->topic != s->config->stage->input)
            continue;
        if (p->number >= count) {
            tw_session_fail(s, TW_FATAL, "%s needs as many partitions as %s", s->state_topic,
                            tw_kafka_topic(s->kafka, p->topic));
            break;
        }
        by_number[p->number].p = p;
        rd_kafka_topic_partition_list_add(wanted, s->state_topic, p->number);
    }

    if (s->status == TW_OK && scan_state_topic(s, by_number, wanted, &err) != TW_OK)
        tw_session_fail(s, TW_FATAL, "%s", err.text);
    for (int32_t i = 0; i < count; i++) {
        struct restoring *r = &by_number[i];
        if (r->p && s->status == TW_OK) {
            load_states(s, r);
            set_strays_aside(s, r);
        }
        tw_stored_free(&r->stored);
        tw_map_free(&r->strays, free_stray);
    }
    tw_partitions_free(wanted);
    free(by_number);
}

static void report_lost_input(struct tw_session *s, struct tw_partition *p, int64_t from,
                              int64_t to)
{
    const char *topic = tw_kafka_topic(s->kafka, p->topic);
    struct tw_error err;
    struct tw_context ctx = context_at(s, p, topic, from, tw_str_of(topic), &err);
    struct tw_finding finding =
        tw_finding_new(&ctx, &(struct tw_origin){0}, "loss.transport", TW_SEVERITY_ERROR,
                       "Offsets %" PRId64 " to %" PRId64
                       " of %s, partition %d, were deleted before the %s stage had done with them: "
                       "raise the topic's retention, or keep the stage's lag down.",
                       from, to - 1, topic, p->number, s->outlet.stage);
    finding.exact = false; /* a message holds any number of records, and a marker none */
    tw_finding_detail(&ctx, &finding, "stage", "%s", s->outlet.stage);
    tw_finding_detail(&ctx, &finding, "topic", "%s", topic);
    tw_finding_detail(&ctx, &finding, "partition", "%d", p->number);
    tw_finding_detail(&ctx, &finding, "offsets", "%" PRId64, to - from);
    tw_finding_set_id(&ctx, &finding, tw_arena_printf(ctx.scratch, "%d %" PRId64, p->number, from));
    tw_finding_emit(&ctx, &finding);
    tw_log(TW_LOG_ERROR, "%s", finding.message.ptr);
}

static void choose_start(struct tw_session *s, struct tw_partition *p, int64_t committed,
                         int64_t low, int64_t high)
{
    const char *topic = tw_kafka_topic(s->kafka, p->topic);
    bool has_state = p->topic == s->config->stage->input;
    int64_t start = p->checkpoint_offset;
    if (start < 0 && has_state && committed > 0) {
        tw_log(TW_LOG_WARNING,
               "%s, partition %d, has no checkpoint: its state is rebuilt from what is retained",
               topic, p->number);
        start = TW_MIN(committed, low);
    } else if (start < 0) {
        start = TW_MAX(committed, 0);
    } else if (committed < start) {
        tw_log(TW_LOG_WARNING,
               "%s, partition %d: the group has no offset at or after the checkpoint's, %" PRId64
               ", so work resumes there, and some results may be written again",
               topic, p->number, start);
    }

    if (start > high || committed > high) {
        tw_log(TW_LOG_WARNING,
               "%s, partition %d, is shorter than it was: it is read from its start", topic,
               p->number);
        start = committed = low;
    } else if (start < low) {
        report_lost_input(s, p, start, low);
        start = low;
    }
    p->next = start;
    p->committed = TW_MAX(committed, start);
    p->must_checkpoint |= start != p->checkpoint_offset;
}

/* Offsets are asked for first: that waits for any transaction of a former owner that can still
 * commit, so the state topic is then complete. */
void tw_session_restore(struct tw_session *s, rd_kafka_topic_partition_list_t *list)
{
    struct tw_error err;
    TW_VEC_EACH (p, &s->partitions)
        (*p)->checkpoint_offset = NO_CHECKPOINT;
    rd_kafka_topic_partition_list_t *committed =
        tw_consumer_committed(&s->consumer, s->kafka, list, &err);
    if (committed)
        read_checkpoints(s);
    rd_kafka_topic_partition_list_t *lows =
        committed && s->status == TW_OK
            ? tw_kafka_offsets_at(s->kafka, list, RD_KAFKA_OFFSET_BEGINNING, &err)
            : NULL;
    rd_kafka_topic_partition_list_t *highs =
        lows ? tw_kafka_offsets_at(s->kafka, list, RD_KAFKA_OFFSET_END, &err) : NULL;

    if (!highs)
        tw_session_fail(s, TW_FATAL, "%s", err.text);
    for (int i = 0; highs && i < list->cnt; i++) {
        struct tw_partition *p = s->partitions.items[i];
        choose_start(s, p, committed->elems[i].offset, lows->elems[i].offset,
                     highs->elems[i].offset);
        list->elems[i].offset = p->next;
    }
    tw_partitions_free(committed);
    tw_partitions_free(lows);
    tw_partitions_free(highs);
}
