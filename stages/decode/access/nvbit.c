/* Recognises the lines of NVBit's mem_trace, which show every access but no barrier or copy. */
#include <inttypes.h>

#include "base/hash.h"
#include "decode/access/batch.h"
#include "decode/access/nvbit_line.h"
#include "decode/text/recogniser.h"

#define TRACE_MARK "MEMTRACE: CTX "
#define ALLOCATION_MARK "alloc address : "
#define MOST_CONTEXTS 64
#define MOST_LAUNCHES 256
#define MOST_SITES 4096
#define MOST_WARPS 127
#define RESERVED_SHARED_BYTES 1024 /* what some GPUs add to a block's shared memory */

/* Numbers the blocks of a launch whose grid is not known: CUDA allows no larger one. */
static const struct tw_extent largest_grid = {1U << 31, 1U << 16, 1U << 16};

struct nvbit {
    struct tw_nvbit_state known; /* it owns its lists, and its kernels' names */
    struct tw_access_sender out;
};

static void *nvbit_open(const struct tw_decode_options *options)
{
    (void)options;
    return TW_NEW(struct nvbit);
}

static void send_to_context(struct nvbit *n, size_t context, struct tw_decoding *d)
{
    if (n->out.batch.context != context)
        tw_access_send(&n->out, d);
    n->out.batch.context = context;
}

/* NULL if there are too many. */
static struct tw_nvbit_context *enter_context(struct nvbit *n, uint64_t handle,
                                              struct tw_decoding *d)
{
    struct tw_nvbit_context_list *contexts = &n->known.contexts;
    size_t i = 0;
    while (i < contexts->len && contexts->items[i].handle != handle)
        i++;
    if (i >= MOST_CONTEXTS)
        return NULL;
    if (i == contexts->len)
        TW_VEC_ADD(contexts)->handle = handle;
    send_to_context(n, i, d);
    return &contexts->items[i];
}

static void remember_launch(struct nvbit *n, struct tw_nvbit_launch launch)
{
    struct tw_nvbit_launch_list *launches = &n->known.launches;
    if (launches->len == MOST_LAUNCHES) {
        free((void *)launches->items[0].kernel.ptr);
        TW_VEC_REMOVE(launches, 0, 1);
    }
    launch.kernel.ptr = tw_str_dup(launch.kernel);
    TW_VEC_PUSH(launches, launch);
}

/* Access lines come late, from another thread, so they find their LAUNCH line by its id. That is
 * one too high in versions whose first LAUNCH line has the id 1. */
static const struct tw_nvbit_launch *find_launch(struct nvbit *n, uint64_t id)
{
    struct tw_nvbit_state *known = &n->known;
    if (!known->has_id_lead && known->launches.len) {
        uint64_t first = known->launches.items[0].id;
        known->has_id_lead = true;
        known->id_lead = first == 1 || first == id + 1;
    }
    for (size_t i = known->launches.len; i--;)
        if (known->launches.items[i].id == id + known->id_lead)
            return &known->launches.items[i];
    return NULL;
}

static void begin_launch(struct nvbit *n, struct tw_nvbit_context *context, uint64_t id)
{
    if (context->has_launch && id < context->launch)
        tw_access_add_blind_spot(&n->out, TW_HIDES(RACES), TW_SEVERITY_INFO,
                                 "the lines of several launches are mixed");
    if (!context->has_launch)
        tw_access_add_blind_spot(&n->out, TW_HIDES(FREE) | TW_HIDES(LEAKS) | TW_HIDES(PERMISSIONS),
                                 TW_SEVERITY_INFO, "the trace does not show frees or permissions");
    const struct tw_nvbit_launch *line = find_launch(n, id);
    context->has_launch = true;
    context->launch = id;
    context->grid = line && line->grid.x && line->grid.y ? line->grid : largest_grid;
    context->has_shared_bytes = line && line->has_shared_bytes;
    context->shared_bytes = line ? line->shared_bytes : 0;
    context->sites.len = 0;
    *TW_ACCESS_ADD(&n->out, KERNEL_LAUNCH, kernel_launch) = (struct tw_kernel_launch){
        .kernel = tw_arena_copy(&n->out.arena, line ? line->kernel : TW_STR("")),
        .producer = TW_STR("nvbit"),
        .grid = context->grid,
        .sees_allocations = n->known.saw_allocation && n->out.batch.context == 0,
    };
}

