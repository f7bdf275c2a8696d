#include "sanitize/races.h"

#define PAGE_CELLS 256U
#define OWN_WITNESSES 2U
#define MOST_WITNESSES 255U /* far more than the rules below ever keep */
#define MOST_WITNESSES_BY_SITE 32U
#define MOST_RACES 64U /* named for one access */
#define SAVED_WITNESS_BYTES 13U

/* An access, as it touched one word. A set of the word's bytes is a mask of 4 bits. */
struct witness {
    unsigned phase : 29, class : 2, has_value : 1;
    unsigned site : 16, thread : 12, bytes : 4;
    uint32_t value;
};

struct tw_witness_list {
    struct witness *items;
    size_t len, cap;
};

/* A slot with no bytes is free. If the first is free, its value is 0 or 1 + the place of the word's
 * list among the spills. */
struct cell {
    struct witness own[OWN_WITNESSES];
};

enum tw_race_class tw_race_class_of(enum tw_access_operation operation)
{
    static const enum tw_race_class classes[TW_ACCESS_OPERATION_SYMBOL_COUNT] = {
        [TW_ACCESS_OPERATION_READ] = TW_PLAIN_READ,
        [TW_ACCESS_OPERATION_COPY] = TW_PLAIN_READ,
        [TW_ACCESS_OPERATION_WRITE] = TW_PLAIN_WRITE,
        [TW_ACCESS_OPERATION_ATOMIC] = TW_ATOMIC_WRITE,
        [TW_ACCESS_OPERATION_ATOMIC_READ] = TW_ATOMIC_READ,
        [TW_ACCESS_OPERATION_ATOMIC_WRITE] = TW_ATOMIC_WRITE,
    };
    return classes[operation];
}

/* One of the two must write, and one must be plain. */
static const bool classes_conflict[4][4] = {
    [TW_PLAIN_READ] = {[TW_PLAIN_WRITE] = true, [TW_ATOMIC_WRITE] = true},
    [TW_PLAIN_WRITE] = {true, true, true, true},
    [TW_ATOMIC_READ] = {[TW_PLAIN_WRITE] = true},
    [TW_ATOMIC_WRITE] = {[TW_PLAIN_READ] = true, [TW_PLAIN_WRITE] = true},
};

struct tw_shadow tw_shadow_new(size_t *held_bytes)
{
    return (struct tw_shadow){
        .pages = {.content_bytes = PAGE_CELLS * sizeof(struct cell), .held_bytes = held_bytes}};
}

static struct tw_witness_list *spill_of(const struct tw_shadow *shadow, const struct cell *cell)
{
    bool spilled = !cell->own[0].bytes && cell->own[0].value;
    return spilled ? &shadow->spills.items[cell->own[0].value - 1] : NULL;
}

/* Borrowed from the cell or its spill, oldest first. */
static struct tw_witness_list witnesses_of(const struct tw_shadow *shadow, struct cell *cell)
{
    const struct tw_witness_list *spill = spill_of(shadow, cell);
    if (spill)
        return *spill;
    return (struct tw_witness_list){cell->own,
                                    (size_t) !!cell->own[0].bytes + !!cell->own[1].bytes};
}

static size_t spill_charge(size_t witnesses)
{
    return witnesses > OWN_WITNESSES ? 64 + 2 * witnesses * sizeof(struct witness) : 0;
}

static void set_witnesses(struct tw_shadow *shadow, struct cell *cell, const struct witness *items,
                          size_t count)
{
    struct tw_witness_list *spill = spill_of(shadow, cell);
    if (!spill && count <= OWN_WITNESSES) {
        for (size_t i = 0; i < OWN_WITNESSES; i++)
            cell->own[i] = i < count ? items[i] : (struct witness){0};
        return;
    }
    if (!spill) {
        spill = TW_VEC_ADD(&shadow->spills);
        *cell = (struct cell){{{.value = (uint32_t)shadow->spills.len}}};
    }
    *shadow->pages.held_bytes += spill_charge(count) - spill_charge(spill->len);
    if (count > spill->cap) {
        spill->cap = count;
        spill->items = tw_realloc(spill->items, count, sizeof *items);
    }
    for (spill->len = 0; spill->len < count; spill->len++)
        spill->items[spill->len] = items[spill->len];
}

