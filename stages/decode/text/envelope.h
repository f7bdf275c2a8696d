/* The envelopes in which a container runtime, journalctl --output json or a log shipper stores a
 * line. */
#pragma once

#include "decode/text/recogniser.h"

enum tw_output_stream { TW_STDOUT, TW_STDERR, TW_OUTPUT_STREAMS };

struct tw_envelope {
    enum tw_output_stream stream;
    bool partial; /* the stream's next envelope continues the line */
};

/* A line that holds none of these, then NULL, has no envelope that could hide a trigger. */
extern const char *const tw_envelope_traces[];

/* Whether the text is, or starts as, a JSON object that tw_open_envelope() would open. */
bool tw_is_json_envelope(struct tw_str text);

/* Moves what the envelope says from the line's text to its other fields; false if it has none,
 * or a shipper's, inside which a system log's prefix still counts. The text may then borrow from
 * the arena, and hold any bytes. */
bool tw_open_envelope(struct tw_line *line, struct tw_envelope *envelope, struct tw_arena *arena);
