/* The executable lines of /proc/PID/maps: "START-END r-xp OFFSET DEVICE INODE   PATH". They name no
 * process, so they serve those of the capture that have no maps of their own. */
#include "decode/stacks/reader.h"

static bool read_range(struct tw_str word, struct tw_mapping *mapping)
{
    uint64_t end;
    if (!tw_eat_hex(&word, &mapping->start) || !tw_eat(&word, "-") || !tw_str_to_hex(word, &end))
        return false;
    mapping->size = end - mapping->start;
    return end > mapping->start;
}

bool tw_read_maps_line(struct tw_stack_reader *reader, struct tw_str text)
{
    struct tw_mapping mapping = {0};
    while (text.len && !read_range(tw_eat_word(&text), &mapping))
        continue;
    struct tw_str permissions = tw_eat_word(&text);
    uint64_t inode;
    if (permissions.len != strlen("r-xp") || permissions.ptr[2] != 'x' ||
        !tw_str_to_hex(tw_eat_word(&text), &mapping.offset) ||
        !tw_str_contains(tw_eat_word(&text), ":") || !tw_str_to_u64(tw_eat_word(&text), &inode))
        return false;

    struct tw_stack_event *event = tw_stack_begin(reader, TW_STACK_DIALECT_MAPS, TW_STACK_KIND_MAP);
    text = tw_str_trim(text);
    mapping.path = text.len ? tw_stack_keep(reader, text) : TW_STR("[anonymous]");
    event->mapping = mapping;
    event->has_mapping = true;
    tw_stack_end(reader);
    return true;
}
