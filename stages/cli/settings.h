/* The options of one command, read from, in rising order of precedence: their defaults, the
 * configuration file, the environment (TW_NAME) and the command line. */
#pragma once

#include "base/arena.h"
#include "core/option.h"

struct tw_setting_group {
    const struct tw_option_set *set;
    void *object;
};

/* All zeros is a command with no options. */
struct tw_settings {
    TW_VEC(struct tw_setting_group) groups;
    struct tw_texts arguments;
    bool wants_help, wants_version;
    struct tw_arena arena;
};

void tw_settings_add(struct tw_settings *settings, const struct tw_option_set *set);

/* The object that an added set fills. */
__attribute__((returns_nonnull)) void *tw_settings_of(const struct tw_settings *settings,
                                                      const struct tw_option_set *set);

/* `argv` is what follows the command's name, and ends with NULL. With `wraps_program`, options end
 * at the first argument, as they do for env or time. */
enum tw_status tw_settings_read(struct tw_settings *settings, const char *command,
                                char *const *argv, bool wraps_program, struct tw_error *err);

void tw_settings_free(struct tw_settings *settings);
