/* An operator's own kinds of line: the "patterns" of the rules file. decode finds the lines and
 * names them; what a name means is for classify, which reads the same file. */
#pragma once

#include "base/error.h"

struct tw_patterns;

/* `*patterns` is NULL if the file has none, and must be freed after a failure too. */
enum tw_status tw_patterns_read(const char *path, struct tw_patterns **patterns,
                                struct tw_error *err);
void tw_patterns_free(struct tw_patterns *patterns);
