#include "cli/manual/manual.h"

struct tw_settings tw_manual_options(const struct tw_command *command)
{
    struct tw_settings declared = {0};
    struct tw_settings kept = {0};
    if (command->declare)
        command->declare(command, &declared);
    TW_VEC_EACH (group, &declared.groups)
        if (group->set->options && group->set->options->name)
            tw_settings_add(&kept, group->set);
    tw_settings_free(&declared);
    return kept;
}
