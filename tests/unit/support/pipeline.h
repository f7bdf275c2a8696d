/* Stages in the local runner, with what they emit kept for inspection. Every message is encoded and
 * every state saved and loaded on the way, so each test also tests the checkpoints. */
#pragma once

#include "core/finding.h"
#include "core/local.h"

struct tw_test {
    struct tw_local *local;
    int64_t now_us;
    TW_VEC(const void *) emitted[TW_TOPIC_COUNT];
    TW_VEC(const struct tw_finding *) findings; /* the last revision of each */
    TW_VEC(struct tw_test_stage {
        const struct tw_stage *stage;
        void *self;
    })
    stages;
    struct tw_arena arena;
};

/* With `rehearse` false, nothing is encoded or saved: for tests of a million messages. */
void tw_test_open(struct tw_test *t, bool rehearse, size_t state_limit_bytes);

/* `options` are "name=value", then NULL; it may be NULL itself. */
void tw_test_add(struct tw_test *t, const struct tw_stage *stage, const char *const *options);

void tw_test_feed(struct tw_test *t, enum tw_topic topic, const char *key, const void *record);

/* Sends `content` to raw as a whole capture of one file, in chunks of that size. */
void tw_test_ship(struct tw_test *t, const char *path, struct tw_str content, size_t chunk_bytes);

void tw_test_finish(struct tw_test *t);

/* The number of findings of the kind, and the first of them or NULL. */
size_t tw_test_count(const struct tw_test *t, const char *kind);
const struct tw_finding *tw_test_finding(const struct tw_test *t, const char *kind);

void tw_test_close(struct tw_test *t);

#define tw_assert_str(actual, expected)                                                    \
    do {                                                                                   \
        struct tw_str got_ = (actual);                                                     \
        cr_assert(tw_str_is(got_, expected), "got \"%.*s\", not \"%s\"", TW_STR_ARG(got_), \
                  expected);                                                               \
    } while (0)
