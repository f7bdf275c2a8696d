/* Downloads from the debuginfod servers that the options name, and from no others. */
#pragma once

#include <stdatomic.h>

#include "resolve/catalogue/options.h"

/* What a server is asked for; these are also the downloaded files' endings. Ends with NULL. */
extern const char *const tw_debuginfod_kinds[];

/* Blocks until the file is in the download folder, or `*cancelled` is set. Gives its path, to be
 * released with free(), or NULL if no server has it. `id` must be hexadecimal. */
char *tw_debuginfod_fetch(const struct tw_catalogue_options *options, struct tw_str id,
                          const char *kind, const atomic_bool *cancelled);
