/* The program tracewarden-STAGE, built once for each value of TW_STAGE. */
#include "cli/stage_command.h"
#include "cli/stages.h"

#define TABLE_NAMED(name) tw_stage_##name
#define TABLE_OF(name) TABLE_NAMED(name)

int main(int argc, char **argv)
{
    struct tw_command command = tw_stage_command(&TABLE_OF(TW_STAGE));
    return tw_command_main(&command, argv + (argc > 0));
}
