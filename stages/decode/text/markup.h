/* A log that was saved as a web page. Each line is judged alone, so a page's header need not have
 * been kept. */
#pragma once

#include "base/arena.h"

/* The position of the first thing that could be a tag, and so calls for tw_strip_markup(); or
 * TW_NOT_FOUND. */
size_t tw_find_tag(struct tw_str text);

/* Replaces a line of a page's source with the lines that a browser would show, each with its line
 * feed; there may be none. Entities stay. Returns false, and leaves the line, if its angle brackets
 * are a program's own, as those of vector<span> and <unknown> are. */
bool tw_strip_markup(struct tw_str *line, struct tw_arena *arena);