/* Without a program counter, all instructions with one opcode are one site. */
static struct tw_frame frame_of(const struct tw_warp_access *access)
{
    return (struct tw_frame){.has_address = access->has_pc,
                             .address = access->pc,
                             .function = access->opcode,
                             .method = TW_STR("none")};
}

static uint32_t site_of(struct nvbit *n, struct tw_nvbit_context *context,
                        const struct tw_warp_access *access)
{
    uint64_t hash = tw_hash(access->opcode) + access->pc;
    uint32_t id = 1;
    while (id <= context->sites.len && context->sites.items[id - 1] != hash)
        id++;
    if (id > MOST_SITES)
        return 0;
    if (id > context->sites.len) {
        TW_VEC_PUSH(&context->sites, hash);
        tw_access_add_site(&n->out, id, frame_of(access));
    }
    return id;
}

static uint64_t block_of(const struct tw_nvbit_context *context,
                         const struct tw_warp_access *access)
{
    struct tw_extent at = access->block;
    return at.x + context->grid.x * (at.y + (uint64_t)context->grid.y * at.z);
}

/* A warp's number is a slot in the hardware, so threads have no coordinates. */
static uint32_t thread_of(const struct tw_warp_access *access, const struct tw_warp_lane *lane)
{
    return (uint32_t)(access->warp % MOST_WARPS) * TW_WARP_LANES + lane->number;
}

/* Sends a verdict on one lane, or on two. */
static void send_verdict(struct nvbit *n, const struct tw_nvbit_context *context,
                         const struct tw_warp_access *access, struct tw_verdict verdict,
                         const struct tw_warp_lane *const lanes[2])
{
    struct tw_frame frame = frame_of(access);
    struct tw_verdict_party parties[2];
    struct tw_extent at = access->block;
    verdict.parties.items = parties;
    for (size_t i = 0; i < (lanes[1] ? 2U : 1U); i++)
        parties[verdict.parties.len++] = (struct tw_verdict_party){
            .action = tw_str_of(tw_access_operation_names[access->operation]),
            .thread = tw_arena_printf(&n->out.arena, "%u", thread_of(access, lanes[i])),
            .block = tw_arena_printf(&n->out.arena, "(%u,%u,%u)", at.x, at.y, at.z),
            .has_block_number = true,
            .block_number = block_of(context, access),
            .frames = {&frame, 1},
        };
    verdict.space = access->space;
    verdict.has_address = true;
    verdict.address = lanes[0]->address;
    verdict.bytes = access->size;
    verdict.count = 1;
    tw_access_add_verdict(&n->out, &verdict);
}

/* The data of a store is its first register. */
static bool has_value(const struct tw_warp_access *access, const struct tw_warp_lane *lane)
{
    return lane->has_data && access->operation == TW_ACCESS_OPERATION_WRITE && access->size <= 4;
}

/* The one race inside a block that needs no barriers to tell. */
static void check_earlier_lanes(struct nvbit *n, const struct tw_nvbit_context *context,
                                const struct tw_warp_access *access,
                                const struct tw_warp_lane *lane)
{
    for (const struct tw_warp_lane *other = access->lanes; other < lane; other++) {
        if (TW_MAX(lane->address, other->address) - TW_MIN(lane->address, other->address) >=
            access->size)
            continue;
        bool same = has_value(access, lane) && has_value(access, other) &&
                    lane->data == other->data && lane->address == other->address;
        send_verdict(
            n, context, access,
            (struct tw_verdict){
                .kind = same ? TW_STR("race.same_value") : TW_STR("race.waw"),
                .doubt = has_value(access, lane) ? TW_VERDICT_DOUBT_NONE : TW_VERDICT_DOUBT_LIKELY,
                .note = TW_STR("two lanes of one store hit the same bytes"),
            },
            (const struct tw_warp_lane *[]){lane, other});
        return;
    }
}

