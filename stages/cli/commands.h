/* Every command of the tracewarden program. */
#pragma once

#include "cli/command.h"

/* In the order of the help page; ends with NULL. */
extern const struct tw_command *const tw_commands[];
