#include "core/proc_maps.h"

static bool read_range(struct tw_str word, struct tw_mapping *mapping)
{
    uint64_t end;
    if (!tw_eat_hex(&word, &mapping->start) || !tw_eat(&word, "-") || !tw_str_to_hex(word, &end))
        return false;
    mapping->size = end - mapping->start;
    return end > mapping->start;
}

bool tw_read_executable_mapping(struct tw_str line, struct tw_mapping *mapping,
                                struct tw_str *file_key)
{
    *mapping = (struct tw_mapping){0};
    while (line.len && !read_range(tw_eat_word(&line), mapping))
        continue;
    struct tw_str permissions = tw_eat_word(&line);
    if (permissions.len != strlen("r-xp") || permissions.ptr[2] != 'x' ||
        !tw_str_to_hex(tw_eat_word(&line), &mapping->offset))
        return false;

    uint64_t inode;
    *file_key = line;
    if (!tw_str_contains(tw_eat_word(&line), ":") || !tw_str_to_u64(tw_eat_word(&line), &inode))
        return false;
    file_key->len -= line.len;
    mapping->path = tw_str_trim(line).len ? tw_str_trim(line) : TW_STR("[anonymous]");
    return true;
}
