#include "cli/commands.h"
#include "cli/manual/manual.h"

/* A row's value is "flag", "file", "topic", "text", or "=" and the choices. */
static void write_kind(FILE *out, const struct tw_option *option)
{
    struct tw_str value = tw_str_of(option->value_name);
    bool is_path = tw_str_is(value, "FILE") || tw_str_is(value, "DIR") || tw_str_is(value, "PATH");
    if (option->choices)
        fputc('=', out);
    else if (option->type == TW_OPT_FLAG)
        fputs("flag", out);
    else if (tw_str_is(value, "TOPIC"))
        fputs("topic", out);
    else
        fputs(is_path ? "file" : "text", out);
    for (const char *const *choice = option->choices; choice && *choice; choice++)
        fprintf(out, " %s", *choice);
}

static void write_row(FILE *out, const struct tw_option *option, const char *dashes,
                      struct tw_str name)
{
    fprintf(out, "        [%s%.*s]='", dashes, TW_STR_ARG(name));
    write_kind(out, option);
    fputs("'\n", out);
}

static void write_option(FILE *out, const struct tw_option *option)
{
    write_row(out, option, "--", tw_str_of(option->name));
    if (option->type == TW_OPT_FLAG && option->initial)
        write_row(out, option, "--no-", tw_str_of(option->name));
    if (option->letter)
        write_row(out, option, "-", (struct tw_str){&option->letter, 1});
}

static void write_command(FILE *out, const struct tw_command *command)
{
    fprintf(out, "    %s) arguments='%s' options+=(\n", command->name,
            command->arguments ? command->arguments : "");
    struct tw_settings settings = tw_manual_options(command);
    TW_VEC_EACH (group, &settings.groups)
        for (const struct tw_option *option = group->set->options; option->name; option++)
            write_option(out, option);
    tw_settings_free(&settings);
    fputs("    ) ;;\n", out);
}

void tw_manual_bash(FILE *out)
{
    fputs("_tracewarden_commands='", out);
    for (const struct tw_command *const *command = tw_commands(); *command; command++)
        fprintf(out, " %s", (*command)->name);
    fputs("'\n_tracewarden_topics='", out);
    for (enum tw_topic topic = TW_TOPIC_RAW; topic < TW_TOPIC_COUNT; topic++)
        fprintf(out, " %s", tw_topics[topic].name);
    fputs("'\n\n_tracewarden_describe() {\n    case $1 in\n", out);
    for (const struct tw_command *const *command = tw_commands(); *command; command++)
        write_command(out, *command);
    fputs("    esac\n}\n\n", out);
}
