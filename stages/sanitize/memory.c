#include "sanitize/memory.h"

#define REMEMBERED_FREES 256

static uint64_t overlap_bytes(uint64_t start, uint64_t end, struct tw_byte_span span)
{
    start = TW_MAX(start, span.start);
    end = TW_MIN(end, span.end);
    return start < end ? end - start : 0;
}

/* Called after a table has changed. Lengths count, not capacities, which a restart changes. */
static void recharge(struct tw_memory *memory)
{
    size_t entries =
        memory->regions.len + memory->freed.len + memory->aliases.len + memory->restrictions.len;
    *memory->held_bytes -= memory->charged_bytes;
    memory->charged_bytes = 4 * sizeof *memory + entries * 2 * sizeof(struct tw_freed_region);
    *memory->held_bytes += memory->charged_bytes;
}

struct tw_memory *tw_memory_new(size_t *held_bytes)
{
    struct tw_memory *memory = TW_NEW(struct tw_memory);
    memory->held_bytes = held_bytes;
    memory->written = tw_written_new(held_bytes);
    memory->shadow = tw_shadow_new(held_bytes);
    recharge(memory);
    return memory;
}

void tw_memory_free(struct tw_memory *memory)
{
    if (!memory)
        return;
    *memory->held_bytes -= memory->charged_bytes;
    TW_VEC_FREE(&memory->regions);
    TW_VEC_FREE(&memory->freed);
    TW_VEC_FREE(&memory->restrictions);
    tw_intmap_free(&memory->aliases);
    tw_written_clear(&memory->written);
    tw_shadow_clear(&memory->shadow);
    free(memory);
}

const struct tw_freed_region *tw_memory_find_freed(const struct tw_memory *memory,
                                                   struct tw_byte_span span)
{
    for (size_t i = memory->freed.len; i--;)
        if (overlap_bytes(memory->freed.items[i].start, memory->freed.items[i].end, span))
            return &memory->freed.items[i];
    return NULL;
}

static uint64_t allocator_bit(uint32_t allocator)
{
    return (uint64_t)1 << allocator % 64;
}

static void add_alias(struct tw_memory *memory, uint64_t address, uint32_t allocator)
{
    *tw_intmap_put(&memory->aliases, address) |= allocator_bit(allocator);
}

/* The allocations that a new one overlaps become part of it, and keep their names as aliases. */
static void insert_region(struct tw_memory *memory, struct tw_memory_region added)
{
    struct tw_memory_region_list *regions = &memory->regions;
    size_t at = tw_memory_seek(memory, added.start);
    while (at < regions->len && regions->items[at].start < added.end) {
        struct tw_memory_region old = regions->items[at];
        TW_VEC_REMOVE(regions, at, 1);
        if (old.initialized)
            tw_written_add(&memory->written, (struct tw_byte_span){old.start, old.end});
        struct tw_memory_region outer = old.start < added.start ? old : added;
        struct tw_memory_region inner = old.start < added.start ? added : old;
        add_alias(memory, inner.start, inner.allocator);
        added = outer;
        added.end = TW_MAX(outer.end, inner.end);
        added.initialized = false;
    }
    TW_VEC_INSERT(regions, at, added);
}

void tw_memory_allocate(struct tw_memory *memory, const struct tw_allocation *allocation)
{
    struct tw_byte_span span = tw_span_at(allocation->address, allocation->size);
    const struct tw_memory_region *around = tw_memory_find(memory, span.start);
    bool inside = around && span.end <= around->end;
    if (inside && around->start == span.start && around->allocator == allocation->allocator)
        return;
    if (inside || span.start == span.end) {
        add_alias(memory, span.start, allocation->allocator);
    } else {
        insert_region(memory, (struct tw_memory_region){
                                  .start = span.start,
                                  .end = span.end,
                                  .readable = allocation->readable,
                                  .writable = allocation->writable,
                                  .borrowed = allocation->borrowed,
                                  .allocator = allocation->allocator,
                              });
    }
    if (allocation->initialized)
        tw_memory_write(memory, span);
    recharge(memory);
}

