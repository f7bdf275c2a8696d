/* The faults that mssanitizer's checker found on the device. A thread's area holds entries of
 *
 *     u32 60000 | head (32) | the record of the instruction | a description (144) of each error */
#include <inttypes.h>

#include "decode/access/stream.h"

#define ERROR_RECORD 60000U
#define ERROR_HEAD_BYTES 32U
#define DESCRIPTION_BYTES 144U
#define NAMED_THREADS 4U

/* Loads and stores alternate: global, shared, stack and generic. All have one layout. */
enum { FIRST_LOAD = 40000, ATOM = 40008, RED = 40009 };

enum error_type {
    ILLEGAL_WRITE,
    ILLEGAL_READ,
    MISALIGNED,
    OVERLAP,
    WRITE_AFTER_READ,
    READ_AFTER_WRITE,
    WRITE_AFTER_WRITE,
    MISSED_BARRIER,
    TOO_MANY_BARRIERS,
};

struct entry {
    uint32_t record_type;
    struct tw_str record, descriptions;
};

static bool is_access(const struct entry *entry)
{
    return entry->record_type >= FIRST_LOAD && entry->record_type <= RED;
}

static bool is_atomic(const struct entry *entry)
{
    return entry->record_type == ATOM || entry->record_type == RED;
}

static struct tw_str action_of(const struct entry *entry)
{
    if (!is_access(entry))
        return TW_STR("");
    if (is_atomic(entry))
        return TW_STR("atomic");
    return entry->record_type % 2 ? TW_STR("write") : TW_STR("read");
}

/* 0 if the type demands none, or is not known. */
static uint32_t alignment_of(uint8_t data_type)
{
    static const uint8_t alignments[] = {
        [9] = 2,   2, 2, 2, 2, 2, /* B16, S16, U16, F16, HALF, BF16 */
        [15] = 4,  4, 4, 4,       /* B32, S32, U32, FLOAT */
        [19] = 8,  8, 8,          /* B64, S64, U64 */
        [22] = 16,                /* B128 */
        [23] = 4,  4, 4,          /* F16X2, BF16X2, F32 */
    };
    return data_type < TW_LEN(alignments) ? alignments[data_type] : 0;
}

static enum tw_memory_space space_of(uint32_t number)
{
    enum { PRIVATE = 0, GM = 1, UB = 6 };
    if (number == GM || number == UB)
        return number == GM ? TW_MEMORY_SPACE_GLOBAL : TW_MEMORY_SPACE_SHARED;
    return number == PRIVATE ? TW_MEMORY_SPACE_STACK : TW_MEMORY_SPACE_UNKNOWN;
}

struct tw_frame tw_stream_frame(const struct tw_packet_stream *s, uint64_t pc)
{
    return (struct tw_frame){.module_id = tw_buf_str(&s->module_id),
                             .has_address = true,
                             .address = pc,
                             .function = tw_buf_str(&s->kernel),
                             .method = s->module_id.len ? TW_STR("") : TW_STR("none")};
}

static struct tw_str thread_at(struct tw_arena *arena, struct tw_str bytes, size_t offset)
{
    return tw_arena_printf(arena, "(%u,%u,%u)", tw_u16_at(bytes, offset),
                           tw_u16_at(bytes, offset + 2), tw_u16_at(bytes, offset + 4));
}

/* The verdict on one error, with room for two parties. */
struct draft {
    struct tw_verdict verdict;
    struct tw_verdict_party parties[2];
    struct tw_frame frames[2];
    struct tw_arena arena;
};

static void add_party(const struct tw_packet_stream *s, struct draft *draft, struct tw_str action,
                      struct tw_str thread, uint64_t pc)
{
    size_t i = draft->verdict.parties.len++;
    draft->frames[i] = tw_stream_frame(s, pc);
    draft->parties[i] = (struct tw_verdict_party){
        .action = action,
        .thread = thread,
        .block = tw_arena_printf(&draft->arena, "%" PRIu32, s->at.block),
        .has_block_number = true,
        .block_number = s->at.block,
        .frames = {&draft->frames[i], 1},
    };
}

/* The first of the entry's errors that is of the type; empty if there is none. */
static struct tw_str find_error(const struct entry *entry, enum error_type type)
{
    struct tw_str rest = entry->descriptions;
    while (rest.len && tw_u8_at(rest, 52) != type)
        rest = tw_str_skip(rest, DESCRIPTION_BYTES);
    return rest;
}

static void describe_race(struct tw_packet_stream *s, const struct entry *entry,
                          struct tw_str error, struct draft *draft)
{
    static const char *const kinds[] = {[OVERLAP] = "race.waw",
                                        [WRITE_AFTER_READ] = "race.war",
                                        [READ_AFTER_WRITE] = "race.raw",
                                        [WRITE_AFTER_WRITE] = "race.waw"};
    enum error_type type = tw_u8_at(error, 52);
    struct tw_str other = thread_at(&draft->arena, error, 112);
    struct tw_str overlap = find_error(entry, OVERLAP);
    if (type == OVERLAP && find_error(entry, WRITE_AFTER_WRITE).len)
        return;
    /* The device keeps the last reader of a byte, and a mark that there were others. The mark
     * outlives barriers, so the bytes sent are the same for a race and for correct code. */
    if (tw_str_eq(other, draft->parties[0].thread)) {
        tw_access_add_blind_spot(
            &s->out, TW_HIDES(RACES), TW_SEVERITY_INFO,
            tw_arena_printf(&s->out.arena,
                            "%s writes, at pc 0x%" PRIx64 ", what other threads have read, and "
                            "mssanitizer does not tell whether a barrier lay between",
                            tw_buf_cstr(&s->kernel), draft->frames[0].address)
                .ptr);
        return;
    }
    draft->verdict.kind = tw_str_of(is_atomic(entry) ? "race.atomic" : kinds[type]);
    draft->verdict.address = tw_u64_at(error, 128);
    draft->verdict.bytes = tw_u64_at(overlap, 136);
    draft->verdict.note = TW_STR("no barrier lies between them");
    add_party(s, draft, type == WRITE_AFTER_READ ? TW_STR("read") : TW_STR("write"), other,
              tw_u64_at(error, 96));
    draft->parties[1].frames.len = type != OVERLAP;
}

