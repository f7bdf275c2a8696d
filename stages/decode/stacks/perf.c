/* The text of `perf script`:
 *
 *     COMMAND [PID/]TID [[CPU]] [SECONDS:] [PERIOD] COUNTER: [FRAME]
 *         ADDRESS SYMBOL[+0xN] (MODULE)
 *
 * A command may hold blanks, digits and colons, so a header is told by what follows it. */
#include "decode/stacks/reader.h"
#include "decode/text/launcher.h"

#define LONGEST_COMMAND_BYTES 64

struct header {
    struct tw_str command, counter, rest;
    int64_t pid, tid;
    uint64_t period;
    bool has_time;
};

static bool eat_seconds(struct tw_str *s)
{
    const size_t least_decimals = 6;
    struct tw_str rest = *s;
    uint64_t number;
    if (!tw_eat_u64(&rest, &number) || !tw_eat(&rest, "."))
        return false;
    size_t before = rest.len;
    if (!tw_eat_u64(&rest, &number) || before - rest.len < least_decimals || !tw_eat(&rest, ":"))
        return false;
    *s = rest;
    return true;
}

/* Reads "TID" or "PID/TID". */
static bool eat_ids(struct tw_str *s, int64_t *pid, int64_t *tid)
{
    *pid = 0;
    if (!tw_eat_i64(s, tid))
        return false;
    if (!tw_eat(s, "/"))
        return true;
    *pid = *tid;
    return tw_eat_i64(s, tid);
}

static bool read_after_command(struct tw_str s, struct header *header)
{
    uint64_t number;
    if (!eat_ids(&s, &header->pid, &header->tid) || !tw_eat(&s, " "))
        return false;
    tw_eat_spaces(&s);
    if (tw_eat(&s, "[") && !(tw_eat_u64(&s, &number) && tw_eat(&s, "]")))
        return false;
    tw_eat_spaces(&s);
    header->has_time = eat_seconds(&s);
    header->rest = tw_str_trim(s);
    header->counter = TW_STR("");
    header->period = 1;
    if (tw_str_starts(header->rest, "PERF_RECORD_"))
        return true;

    struct tw_str word = tw_eat_word(&s);
    if (tw_str_to_u64(word, &number) && (!s.len || tw_str_contains(s, ":"))) {
        header->period = number;
        header->rest = tw_str_trim(s);
        word = tw_eat_word(&s);
    }
    if (!tw_str_ends(word, ":") || tw_is_digit(word.ptr[0]))
        return header->has_time;
    header->counter = tw_str_take(word, word.len - 1);
    header->rest = tw_str_trim(s);
    return true;
}

static bool read_header(struct tw_str text, struct header *header)
{
    for (size_t i = 1; i < TW_MIN(text.len, LONGEST_COMMAND_BYTES); i++) {
        if (text.ptr[i - 1] == ' ' && text.ptr[i] != ' ' &&
            read_after_command(tw_str_skip(text, i), header)) {
            header->command = tw_str_trim(tw_str_take(text, i));
            return true;
        }
    }
    return false;
}

static struct tw_str unless_unknown(struct tw_str name)
{
    return tw_str_is(name, "[unknown]") ? TW_STR("") : name;
}

/* Old versions print nonsense for a symbol's offset, so it is dropped. */
static struct tw_str without_offset(struct tw_str symbol)
{
    size_t plus = tw_str_find_last(symbol, "+0x");
    uint64_t offset;
    bool has_offset = plus != TW_NOT_FOUND && tw_str_to_hex(tw_str_skip(symbol, plus + 1), &offset);
    return has_offset ? tw_str_take(symbol, plus) : symbol;
}

static bool read_frame(struct tw_str text, bool needs_module, struct tw_raw_frame *frame)
{
    *frame = (struct tw_raw_frame){.has_pc = true};
    if (!tw_str_to_hex(tw_eat_word(&text), &frame->pc))
        return false;
    tw_str_cut(text, " insn: ", &text, NULL);
    struct tw_str symbol;
    struct tw_str module;
    if (!tw_cut_parentheses(text, &symbol, &module) || !tw_str_ends(symbol, " ")) {
        if (needs_module)
            return false;
        symbol = text;
        module = TW_STR("");
    }
    frame->function = unless_unknown(without_offset(tw_str_trim(symbol)));
    frame->inlined = tw_str_is(module, "inlined");
    frame->module = frame->inlined ? TW_STR("") : unless_unknown(module);
    frame->has_offset = frame->module.len > 0;
    frame->offset = frame->has_offset ? frame->pc : 0;
    return true;
}

static bool is_in_kernel(const struct tw_raw_frame *frame)
{
    return frame->pc >> 63 || tw_str_contains(frame->module, "vmlinux") ||
           tw_str_starts(frame->module, "[kernel") || tw_str_ends(frame->module, ".ko");
}

