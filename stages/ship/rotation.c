#include "ship/rotation.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"

static bool is_separator(char c)
{
    return c == '.' || c == '-' || c == '_';
}

/* Adds the path without each number or date that ends at `end`, its separator included. */
static void add_without_serials(struct tw_str path, size_t end, struct tw_originals *originals,
                                struct tw_arena *arena)
{
    if (end == 0 || !tw_is_digit(path.ptr[end - 1]))
        return;
    for (size_t at = end; at-- && (tw_is_digit(path.ptr[at]) || is_separator(path.ptr[at]));)
        if (is_separator(path.ptr[at]))
            originals->items[originals->len++] =
                tw_arena_printf(arena, "%.*s%.*s", TW_STR_ARG(tw_str_take(path, at)),
                                TW_STR_ARG(tw_str_skip(path, end)));
}

struct tw_originals tw_originals_of(struct tw_str path, struct tw_arena *arena)
{
    /* The kubelet compresses into a .tmp file. */
    static const char *const endings[] = {".gz", ".zst", ".xz", ".bz2", ".lz4", ".tmp"};
    struct tw_str plain = path;
    for (size_t i = 0; i < TW_LEN(endings); i++)
        tw_eat_suffix(&plain, endings[i]);
    struct tw_str name = tw_str_basename(plain);
    struct tw_originals originals = {TW_ARENA_ARRAY(arena, struct tw_str, 2 * name.len + 1), 0};
    if (plain.len < path.len)
        originals.items[originals.len++] = plain;
    add_without_serials(plain, plain.len, &originals, arena);
    const char *extension = name.len ? memrchr(name.ptr, '.', name.len) : NULL;
    if (extension)
        add_without_serials(plain, (size_t)(extension - plain.ptr), &originals, arena);
    return originals;
}

bool tw_is_rotation_of(struct tw_str path, struct tw_str original)
{
    struct tw_arena arena = {0};
    struct tw_originals originals = tw_originals_of(path, &arena);
    bool found = false;
    TW_VEC_EACH (candidate, &originals)
        found |= tw_str_eq(*candidate, original);
    tw_arena_free(&arena);
    return found;
}

/* The regular files in the directory of `path`, one a call; the result is to be freed. */
static char *next_sibling(DIR **listing, const char *path, struct stat *info)
{
    struct tw_str folder = tw_str_folder(tw_str_of(path));
    if (!*listing) {
        char *name = tw_format("%.*s.", TW_STR_ARG(folder));
        *listing = opendir(name);
        free(name);
    }
    for (const struct dirent *entry; *listing && (entry = readdir(*listing));)
        if (fstatat(dirfd(*listing), entry->d_name, info, 0) == 0 && S_ISREG(info->st_mode))
            return tw_format("%.*s%s", TW_STR_ARG(folder), entry->d_name);
    if (*listing)
        closedir(*listing);
    return NULL;
}

static void replace(struct tw_sibling *found, int fd, const char *path)
{
    if (found->fd >= 0)
        close(found->fd);
    free(found->path);
    *found = (struct tw_sibling){fd, tw_format("%s", path), tw_key_of_open(fd)};
}

struct tw_sibling tw_find_renamed(const char *path, struct tw_str key)
{
    struct tw_sibling found = {.fd = -1};
    DIR *listing = NULL;
    struct stat info;
    for (char *other; (other = next_sibling(&listing, path, &info)); free(other)) {
        int fd = tw_str_is(key, tw_key_of_path(other).text) ? tw_open_with_key(other, key) : -1;
        if (fd >= 0)
            replace(&found, fd, other);
    }
    return found;
}

struct tw_sibling tw_find_copy(const char *path, const struct tw_place *place)
{
    struct tw_sibling found = {.fd = -1};
    DIR *listing = NULL;
    struct stat info;
    int64_t newest_us = INT64_MIN;
    for (char *other; place->head_bytes && (other = next_sibling(&listing, path, &info));
         free(other)) {
        int64_t modified_us = tw_us_of_timespec(info.st_mtim);
        if (modified_us < newest_us || !tw_is_rotation_of(tw_str_of(other), tw_str_of(path)))
            continue;
        int fd = open(other, O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            continue;
        if ((uint64_t)info.st_size < place->offset ? tw_place_has_head(place, fd)
                                                   : tw_place_fits(place, fd)) {
            replace(&found, fd, other);
            newest_us = modified_us;
        } else {
            close(fd);
        }
    }
    return found;
}
