/* A file that an operator writes, to each reader of such files: the configuration,
 * rules, suppressions and the probe's actions. */
#include <sys/mman.h>
#include <unistd.h>

#include "cli/settings.h"
#include "cli/stages.h"
#include "collect/probe/action.h"
#include "harness.h"

static void read_configuration(char *path)
{
    struct tw_settings settings = {0};
    struct tw_error err;
    for (const struct tw_stage *const *stage = tw_all_stages; *stage; stage++)
        tw_settings_add(&settings, &(*stage)->options);
    tw_settings_read(&settings, "run", (char *[]){"--config", path, NULL}, false, &err);
    tw_settings_free(&settings);
}

static void start_with(const struct tw_stage *stage, const char *option, const char *path)
{
    struct tw_error err;
    void *self = tw_option_set_new(&stage->options);
    tw_option_store(tw_option_set_find(&stage->options, tw_str_of(option)), self, path, &err);
    stage->start(self, &err);
    stage->stop(self);
    tw_option_set_free(&stage->options, self);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = memfd_create("settings", 0);
    fuzz_require(write(fd, data, size) == (ssize_t)size, "cannot write the input");
    char *path = tw_format("/proc/self/fd/%d", fd);

    read_configuration(path);
    start_with(&tw_stage_decode, "rules", path);
    start_with(&tw_stage_classify, "rules", path);
    start_with(&tw_stage_triage, "suppress", path);
    struct tw_actions actions = {0};
    struct tw_error err;
    tw_actions_read(&actions, path, &err);
    tw_actions_free(&actions);

    free(path);
    close(fd);
    return 0;
}
