/* Overwrites the values of an .atp header's EnvVar=NAME=value lines, which may hold secrets, before
 * they leave the node. Every byte keeps its place. Zero bytes are looked past, so it works alike on
 * UTF-8 and UTF-16, and nothing depends on where chunks were cut. */
#pragma once

#include "base/buf.h"

#define TW_FILLER '*'
/* Enough of what came before an offset to tell whether a value runs there. */
#define TW_REDACTOR_LEAD_IN_BYTES TW_MIB(4)

/* All zeros is one at the start of a file. */
struct tw_redactor {
    enum { TW_OUTSIDE, TW_IN_NAME, TW_IN_VALUE, TW_AFTER_LINE_FEED } state;
    bool in_atp;  /* the key that starts such a header was seen */
    bool runs_on; /* the value may hold line feeds */
    size_t spent; /* on this variable */
    char key[24]; /* what follows the line feed, while it could be the header's next key */
    size_t key_len;
    char before[256]; /* the bytes that came last */
};

void tw_redact(struct tw_redactor *redactor, char *bytes, size_t len);