bool tw_memory_drop_alias(struct tw_memory *memory, uint64_t address, uint32_t allocator)
{
    uint64_t *allocators = tw_intmap_find(&memory->aliases, address);
    if (!allocators || !(*allocators & allocator_bit(allocator)))
        return false;
    *allocators &= ~allocator_bit(allocator);
    if (*allocators == 0)
        tw_intmap_remove(&memory->aliases, address);
    recharge(memory);
    return true;
}

/* Takes the span out of the restrictions: those of changed permissions, or all. */
static void lift_restrictions(struct tw_memory *memory, struct tw_byte_span span, bool mappings_too)
{
    for (size_t i = memory->restrictions.len; i--;) {
        struct tw_memory_restriction before = memory->restrictions.items[i];
        struct tw_memory_restriction after = before;
        if (!overlap_bytes(before.start, before.end, span) || (before.mapping && !mappings_too))
            continue;
        TW_VEC_REMOVE(&memory->restrictions, i, 1);
        before.end = span.start;
        after.start = span.end;
        if (before.start < before.end)
            TW_VEC_PUSH(&memory->restrictions, before);
        if (after.start < after.end)
            TW_VEC_PUSH(&memory->restrictions, after);
    }
}

void tw_memory_release(struct tw_memory *memory, struct tw_memory_region *region, uint64_t launches)
{
    struct tw_byte_span span = {region->start, region->end};
    struct tw_freed_region_list *freed = &memory->freed;
    uint64_t ordinal = freed->len ? freed->items[freed->len - 1].ordinal + 1 : 1;
    if (freed->len >= 2 * REMEMBERED_FREES)
        TW_VEC_REMOVE(freed, 0, REMEMBERED_FREES);
    TW_VEC_PUSH(freed, (struct tw_freed_region){span.start, span.end, ordinal, launches});

    TW_VEC_REMOVE(&memory->regions, (size_t)(region - memory->regions.items), 1);
    tw_written_remove(&memory->written, span);
    lift_restrictions(memory, span, true);
    recharge(memory);
}

/* Those that overlap the span, borrowed. */
static struct tw_memory_region_list regions_in(const struct tw_memory *memory,
                                               struct tw_byte_span span)
{
    size_t first = tw_memory_seek(memory, span.start);
    size_t end = first;
    while (end < memory->regions.len && memory->regions.items[end].start < span.end)
        end++;
    return (struct tw_memory_region_list){first < end ? &memory->regions.items[first] : NULL,
                                          end - first};
}

void tw_memory_write(struct tw_memory *memory, struct tw_byte_span span)
{
    struct tw_memory_region_list regions = regions_in(memory, span);
    TW_VEC_EACH (region, &regions) {
        region->initialized |= span.start <= region->start && region->end <= span.end;
        if (!region->initialized)
            tw_written_add(&memory->written,
                           (struct tw_byte_span){TW_MAX(span.start, region->start),
                                                 TW_MIN(span.end, region->end)});
    }
}

void tw_memory_map(struct tw_memory *memory, const struct tw_host_mapping *mapping)
{
    struct tw_byte_span span = tw_span_at(mapping->address, mapping->size);
    if (mapping->mode == TW_MAPPING_MODE_UNMAPPED) {
        for (size_t i = 0; i < memory->restrictions.len; i++) {
            const struct tw_memory_restriction *known = &memory->restrictions.items[i];
            if (known->mapping && known->start == span.start && known->end == span.end) {
                TW_VEC_REMOVE(&memory->restrictions, i, 1);
                break;
            }
        }
    } else {
        bool host_writes = mapping->mode == TW_MAPPING_MODE_WRITE;
        TW_VEC_PUSH(&memory->restrictions,
                    (struct tw_memory_restriction){span.start, span.end, .readable = !host_writes,
                                                   .mapping = true});
        if (host_writes)
            tw_memory_write(memory, span);
    }
    recharge(memory);
}

