/* Records are found by words in the case that their writers use, so changing the case of a whole
 * log hides them. This says so. It costs nothing once a text has shown letters of both cases. */
#pragma once

#include "decode/decoding.h"

/* The cases of the letters so far. All zeros is a text that has had none. */
struct tw_letter_cases {
    bool capital, small;
};

/* Reports that the case of a file was changed, as `line` shows. */
void tw_refuse_letter_case(const struct tw_origin *where, struct tw_str line,
                           struct tw_decoding *d);

/* Takes a text's next lines, of which the first has that number; 0 if it is not known. */
void tw_watch_letter_case(struct tw_letter_cases *seen, struct tw_str lines, int64_t number,
                          struct tw_decoding *d);
