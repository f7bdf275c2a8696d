/* The ELF files of some folders at one moment, grouped by build. Only this opens files, and only
 * those that it finds: a name or id from the input is a key in its tables, never a path. */
#pragma once

#include "base/map.h"
#include "core/option.h"
#include "resolve/catalogue/binary.h"

struct tw_inventory {
    uint64_t signature;     /* of the files' paths, sizes and times */
    struct tw_map by_id;    /* of tw_binary, in order of path */
    struct tw_map by_name;  /* of tw_binaries: by the base name of each file and link */
    struct tw_map by_inode; /* of tw_binary, so that a linked file is mapped once */
    TW_VEC(struct tw_str) images;
    struct tw_arena arena;
};

/* Changes whenever a file below the roots does. It opens none. */
uint64_t tw_inventory_signature(const struct tw_texts *roots);

/* A root is a folder or one file. Files that cannot be read are logged and left out. */
__attribute__((returns_nonnull)) struct tw_inventory *
tw_inventory_scan(const struct tw_texts *roots);

/* The file's binary; NULL if it is not ELF. Binaries never move. */
struct tw_binary *tw_inventory_add(struct tw_inventory *inventory, const char *path);

/* The binary's images, with those that its .gnu_debuglink and .gnu_debugaltlink name. */
struct tw_symbol_sources tw_inventory_sources(const struct tw_inventory *inventory,
                                              const struct tw_binary *binary);

void tw_inventory_free(struct tw_inventory *inventory);
