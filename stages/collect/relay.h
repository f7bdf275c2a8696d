/* Stands between mssanitizer and the program under it, and records what the program sends. */
#pragma once

#include "base/error.h"

/* The first connection goes to `path`, and that of each further device to a numbered file beside
 * it. A name that ends in .gz is compressed. */
enum tw_status tw_relay(const char *path, char *const *argv, int *exit_status,
                        struct tw_error *err);
