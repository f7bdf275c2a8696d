/* Removes what a terminal, or copying and pasting, added to a text. Each result borrows from the
 * text or the arena, and keeps every line feed. */
#pragma once

#include "base/arena.h"

/* Without escape sequences: colours, cursor movements, titles and links. */
struct tw_str tw_scrub_escapes(struct tw_str text, struct tw_arena *arena);

/* Without sequences whose escape character became visible, or a final ^M, and without byte-order
 * marks and other invisible characters; with plain spaces, quotes and hyphens for typographic ones,
 * also in Windows-1252; and with HTML's numbered and usual named entities undone. */
struct tw_str tw_scrub_pasting(struct tw_str text, struct tw_arena *arena);

/* True only for printable ASCII with no tag or backtick, that neither of those would change. */
bool tw_is_surely_clean(struct tw_str text);

/* The literals that call for tw_scrub_pasting(), as invalid UTF-8 also does, then NULL. Some
 * come more than once. */
const char *tw_pasting_trace(size_t index);

/* The text as a word processor would save it in Windows-1252. Those marks' bytes are too common
 * inside UTF-8 to be sought alone, so a literal that they could hide is sought in this form too. */
struct tw_str tw_windows_spelling(struct tw_str text, struct tw_arena *arena);

/* The position of the first non-breaking space of Windows-1252 that follows ASCII, as no byte of a
 * UTF-8 character but its first does; or TW_NOT_FOUND. */
size_t tw_find_windows_space(struct tw_str text);

/* Makes a line into those that U+2028 or NEL divide, each ending with a line feed. False if it has
 * neither, or the first is between quotes, as in a string of JSON. */
bool tw_scrub_separators(struct tw_str *line, struct tw_arena *arena);

/* One line without Markdown's quote marks, or the backticks around it or at either end. */
struct tw_str tw_scrub_quoting(struct tw_str line);
