/* The action files of the ROCm Validation Suite's pebb module. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

struct tw_numbers {
    int64_t *items;
    size_t len, cap;
};

/* In PEBB's numbering. */
enum tw_host_link_type {
    TW_HOST_LINK_ANY = -1,
    TW_HOST_LINK_HYPERTRANSPORT,
    TW_HOST_LINK_QPI,
    TW_HOST_LINK_PCIE,
    TW_HOST_LINK_INFINIBAND,
    TW_HOST_LINK_XGMI,
};

struct tw_action {
    const char *name;
    struct tw_numbers gpu_ids, indexes; /* empty for all */
    int64_t pci_device_id;              /* 0 for any */
    int64_t link_type;
    bool host_to_device, device_to_host, parallel, back_to_back, copies;
    int64_t duration_ms, wait_ms, log_interval_ms;
    int64_t count, warm_calls, hot_calls;
    struct tw_numbers block_sizes;
    /* Not 0 in PEBB's back-to-back mode: one size, allocated once and copied until the time is up.
     */
    int64_t repeated_block_size;
    TW_VEC(const char *) notes; /* one for each key that is not honoured */
};

/* An action of another module is kept with no name, for its note. */
struct tw_actions {
    TW_VEC(struct tw_action) list;
    struct tw_arena arena;
};

enum tw_status tw_actions_read(struct tw_actions *actions, const char *path, struct tw_error *err);
void tw_actions_free(struct tw_actions *actions);
