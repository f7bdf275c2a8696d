/* Every command of the tracewarden program. */
#pragma once

#include "cli/command.h"

/* In the order of the help page, those of the stages last; ends with NULL. */
const struct tw_command *const *tw_commands(void);
