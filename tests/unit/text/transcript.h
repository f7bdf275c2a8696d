/* Drives the text layer with an audience that writes down each line it is shown. */
#pragma once

#include "decode/text/lines.h"

/* The trigger. A line that holds it and ends with a backslash asks for the next one too. */
#define TRIGGER "GPU fault"
#define LONGEST_BYTES 4096
/* In an input, this stands for two bytes that were lost. */
#define HOLE "\x1E\x1E"

/* The lines shown, each as "NUMBER[ FIELD...]|TEXT\n", then "KIND COUNT\n" for each finding. It is
 * read whole and in pieces of several sizes, with a restart after each, and all must agree. */
void assert_transcript(struct tw_str input, const char *expected);
#define TRANSCRIPT(input, expected) assert_transcript(TW_STR(input), expected)
