/* Telling files apart: by inode and birth time, and by content where one inode is rewritten. */
#pragma once

#include "base/buf.h"
#include "schemas/place.h"

/* Of a file's start, and of what precedes an offset, this much is hashed. */
#define TW_WITNESS_BYTES 256

struct tw_file_key {
    char text[64]; /* empty if there is no such file */
};

/* Both stay the same when the file is renamed, and across reboots. */
struct tw_file_key tw_key_of_path(const char *path);
struct tw_file_key tw_key_of_open(int fd);

/* The file, opened for reading if it has that key; else -1. */
int tw_open_with_key(const char *path, struct tw_str key);

uint64_t tw_size_of_open(int fd);

/* Replaces the buffer's content with up to `len` bytes from `offset`. False on an error. */
bool tw_read_at(int fd, uint64_t offset, size_t len, struct tw_buf *out);

uint64_t tw_witness_hash(struct tw_str bytes);
struct tw_place tw_place_at(int fd, uint64_t offset);

/* Whether the file starts as it did; and whether it also has the same bytes before the offset. */
bool tw_place_has_head(const struct tw_place *place, int fd);
bool tw_place_fits(const struct tw_place *place, int fd);
