#include "ship/place.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"

/* Device numbers can change at a reboot, so they serve only where birth times are not kept. */
static struct tw_file_key key_of(int fd, const char *path, int flags)
{
    struct tw_file_key key = {""};
    struct statx info;
    if (statx(fd, path, flags, STATX_INO | STATX_BTIME, &info) != 0)
        return key;
    if ((info.stx_mask & STATX_BTIME) && info.stx_btime.tv_sec)
        snprintf(key.text, sizeof key.text, "%llu born %lld.%09u", info.stx_ino,
                 info.stx_btime.tv_sec, info.stx_btime.tv_nsec);
    else
        snprintf(key.text, sizeof key.text, "%llu on %u:%u", info.stx_ino, info.stx_dev_major,
                 info.stx_dev_minor);
    return key;
}

struct tw_file_key tw_key_of_path(const char *path)
{
    return key_of(AT_FDCWD, path, 0);
}

struct tw_file_key tw_key_of_open(int fd)
{
    return key_of(fd, "", AT_EMPTY_PATH);
}

int tw_open_with_key(const char *path, struct tw_str key)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 || tw_str_is(key, tw_key_of_open(fd).text))
        return fd;
    close(fd);
    return -1;
}

uint64_t tw_size_of_open(int fd)
{
    struct stat info;
    return fstat(fd, &info) == 0 ? (uint64_t)info.st_size : 0;
}

bool tw_read_at(int fd, uint64_t offset, size_t len, struct tw_buf *out)
{
    out->len = 0;
    char *room = tw_buf_reserve(out, len);
    ssize_t got = TEMP_FAILURE_RETRY(pread(fd, room, len, (off_t)offset));
    out->len = got > 0 ? (size_t)got : 0;
    return got >= 0;
}

uint64_t tw_witness_hash(struct tw_str bytes)
{
    return bytes.len ? tw_hash(bytes) : 0;
}

static uint64_t hash_before(int fd, uint64_t end)
{
    char bytes[TW_WITNESS_BYTES];
    size_t len = TW_MIN(end, sizeof bytes);
    ssize_t got = TEMP_FAILURE_RETRY(pread(fd, bytes, len, (off_t)(end - len)));
    return tw_witness_hash((struct tw_str){bytes, got > 0 ? (size_t)got : 0});
}

struct tw_place tw_place_at(int fd, uint64_t offset)
{
    uint64_t size = tw_size_of_open(fd);
    uint64_t head_bytes = TW_MIN(size, TW_WITNESS_BYTES);
    return (struct tw_place){
        .offset = offset,
        .tail_hash = hash_before(fd, offset),
        .head_bytes = head_bytes,
        .head_hash = hash_before(fd, head_bytes),
    };
}

bool tw_place_has_head(const struct tw_place *place, int fd)
{
    return hash_before(fd, place->head_bytes) == place->head_hash;
}

bool tw_place_fits(const struct tw_place *place, int fd)
{
    return tw_place_has_head(place, fd) && hash_before(fd, place->offset) == place->tail_hash;
}
