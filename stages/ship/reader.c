#include "ship/reader.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/hash.h"
#include "ship/kmsg_reader.h"

static const struct tw_reader *const readers[] = {
    &tw_msprof_reader,
    &tw_kmsg_reader,
    &tw_file_reader,
};

const struct tw_reader *tw_reader_for(const char *path, const struct stat *info)
{
    for (size_t i = 0; i < TW_LEN(readers); i++)
        if (readers[i]->claims(path, info))
            return readers[i];
    return NULL;
}

static uint64_t hash_range(int fd, off_t from, off_t to, uint64_t hash)
{
    char block[TW_KIB(64)];
    for (ssize_t got = 1; from < to && got > 0; from += got) {
        got = pread(fd, block, TW_MIN(sizeof block, (size_t)(to - from)), from);
        if (got > 0)
            hash = tw_hash_more(hash, (struct tw_str){block, (size_t)got});
    }
    return hash;
}

void tw_identify_file(int fd, size_t edge_bytes, struct tw_buf *identity)
{
    struct stat info = {0};
    fstat(fd, &info);
    off_t head_end = TW_MIN(info.st_size, (off_t)edge_bytes);
    off_t tail_start = TW_MAX(head_end, info.st_size - (off_t)edge_bytes);
    uint64_t hash = hash_range(fd, tail_start, info.st_size, hash_range(fd, 0, head_end, 0));
    tw_buf_printf(identity, "%jd %016" PRIx64 "\n", (intmax_t)info.st_size, hash);
}
