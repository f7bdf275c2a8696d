/* What the commands need of the triage stage, beyond its table. */
#pragma once

#include "triage/suppress.h"

/* `self` is the stage's options object, once the stage has started. */
const struct tw_suppressions *tw_triage_suppressions(const void *self);
