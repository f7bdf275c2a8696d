#include "base/kmsg.h"

#define HIGHEST_PRIORITY 2047
#define LONGEST_FLAGS_BYTES 64

bool tw_eat_kmsg_prefix(struct tw_str *s, struct tw_kmsg_prefix *prefix)
{
    struct tw_str rest = *s;
    if (!tw_eat_u64(&rest, &prefix->priority) || prefix->priority > HIGHEST_PRIORITY ||
        !tw_eat(&rest, ",") || !tw_eat_u64(&rest, &prefix->sequence) ||
        prefix->sequence > INT64_MAX || !tw_eat(&rest, ",") ||
        !tw_eat_i64(&rest, &prefix->uptime_us) || prefix->uptime_us < 0)
        return false;
    /* The flag, and any fields that a kernel adds after it. */
    size_t flags = tw_str_find(tw_str_take(rest, LONGEST_FLAGS_BYTES), ";");
    if (flags == TW_NOT_FOUND ||
        !(tw_str_starts(rest, ",-") || tw_str_starts(rest, ",c") || tw_str_starts(rest, ",+")))
        return false;
    *s = tw_str_skip(rest, flags + 1);
    return true;
}