static uint64_t block_of(const struct tw_race_query *query, const struct witness *w)
{
    return query->phases && w->phase != query->phase ? query->phases->items[w->phase - 1]
                                                     : query->access->block;
}

/* The bytes in which both are known to have stored the same. */
static unsigned equal_bytes(const struct witness *a, const struct witness *b)
{
    uint32_t differing = a->value ^ b->value;
    unsigned equal = 0;
    for (unsigned i = 0; i < 4; i++)
        equal |= (unsigned)((differing >> 8 * i & 0xFF) == 0) << i;
    return a->has_value && b->has_value ? equal & a->bytes & b->bytes : 0;
}

static void note_race(struct tw_race_query *query, const struct witness *earlier,
                      const struct witness *now, uint64_t word)
{
    unsigned shared = earlier->bytes & now->bytes;
    struct tw_race race = {
        .block = block_of(query, earlier),
        .thread = earlier->thread,
        .site = earlier->site,
        .class = earlier->class,
        .same_value = equal_bytes(earlier, now) == shared,
        .address = word * 4 + (unsigned)__builtin_ctz(shared),
        .bytes = (unsigned)__builtin_popcount(shared),
    };
    TW_VEC_EACH (known, &query->found) {
        if (known->site != race.site || known->class != race.class)
            continue;
        if (known->block == race.block && known->thread == race.thread) {
            known->bytes = TW_MIN(known->bytes + race.bytes, query->access->size);
            known->same_value &= race.same_value;
        } else if (known->same_value && !race.same_value) {
            *known = race;
        }
        return;
    }
    if (query->found.len < MOST_RACES)
        TW_VEC_PUSH(&query->found, race);
}

/* In one block's memory, a barrier ends every earlier access's chance to race. */
static bool is_over(const struct tw_race_query *query, const struct witness *w)
{
    return !query->phases && w->phase != query->phase;
}

static bool is_unordered(const struct tw_race_query *query, const struct witness *earlier,
                         const struct witness *now)
{
    if (earlier->phase == now->phase)
        return earlier->thread != now->thread && !query->between_blocks_only;
    return block_of(query, earlier) != query->access->block;
}

static bool may_stand_in(const struct witness *other, const struct witness *w, bool by_site)
{
    return other != w && other->class == w->class && (!by_site || other->site == w->site);
}

/* The bytes of `w`, an access of the current block, in which every later access that is unordered
 * with it is also unordered with a witness that may stand in for it. That holds given
 *   - two of different blocks, since nothing is ordered with both;
 *   - if w's phase is over, one of its block, since only other blocks can still race with w;
 *   - else one of its phase and thread, or two of its phase and different threads.
 * With `ignored`, witnesses do not count in the bytes where they stored what that one did. */
static unsigned matched_bytes(const struct tw_race_query *query, struct tw_witness_list list,
                              const struct witness *w, const struct witness *ignored)
{
    bool by_site = query->by_site && list.len < MOST_WITNESSES_BY_SITE;
    unsigned matched = 0;
    for (const struct witness *a = list.items; a < list.items + list.len; a++) {
        if (!may_stand_in(a, w, by_site))
            continue;
        unsigned a_bytes = a->bytes & ~(ignored ? equal_bytes(a, ignored) : 0);
        uint64_t a_block = block_of(query, a);
        if (w->phase == query->phase ? a->phase == w->phase && a->thread == w->thread
                                     : a_block == query->access->block)
            matched |= a_bytes;
        for (const struct witness *b = list.items; b < a; b++) {
            bool both_in_phase = a->phase == w->phase && b->phase == w->phase;
            if (may_stand_in(b, w, by_site) &&
                (both_in_phase ? a->thread != b->thread : a_block != block_of(query, b)))
                matched |= a_bytes & b->bytes & ~(ignored ? equal_bytes(b, ignored) : 0);
        }
    }
    return matched;
}

/* Whether `w` must be kept. A write that stores the same value as a witness is graded
 * apart, so a write must also be matched without the witnesses of any one value but its own. */
