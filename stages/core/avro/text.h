/* For the generated decoders. A string that is not UTF-8 is repaired when it is written, so it is
 * when it is read too: else a name in a state would become another at the next checkpoint. */
#pragma once

#include "base/arena.h"

/* The text itself if it is valid; else a copy in the arena, with U+FFFD for each invalid byte. */
struct tw_str tw_avro_valid_text(struct tw_arena *arena, struct tw_str text);
