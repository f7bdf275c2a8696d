/* Any file, through every stage and the report: each format and recogniser. The file is sent in
 * three chunks, and every state that the stages save on the way must load again. */
#include "base/clock.h"
#include "cli/stages.h"
#include "cli/view/view.h"
#include "core/local.h"
#include "harness.h"
#include "schemas/raw.h"

#define MOST_PARTS 16

static FILE *nowhere;

static void show(void *observer, enum tw_topic topic, const void *record)
{
    void **states = observer;
    for (size_t i = 0; tw_report_sections[i]; i++)
        if (tw_report_sections[i]->topics & TW_TOPIC_BIT(topic))
            tw_report_sections[i]->add(states[i], topic, record, nowhere);
}

static void send_file(struct tw_local *local, struct tw_str content)
{
    struct tw_error err = {""};
    struct tw_raw raw = {
        .header = {.origin = {.node = TW_STR("n"), .capture = FUZZ_KEY, .file = TW_STR("f")},
                   .observed_at = TW_DAYS(20000)},
        .node_assumed = true,
        .job_assumed = true,
    };
    for (int chunk = 0; chunk <= 3; chunk++) {
        raw.header.mark = chunk == 3 ? TW_MARK_END : TW_MARK_DATA;
        raw.bytes = tw_str_take(tw_str_skip(content, raw.offset), content.len / 3 + 1);
        raw.last = chunk == 2;
        fuzz_require(tw_local_feed(local, TW_TOPIC_RAW, FUZZ_KEY, &raw, &err) == TW_OK, err.text);
        raw.position = raw.offset += raw.bytes.len;
    }
    fuzz_require(tw_local_finish(local, &err) == TW_OK, err.text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    nowhere = nowhere ? nowhere : fopen("/dev/null", "w");
    void *states[MOST_PARTS] = {0};
    void *options[MOST_PARTS] = {0};
    struct tw_error err = {""};
    struct tw_local *local =
        tw_local_new(&(struct tw_local_config){.state_limit_bytes = FUZZ_STATE_LIMIT_BYTES,
                                               .rehearse = true,
                                               .observe = show,
                                               .observer = states,
                                               .observed = ~0U});
    for (size_t i = 0; tw_report_sections[i]; i++)
        states[i] = tw_report_sections[i]->open ? tw_report_sections[i]->open() : NULL;
    for (size_t i = 0; tw_analysis_stages[i]; i++) {
        options[i] = tw_option_set_new(&tw_analysis_stages[i]->options);
        fuzz_require(tw_local_add(local, tw_analysis_stages[i], options[i], &err) == TW_OK,
                     err.text);
    }

    send_file(local, (struct tw_str){(const char *)data, size});

    tw_local_free(local);
    for (size_t i = 0; tw_analysis_stages[i]; i++)
        tw_option_set_free(&tw_analysis_stages[i]->options, options[i]);
    for (size_t i = 0; tw_report_sections[i]; i++) {
        if (tw_report_sections[i]->finish)
            tw_report_sections[i]->finish(states[i], nowhere);
        if (tw_report_sections[i]->close)
            tw_report_sections[i]->close(states[i]);
    }
    return 0;
}
