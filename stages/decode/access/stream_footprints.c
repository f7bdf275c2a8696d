/* A footprint is the latest state of each byte that a block has touched. The device writes one
 * whenever a byte that was read is then written, and one when a call ends, so most of each repeats
 * the one before. What has changed between the two is sent as accesses. */
#include "decode/access/stream.h"

#define MOST_SITES 0xFFFFU

/* The parts of a run's status. Its top half is the program counter. */
#define THREAD_BITS 0x7FFU
#define STATE_SHIFT 11
#define STATE_BITS 0xFU
#define ATOMIC_BIT (1U << 15)
#define SHARED_BIT (1U << 30)
#define SINCE_BARRIER_BIT ((uint64_t)1 << 31)

enum state { UNTOUCHED, READ, READ_BY_SEVERAL, WRITTEN, RACED };

static uint32_t site_of(struct tw_packet_stream *s, uint32_t pc)
{
    const uint64_t *known = tw_intmap_find(&s->site_ids, pc);
    if (known || s->at.sites.len >= MOST_SITES)
        return known ? (uint32_t)*known : 0;
    TW_VEC_PUSH(&s->at.sites, pc);
    uint32_t id = (uint32_t)s->at.sites.len;
    *tw_intmap_put(&s->site_ids, pc) = id;
    tw_access_add_site(&s->out, id, tw_stream_frame(s, pc));
    return id;
}

static void send_pending(struct tw_packet_stream *s)
{
    static const enum tw_access_operation operations[2][2] = {
        {TW_ACCESS_OPERATION_READ, TW_ACCESS_OPERATION_WRITE},
        {TW_ACCESS_OPERATION_ATOMIC_READ, TW_ACCESS_OPERATION_ATOMIC_WRITE},
    };
    struct tw_footprint_run run = s->at.pending;
    enum state state = run.status >> STATE_SHIFT & STATE_BITS;
    s->at.pending.size = 0;
    if (run.size == 0 || state == UNTOUCHED)
        return;
    uint32_t site = site_of(s, (uint32_t)(run.status >> 32));
    *TW_ACCESS_ADD(&s->out, ACCESS, access) = (struct tw_access){
        .site = site,
        .block = s->at.block,
        .thread = run.status & THREAD_BITS,
        .space = run.status & SHARED_BIT ? TW_MEMORY_SPACE_SHARED : TW_MEMORY_SPACE_GLOBAL,
        .operation = operations[(run.status & ATOMIC_BIT) != 0][state >= WRITTEN],
        .address = run.address,
        .size = run.size,
    };
    tw_access_send_if_full(&s->out, s->d);
}

/* One write to what was read shows up a byte at a time, in as many footprints. */
static void add_change(struct tw_packet_stream *s, struct tw_footprint_run change)
{
    struct tw_footprint_run *pending = &s->at.pending;
    if (change.size == 0)
        return;
    if (pending->size && pending->status == change.status &&
        pending->address + pending->size == change.address &&
        pending->size + change.size <= UINT16_MAX) {
        pending->size += change.size;
        return;
    }
    send_pending(s);
    *pending = change;
}

/* Shared memory comes after global memory. */
static int compare_places(const struct tw_footprint_run *a, uint64_t a_address,
                          const struct tw_footprint_run *b)
{
    if ((a->status ^ b->status) & SHARED_BIT)
        return a->status & SHARED_BIT ? 1 : -1;
    return TW_COMPARE(a_address, b->address);
}

static int compare_runs(const void *left, const void *right)
{
    const struct tw_footprint_run *a = left;
    return compare_places(a, a->address, right);
}

/* Sends the parts of the run that the previous footprint does not have, from its run `*next` on. */
static void add_changes_of(struct tw_packet_stream *s, struct tw_footprint_run run, size_t *next)
{
    for (; run.size && *next < s->at.previous.len; ++*next) {
        const struct tw_footprint_run *old = &s->at.previous.items[*next];
        uint64_t old_end = old->address + old->size;
        if (compare_places(old, old_end, &run) <= 0)
            continue;
        if (compare_places(&run, run.address + run.size, old) <= 0)
            break;
        uint64_t end = run.address + run.size;
        if (old->status == run.status) {
            struct tw_footprint_run before = run;
            before.size = (uint32_t)(TW_MAX(old->address, run.address) - run.address);
            add_change(s, before);
            run.address = TW_MIN(old_end, end);
            run.size = (uint32_t)(end - run.address);
        }
        if (old_end > end)
            break;
    }
    add_change(s, run);
}

void tw_stream_end_footprint(struct tw_packet_stream *s)
{
    TW_VEC_EACH (run, &s->at.current)
        run->status &= ~SINCE_BARRIER_BIT;
    TW_VEC_SORT(&s->at.current, compare_runs);
    size_t next = 0;
    TW_VEC_EACH (run, &s->at.current)
        add_changes_of(s, *run, &next);

    struct tw_footprint_run_list spare = s->at.previous;
    s->at.previous = s->at.current;
    s->at.current = spare;
    s->at.current.len = 0;
}

void tw_stream_end_footprints(struct tw_packet_stream *s)
{
    send_pending(s);
    if (s->at.previous.len)
        TW_ACCESS_ADD(&s->out, BLOCK_END, block_end)->block = s->at.block;
    TW_VEC_FREE(&s->at.previous);
    TW_VEC_FREE(&s->at.current);
}
