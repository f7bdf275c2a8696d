/* The reader of a plain file that is being appended to. It never ends by itself, and its bookmark
 * is its place's tail hash. */
#pragma once

#include "ship/place.h"
#include "ship/reader.h"
#include "ship/redactor.h"

struct tw_growing {
    int fd;
    struct tw_place place;
    uint64_t size_seen;
    /* Reading has stopped: the file no longer has what was read, or it gave an error. */
    bool truncated, failed;

    struct tw_buf *buffer; /* shared by all, of which a node may have thousands */
    struct tw_redactor redactor;
    bool primed;
};

extern const struct tw_reader tw_growing_reader;

/* Takes the descriptor over. The result is closed through the table. */
struct tw_growing *tw_growing_open(int fd, const struct tw_place *place, struct tw_buf *buffer);

/* Goes on in another file that fits its place. */
void tw_growing_switch(struct tw_growing *growing, int fd);
