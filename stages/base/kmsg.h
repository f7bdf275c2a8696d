/* The prefix of a record of /dev/kmsg: "4,5120,812004411,-;". */
#pragma once

#include "base/str.h"

struct tw_kmsg_prefix {
    uint64_t priority; /* the facility times eight, plus the level */
    uint64_t sequence;
    int64_t uptime_us;
};

/* As the tw_eat functions of str.h. */
bool tw_eat_kmsg_prefix(struct tw_str *s, struct tw_kmsg_prefix *prefix);
