/* seeds FOLDER PATH...
 *
 * Runs the pipeline on the paths, and writes inputs for the stage target into FOLDER/STAGE: the
 * first messages that each key got, with a checkpoint after each of the first few. */
#include <stdio.h>

#include "base/clock.h"
#include "base/hash.h"
#include "cli/stages.h"
#include "core/local.h"
#include "harness.h"
#include "ship/capture.h"

#define LARGEST_SEED_BYTES TW_KIB(48)
#define MOST_STAGES 16

struct recorder {
    struct fuzz_stage shadow; /* gets the same messages, to supply the checkpoints */
    struct tw_buf messages, from_checkpoint;
    size_t count;
};

static struct recorder recorders[MOST_STAGES];

static void add_step(struct tw_buf *seed, enum fuzz_step step, const struct tw_type *type,
                     const void *record)
{
    size_t before = seed->len;
    tw_buf_add_char(seed, (char)step);
    type->encode(seed, record);
    if (seed->len > LARGEST_SEED_BYTES)
        seed->len = before;
}

/* The checkpoint is taken again at messages 1, 2, 4, 8... for as long as it fits. */
static void record_message(struct recorder *r, enum tw_topic topic, const void *record)
{
    const struct tw_stage *stage = r->shadow.fold.stage;
    enum fuzz_step step = topic == stage->input ? FUZZ_MESSAGE : FUZZ_SIDE_MESSAGE;
    const struct tw_fold_slot *slot = tw_fold_find(&r->shadow.fold, FUZZ_KEY);
    struct tw_error err;
    if (slot && (r->count & (r->count - 1)) == 0 && slot->held_bytes < 4 * LARGEST_SEED_BYTES) {
        r->from_checkpoint.len = 0;
        add_step(&r->from_checkpoint, FUZZ_CHECKPOINT, stage->checkpoint,
                 tw_fold_save(&r->shadow.fold, slot, &r->shadow.scratch));
    }
    add_step(&r->messages, step, tw_topics[topic].type, record);
    add_step(&r->from_checkpoint, step, tw_topics[topic].type, record);
    tw_fold_process(&r->shadow.fold, topic, FUZZ_KEY, record, &err);
    tw_arena_reset(&r->shadow.scratch);
    r->count++;
}

static void observe(void *observer, enum tw_topic topic, const void *record)
{
    (void)observer;
    for (size_t i = 0; tw_analysis_stages[i]; i++)
        if (topic == tw_analysis_stages[i]->input || topic == tw_analysis_stages[i]->side_input)
            record_message(&recorders[i], topic, record);
}

static void write_seed(const char *folder, size_t stage, struct tw_buf *steps)
{
    if (steps->len == 0)
        return;
    char *path = tw_format("%s/%s/%016llx", folder, tw_analysis_stages[stage]->name,
                           (unsigned long long)tw_hash(tw_buf_str(steps)));
    FILE *file = fopen(path, "wb");
    fuzz_require(file, path);
    fputc((int)stage, file);
    fwrite(steps->data, 1, steps->len, file);
    fclose(file);
    free(path);
    steps->len = 0;
}

int main(int argc, char **argv)
{
    struct tw_error err = {""};
    struct tw_local *local = tw_local_new(&(struct tw_local_config){
        .state_limit_bytes = FUZZ_STATE_LIMIT_BYTES, .observe = observe, .observed = ~0U});
    for (size_t i = 0; tw_analysis_stages[i]; i++) {
        fuzz_stage_open(&recorders[i].shadow, tw_analysis_stages[i]);
        fuzz_require(tw_local_add(local, tw_analysis_stages[i],
                                  tw_option_set_new(&tw_analysis_stages[i]->options),
                                  &err) == TW_OK,
                     err.text);
    }
    struct tw_input_options *options = tw_option_set_new(&tw_input_option_set);
    struct tw_inputs inputs = {0};
    options->chunk_bytes = TW_KIB(2);
    for (int i = 2; i < argc; i++)
        tw_inputs_find(&inputs, argv[i], options);

    TW_VEC_EACH (input, &inputs) {
        struct tw_capture *capture = tw_capture_open(input, options, false);
        for (struct tw_raw raw; tw_capture_next(capture, &raw) == TW_READ_CHUNK;) {
            raw.header.observed_at = TW_DAYS(20000);
            fuzz_require(
                tw_local_feed(local, TW_TOPIC_RAW, raw.header.origin.capture, &raw, &err) == TW_OK,
                err.text);
        }
        tw_capture_close(capture);
        for (size_t i = 0; tw_analysis_stages[i]; i++) {
            write_seed(argv[1], i, &recorders[i].messages);
            write_seed(argv[1], i, &recorders[i].from_checkpoint);
            if (tw_topics[tw_analysis_stages[i]->input].role != TW_FLEET_RECORDS)
                tw_fold_clear(&recorders[i].shadow.fold);
            recorders[i].count = 0;
        }
    }
    return 0;
}
