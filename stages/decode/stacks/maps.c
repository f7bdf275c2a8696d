/* A copy of /proc/PID/maps names no process, so it serves those of the capture that have no maps of
 * their own. */
#include "core/proc_maps.h"
#include "decode/stacks/reader.h"
#include "decode/text/excerpt.h"
#include "decode/text/launcher.h"

static bool read_mapping(struct tw_str text, struct tw_mapping *mapping)
{
    struct tw_str file_key;
    tw_eat_launcher_prefixes(&text);
    return tw_read_executable_mapping(tw_str_trim(text), mapping, &file_key);
}

bool tw_read_maps_line(struct tw_stack_reader *reader, struct tw_str text)
{
    struct tw_mapping mapping;
    if (!read_mapping(text, &mapping) &&
        !(tw_eat_excerpt_prefix(&text) && read_mapping(text, &mapping)))
        return false;
    struct tw_stack_event *event = tw_stack_begin(reader, TW_STACK_DIALECT_MAPS, TW_STACK_KIND_MAP);
    event->has_mapping = true;
    event->mapping = mapping;
    event->mapping.path = tw_stack_keep(reader, mapping.path);
    tw_stack_end(reader);
    return true;
}
