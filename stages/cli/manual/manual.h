/* The reference, the man pages and shell completion, written from the commands' own tables. */
#pragma once

#include "cli/command.h"

#define TW_MANUAL_SUMMARY \
    "reads what accelerator tools write, and says what is wrong, where, and what is to blame"

/* Paragraphs, one a line, on what holds for every command. */
#define TW_MANUAL_SETTINGS                                                                       \
    "An option is read from a configuration file, then from the environment, then from the "     \
    "command line. The last value stands; an option that may be repeated keeps them all.\n"      \
    "The file is the one that --config or TW_CONFIG names, else ~/.config/tracewarden.conf, "    \
    "else /etc/tracewarden/tracewarden.conf. Its lines are NAME = VALUE. Those before the "      \
    "first [COMMAND] line are for every command that has the option. The filters "               \
    "--node and --job of tail and replay are not read from there, or from the environment.\n"    \
    "The variable for --some-name is TW_SOME_NAME. That of an option that may be repeated "      \
    "holds one value a line.\n"                                                                  \
    "Every command takes --help and --version. Results go to stdout, and all else to stderr. "   \
    "The exit status is 0 if all is well, 1 if the work was done and something is wrong in the " \
    "input, and 2 if the work could not all be done."

/* The command's option sets that hold an option. Release with tw_settings_free. */
struct tw_settings tw_manual_options(const struct tw_command *command);

/* docs/reference.md. */
void tw_manual_markdown(FILE *out);

/* tracewarden-COMMAND(1), or with no command tracewarden(1). */
void tw_manual_roff(const struct tw_command *command, FILE *out);

/* The tables that deploy/completion.bash works from. */
void tw_manual_bash(FILE *out);
