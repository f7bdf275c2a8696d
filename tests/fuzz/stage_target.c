/* Any messages and checkpoints, to one stage: the generated decoders, `process` and `load`. */
#include "base/clock.h"
#include "cli/stages.h"
#include "harness.h"

/* The Kafka runner lets no other time of observation through. */
#define LATEST_TIME_US TW_DAYS(100000)

static void take_step(struct fuzz_stage *f, struct tw_cursor *in, struct tw_arena *arena)
{
    const struct tw_stage *stage = f->fold.stage;
    enum fuzz_step step = tw_cursor_u8(in) % FUZZ_STEP_COUNT;
    enum tw_topic topic =
        step == FUZZ_SIDE_MESSAGE && stage->side_input ? stage->side_input : stage->input;
    const struct tw_type *type =
        step == FUZZ_CHECKPOINT ? stage->checkpoint : tw_topics[topic].type;
    void *record = tw_arena_alloc(arena, type->size);
    type->decode(in, arena, record);

    struct tw_error err;
    if (in->failed)
        return;
    if (step == FUZZ_CHECKPOINT)
        tw_fold_load(&f->fold, FUZZ_KEY, &(struct tw_key_state){0}, record, &err);
    else if ((uint64_t)tw_topic_observed_at(topic, record) < LATEST_TIME_US)
        tw_fold_process(&f->fold, topic, FUZZ_KEY, record, &err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tw_cursor in = tw_cursor_on((struct tw_str){(const char *)data, size});
    const struct tw_stage *const *stage = tw_analysis_stages;
    for (unsigned number = tw_cursor_u8(&in); number && stage[1]; number--)
        stage++;

    struct fuzz_stage f;
    struct tw_arena arena = {0};
    fuzz_stage_open(&f, *stage);
    while (tw_cursor_left(&in)) {
        take_step(&f, &in, &arena);
        tw_arena_reset(&arena);
    }
    const struct tw_fold_slot *slot = tw_fold_find(&f.fold, FUZZ_KEY);
    if (slot)
        tw_type_clone((*stage)->checkpoint, tw_fold_save(&f.fold, slot, &arena), &arena);
    fuzz_stage_close(&f);
    tw_arena_free(&arena);
    return 0;
}
