#include "decode/access/nvbit_line.h"

#include "base/utf8.h"

#define LONGEST_NAME_BYTES 1024
#define LONGEST_OPCODE_BYTES 64
#define PADDED_ADDRESS_BYTES 18 /* 0x and 16 digits */
#define LARGEST_OPERAND_BYTES 64
/* An address in shared memory is an offset, and far below any global one. */
#define SHARED_WINDOW_BYTES TW_MIB(16)

#define OPCODE(name, space, operation)                                 \
    {                                                                  \
        name, TW_MEMORY_SPACE_##space, TW_ACCESS_OPERATION_##operation \
    }
static const struct {
    const char *name;
    enum tw_memory_space space;
    enum tw_access_operation operation;
} opcodes[] = {
    OPCODE("LDG", GLOBAL, READ),     OPCODE("STG", GLOBAL, WRITE),
    OPCODE("LDS", SHARED, READ),     OPCODE("STS", SHARED, WRITE),
    OPCODE("LDL", STACK, READ),      OPCODE("STL", STACK, WRITE),
    OPCODE("LD", UNKNOWN, READ),     OPCODE("ST", UNKNOWN, WRITE),
    OPCODE("ATOM", UNKNOWN, ATOMIC), OPCODE("ATOMG", GLOBAL, ATOMIC),
    OPCODE("RED", GLOBAL, ATOMIC),   OPCODE("REDG", GLOBAL, ATOMIC),
    OPCODE("ATOMS", SHARED, ATOMIC), OPCODE("LDGSTS", GLOBAL, READ),
};

static const struct {
    const char *part;
    uint32_t bytes;
} widths[] = {
    {"256", 32}, {"128", 16}, {"64", 8},  {"U64", 8}, {"S64", 8},
    {"F64", 8},  {"U16", 2},  {"S16", 2}, {"U8", 1},  {"S8", 1},
};

static bool eat_extent(struct tw_str *text, struct tw_extent *extent)
{
    uint32_t *parts[] = {&extent->x, &extent->y, &extent->z};
    for (size_t i = 0; i < TW_LEN(parts); i++) {
        uint64_t value;
        if ((i && !tw_eat(text, ",")) || !tw_eat_u64(text, &value) || value > UINT32_MAX)
            return false;
        *parts[i] = (uint32_t)value;
    }
    return true;
}

bool tw_read_nvbit_launch(struct tw_str fields, struct tw_nvbit_launch *launch)
{
    /* The name is demangled and can hold anything. */
    size_t name_end = tw_str_find_last(fields, " - grid launch id ");
    struct tw_str name = tw_str_take(fields, name_end);
    struct tw_str rest = tw_str_skip(fields, name_end);
    *launch = (struct tw_nvbit_launch){0};
    if (!tw_eat(&rest, " - grid launch id ") || !tw_eat_u64(&rest, &launch->id))
        return false;
    if (tw_eat_past(&name, "Kernel name "))
        launch->kernel = tw_utf8_take(name, LONGEST_NAME_BYTES);
    if (tw_eat_past(&rest, "grid size ") && !eat_extent(&rest, &launch->grid))
        return false;
    uint64_t shared_bytes = 0;
    launch->has_shared_bytes = tw_eat_past(&rest, "shmem ") && tw_eat_u64(&rest, &shared_bytes);
    launch->shared_bytes = (uint32_t)TW_MIN(shared_bytes, UINT32_MAX);
    return true;
}

/* "0xADDRESS" for each lane, or "Thread3,0xDATA,0xADDRESS". An idle lane's address is 0. */
static const char *read_lanes(struct tw_str text, struct tw_warp_access *access)
{
    bool was_padded = true;
    for (uint64_t number = 0;; number++) {
        struct tw_str word = tw_eat_word(&text);
        struct tw_warp_lane lane = {0};
        if (word.len == 0)
            return number ? NULL : "an access line has no addresses";
        if (tw_eat(&word, "Thread"))
            lane.has_data = tw_eat_u64(&word, &number) && tw_eat(&word, ",") &&
                            tw_eat_hex(&word, &lane.data) && tw_eat(&word, ",");
        bool is_cut = was_padded && text.len == 0 && word.len < PADDED_ADDRESS_BYTES;
        was_padded = word.len == PADDED_ADDRESS_BYTES;
        if (is_cut || !tw_str_starts(word, "0x") || !tw_str_to_hex(word, &lane.address))
            return "an access line is cut short, or mixed with other output";
        if (number >= TW_WARP_LANES || access->lane_count == TW_WARP_LANES)
            return "an access line has more than 32 lanes";
        lane.number = (uint32_t)number;
        if (lane.address)
            access->lanes[access->lane_count++] = lane;
    }
}

static void read_opcode(struct tw_warp_access *access)
{
    struct tw_str parts = access->opcode;
    struct tw_str name = tw_eat_field(&parts, '.');
    for (size_t i = 0; i < TW_LEN(opcodes) && !access->is_known; i++) {
        access->is_known = tw_str_is(name, opcodes[i].name);
        access->space = opcodes[i].space;
        access->operation = opcodes[i].operation;
    }
    /* A copy from global to shared memory has a line for each of its two operands. */
    if (tw_str_is(name, "LDGSTS") && access->lanes[0].address < SHARED_WINDOW_BYTES) {
        access->space = TW_MEMORY_SPACE_SHARED;
        access->operation = TW_ACCESS_OPERATION_WRITE;
    }
    while (parts.len && !access->size) {
        struct tw_str part = tw_eat_field(&parts, '.');
        for (size_t i = 0; i < TW_LEN(widths); i++)
            if (tw_str_is(part, widths[i].part))
                access->size = widths[i].bytes;
    }
    access->size = access->size ? access->size : 4;
}

static bool is_opcode(struct tw_str field)
{
    return field.len >= 2 && field.len <= LONGEST_OPCODE_BYTES && field.ptr[0] >= 'A' &&
           field.ptr[0] <= 'Z' && !memchr(field.ptr, ' ', field.len);
}

const char *tw_read_warp_access(struct tw_str fields, struct tw_warp_access *access)
{
    *access = (struct tw_warp_access){0};
    bool has_launch = false;
    bool has_block = false;
    uint64_t size = 0;
    for (struct tw_str field; tw_str_cut(fields, " - ", &field, &fields);) {
        field = tw_str_trim(field);
        if (tw_eat(&field, "grid_launch_id "))
            has_launch = tw_eat_u64(&field, &access->launch);
        else if (tw_eat(&field, "CTA "))
            has_block = eat_extent(&field, &access->block);
        else if (tw_eat(&field, "warp "))
            tw_eat_u64(&field, &access->warp);
        else if (tw_eat(&field, "pc "))
            access->has_pc = tw_str_starts(field, "0x") ? tw_eat_hex(&field, &access->pc)
                                                        : tw_eat_u64(&field, &access->pc);
        else if (tw_eat(&field, "Size "))
            tw_eat_u64(&field, &size);
        else if (is_opcode(field))
            access->opcode = field;
    }
    if (!has_launch || !has_block || !access->opcode.len)
        return "an access line lacks its launch id, CTA or opcode";
    tw_eat_past(&fields, " : ");
    const char *problem = read_lanes(fields, access);
    access->size = size <= LARGEST_OPERAND_BYTES ? (uint32_t)size : 0;
    read_opcode(access);
    return problem;
}
