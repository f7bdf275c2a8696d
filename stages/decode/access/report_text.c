#include "decode/access/report_text.h"

#include "base/buf.h"

#define MOST_FRAMES 32 /* of a party */

/* What a report's first line starts with, after its level. A size may follow. */
static const struct opening {
    const char *words, *kind, *action;
} openings[] = {
    {"illegal read of size ", "memory.illegal_read", "read"},
    {"illegal write of size ", "memory.illegal_write", "write"},
    {"misaligned access of size ", "memory.misaligned", ""},
    {"uninitialized read of size ", "memory.uninitialized", "read"},
    {"out of bounds of size ", "race.waw", "write"},
    {"Potential RAW hazard", "race.raw", ""},
    {"Potential WAR hazard", "race.war", ""},
    {"Potential WAW hazard", "race.waw", ""},
    {"Sync error detected. Divergent", "sync.divergence", "barrier missed"},
    {"illegal free", "memory.illegal_free", ""},
    {"Unused memory of ", "memory.unused", ""},
    {"Direct leak of ", "memory.leak", ""},
    {"LeakCheck:", "", ""},
    {"SUMMARY:", "", ""},
    {"", "sanitizer.other", ""},
};

struct reading {
    struct tw_printed_report report;
    struct tw_verdict_party *party; /* the one that the next lines are about */
    struct tw_arena *arena;
};

static bool eat_level(struct tw_str *line)
{
    tw_eat_spaces(line);
    return tw_eat(line, "ERROR:") || tw_eat(line, "WARNING:");
}

bool tw_opens_printed_report(struct tw_str line)
{
    return eat_level(&line) || tw_eat(&line, "Direct leak of") || tw_eat(&line, "SUMMARY:");
}

/* The next line without its mark, and with one blank between words, as versions differ in that. */
static struct tw_str eat_line(struct tw_str *text, struct tw_arena *arena)
{
    struct tw_str line = tw_eat_field(text, '\n');
    struct tw_buf words = {0};
    tw_eat(&line, TW_REPORT_MARK);
    for (struct tw_str word; (word = tw_eat_word(&line)).len;)
        tw_buf_printf(&words, "%s%.*s", words.len ? " " : "", TW_STR_ARG(word));
    line = tw_arena_copy(arena, tw_buf_str(&words));
    tw_buf_free(&words);
    return line;
}

static struct tw_str after(struct tw_str line, const char *words)
{
    return tw_eat_past(&line, words) ? line : TW_STR("");
}

static struct tw_str before(struct tw_str line, const char *words)
{
    tw_str_cut(line, words, &line, NULL);
    return line;
}

static void add_party(struct reading *r)
{
    struct tw_verdict_party_list *parties = &r->report.verdict.parties;
    r->party = &parties->items[parties->len++];
    r->party->frames.items = TW_ARENA_ARRAY(r->arena, struct tw_frame, MOST_FRAMES);
}

/* "GM in KERNEL", and whatever follows that. */
static void read_space_and_kernel(struct reading *r, struct tw_str text)
{
    struct tw_verdict *verdict = &r->report.verdict;
    struct tw_str kernel = before(after(text, " in "), " on device ");
    kernel.len -= tw_str_ends(kernel, ":");
    if (tw_str_ends(kernel, "\"") && tw_eat(&kernel, "\""))
        kernel.len -= kernel.len > 0;
    verdict->kernel = kernel.len ? kernel : verdict->kernel;

    struct tw_str space = tw_eat_word(&text);
    if (tw_str_is(space, "GM"))
        verdict->space = TW_MEMORY_SPACE_GLOBAL;
    else if (tw_str_is(space, "UB"))
        verdict->space = TW_MEMORY_SPACE_SHARED;
    else if (tw_str_is(space, "PRIVATE"))
        verdict->space = TW_MEMORY_SPACE_STACK;
}

/* "file:line" or "file:line:column". It takes the place of a frame with only an address. */
static void read_source_place(struct reading *r, struct tw_str place)
{
    uint64_t line;
    uint64_t column = 0;
    if (!tw_eat_last_number(&place, ":", INT32_MAX, &line))
        return;
    uint64_t earlier;
    if (tw_eat_last_number(&place, ":", INT32_MAX, &earlier)) {
        column = line;
        line = earlier;
    }
    struct tw_frame_list *frames = &r->party->frames;
    if (frames->len == MOST_FRAMES)
        return;
    if (frames->len != 1 || frames->items[0].has_line)
        frames->len++;
    struct tw_frame *frame = &frames->items[frames->len - 1];
    frame->file = place;
    frame->has_line = true;
    frame->line = (int32_t)line;
    frame->method = TW_STR("reported");
    if (frames->len == 1)
        r->party->column = (uint32_t)column;
}

static void read_location(struct reading *r, struct tw_str location)
{
    uint64_t pc;
    location = before(location, " (serialNo");
    if (!tw_eat(&location, "pc current ")) {
        read_source_place(r, location);
    } else if (tw_eat_hex(&location, &pc) && r->party->frames.len == 0) {
        r->party->frames.items[r->party->frames.len++] =
            (struct tw_frame){.has_address = true, .address = pc, .method = TW_STR("none")};
    }
}

