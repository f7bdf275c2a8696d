/* tracewarden sample: runs a program and records where its threads are. */
#include "collect/sample/sample.h"

#include "cli/command.h"

#define AT(field) offsetof(struct tw_sample_options, field)

static const struct tw_option option_table[] = {
    {"output", TW_OPT_TEXT, AT(output), NULL, "the sample file to write", "FILE", .letter = 'o',
     .required = true},
    {"frequency", TW_OPT_COUNT, AT(frequency_hz), "499", "samples a second of each running thread",
     .min = 1, .max = 10000},
    {"depth", TW_OPT_COUNT, AT(depth), "64", "the most frames of a sample, by frame pointers",
     .min = 1, .max = 1024},
    {"maps", TW_OPT_FLAG, AT(maps), "true", "record which binary is loaded where"},
    {0},
};

static const struct tw_option_set option_set = {"Sampling", sizeof(struct tw_sample_options),
                                                option_table};

static int run(const struct tw_command *command, struct tw_settings *settings, struct tw_error *err)
{
    const struct tw_sample_options *options = tw_settings_of(settings, command->options);
    TW_VEC_PUSH(&settings->arguments, NULL);
    int status;
    return tw_sample_program(options, (char *const *)settings->arguments.items, &status, err) ==
                   TW_OK
               ? status
               : TW_EXIT_TROUBLE;
}

const struct tw_command tw_command_sample = {
    .name = "sample",
    .arguments = "-o FILE PROGRAM [ARGUMENT...]",
    .summary = "run a program, and record its program counters with their code bytes",
    .details = "Its threads and child processes are sampled too, while they run or wait for a "
               "processor. The exit status is the program's.\n"
               "With --no-maps, the resolve stage finds the binaries from the code bytes alone.",
    .examples = "tracewarden sample -o train.samples ./train --epochs 1\n"
                "tracewarden run --symbols . --symbols /usr/lib --emit profiles --folded "
                "train.samples",
    .least_arguments = 1,
    .most_arguments = SIZE_MAX,
    .wraps_program = true,
    .options = &option_set,
    .declare = tw_declare_options,
    .run = run,
};
