#include "cli/replay/diff.h"

#include "base/units.h"
#include "cli/command.h"
#include "cli/view/view.h"
#include "core/avro/json.h"
#include "schemas/finding.h"
#include "schemas/link_batch.h"

struct diff {
    const struct tw_diff_request *request;
    bool links_rest_on_more; /* the live link stage has had runs that the replay has not */
    struct tw_latest live, replayed;
    uint64_t verdicts_left_out;
    uint64_t added, gone, changed;
};

/* A verdict compares a run with its peers and its history; other findings need only their capture.
 */
static bool is_link_verdict(const struct tw_finding *finding)
{
    return tw_str_starts(finding->kind, "link.") && !tw_str_is(finding->kind, "link.implausible") &&
           !tw_str_is(finding->kind, "link.probe_failed");
}

static enum tw_status check_link_batch(void *taker, enum tw_topic topic, const void *record,
                                       struct tw_error *err)
{
    (void)topic;
    (void)err;
    struct diff *diff = taker;
    const struct tw_link_batch *batch = record;
    diff->links_rest_on_more |=
        batch->measurements.len &&
        !tw_excerpt_has_whole(diff->request->excerpt, batch->header.origin.capture);
    return TW_OK;
}

/* Which run a verdict is pinned on, and its figures, depend on how the nodes' runs interleaved. So
 * a verdict is known by its link, and only the most severe one of each link is kept. */
static void keep(struct diff *diff, struct tw_latest *side, const struct tw_finding *finding)
{
    if (!is_link_verdict(finding)) {
        tw_latest_put(side, finding->id, finding->revision, &tw_finding_type, finding);
    } else if (diff->links_rest_on_more) {
        diff->verdicts_left_out++;
    } else if (finding->severity > TW_SEVERITY_INFO) {
        const struct tw_origin *origin = &finding->origin;
        char *link = tw_format("%.*s\n%.*s\n%.*s", TW_STR_ARG(origin->cluster),
                               TW_STR_ARG(origin->node), TW_STR_ARG(origin->device));
        tw_latest_put(side, tw_str_of(link), finding->severity, &tw_finding_type, finding);
        free(link);
    }
}

static void keep_comparable(struct diff *diff, struct tw_latest *side, const struct tw_latest *all)
{
    struct tw_arena arena = {0};
    TW_MAP_EACH (entry, &all->by_id) {
        const struct tw_finding *finding = tw_latest_record(entry, &arena);
        if (tw_excerpt_has_whole(diff->request->excerpt, finding->origin.capture))
            keep(diff, side, finding);
        tw_arena_reset(&arena);
    }
    tw_arena_free(&arena);
}

struct gathering {
    const struct tw_excerpt *excerpt;
    struct tw_latest findings;
};

static enum tw_status gather_finding(void *taker, enum tw_topic topic, const void *record,
                                     struct tw_error *err)
{
    (void)err;
    struct gathering *gathering = taker;
    const struct tw_finding *finding = record;
    if (tw_excerpt_has_whole(gathering->excerpt, finding->origin.capture))
        tw_latest_put(&gathering->findings, finding->id, finding->revision, tw_topics[topic].type,
                      finding);
    return TW_OK;
}

/* The whole topic is read: a capture that was shipped twice has its findings from the first time.
 */
static enum tw_status read_live(struct diff *diff, struct tw_kafka *live, struct tw_error *err)
{
    struct gathering gathering = {diff->request->excerpt};
    struct tw_history links = {TW_TOPIC_LINKS, .take = check_link_batch, .taker = diff};
    struct tw_history findings = {TW_TOPIC_FINDINGS, .take = gather_finding, .taker = &gathering};
    bool read = tw_history_read(live, &links, err) == TW_OK &&
                tw_history_read(live, &findings, err) == TW_OK;
    keep_comparable(diff, &diff->live, &gathering.findings);
    tw_latest_free(&gathering.findings);
    return read ? TW_OK : TW_FATAL;
}

/* What is compared of a finding: all but its revision and its time of observation. */
#define FIELDS(X) \
    X(kind)       \
    X(severity)   \
    X(message) X(count) X(exact) X(fingerprint) X(origin) X(time) X(excerpt) X(frames) X(details)