/* The blocks in "aiv(0-1,4),aic(2)". */
static uint32_t count_blocks(struct tw_str list)
{
    uint64_t count = 0;
    for (uint64_t first, last; list.len;) {
        if (!tw_eat_u64(&list, &first))
            list = tw_str_skip(list, 1);
        else if (tw_eat(&list, "-") && tw_eat_u64(&list, &last) && last >= first)
            count += TW_MIN(last - first, UINT16_MAX) + 1;
        else
            count++;
    }
    return (uint32_t)TW_MIN(count, UINT32_MAX);
}

static void read_thread_and_block(struct reading *r, struct tw_str line)
{
    struct tw_str thread = tw_str_trim(after(line, "hread"));
    if (tw_str_starts(thread, "("))
        r->party->thread = tw_eat_word(&thread);
    struct tw_str blocks = after(line, "in block ");
    if (blocks.len)
        r->party->block = tw_eat_word(&blocks);
}

/* "[PIPE_V] Write [Thread (1,0,0)] at RAW()+0x40 in block 0 (aiv) on device 0 at LOCATION" */
static void read_hazard_party(struct reading *r, struct tw_str line)
{
    struct tw_verdict *verdict = &r->report.verdict;
    if (r->party->action.len && verdict->parties.len < 2)
        add_party(r);
    r->party->action =
        tw_str_contains(before(line, "()+"), "Write") ? TW_STR("write") : TW_STR("read");
    struct tw_str address = after(line, "()+");
    verdict->has_address = tw_eat_hex(&address, &verdict->address);
    read_thread_and_block(r, before(line, " on device "));
    read_location(r, after(address, " at "));
}

static void read_line(struct reading *r, struct tw_str line)
{
    struct tw_verdict *verdict = &r->report.verdict;
    struct tw_str device = after(line, " on device ");
    r->report.has_device |= tw_eat_u64(&device, &r->report.device);

    if (tw_eat(&line, "#")) {
        read_source_place(r, after(line, " "));
    } else if (tw_eat(&line, "code in ") || tw_eat(&line, "allocated in ")) {
        read_location(r, line);
    } else if (tw_eat(&line, "at ")) {
        verdict->has_address = tw_eat_hex(&line, &verdict->address);
        read_space_and_kernel(r, after(line, " on "));
    } else if (tw_str_contains(line, "()+0x")) {
        read_hazard_party(r, line);
    } else if (tw_str_contains(line, "in block ")) {
        read_thread_and_block(r, line);
        verdict->count = TW_MAX(count_blocks(r->party->block), 1);
    }
}

/* The tool prints the earlier access first, and a verdict has it second. */
static void order_parties(struct tw_verdict *verdict)
{
    struct tw_verdict_party *parties = verdict->parties.items;
    if (verdict->parties.len < 2)
        return;
    struct tw_verdict_party earlier = parties[0];
    parties[0] = parties[1];
    parties[1] = earlier;
    if (earlier.thread.len && tw_str_eq(earlier.thread, parties[0].thread) &&
        tw_str_eq(earlier.block, parties[0].block)) {
        verdict->doubt = TW_VERDICT_DOUBT_LIKELY;
        verdict->note = TW_STR("one thread is named twice, which means that others read there too, "
                               "perhaps before a barrier");
    }
}

struct tw_printed_report tw_read_printed_report(struct tw_str text, struct tw_arena *arena)
{
    struct reading r = {.arena = arena};
    struct tw_verdict *verdict = &r.report.verdict;
    *verdict = (struct tw_verdict){
        .producer = TW_STR("mssanitizer"),
        .space = TW_MEMORY_SPACE_UNKNOWN,
        .count = 1,
        .parties.items = TW_ARENA_ARRAY(arena, struct tw_verdict_party, 2),
        .excerpt = text,
    };
    add_party(&r);

    struct tw_str first = eat_line(&text, arena);
    eat_level(&first);
    first = tw_str_trim(first);
    const struct opening *opening = openings;
    while (!tw_eat(&first, opening->words))
        opening++;
    verdict->kind = tw_str_of(opening->kind);
    r.party->action = tw_str_of(opening->action);
    r.report.is_overlap = tw_str_starts(tw_str_of(opening->words), "out of bounds");
    if (r.report.is_overlap)
        verdict->note = TW_STR("another thread or block writes the same bytes");

    if (*opening->words == '\0')
        verdict->note = first;
    else if (!tw_eat_u64(&first, &verdict->bytes))
        read_space_and_kernel(&r, tw_str_contains(first, " at ") ? after(first, " at ") : first);
    while (text.len)
        read_line(&r, eat_line(&text, arena));
    order_parties(verdict);

    /* Any program may print such a banner, so an unknown one must also have the tool's fields. */
    if (*opening->words == '\0' && !r.party->block.len &&
        !tw_str_contains(verdict->excerpt, "serialNo"))
        verdict->kind.len = 0;
    return r.report;
}
