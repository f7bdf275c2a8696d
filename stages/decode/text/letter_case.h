/* Records are found by words in the case that their writers use, so changing the case of a whole
 * log hides them. This says so. It costs nothing once a text has shown letters of both cases. */
#pragma once

#include "decode/decoding.h"
#include "schemas/line_state.h"

/* A title may be of one case, so a text is judged at its end. All zeros is a text with no letter.
 */
struct tw_case_watch {
    bool has_capitals, has_small_letters;
    struct tw_buf suspect; /* the start of the first line that looks like a changed record */
    int64_t suspect_line;
};

/* Reports that the case of a file was changed, as `line` shows. */
void tw_refuse_letter_case(const struct tw_origin *where, struct tw_str line,
                           struct tw_decoding *d);

/* Takes a text's next lines, of which the first has that number; 0 if it is not known. */
void tw_case_watch_take(struct tw_case_watch *watch, struct tw_str lines, int64_t number);

void tw_case_watch_finish(struct tw_case_watch *watch, struct tw_decoding *d);

void tw_case_watch_save(const struct tw_case_watch *watch, struct tw_line_state *saved);
void tw_case_watch_load(struct tw_case_watch *watch, const struct tw_line_state *saved);
