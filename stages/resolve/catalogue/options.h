/* Where binaries are found, and how much of them is kept. */
#pragma once

#include "core/option.h"

struct tw_catalogue_options {
    struct tw_texts folders;
    struct tw_texts servers;
    const char *download_folder;
    int64_t rescan_us;
    size_t cache_bytes;
};

/* The rows of an option table, for a struct whose member `catalogue` is one of these. */
/* clang-format off */
#define TW_CATALOGUE_OPTIONS(type) \
    {"symbols", TW_OPT_LIST, offsetof(type, catalogue.folders), NULL, \
     "a folder of binaries and debug files, searched to any depth", "DIR"}, \
    {"debuginfod", TW_OPT_LIST, offsetof(type, catalogue.servers), NULL, \
     "a server to ask for the builds that are missing", "URL"}, \
    {"debuginfod-cache", TW_OPT_TEXT, offsetof(type, catalogue.download_folder), NULL, \
     "the folder that keeps what was downloaded", "DIR"}, \
    {"symbol-cache", TW_OPT_SIZE, offsetof(type, catalogue.cache_bytes), "512MiB", \
     "memory for the symbols of recently used binaries", .min = TW_KIB(64)}
/* clang-format on */
