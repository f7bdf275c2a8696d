/* Removes what a terminal, or copying and pasting, added to a text. Each result borrows from the
 * text or the arena, and keeps every line feed. */
#pragma once

#include "base/arena.h"

/* Without escape sequences: colours, cursor movements, titles and links. */
struct tw_str tw_scrub_escapes(struct tw_str text, struct tw_arena *arena);

/* Without sequences whose escape character became visible, and without byte-order marks and other
 * invisible characters; with plain spaces, quotes and hyphens for typographic ones. */
struct tw_str tw_scrub_pasting(struct tw_str text, struct tw_arena *arena);

/* The literals that tw_scrub_pasting() looks for, then NULL. */
const char *tw_pasting_trace(size_t index);

/* One line without Markdown's quote marks, or the backticks around it. */
struct tw_str tw_scrub_quoting(struct tw_str line);
