/* Changes to a stage's input that leave it well formed. Bytes changed at random would mostly be
 * refused by the decoder, and never reach the stage. */
#pragma once

#include "core/stage.h"

/* libFuzzer's own change of `size` bytes. Returns their new number. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most_bytes);

/* Appends the steps with one of them dropped, repeated or added, or with a few values changed. */
void fuzz_mutate_steps(const struct tw_stage *stage, struct tw_str steps, unsigned seed,
                       struct tw_buf *out);

/* Appends a start of the first steps, then an end of the second. */
void fuzz_cross_steps(struct tw_str first, struct tw_str second, unsigned seed, struct tw_buf *out);
