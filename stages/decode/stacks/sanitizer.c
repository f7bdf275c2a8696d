/* The reports of the compilers' sanitizers:
 *
 *     ==PID==ERROR: AddressSanitizer: CAUSE on unknown address A ...
 *         #0 0xPC [in FUNCTION] (MODULE+0xADDRESS) [(BuildId: ID)]
 *         #1 0xPC in FUNCTION FILE:LINE[:COLUMN]
 *         #2 FUNCTION FILE:LINE[:COLUMN] (MODULE+0xADDRESS)       ThreadSanitizer prints no pc
 *
 * The first stack of a report is its crash. The others, such as where the memory was freed, and
 * those of leaks, become samples of the counter "backtrace". */
#include "decode/stacks/reader.h"

static struct tw_stack_event *begin_crash(struct tw_stack_reader *reader)
{
    struct tw_stack_event *event =
        tw_stack_begin(reader, TW_STACK_DIALECT_SANITIZER, TW_STACK_KIND_CRASH);
    tw_stack_add_detail(reader, "source", TW_STR("sanitizer"));
    return event;
}

static struct tw_str cause_in(struct tw_str text)
{
    static const char *const endings[] = {" on ", " (", ": "};
    for (size_t i = 0; i < TW_LEN(endings); i++)
        tw_str_cut(text, endings[i], &text, NULL);
    return text;
}

static bool read_headline(struct tw_stack_reader *reader, struct tw_str text)
{
    struct tw_str before;
    if (!tw_str_cut(text, "Sanitizer: ", &before, &text))
        return false;
    if (tw_str_contains(before, "SUMMARY: ")) {
        tw_stack_end(reader);
        reader->at.in_report = false;
        return true;
    }
    if (!tw_str_contains(before, "ERROR: ") && !tw_str_contains(before, "WARNING: "))
        return false;

    struct tw_stack_event *event = begin_crash(reader);
    reader->at.in_report = tw_str_ends(before, "Leak");
    struct tw_str pid = text;
    if (tw_eat_past(&before, "=="))
        tw_eat_i64(&before, &event->pid);
    else if (tw_eat_past(&pid, "(pid="))
        tw_eat_i64(&pid, &event->pid);
    tw_stack_add_detail(reader, "cause", cause_in(text));
    if (tw_eat_past(&text, " address ") && tw_str_starts(text, "0x"))
        tw_stack_add_detail(reader, "fault_address", tw_eat_word(&text));
    tw_stack_quote_line(reader);
    return true;
}

/* Returns what stands before the module. */
static struct tw_str read_module(struct tw_str text, struct tw_raw_frame *frame)
{
    struct tw_str before;
    struct tw_str inside;
    if (tw_cut_parentheses(text, &before, &inside) && tw_eat(&inside, "BuildId: ")) {
        frame->module_id = inside;
        text = tw_str_trim(before);
    }
    if (tw_cut_parentheses(text, &before, &inside) && (!before.len || tw_str_ends(before, " "))) {
        size_t plus = tw_str_find_last(inside, "+0x");
        frame->has_address =
            plus != TW_NOT_FOUND && tw_str_to_hex(tw_str_skip(inside, plus + 1), &frame->address);
        frame->module = tw_str_take(inside, frame->has_address ? plus : 0);
        text = tw_str_trim(before);
    }
    return text;
}

static void read_place(struct tw_str text, struct tw_raw_frame *frame)
{
    text = read_module(text, frame);
    size_t blank = TW_MIN(tw_str_find(text, " /"), tw_str_find_last(text, " "));
    if (blank != TW_NOT_FOUND && tw_read_source_place(tw_str_skip(text, blank + 1), frame))
        text = tw_str_take(text, blank);
    tw_str_cut(text, " <null>", &text, NULL);
    if (frame->has_pc ? tw_eat(&text, "in ") : !tw_str_is(text, "<null>"))
        frame->function = tw_str_trim(text);
}

static void begin_stack(struct tw_stack_reader *reader)
{
    const struct tw_stack_event *open = tw_stack_open(reader, TW_STACK_DIALECT_SANITIZER);
    if (reader->at.in_report) {
        int64_t pid = open ? open->pid : 0;
        struct tw_stack_event *sample =
            tw_stack_begin(reader, TW_STACK_DIALECT_SANITIZER, TW_STACK_KIND_SAMPLE);
        sample->pid = pid;
        sample->counter = TW_STR("backtrace");
    } else if (open && !open->frames.len) {
        reader->at.in_report = true;
    } else {
        begin_crash(reader);
    }
}

static bool read_frame(struct tw_stack_reader *reader, struct tw_str text)
{
    struct tw_raw_frame frame = {0};
    uint64_t number;
    if (!tw_eat_past(&text, "#") || !tw_eat_u64(&text, &number) || !tw_eat(&text, " "))
        return false;
    frame.has_pc = tw_eat(&text, "0x");
    if (frame.has_pc && !tw_str_to_hex(tw_eat_word(&text), &frame.pc))
        return false;
    read_place(tw_str_trim(text), &frame);
    if (!frame.has_pc && !(frame.has_address && reader->at.dialect == TW_STACK_DIALECT_SANITIZER))
        return false;
    if (number == 0)
        begin_stack(reader);
    struct tw_stack_event *event = tw_stack_open(reader, TW_STACK_DIALECT_SANITIZER);
    if (!event)
        return false;

    frame.role = number ? TW_FRAME_ROLE_CALLING : TW_FRAME_ROLE_EXECUTING;
    struct tw_raw_frame *inner =
        event->frames.len ? &event->frames.items[event->frames.len - 1] : NULL;
    /* Recursion repeats a pc too, but within one function. */
    if (inner && inner->pc == frame.pc && inner->address == frame.address &&
        !tw_str_eq(inner->function, frame.function) && inner->file.len)
        inner->inlined = true;
    tw_stack_add_frame(reader, frame);
    if (event->kind == TW_STACK_KIND_CRASH)
        tw_stack_quote_line(reader);
    return true;
}

bool tw_read_sanitizer_report(struct tw_stack_reader *reader, struct tw_str text)
{
    return read_frame(reader, text) || read_headline(reader, text);
}
