#include "core/kafka/statistics.h"

#include "schemas/finding.h"

#define MOST_KINDS 200
#define MOST_RECENT_LOSSES 4096

static uint64_t *count_of(struct tw_map *counts, struct tw_str key)
{
    struct tw_map_entry *entry = tw_map_put(counts, key);
    if (!entry->value)
        entry->value = TW_NEW(uint64_t);
    tw_map_touch(counts, entry);
    return entry->value;
}

/* A revision repeats the total so far, so only its growth is new. One whose earlier revisions this
 * process has not seen adds nothing. */
static void note_loss(struct tw_statistics *statistics, const struct tw_finding *finding)
{
    const uint64_t *before = tw_map_get(&statistics->pending.loss_counts, finding->id);
    if (!before)
        before = tw_map_get(&statistics->committed.loss_counts, finding->id);
    if (finding->revision == 0)
        statistics->pending.records_lost += finding->count;
    else if (before && finding->count > *before)
        statistics->pending.records_lost += finding->count - *before;
    *count_of(&statistics->pending.loss_counts, finding->id) = finding->count;
}

void tw_statistics_note_output(struct tw_statistics *statistics, enum tw_topic topic,
                               const void *record, size_t bytes)
{
    struct tw_work *work = &statistics->pending;
    work->output_messages++;
    work->output_bytes += bytes;
    work->dead_letters += topic == TW_TOPIC_DEAD;
    if (topic != TW_TOPIC_FINDINGS)
        return;

    const struct tw_finding *finding = record;
    if (finding->revision == 0)
        ++*count_of(&work->findings, finding->kind);
    if (tw_str_starts(finding->kind, "loss.") && !tw_str_is(finding->kind, "loss.duplicate"))
        note_loss(statistics, finding);
}

static void clear(struct tw_work *work)
{
    tw_map_free(&work->findings, free);
    tw_map_free(&work->loss_counts, free);
    *work = (struct tw_work){0};
}

void tw_statistics_commit(struct tw_statistics *statistics, int64_t took_us)
{
    struct tw_work *total = &statistics->committed;
#define X(name, help) total->name += statistics->pending.name;
    TW_WORK_COUNTERS(X)
#undef X
    TW_MAP_EACH (kind, &statistics->pending.findings)
        if (total->findings.len < MOST_KINDS || tw_map_find(&total->findings, kind->key))
            *count_of(&total->findings, kind->key) += *(const uint64_t *)kind->value;
    TW_MAP_EACH (loss, &statistics->pending.loss_counts)
        *count_of(&total->loss_counts, loss->key) = *(const uint64_t *)loss->value;
    while (total->loss_counts.len > MOST_RECENT_LOSSES)
        free(tw_map_remove(&total->loss_counts, total->loss_counts.oldest));

    tw_latencies_add(&statistics->commits, took_us);
    clear(&statistics->pending);
}

void tw_statistics_abort(struct tw_statistics *statistics)
{
    statistics->aborts++;
    clear(&statistics->pending);
}

void tw_statistics_write(const struct tw_statistics *statistics, struct tw_metrics *page)
{
#define X(name, help) tw_metrics_counter(page, #name "_total", help, statistics->committed.name);
    TW_WORK_COUNTERS(X)
#undef X
    tw_metrics_family(page, "findings_total", "counter",
                      "Findings written, without their later revisions.");
    TW_MAP_EACH (kind, &statistics->committed.findings)
        tw_metrics_sample(page, "kind", kind->key, (double)*(const uint64_t *)kind->value);
    tw_metrics_counter(page, "restores_total", "Partitions whose state was restored.",
                       statistics->restores);
    tw_metrics_counter(page, "aborts_total",
                       "Times that uncommitted work was thrown away, to be done again.",
                       statistics->aborts);
    tw_metrics_histogram(page, "commit_duration_seconds", "How long commits took.",
                         &statistics->commits);
}

void tw_statistics_free(struct tw_statistics *statistics)
{
    clear(&statistics->committed);
    clear(&statistics->pending);
}