static void check_shared_bounds(struct nvbit *n, const struct tw_nvbit_context *context,
                                const struct tw_warp_access *access,
                                const struct tw_warp_lane *lane)
{
    uint64_t end = lane->address + access->size;
    if (!context->has_shared_bytes || end <= context->shared_bytes)
        return;
    bool may_be_reserved = end - context->shared_bytes <= RESERVED_SHARED_BYTES;
    bool reads = access->operation == TW_ACCESS_OPERATION_READ;
    send_verdict(n, context, access,
                 (struct tw_verdict){
                     .kind = reads ? TW_STR("memory.illegal_read") : TW_STR("memory.illegal_write"),
                     .doubt = may_be_reserved ? TW_VERDICT_DOUBT_POSSIBLE : TW_VERDICT_DOUBT_LIKELY,
                     .note = tw_arena_printf(
                         &n->out.arena, "the launch has %u bytes, though some GPUs add up to %d",
                         context->shared_bytes, RESERVED_SHARED_BYTES),
                 },
                 (const struct tw_warp_lane *[]){lane, NULL});
}

static void take_access(struct nvbit *n, struct tw_nvbit_context *context,
                        const struct tw_warp_access *access)
{
    if (!context->has_launch || context->launch != access->launch)
        begin_launch(n, context, access->launch);
    if (!access->is_known) {
        tw_access_add_blind_spot(&n->out, TW_HIDES(BOUNDS) | TW_HIDES(ALIGNMENT) | TW_HIDES(RACES),
                                 TW_SEVERITY_INFO, "some lines have an opcode that is not known");
        return;
    }
    uint32_t site = site_of(n, context, access);
    for (const struct tw_warp_lane *lane = access->lanes; lane < access->lanes + access->lane_count;
         lane++) {
        uint64_t data = htole64(lane->data);
        struct tw_access *added = TW_ACCESS_ADD(&n->out, ACCESS, access);
        *added = (struct tw_access){.site = site,
                                    .block = block_of(context, access),
                                    .thread = thread_of(access, lane),
                                    .space = access->space,
                                    .operation = access->operation,
                                    .address = lane->address,
                                    .size = access->size,
                                    .alignment = access->size};
        if (has_value(access, lane))
            added->value =
                tw_arena_copy(&n->out.arena, tw_str_take(TW_BYTES_OF(data), access->size));

        if (access->space == TW_MEMORY_SPACE_SHARED)
            check_shared_bounds(n, context, access, lane);
        if (access->operation == TW_ACCESS_OPERATION_WRITE &&
            (access->space == TW_MEMORY_SPACE_SHARED || access->space == TW_MEMORY_SPACE_GLOBAL))
            check_earlier_lanes(n, context, access, lane);
    }
}

/* Returns NULL, or what is wrong with the line. */
static const char *take_trace_line(struct nvbit *n, struct tw_str fields, struct tw_decoding *d)
{
    uint64_t handle;
    struct tw_nvbit_launch launch;
    struct tw_warp_access access;
    if (!tw_eat_hex(&fields, &handle))
        return NULL;
    if (tw_str_starts(fields, " - LAUNCH ")) {
        if (!tw_read_nvbit_launch(fields, &launch))
            return "a LAUNCH line is cut short, or mixed with other output";
        remember_launch(n, launch);
    } else if (tw_str_contains(fields, "grid_launch_id")) {
        const char *problem = tw_read_warp_access(fields, &access);
        struct tw_nvbit_context *context = problem ? NULL : enter_context(n, handle, d);
        if (!context)
            return problem ? problem : "the trace has more than 64 contexts";
        take_access(n, context, &access);
    } else {
        return NULL;
    }
    d->ctx->records++;
    return NULL;
}