static const struct field {
    const char *name;
    size_t offset, size;
} fields[] = {
#define X(name) \
    {#name, offsetof(struct tw_finding, name), sizeof(__typeof__(((struct tw_finding *)0)->name))},
    FIELDS(X)
#undef X
};

/* Encodes a finding that has only this field, which spares writing a comparison for each type. */
static void encode_field(struct tw_buf *out, const struct tw_finding *finding,
                         const struct field *field)
{
    struct tw_finding only = {.has_time = true};
    memcpy((char *)&only + field->offset, (const char *)finding + field->offset, field->size);
    out->len = 0;
    tw_finding_encode(out, &only);
}

/* Appends the names of the fields that differ, each in `quote`. */
static void add_changed_fields(struct tw_buf *out, const struct tw_finding *live,
                               const struct tw_finding *replayed, const char *quote)
{
    struct tw_buf before = {0};
    struct tw_buf after = {0};
    size_t count = is_link_verdict(live) ? 2 : TW_LEN(fields); /* its kind and severity */
    for (size_t i = 0; i < count; i++) {
        encode_field(&before, live, &fields[i]);
        encode_field(&after, replayed, &fields[i]);
        if (!tw_str_eq(tw_buf_str(&before), tw_buf_str(&after)))
            tw_buf_printf(out, "%s%s%s%s", out->len ? ", " : "", quote, fields[i].name, quote);
    }
    tw_buf_free(&before);
    tw_buf_free(&after);
}

static void print_json(const char *change, const char *changed_fields,
                       const struct tw_finding *const sides[2])
{
    static const char *const names[] = {"live", "replayed"};
    struct tw_buf line = {0};
    tw_buf_printf(&line, "{\"change\":\"%s\",\"fields\":[%s]", change, changed_fields);
    for (size_t i = 0; i < TW_LEN(names); i++) {
        tw_buf_printf(&line, ",\"%s\":%s", names[i], sides[i] ? "" : "null");
        if (sides[i])
            tw_record_to_json(&tw_finding_type, sides[i], &line);
    }
    printf("%s}\n", tw_buf_cstr(&line));
    tw_buf_free(&line);
}

static void print_text(const char *change, const char *changed_fields,
                       const struct tw_finding *const sides[2])
{
    const struct tw_view *view = tw_view_of(TW_TOPIC_FINDINGS, TW_LAYOUT_TEXT);
    const struct tw_palette *colours = tw_palette_for(stdout);
    printf("%s%s%s%s%s\n", colours->bold, change, *changed_fields ? " in " : "", changed_fields,
           colours->plain);
    for (size_t i = 0; i < 2; i++) {
        if (i == 1 && sides[0] && sides[1])
            puts("to");
        if (sides[i])
            view->add(NULL, TW_TOPIC_FINDINGS, sides[i], stdout);
    }
    putchar('\n');
}

/* Either may be NULL. */
static void compare(struct diff *diff, const struct tw_map_entry *live,
                    const struct tw_map_entry *replayed)
{
    struct tw_arena arena = {0};
    struct tw_buf changed = {0};
    bool json = diff->request->json;
    const struct tw_finding *sides[] = {live ? tw_latest_record(live, &arena) : NULL,
                                        replayed ? tw_latest_record(replayed, &arena) : NULL};
    if (sides[0] && sides[1])
        add_changed_fields(&changed, sides[0], sides[1], json ? "\"" : "");
    if (!live || !replayed || changed.len) {
        ++*(!live ? &diff->added : !replayed ? &diff->gone : &diff->changed);
        const char *change = !live ? "new" : !replayed ? "gone" : "changed";
        (json ? print_json : print_text)(change, tw_buf_cstr(&changed), sides);
    }
    tw_buf_free(&changed);
    tw_arena_free(&arena);
}

static void summarise(const struct diff *diff)
{
    uint64_t cut = 0;
    const struct tw_map *captures = &diff->request->excerpt->captures;
    TW_MAP_EACH (entry, captures) {
        const struct tw_excerpt_capture *capture = entry->value;
        cut += capture->cut;
        if (capture->cut)
            tw_log(TW_LOG_INFO, "not compared, since the range cuts it: %.*s on %.*s",
                   TW_STR_ARG(capture->origin->file), TW_STR_ARG(capture->origin->node));
    }
    if (diff->verdicts_left_out)
        tw_log(TW_LOG_INFO, "link verdicts are not compared: they rest on runs outside the range");
    tw_log(TW_LOG_INFO, "%s new, %s gone and %s changed, in %s whole capture%s; %s cut",
           tw_show_count(diff->added).text, tw_show_count(diff->gone).text,
           tw_show_count(diff->changed).text, tw_show_count(captures->len - cut).text,
           tw_plural(captures->len - cut), tw_show_count(cut).text);
}

int tw_diff_print(struct tw_kafka *live, const struct tw_diff_request *request,
                  struct tw_error *err)
{
    struct diff diff = {request};
    int status = TW_EXIT_TROUBLE;
    if (read_live(&diff, live, err) == TW_OK) {
        keep_comparable(&diff, &diff.replayed, request->replayed);
        TW_MAP_EACH (entry, &diff.live.by_id)
            compare(&diff, entry, tw_map_find(&diff.replayed.by_id, entry->key));
        TW_MAP_EACH (entry, &diff.replayed.by_id)
            if (!tw_map_find(&diff.live.by_id, entry->key))
                compare(&diff, NULL, entry);
        fflush(stdout);
        summarise(&diff);
        status = diff.added + diff.gone + diff.changed ? TW_EXIT_FINDINGS : TW_EXIT_CLEAN;
    }
    tw_latest_free(&diff.live);
    tw_latest_free(&diff.replayed);
    return status;
}
