/* The build's writer of documentation: manual markdown | bash | commands | roff [COMMAND]. */
#include "cli/manual/manual.h"
#include "cli/commands.h"

int main(int argc, char **argv)
{
    struct tw_str form = tw_str_of(argc > 1 ? argv[1] : NULL);
    const struct tw_command *const *command = tw_commands();
    if (tw_str_is(form, "markdown")) {
        tw_manual_markdown(stdout);
    } else if (tw_str_is(form, "bash")) {
        tw_manual_bash(stdout);
    } else if (tw_str_is(form, "commands")) {
        for (; *command; command++)
            puts((*command)->name);
    } else if (tw_str_is(form, "roff")) {
        while (*command && (argc < 3 || strcmp(argv[2], (*command)->name) != 0))
            command++;
        tw_manual_roff(*command, stdout);
    } else {
        fputs("Usage: manual markdown | bash | commands | roff [COMMAND]\n", stderr);
        return TW_EXIT_TROUBLE;
    }
    return fflush(stdout) == 0 && !ferror(stdout) ? TW_EXIT_CLEAN : TW_EXIT_TROUBLE;
}