/* Each absent thread has an error of its own. Returns how many in a row are about this barrier. */
static uint32_t describe_divergence(struct tw_packet_stream *s, struct tw_str errors,
                                    struct draft *draft)
{
    struct tw_verdict *verdict = &draft->verdict;
    uint64_t pc = tw_u64_at(errors, 96);
    *verdict = (struct tw_verdict){.kind = TW_STR("sync.divergence"),
                                   .producer = verdict->producer,
                                   .space = TW_MEMORY_SPACE_UNKNOWN,
                                   .parties.items = draft->parties,
                                   .note = TW_STR("some threads did not arrive:")};
    add_party(s, draft, TW_STR("barrier"), TW_STR(""), pc);
    for (; tw_u8_at(errors, 52) == MISSED_BARRIER && tw_u64_at(errors, 96) == pc;
         errors = tw_str_skip(errors, DESCRIPTION_BYTES)) {
        if (verdict->count++ < NAMED_THREADS)
            verdict->note = tw_arena_printf(&draft->arena, "%s%s %s", verdict->note.ptr,
                                            verdict->count > 1 ? "," : "",
                                            thread_at(&draft->arena, errors, 112).ptr);
    }
    return verdict->count;
}

/* Takes the first of the errors, and any that go with it. Returns how many that was. */
static size_t take_error(struct tw_packet_stream *s, const struct entry *entry,
                         struct tw_str errors)
{
    struct draft draft = {.verdict = {.producer = TW_STR("mssanitizer"),
                                      .space = space_of(tw_u32_at(errors, 48)),
                                      .has_address = true,
                                      .address = tw_u64_at(errors, 80),
                                      .bytes = tw_u64_at(errors, 88),
                                      .count = 1,
                                      .parties.items = draft.parties}};
    /* An access's record has its location at 16, and an empty record has it at 0. */
    size_t location = is_access(entry) ? 16 : 0;
    add_party(s, &draft, action_of(entry), thread_at(&draft.arena, entry->record, location + 32),
              tw_u64_at(entry->record, location + 16));

    size_t taken = 1;
    enum error_type type = tw_u8_at(errors, 52);
    if (type == ILLEGAL_WRITE || type == ILLEGAL_READ) {
        draft.verdict.kind =
            tw_str_of(type == ILLEGAL_READ ? "memory.illegal_read" : "memory.illegal_write");
    } else if (type == MISALIGNED) {
        uint32_t alignment = alignment_of(tw_u8_at(entry->record, 68));
        draft.verdict.kind = TW_STR("memory.misaligned");
        draft.verdict.bytes = alignment ? alignment : draft.verdict.bytes;
    } else if (type <= WRITE_AFTER_WRITE) {
        describe_race(s, entry, errors, &draft);
    } else if (type == MISSED_BARRIER) {
        taken = describe_divergence(s, errors, &draft);
    } else if (type == TOO_MANY_BARRIERS) {
        tw_access_add_blind_spot(&s->out, TW_HIDES(DIVERGENCE), TW_SEVERITY_WARNING,
                                 "a kernel has more than the 64 barriers that mssanitizer follows");
    } else {
        draft.verdict.kind = TW_STR("sanitizer.other");
        draft.verdict.has_address = false;
        draft.verdict.bytes = 0;
        draft.verdict.note = tw_arena_printf(&draft.arena, "its error type is %u", type);
    }
    if (draft.verdict.kind.len)
        tw_access_add_verdict(&s->out, &draft.verdict);
    tw_arena_free(&draft.arena);
    tw_access_send_if_full(&s->out, s->d);
    return taken;
}

bool tw_stream_take_errors(struct tw_packet_stream *s, struct tw_str area)
{
    for (struct tw_cursor in = tw_cursor_on(area); tw_cursor_left(&in);) {
        uint32_t type = tw_cursor_le32(&in);
        struct tw_str head = tw_cursor_take(&in, ERROR_HEAD_BYTES);
        struct entry entry = {.record_type = tw_u32_at(head, 4)};
        entry.record = tw_cursor_take(&in, tw_u16_at(head, 8));
        entry.descriptions = tw_cursor_take(&in, (size_t)tw_u32_at(head, 0) * DESCRIPTION_BYTES);
        if (in.failed || type != ERROR_RECORD)
            return false;
        for (struct tw_str errors = entry.descriptions; errors.len;)
            errors = tw_str_skip(errors, take_error(s, &entry, errors) * DESCRIPTION_BYTES);
        s->d->ctx->records++;
    }
    return true;
}