void tw_memory_permit(struct tw_memory *memory, const struct tw_permission *permission)
{
    struct tw_byte_span span = tw_span_at(permission->address, permission->size);
    /* An allocation's own permissions first become a restriction, so that a part can change. */
    struct tw_memory_region_list regions = regions_in(memory, span);
    TW_VEC_EACH (part, &regions) {
        if (!part->readable || !part->writable)
            TW_VEC_PUSH(&memory->restrictions,
                        (struct tw_memory_restriction){part->start, part->end, part->readable,
                                                       part->writable});
        part->readable = part->writable = true;
    }
    lift_restrictions(memory, span, false);
    if (!permission->readable || !permission->writable)
        TW_VEC_PUSH(&memory->restrictions,
                    (struct tw_memory_restriction){span.start, span.end, permission->readable,
                                                   permission->writable});
    recharge(memory);
}

uint64_t tw_memory_outside(const struct tw_memory *memory, struct tw_byte_span span)
{
    uint64_t outside = span.end - span.start;
    struct tw_memory_region_list regions = regions_in(memory, span);
    TW_VEC_EACH (region, &regions)
        outside -= overlap_bytes(region->start, region->end, span);
    return outside;
}

uint64_t tw_memory_forbidden(const struct tw_memory *memory, struct tw_byte_span span, bool writing,
                             const char **why)
{
    const char *not_permitted = writing ? "the memory is read-only" : "the memory is write-only";
    uint64_t forbidden = 0;
    *why = not_permitted;
    struct tw_memory_region_list regions = regions_in(memory, span);
    TW_VEC_EACH (region, &regions)
        if (!(writing ? region->writable : region->readable))
            forbidden += overlap_bytes(region->start, region->end, span);
    TW_VEC_EACH (restriction, &memory->restrictions) {
        if (!(writing ? restriction->writable : restriction->readable) &&
            overlap_bytes(restriction->start, restriction->end, span)) {
            forbidden += overlap_bytes(restriction->start, restriction->end, span);
            *why = restriction->mapping ? "the host has the memory mapped" : not_permitted;
        }
    }
    return TW_MIN(forbidden, span.end - span.start);
}

bool tw_memory_is_overfull(const struct tw_memory *memory)
{
    return memory->regions.len > TW_MOST_REGIONS || memory->aliases.len > TW_MOST_REGIONS ||
           memory->written.spans.len > TW_MOST_REGIONS ||
           memory->restrictions.len > TW_MOST_RESTRICTIONS;
}

struct tw_memory_state tw_memory_save(const struct tw_memory *memory, struct tw_arena *arena)
{
    struct tw_memory_state saved = {
        .regions = memory->regions, .freed = memory->freed, .restrictions = memory->restrictions};
    saved.aliases.items = TW_ARENA_ARRAY(arena, struct tw_memory_alias, memory->aliases.len);
    for (size_t i = 0; i < memory->aliases.cap; i++) {
        const struct tw_intmap_slot *slot = &memory->aliases.slots[i];
        if (slot->used)
            saved.aliases.items[saved.aliases.len++] =
                (struct tw_memory_alias){slot->key, slot->value};
    }
    tw_written_save(&memory->written, &saved, arena);
    tw_shadow_save(&memory->shadow, &saved, arena);
    return saved;
}

bool tw_memory_load(struct tw_memory *memory, const struct tw_memory_state *saved,
                    size_t last_phase)
{
    uint64_t last_end = 0;
    TW_VEC_EACH (region, &saved->regions) {
        if (region->start < last_end || region->start >= region->end)
            return false;
        TW_VEC_PUSH(&memory->regions, *region);
        last_end = region->end;
    }
    TW_VEC_EACH (freed, &saved->freed)
        TW_VEC_PUSH(&memory->freed, *freed);
    TW_VEC_EACH (restriction, &saved->restrictions)
        TW_VEC_PUSH(&memory->restrictions, *restriction);
    TW_VEC_EACH (alias, &saved->aliases)
        *tw_intmap_put(&memory->aliases, alias->address) = alias->allocators;
    recharge(memory);
    return memory->freed.len <= 2 * REMEMBERED_FREES && tw_written_load(&memory->written, saved) &&
           tw_shadow_load(&memory->shadow, saved, last_phase) && !tw_memory_is_overfull(memory);
}
