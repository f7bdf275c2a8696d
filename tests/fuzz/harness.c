#include "harness.h"

#include <stdio.h>

void fuzz_require(bool condition, const char *otherwise)
{
    if (!condition) {
        fprintf(stderr, "fuzz: %s\n", otherwise);
        abort();
    }
}

static void check_output(struct tw_outlet *outlet, enum tw_topic topic, struct tw_str key,
                         const void *record)
{
    (void)outlet, (void)key;
    struct tw_arena arena = {0};
    tw_type_clone(tw_topics[topic].type, record, &arena);
    tw_arena_free(&arena);
}

void fuzz_stage_open(struct fuzz_stage *f, const struct tw_stage *stage)
{
    *f = (struct fuzz_stage){
        .outlet = {.emit = check_output, .wanted = ~0U, .stage = stage->name},
        .fold = {.stage = stage,
                 .self = tw_option_set_new(&stage->options),
                 .outlet = &f->outlet,
                 .scratch = &f->scratch,
                 .state_limit_bytes = FUZZ_STATE_LIMIT_BYTES,
                 .idle_us = stage->idle_us},
    };
    struct tw_error err = {""};
    fuzz_require(!stage->start || stage->start(f->fold.self, &err) == TW_OK, err.text);
}

void fuzz_stage_close(struct fuzz_stage *f)
{
    const struct tw_stage *stage = f->fold.stage;
    tw_fold_finish(&f->fold);
    tw_fold_clear(&f->fold);
    if (stage->stop)
        stage->stop(f->fold.self);
    tw_option_set_free(&stage->options, f->fold.self);
    tw_arena_free(&f->scratch);
}