/* With --call-graph dwarf, perf has already taken 1 from a return address. Taking another stays
 * inside the call, so the text need not say which kind of chain it has. */
static void add_frame(struct tw_stack_reader *reader, struct tw_raw_frame frame)
{
    const struct tw_raw_frame_list *frames = &reader->at.open.frames;
    const struct tw_raw_frame *inner = frames->len ? &frames->items[frames->len - 1] : NULL;
    if (inner && inner->inlined && inner->pc == frame.pc)
        frame.role = inner->role;
    else if (inner && is_in_kernel(inner) == is_in_kernel(&frame))
        frame.role = TW_FRAME_ROLE_RETURNING;
    tw_stack_add_frame(reader, frame);
    reader->at.perf_seen = true;
}

/* " PID/TID: [START(SIZE) @ OFFSET <BUILD ID>]: r-xp PATH" */
static bool read_mapping(struct tw_stack_reader *reader, struct tw_str s)
{
    struct tw_mapping mapping = {0};
    int64_t pid;
    int64_t tid;
    struct tw_str identity;
    tw_eat(&s, "2");
    if (!(tw_eat(&s, " ") && eat_ids(&s, &pid, &tid) && tw_eat(&s, ": [") &&
          tw_eat_hex(&s, &mapping.start) && tw_eat(&s, "(") && tw_eat_hex(&s, &mapping.size) &&
          tw_eat(&s, ") @ ") && tw_eat_hex(&s, &mapping.offset) &&
          tw_str_cut(s, "]: ", &identity, &s)))
        return false;
    if (!tw_str_contains(tw_eat_word(&s), "x") || pid < 0)
        return true;

    struct tw_stack_event *event = tw_stack_begin(reader, TW_STACK_DIALECT_PERF, TW_STACK_KIND_MAP);
    if (tw_eat_past(&identity, "<"))
        mapping.module_id = tw_stack_keep(reader, tw_eat_field(&identity, '>'));
    mapping.path = tw_stack_keep(reader, tw_str_trim(s));
    event->pid = pid;
    event->tid = tid;
    event->mapping = mapping;
    event->has_mapping = true;
    return true;
}

/* "(PID:TID):(PARENT:ITS THREAD)" */
static bool read_task(struct tw_stack_reader *reader, enum tw_stack_kind kind, struct tw_str s)
{
    int64_t ids[3];
    if (!(tw_eat(&s, "(") && tw_eat_i64(&s, &ids[0]) && tw_eat(&s, ":") &&
          tw_eat_i64(&s, &ids[1]) && tw_eat(&s, "):(") && tw_eat_i64(&s, &ids[2])))
        return false;
    struct tw_stack_event *event = tw_stack_begin(reader, TW_STACK_DIALECT_PERF, kind);
    event->pid = ids[0];
    event->tid = ids[1];
    event->parent = ids[2];
    return true;
}

/* "[ exec]: COMMAND:PID/TID". Without exec it still tells whose thread that is. */
static bool read_rename(struct tw_stack_reader *reader, struct tw_str s)
{
    enum tw_stack_kind kind = tw_eat(&s, " exec") ? TW_STACK_KIND_EXEC : TW_STACK_KIND_OTHER;
    struct tw_str ids = tw_str_skip(s, tw_str_find_last(s, ":") + 1);
    int64_t pid;
    int64_t tid;
    if (!eat_ids(&ids, &pid, &tid))
        return false;
    struct tw_stack_event *event = tw_stack_begin(reader, TW_STACK_DIALECT_PERF, kind);
    event->pid = pid;
    event->tid = tid;
    return true;
}

static bool read_lost(struct tw_stack_reader *reader, struct tw_str s)
{
    uint64_t count;
    if (!tw_eat_past(&s, " lost ") || !tw_eat_u64(&s, &count))
        return true;
    tw_stack_begin(reader, TW_STACK_DIALECT_PERF, TW_STACK_KIND_LOST)->weight = count;
    tw_stack_report_dropped(reader, "perf records", count);
    return true;
}

static bool read_record(struct tw_stack_reader *reader, struct tw_str s)
{
    if (tw_eat(&s, "MMAP"))
        return read_mapping(reader, s);
    if (tw_eat(&s, "FORK"))
        return read_task(reader, TW_STACK_KIND_FORK, s);
    if (tw_eat(&s, "EXIT"))
        return read_task(reader, TW_STACK_KIND_EXIT, s);
    if (tw_eat(&s, "COMM"))
        return read_rename(reader, s);
    return !tw_eat(&s, "LOST") || read_lost(reader, s);
}

