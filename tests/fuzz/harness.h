/* What the libFuzzer targets share. */
#pragma once

#include "core/fold.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define FUZZ_KEY TW_STR("key")
#define FUZZ_STATE_LIMIT_BYTES TW_MIB(16)

/* One stage on its own, with its default options. All that it emits is encoded and decoded. */
struct fuzz_stage {
    struct tw_outlet outlet;
    struct tw_arena scratch;
    struct tw_fold fold;
};

/* An input of the stage target is the stage's number in tw_analysis_stages, then any number of
 * steps: one of these bytes, and a record. */
enum fuzz_step { FUZZ_MESSAGE, FUZZ_CHECKPOINT, FUZZ_SIDE_MESSAGE, FUZZ_STEP_COUNT };

void fuzz_stage_open(struct fuzz_stage *f, const struct tw_stage *stage);
void fuzz_stage_close(struct fuzz_stage *f);

/* Ends the process as a crash would, so that the input is kept. */
void fuzz_require(bool condition, const char *otherwise);
