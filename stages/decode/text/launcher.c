#include "decode/text/launcher.h"

/* "3: ", "(Worker pid=7)", "[1,3]<stdout>:", "[rank3]:" or "[default3]:". */
static bool eat_prefix(struct tw_str *s)
{
    uint64_t task;
    tw_eat_spaces(s);
    if (tw_eat_u64(s, &task))
        return tw_eat(s, ": ");
    if (tw_eat(s, "("))
        return tw_str_contains(tw_eat_field(s, ')'), " pid=");
    if (!tw_eat(s, "["))
        return false;
    struct tw_str rank = tw_eat_field(s, ']');
    if (tw_eat(s, "<std"))
        tw_eat_field(s, '>');
    else if (!tw_str_starts(rank, "rank") && !tw_str_starts(rank, "default"))
        return false;
    tw_eat(s, ":");
    return true;
}

bool tw_eat_launcher_prefixes(struct tw_str *text)
{
    size_t before = text->len;
    for (struct tw_str rest = *text; eat_prefix(&rest);)
        *text = rest;
    return text->len < before;
}