/* A call in HIP's log, "5007 us: 4100 : [tid:0x7f] hipFree ( 0x10 )", has the shape of a sample. */
static bool is_plausible(const struct tw_raw_frame *frame)
{
    return !tw_str_starts(frame->function, ": ") && !tw_str_starts(frame->module, " ");
}

static bool take_header(struct tw_stack_reader *reader, struct header *header)
{
    if (tw_eat(&header->rest, "PERF_RECORD_")) {
        tw_stack_end(reader);
        reader->at.dialect = TW_STACK_DIALECT_PERF;
        reader->at.perf_seen = true;
        if (!read_record(reader, header->rest))
            tw_stack_reject_line(reader, "a whole perf record");
        tw_stack_end(reader);
        return true;
    }
    /* What else may follow a header is a tracepoint's arguments. */
    struct tw_raw_frame frame;
    bool has_frame = read_frame(header->rest, true, &frame);
    if (header->rest.len && !header->has_time && !(has_frame && is_plausible(&frame)))
        return false;
    /* A sample of one line is whole, whatever other ranks print around it. */
    if (has_frame && tw_eat_launcher_prefixes(&header->command))
        header->command = tw_str_trim(header->command);

    struct tw_stack_event *event =
        tw_stack_begin(reader, TW_STACK_DIALECT_PERF, TW_STACK_KIND_SAMPLE);
    event->pid = header->pid;
    event->tid = header->tid;
    event->weight = header->period;
    event->command = tw_stack_keep(reader, header->command);
    event->counter = tw_stack_keep(reader, header->counter);
    if (has_frame)
        add_frame(reader, frame);
    return true;
}

/* -F +srcline puts "  file:line", or "  module[address]", below a frame. */
static bool take_source_line(struct tw_stack_reader *reader, struct tw_str text)
{
    struct tw_raw_frame_list *frames = &reader->at.open.frames;
    struct tw_str raw = reader->line->text;
    if (!frames->len || !tw_eat(&raw, "  ") || tw_str_starts(raw, " "))
        return false;
    struct tw_raw_frame *frame = &frames->items[frames->len - 1];
    if (!frame->file.len && !tw_str_starts(text, "??") && tw_read_source_place(text, frame))
        frame->file = tw_stack_keep(reader, frame->file);
    return true;
}

/* perf indents a frame, and no symbol holds a tab or two blanks, so what stands before those was
 * added. A frame belongs to a sample only by its position, so the lines of ranks cannot be mixed.
 */
static bool is_prefixed_frame(struct tw_str text)
{
    struct tw_raw_frame frame;
    size_t indent = tw_str_find_last(text, tw_str_contains(text, "  ") ? "  " : "\t");
    if (indent == TW_NOT_FOUND)
        return false;
    text = tw_str_skip(text, indent);
    return (tw_str_contains(text, " (/") || tw_str_contains(text, " ([")) &&
           read_frame(text, true, &frame);
}

static bool continue_sample(struct tw_stack_reader *reader, struct tw_str text)
{
    struct tw_str raw = reader->line->text;
    struct tw_raw_frame frame;
    if (!text.len || tw_str_starts(text, "insn: ")) {
        size_t frames = reader->at.open.frames.len;
        if (frames && !tw_stack_is_spacing(reader, frames + 1))
            tw_stack_end(reader);
    } else if (!reader->at.open.frames.len && is_prefixed_frame(text)) {
        tw_stack_refuse_prefix(reader, "a call chain of perf script");
    } else if (read_frame(text, !reader->at.perf_seen || !tw_str_starts(raw, "\t"), &frame)) {
        add_frame(reader, frame);
    } else if (!take_source_line(reader, text)) {
        if (!reader->at.perf_seen || !tw_is_space(raw.ptr[0]))
            return false;
        tw_stack_reject_line(reader, "a frame of perf script");
    }
    return true;
}

bool tw_read_perf_script(struct tw_stack_reader *reader, struct tw_str text)
{
    bool in_sample = tw_stack_open(reader, TW_STACK_DIALECT_PERF);
    if (tw_str_is(text, "# ========")) {
        tw_stack_end(reader);
        reader->at.dialect = TW_STACK_DIALECT_PERF;
    }
    if (tw_str_starts(text, "#"))
        return reader->at.dialect == TW_STACK_DIALECT_PERF && !tw_str_contains(text, " 0x");

    struct header header;
    /* Samples of one line each have no blank lines between them, and may be indented by a tab. */
    bool is_chain = in_sample && tw_str_starts(reader->line->text, "\t") &&
                    !(reader->at.open.frames.len == 1 && tw_str_contains(text, ": "));
    if (!is_chain && read_header(text, &header) && take_header(reader, &header))
        return true;
    return in_sample && continue_sample(reader, text);
}