static bool is_needed(const struct tw_race_query *query, struct tw_witness_list list,
                      const struct witness *w)
{
    if (w->bytes & ~matched_bytes(query, list, w, NULL))
        return true;
    for (size_t i = 0; w->class == TW_PLAIN_WRITE && i < list.len; i++) {
        const struct witness *other = &list.items[i];
        unsigned differing = other->bytes & w->bytes & ~equal_bytes(other, w);
        if (other->has_value && differing && (differing & ~matched_bytes(query, list, w, other)))
            return true;
    }
    return false;
}

/* Adds a witness, and lets go of those from its block's earlier phases that it stands in for. The
 * oldest of a class stays, so that a race between blocks names the first access. */
static void add_witness(struct tw_shadow *shadow, const struct tw_race_query *query,
                        struct cell *cell, struct tw_witness_list old, struct witness added)
{
    struct witness items[MOST_WITNESSES + 1];
    struct tw_witness_list list = {items, old.len + 1};
    for (size_t i = 0; i < old.len; i++)
        items[i] = old.items[i];
    items[old.len] = added;

    bool past_oldest = false;
    for (struct witness *w = items; w < items + old.len; w++) {
        if (w->class != added.class)
            continue;
        bool outdated = w->phase != added.phase && block_of(query, w) == query->access->block;
        if (past_oldest && outdated && !is_needed(query, list, w))
            w->bytes = 0;
        past_oldest = true;
    }
    size_t kept = 0;
    for (size_t i = 0; i < list.len && kept < MOST_WITNESSES; i++)
        if (items[i].bytes)
            items[kept++] = items[i];
    set_witnesses(shadow, cell, items, kept);
}

__attribute__((noinline)) static void check_cell(struct tw_shadow *shadow,
                                                 struct tw_race_query *query, struct cell *cell,
                                                 uint64_t word, struct witness now)
{
    struct tw_witness_list list = witnesses_of(shadow, cell);
    if (list.len && is_over(query, &list.items[0]))
        list.len = 0;
    for (const struct witness *w = list.items; w < list.items + list.len; w++)
        if (classes_conflict[w->class][now.class] && (w->bytes & now.bytes) &&
            is_unordered(query, w, &now))
            note_race(query, w, &now, word);
    if (is_needed(query, list, &now))
        add_witness(shadow, query, cell, list, now);
}

/* Does what check_cell would, in the cases that make up most of a correct kernel: the first access
 * of a word, a thread's next kind of access to it, and reads among reads. Else returns false. */
static bool check_usual_cell(const struct tw_race_query *query, struct cell *cell,
                             struct witness now)
{
    const struct witness *first = &cell->own[0];
    const struct witness *second = &cell->own[1];
    if (first->bytes ? is_over(query, first) : !first->value) {
        cell->own[0] = now;
        cell->own[1] = (struct witness){0};
        return true;
    }
    if (first->bytes != now.bytes)
        return false;
    bool both_read = now.class == TW_PLAIN_READ && first->class == TW_PLAIN_READ;
    if (query->by_site && both_read &&
        (first->site != now.site || (second->bytes && second->site != now.site)))
        return false;
    if (second->bytes) {
        bool both_in_phase = first->phase == query->phase && second->phase == query->phase;
        return both_read && second->class == TW_PLAIN_READ && second->bytes == now.bytes &&
               (both_in_phase ? first->thread != second->thread
                              : block_of(query, first) != block_of(query, second));
    }
    bool same_thread = first->phase == query->phase && first->thread == query->access->thread;
    if (same_thread ? first->class == now.class : !both_read)
        return both_read;
    cell->own[1] = now;
    return true;
}

/* The bytes of a value that fall into one word, from the word's byte `first` on. */
static uint32_t word_value(const char *bytes, uint32_t first, uint32_t count)
{
    uint32_t value = 0;
    if (count == sizeof value)
        memcpy(&value, bytes, sizeof value);
    else
        memcpy((char *)&value + first, bytes, count);
    return le32toh(value);
}

