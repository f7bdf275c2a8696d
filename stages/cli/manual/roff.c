#include <ctype.h>

#include "cli/commands.h"
#include "cli/manual/manual.h"

/* One line that roff neither takes for a request nor beautifies, so that it can be pasted. */
static void write_line(FILE *out, struct tw_str text)
{
    static const char *const escapes[UINT8_MAX + 1] = {
        ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq",
        ['`'] = "\\(ga", ['~'] = "\\(ti", ['^'] = "\\(ha",
    };
    fputs("\\&", out);
    for (size_t i = 0; i < text.len; i++) {
        const char *escape = escapes[(uint8_t)text.ptr[i]];
        if (escape)
            fputs(escape, out);
        else
            fputc(text.ptr[i], out);
    }
    fputc('\n', out);
}

static void write_lines(FILE *out, const char *lines, const char *between)
{
    for (struct tw_str rest = tw_str_of(lines); rest.len;) {
        write_line(out, tw_eat_field(&rest, '\n'));
        fputs(rest.len ? between : "", out);
    }
}

static void write_head(FILE *out, const char *page, const char *summary)
{
    fputs(".TH ", out);
    for (const char *c = page; *c; c++)
        fputc(toupper((unsigned char)*c), out);
    fprintf(out, " 1 \"\" \"Tracewarden " TW_VERSION "\"\n.nh\n.ad l\n.SH NAME\n%s \\- ", page);
    write_line(out, tw_str_of(summary));
}

static void write_option(FILE *out, const struct tw_option *option)
{
    struct tw_buf text = {0};
    tw_option_synopsis(option, &text);
    fputs(".TP\n.B ", out);
    write_line(out, tw_buf_str(&text));
    text.len = 0;
    tw_option_describe(option, &text);
    write_line(out, tw_buf_str(&text));
    tw_buf_free(&text);
}

static void write_command(FILE *out, const struct tw_command *command)
{
    char *page = tw_format("tracewarden-%s", command->name);
    write_head(out, page, command->summary);
    free(page);
    fprintf(out, ".SH SYNOPSIS\n.B tracewarden %s\n[OPTION]...\n", command->name);
    write_lines(out, command->arguments, "");
    if (command->details) {
        fputs(".SH DESCRIPTION\n", out);
        write_lines(out, command->details, ".PP\n");
    }

    struct tw_settings settings = tw_manual_options(command);
    fputs(settings.groups.len ? ".SH OPTIONS\n" : "", out);
    TW_VEC_EACH (group, &settings.groups) {
        fprintf(out, ".SS %s\n", group->set->title);
        for (const struct tw_option *option = group->set->options; option->name; option++)
            write_option(out, option);
    }
    tw_settings_free(&settings);

    fputs(".SH EXAMPLES\n.EX\n", out);
    write_lines(out, command->examples, "");
    fputs(".EE\n.SH SEE ALSO\n.BR tracewarden (1),\n"
          "for the configuration file, the environment and the exit status.\n",
          out);
}

static void write_overview(FILE *out)
{
    write_head(out, "tracewarden", TW_MANUAL_SUMMARY);
    fputs(".SH SYNOPSIS\n.B tracewarden\nCOMMAND [OPTION]... [ARGUMENT]...\n.SH COMMANDS\n", out);
    for (const struct tw_command *const *command = tw_commands(); *command; command++) {
        fprintf(out, ".TP\n.BR tracewarden\\-%s (1)\n", (*command)->name);
        write_line(out, tw_str_of((*command)->summary));
    }
    fputs(".SH DESCRIPTION\n", out);
    write_lines(out, TW_MANUAL_SETTINGS, ".PP\n");
}

void tw_manual_roff(const struct tw_command *command, FILE *out)
{
    if (command)
        write_command(out, command);
    else
        write_overview(out);
}
