/* Text from inputs stays text wherever it is shown. Each function appends valid UTF-8. */
#pragma once

#include "base/buf.h"

/* A quoted JSON string. */
void tw_escape_json(struct tw_buf *out, struct tw_str text);

/* A member, with a string as its value, of an object that has one already. `name` is plain. */
void tw_json_member(struct tw_buf *out, const char *name, struct tw_str value);

/* A JSON number that reads back as the same double; null if it is not finite. */
void tw_json_double(struct tw_buf *out, double value);

/* For a terminal or a log line: control and direction-changing characters become \xNN or \uNNNN. */
void tw_escape_terminal(struct tw_buf *out, struct tw_str text);

/* One CSV cell of text, quoted if need be. A spreadsheet will not take it for a formula. */
void tw_escape_csv(struct tw_buf *out, struct tw_str text);