/* "140608994803712, Size : 8192". It names no context, and is taken to be the first one's. */
static void take_allocation(struct nvbit *n, struct tw_str fields, struct tw_decoding *d)
{
    struct tw_allocation allocation = {.readable = true, .writable = true, .borrowed = true};
    bool has_address = tw_str_starts(fields, "0x") ? tw_eat_hex(&fields, &allocation.address)
                                                   : tw_eat_u64(&fields, &allocation.address);
    if (!has_address || !tw_eat(&fields, ", Size : ") || !tw_eat_u64(&fields, &allocation.size))
        return;
    send_to_context(n, 0, d);
    *TW_ACCESS_ADD(&n->out, ALLOCATION, allocation) = allocation;
    n->known.saw_allocation = true;
}

static bool nvbit_line(void *state, const struct tw_line *line, struct tw_decoding *d)
{
    struct nvbit *n = state;
    struct tw_str rest = line->text;
    const char *problem = NULL;
    if (tw_eat_past(&rest, TRACE_MARK))
        problem = take_trace_line(n, rest, d);
    else if (tw_eat_past(&rest, ALLOCATION_MARK))
        take_allocation(n, rest, d);
    if (problem) {
        struct tw_origin where = tw_origin_of_line(d, line);
        tw_decoding_reject(d, &where, TW_SEVERITY_WARNING, line->text, "%s", problem);
    }
    tw_access_send_if_full(&n->out, d);
    return false;
}

static void nvbit_flush(void *state, struct tw_decoding *d)
{
    struct nvbit *n = state;
    tw_access_send(&n->out, d);
}

static void nvbit_close(void *state)
{
    struct nvbit *n = state;
    TW_VEC_EACH (context, &n->known.contexts)
        TW_VEC_FREE(&context->sites);
    TW_VEC_EACH (launch, &n->known.launches)
        free((void *)launch->kernel.ptr);
    TW_VEC_FREE(&n->known.contexts);
    TW_VEC_FREE(&n->known.launches);
    tw_access_sender_free(&n->out);
    free(n);
}

static size_t nvbit_held_bytes(const void *state)
{
    const struct nvbit *n = state;
    return sizeof *n + n->known.launches.len * TW_KIB(1) +
           n->known.contexts.len * MOST_SITES * sizeof(uint64_t) +
           tw_access_sender_held_bytes(&n->out);
}

static void nvbit_save(const void *state, struct tw_text_state *checkpoint, struct tw_arena *arena)
{
    (void)arena;
    checkpoint->has_nvbit = true;
    checkpoint->nvbit = ((const struct nvbit *)state)->known;
}

static enum tw_status nvbit_load(void *state, const struct tw_text_state *checkpoint,
                                 struct tw_error *err)
{
    struct nvbit *n = state;
    const struct tw_nvbit_state *saved = &checkpoint->nvbit;
    if (saved->contexts.len > MOST_CONTEXTS)
        return tw_fail(err, TW_BAD_RECORD, "too many of NVBit's contexts are saved");
    n->known = (struct tw_nvbit_state){.has_id_lead = saved->has_id_lead,
                                       .id_lead = saved->id_lead,
                                       .saw_allocation = saved->saw_allocation};
    TW_VEC_EACH (launch, &saved->launches)
        remember_launch(n, *launch);
    TW_VEC_EACH (context, &saved->contexts) {
        struct tw_nvbit_context kept = *context;
        kept.sites = (struct tw_uint64_list){0};
        TW_VEC_EACH (hash, &context->sites)
            TW_VEC_PUSH(&kept.sites, *hash);
        TW_VEC_PUSH(&n->known.contexts, kept);
    }
    return TW_OK;
}

const struct tw_recogniser tw_recogniser_nvbit = {
    .name = "nvbit",
    .triggers = (const char *const[]){TRACE_MARK, ALLOCATION_MARK, NULL},
    .open = nvbit_open,
    .line = nvbit_line,
    .flush = nvbit_flush,
    .close = nvbit_close,
    .held_bytes = nvbit_held_bytes,
    .save = nvbit_save,
    .load = nvbit_load,
};
