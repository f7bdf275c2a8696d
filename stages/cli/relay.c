/* tracewarden relay: record what a program sends to Ascend's mssanitizer. */
#include "collect/relay.h"
#include "cli/command.h"

struct options {
    const char *output;
};

static const struct tw_option_set option_set = {
    "Relay",
    sizeof(struct options),
    (const struct tw_option[]){
        {"output", TW_OPT_TEXT, offsetof(struct options, output), NULL,
         "the file to write, compressed if it ends in .gz", "FILE", .letter = 'o',
         .required = true},
        {0},
    },
};

static int run(const struct tw_command *command, struct tw_settings *settings, struct tw_error *err)
{
    const struct options *options = tw_settings_of(settings, command->options);
    int status = 0;
    TW_VEC_PUSH(&settings->arguments, NULL);
    return tw_relay(options->output, (char *const *)settings->arguments.items, &status, err) ==
                   TW_OK
               ? status
               : TW_EXIT_TROUBLE;
}

const struct tw_command tw_command_relay = {
    .name = "relay",
    .arguments = "-o FILE PROGRAM [ARGUMENT...]",
    .summary = "record the packets that a program sends to Ascend's mssanitizer",
    .details = "Run it under mssanitizer, in the program's place: the tool works as before. Each "
               "device after the first gets a numbered file. This has not been tried on Ascend "
               "hardware.\n"
               "The exit status is the program's own, or 2 if the recording failed.",
    .examples = "mssanitizer -- tracewarden relay -o kernel.stream.gz ./application",
    .least_arguments = 1,
    .most_arguments = SIZE_MAX,
    .wraps_program = true,
    .options = &option_set,
    .declare = tw_declare_options,
    .run = run,
};
