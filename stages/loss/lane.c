/* Records arrive in their lane. A repeat of a recent one is dropped here, and one that is a little
 * late is put in its place, so that neither looks like loss to the rolling count. */
#include "loss/device.h"

void tw_item_set_counters(struct item *item, const struct tw_counter_record *record)
{
    item->tick = record->end_tick;
    item->count = (uint8_t)((unsigned)record->count % COUNT_MODULUS);
    item->counters.record = *record;
    item->counters.record.values = (struct tw_uint64_list){0};
    memset(item->counters.values, 0, sizeof item->counters.values);
    if (record->values.len)
        memcpy(item->counters.values, record->values.items,
               TW_MIN(record->values.len, TW_MSPROF_MOST_COUNTERS) * sizeof(uint64_t));
}

void tw_item_set_log(struct item *item, const struct tw_log_record *record)
{
    item->tick = record->tick;
    item->count = (uint8_t)((unsigned)record->count % COUNT_MODULUS);
    item->log = *record;
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    return (hash ^ hash >> 29 ^ value) * 0x9e3779b97f4a7c15U;
}

static uint64_t fingerprint(const struct lane *lane, const struct item *item)
{
    uint64_t hash = mix(mix(mix(0, item->tick), item_key(lane, item)), item->count);
    if (lane->source == LOG)
        return mix(hash, (uint64_t)item->log.edge << 32 | (uint32_t)item->log.subtask);
    const struct tw_counter_record *record = &item->counters.record;
    return mix(mix(mix(hash, record->cycles), item->counters.values[0]),
               (uint64_t)record->block << 32 | (uint32_t)record->sub_block << 1 | record->vector);
}

static bool is_recent(const struct lane *lane, uint64_t print)
{
    TW_VEC_EACH (recent, &lane->recent)
        if (*recent == print)
            return true;
    return false;
}

static void remember(struct lane *lane, const struct item *item, uint64_t print)
{
    if (lane->recent.len < RECENT_RECORDS)
        TW_VEC_PUSH(&lane->recent, print);
    else
        lane->recent.items[lane->at.arrivals % RECENT_RECORDS] = print;
    lane->at.arrivals++;
    lane->at.arrived_count = item->count;
    lane->at.arrived_tick = item->tick;
}

/* Records with no time are ordered only within a stream, by their ids. */
static bool is_later(const struct item *a, const struct item *b, bool timeless)
{
    if (!timeless)
        return a->tick > b->tick;
    const struct tw_counter_record *record = &b->counters.record;
    return a->counters.record.stream == record->stream &&
           is_earlier_id(record->task, a->counters.record.task);
}

/* Moves the newest item back to a place that the rolling count shows to be empty. The merge holds
 * such a place open for as many records as this looks at. */
static void put_in_place(struct lane *lane, bool timeless)
{
    size_t newest = TW_QUEUE_LEN(&lane->queue) - 1;
    struct item *items = TW_QUEUE_AT(&lane->queue, 0);
    struct item late = items[newest];
    size_t at = newest;
    while (at > 0 && newest - at < COUNT_MODULUS && is_later(&items[at - 1], &late, timeless))
        at--;
    uint64_t tick_before = at ? items[at - 1].tick : timeless ? 0 : lane->at.tick;
    int count_before = at ? items[at - 1].count : lane->at.started ? lane->at.count : -1;
    if (at == newest || tick_before > late.tick || late.unseen || items[at].unseen ||
        skipped_between(count_before, late.count) >= skipped_between(count_before, items[at].count))
        return;
    memmove(&items[at + 1], &items[at], (newest - at) * sizeof late);
    items[at] = late;
}

/* In the room after the queue's last item; it is not yet in the queue. */
static struct item *start_item(struct lane *lane, uint64_t offset)
{
    struct item *item = &lane->queue.items[lane->queue.len];
    item->offset = offset;
    item->unseen = lane->at.unseen;
    item->reported_lost = lane->at.reported_lost;
    item->is_end = false;
    return item;
}

static void admit(struct device *dev, struct lane *lane, const struct item *item)
{
    uint64_t print = fingerprint(lane, item);
    bool goes_back = item->tick < lane->at.arrived_tick;
    bool skips = skipped_between(lane->at.arrived_count, item->count);
    bool timeless = dev->timeless && lane->source != LOG;
    lane->at.in_repeat = (goes_back || skips || lane->at.in_repeat) && is_recent(lane, print);
    if (lane->at.in_repeat) {
        tw_loss_report_duplicate(dev, lane, item);
        return;
    }
    remember(lane, item, print);
    lane->queue.len++;
    lane->at.unseen = false;
    lane->at.reported_lost = 0;
    if (TW_QUEUE_LEN(&lane->queue) > 1 && is_later(item - 1, item, timeless) &&
        skipped_between(item[-1].count, item->count))
        put_in_place(lane, timeless);
}

void tw_lane_end(struct lane *lane, bool blind)
{
    if (lane->at.ending_received)
        return;
    lane->at.ending_received = true;
    struct item end = {.is_end = true,
                       .unseen = blind || lane->at.unseen,
                       .reported_lost = lane->at.reported_lost};
    TW_QUEUE_PUSH(&lane->queue, end);
}

void tw_lane_receive(struct device *dev, const struct tw_pmu *batch)
{
    struct lane *lane = &dev->lanes[batch->source];
    if (lane->at.ending_received)
        return;
    if (!lane->at.file.len && batch->file.len)
        lane->at.file = tw_arena_copy(&dev->arena, batch->file);
    lane->at.record_bytes = batch->record_bytes;
    lane->at.unseen |= batch->after_unseen || batch->ordinal > lane->at.received;
    lane->at.reported_lost += batch->reported_lost;

    size_t count = lane->source == LOG ? batch->logs.len : batch->counters.len;
    uint64_t known = lane->at.received - TW_MIN(lane->at.received, batch->ordinal);
    TW_QUEUE_COMPACT(&lane->queue);
    TW_VEC_RESERVE(&lane->queue, count);
    for (size_t i = known; i < count; i++) {
        struct item *item = start_item(lane, batch->offset + i * (uint32_t)batch->record_bytes);
        if (lane->source == LOG)
            tw_item_set_log(item, &batch->logs.items[i]);
        else
            tw_item_set_counters(item, &batch->counters.items[i]);
        admit(dev, lane, item);
    }
    lane->at.received = TW_MAX(lane->at.received, batch->ordinal + count);
    dev->shared->ctx->records += count;
    if (batch->ending != TW_PMU_ENDING_OPEN)
        tw_lane_end(lane, batch->ending != TW_PMU_ENDING_CLOSED);
}
