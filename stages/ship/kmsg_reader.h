/* The reader of /dev/kmsg, and of a named pipe called kmsg through which something relays it. Its
 * bookmark is the number of the next record. */
#pragma once

#include "ship/reader.h"

extern const struct tw_reader tw_kmsg_reader;

/* Passes over the records before that number, and those older than that. */
void tw_kmsg_resume(void *reader, uint64_t next_sequence, int64_t since_uptime_us);

/* Appends what tells this boot from all others. */
void tw_identify_boot(struct tw_buf *identity);
