/* Reads one line of NVBit's mem_trace. Users change that tool, so fields are found by name. */
#pragma once

#include "schemas/access_batch.h"
#include "schemas/nvbit_state.h"

#define TW_WARP_LANES 32

struct tw_warp_lane {
    uint32_t number;
    uint64_t address;
    bool has_data;
    uint64_t data;
};

/* One warp executing one memory operand. */
struct tw_warp_access {
    uint64_t launch, warp;
    struct tw_extent block; /* its place in the grid */
    struct tw_str opcode;
    bool has_pc;
    uint64_t pc;

    bool is_known; /* the opcode, and with it the next three */
    enum tw_memory_space space;
    enum tw_access_operation operation;
    uint32_t size;

    struct tw_warp_lane lanes[TW_WARP_LANES]; /* those that are active */
    size_t lane_count;
};

/* `fields` is what follows the context. The results borrow from it. */
bool tw_read_nvbit_launch(struct tw_str fields, struct tw_nvbit_launch *launch);
/* Returns NULL, or what is wrong with the line. */
const char *tw_read_warp_access(struct tw_str fields, struct tw_warp_access *access);
