#include "cli/commands.h"

#include "cli/stages.h"

/* clang-format off */
#define COMMANDS(X) \
    X(run)
/* clang-format on */

#define X(name) extern const struct tw_command tw_command_##name;
COMMANDS(X)
#undef X

const struct tw_command *const tw_commands[] = {
#define X(name) &tw_command_##name,
    COMMANDS(X)
#undef X
        NULL,
};

const struct tw_stage *const tw_analysis_stages[] = {
#define X(name) &tw_stage_##name,
    TW_ANALYSIS_STAGES(X)
#undef X
        NULL,
};
