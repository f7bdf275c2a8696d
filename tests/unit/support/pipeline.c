#include "support/pipeline.h"

#include <criterion/criterion.h>

#include "base/clock.h"
#include "schemas/raw.h"

static void observe(void *observer, enum tw_topic topic, const void *record)
{
    struct tw_test *t = observer;
    if (topic == TW_TOPIC_RAW)
        return;
    const void *copy = tw_type_clone(tw_topics[topic].type, record, &t->arena);
    TW_VEC_PUSH(&t->emitted[topic], copy);
    if (topic != TW_TOPIC_FINDINGS)
        return;

    const struct tw_finding *finding = copy;
    TW_VEC_EACH (known, &t->findings) {
        if (tw_str_eq((*known)->id, finding->id)) {
            cr_assert_gt(finding->revision, (*known)->revision, "a revision did not rise");
            *known = finding;
            return;
        }
    }
    TW_VEC_PUSH(&t->findings, finding);
}

void tw_test_open(struct tw_test *t, bool rehearse, size_t state_limit_bytes)
{
    *t = (struct tw_test){.now_us = TW_DAYS(20000)};
    t->local = tw_local_new(&(struct tw_local_config){
        .state_limit_bytes = state_limit_bytes,
        .rehearse = rehearse,
        .observe = observe,
        .observer = t,
        .observed = ~0U,
    });
}

void tw_test_add(struct tw_test *t, const struct tw_stage *stage, const char *const *options)
{
    struct tw_error err;
    void *self = tw_option_set_new(&stage->options);
    for (; options && *options; options++) {
        struct tw_str value = tw_str_of(*options);
        const struct tw_option *option =
            tw_option_set_find(&stage->options, tw_eat_field(&value, '='));
        cr_assert_not_null(option, "no such option: %s", *options);
        cr_assert_eq(tw_option_store(option, self, value.ptr, &err), TW_OK, "%s", err.text);
    }
    TW_VEC_PUSH(&t->stages, (struct tw_test_stage){stage, self});
    cr_assert_eq(tw_local_add(t->local, stage, self, &err), TW_OK, "%s", err.text);
}

void tw_test_feed(struct tw_test *t, enum tw_topic topic, const char *key, const void *record)
{
    struct tw_error err;
    cr_assert_eq(tw_local_feed(t->local, topic, tw_str_of(key), record, &err), TW_OK, "%s",
                 err.text);
}

void tw_test_ship(struct tw_test *t, const char *path, struct tw_str content, size_t chunk_bytes)
{
    struct tw_raw raw = {
        .header.origin = {.cluster = TW_STR("c"),
                          .node = TW_STR("n1"),
                          .capture = tw_str_of(path),
                          .file = tw_str_of(path)},
        .header.observed_at = t->now_us,
        .node_assumed = true,
        .job_assumed = true,
    };
    while (!raw.last) {
        raw.bytes = tw_str_take(tw_str_skip(content, raw.offset), chunk_bytes);
        raw.last = raw.offset + raw.bytes.len == content.len;
        tw_test_feed(t, TW_TOPIC_RAW, path, &raw);
        raw.position = raw.offset += raw.bytes.len;
    }
    raw.bytes = TW_STR("");
    raw.header.mark = TW_MARK_END;
    tw_test_feed(t, TW_TOPIC_RAW, path, &raw);
}

void tw_test_finish(struct tw_test *t)
{
    struct tw_error err;
    cr_assert_eq(tw_local_finish(t->local, &err), TW_OK, "%s", err.text);
}

size_t tw_test_count(const struct tw_test *t, const char *kind)
{
    size_t count = 0;
    TW_VEC_EACH (finding, &t->findings)
        count += tw_str_is((*finding)->kind, kind);
    return count;
}

const struct tw_finding *tw_test_finding(const struct tw_test *t, const char *kind)
{
    TW_VEC_EACH (finding, &t->findings)
        if (tw_str_is((*finding)->kind, kind))
            return *finding;
    return NULL;
}

void tw_test_close(struct tw_test *t)
{
    tw_local_free(t->local);
    TW_VEC_EACH (added, &t->stages)
        tw_option_set_free(&added->stage->options, added->self);
    TW_VEC_FREE(&t->stages);
    for (size_t i = 0; i < TW_LEN(t->emitted); i++)
        TW_VEC_FREE(&t->emitted[i]);
    TW_VEC_FREE(&t->findings);
    tw_arena_free(&t->arena);
}
