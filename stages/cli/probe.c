/* tracewarden probe: measures host-device bandwidth. */
#include "collect/probe/probe.h"

#include "cli/command.h"

static int run(const struct tw_command *command, struct tw_settings *settings, struct tw_error *err)
{
    (void)command;
    size_t failures = 0;
    if (tw_probe_run(settings->arguments.items[0], tw_settings_of(settings, &tw_probe_option_set),
                     stdout, &failures, err) != TW_OK)
        return TW_EXIT_TROUBLE;
    return failures ? TW_EXIT_FINDINGS : TW_EXIT_CLEAN;
}

const struct tw_command tw_command_probe = {
    .name = "probe",
    .arguments = "ACTIONS.yaml",
    .summary = "measure the bandwidth between the host and each OpenCL device",
    .details =
        "ACTIONS.yaml is an action file of the ROCm Validation Suite's pebb module. The probe "
        "disturbs running jobs and is disturbed by them, so use an idle node.\n"
        "It measures, and `run` or the link stage judges. The exit status is 1 if a copy "
        "failed or changed the data, and 2 if the probe could not start.",
    .examples = "tracewarden probe deploy/probe.yaml\n"
                "tracewarden probe --json deploy/probe.yaml | tracewarden run -\n"
                "tracewarden probe --links-only deploy/probe.yaml",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = &tw_probe_option_set,
    .declare = tw_declare_options,
    .run = run,
};
