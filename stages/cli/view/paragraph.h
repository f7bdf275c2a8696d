/* The indented text under the headline of a finding or an incident. */
#pragma once

#include <stdio.h>

#include "base/buf.h"

#define TW_INDENT "         "

/* Appends text from the input, escaped and indented, and ends its line. If `out` is a terminal it
 * is broken between words to fit; a pipe gets one line, which grep can find. */
void tw_add_paragraph(struct tw_buf *text, struct tw_str words, FILE *out);