void tw_shadow_check(struct tw_shadow *shadow, struct tw_race_query *query)
{
    const struct tw_access *access = query->access;
    enum tw_race_class class = tw_race_class_of(access->operation);
    bool has_value = class == TW_PLAIN_WRITE && access->value.len == access->size;
    query->found.len = 0;
    for (uint32_t done = 0, count; done < access->size; done += count) {
        uint64_t word = (access->address + done) / 4;
        uint32_t first = (access->address + done) % 4;
        count = TW_MIN(4 - first, access->size - done);
        struct witness now = {
            .value = has_value ? word_value(access->value.ptr + done, first, count) : 0,
            .phase = query->phase & TW_LAST_PHASE,
            .site = access->site & TW_LAST_SITE,
            .thread = access->thread & TW_WHOLE_BLOCK,
            .class = class & 3U,
            .has_value = has_value,
            .bytes = ((1U << count) - 1) << first & 0xF,
        };
        struct cell *cells = tw_pages_touch(&shadow->pages, word / PAGE_CELLS);
        if (!check_usual_cell(query, &cells[word % PAGE_CELLS], now))
            check_cell(shadow, query, &cells[word % PAGE_CELLS], word, now);
    }
}

static void save_witness(struct tw_buf *out, uint8_t word, const struct witness *w)
{
    uint32_t fields[] = {
        htole32(w->value),
        htole32((uint32_t)w->phase << 3 | (uint32_t)w->class << 1 | w->has_value),
        htole32((uint32_t)w->thread << 20 | (uint32_t)w->bytes << 16 | w->site),
    };
    tw_buf_add(out, TW_BYTES_OF(word));
    tw_buf_add(out, TW_BYTES_OF(fields));
}

static struct witness load_witness(struct tw_cursor *in)
{
    uint32_t value = tw_cursor_le32(in);
    uint32_t when = tw_cursor_le32(in);
    uint32_t who = tw_cursor_le32(in);
    uint32_t phase = when >> 3;
    uint32_t thread = who >> 20;
    return (struct witness){.value = value,
                            .phase = phase & TW_LAST_PHASE,
                            .class = when >> 1 & 3,
                            .has_value = when & 1,
                            .site = who & TW_LAST_SITE,
                            .thread = thread & TW_WHOLE_BLOCK,
                            .bytes = who >> 16 & 0xF};
}

void tw_shadow_save(const struct tw_shadow *shadow, struct tw_memory_state *saved,
                    struct tw_arena *arena)
{
    struct tw_buf content = {0};
    TW_ARENA_LIST(arena, &saved->race_pages, shadow->pages.all.len);
    struct tw_shadow_page *out = saved->race_pages.items;
    TW_VEC_EACH (page, &shadow->pages.all) {
        struct cell *cells = (void *)(*page)->content;
        content.len = 0;
        for (unsigned word = 0; word < PAGE_CELLS; word++) {
            struct tw_witness_list list = witnesses_of(shadow, &cells[word]);
            TW_VEC_EACH (w, &list)
                save_witness(&content, (uint8_t)word, w);
        }
        *out++ =
            (struct tw_shadow_page){(*page)->number, tw_arena_copy(arena, tw_buf_str(&content))};
    }
    tw_buf_free(&content);
}

bool tw_shadow_load(struct tw_shadow *shadow, const struct tw_memory_state *saved,
                    size_t last_phase)
{
    TW_VEC_EACH (page, &saved->race_pages) {
        if (page->content.len == 0 || page->content.len % SAVED_WITNESS_BYTES)
            return false;
        struct cell *cells = tw_pages_touch(&shadow->pages, page->number);
        for (struct tw_cursor in = tw_cursor_on(page->content); tw_cursor_left(&in);) {
            struct witness items[MOST_WITNESSES];
            size_t count = 0;
            uint8_t word = *in.at;
            while (tw_cursor_left(&in) && *in.at == word && count < MOST_WITNESSES) {
                tw_cursor_skip(&in, 1);
                struct witness w = items[count++] = load_witness(&in);
                if (!w.bytes || !w.phase || w.phase > last_phase)
                    return false;
            }
            set_witnesses(shadow, &cells[word], items, count);
        }
    }
    return true;
}

void tw_shadow_clear(struct tw_shadow *shadow)
{
    TW_VEC_EACH (spill, &shadow->spills) {
        *shadow->pages.held_bytes -= spill_charge(spill->len);
        TW_VEC_FREE(spill);
    }
    TW_VEC_FREE(&shadow->spills);
    tw_pages_clear(&shadow->pages);
}
