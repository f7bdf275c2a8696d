/* Ascend's exception lines and statuses, in job output or plog files, and its device log. */
#include <inttypes.h>

#include "decode/codes/reading.h"

/* Some chips put flags above the address in "pc start". */
#define PC_MASK ((UINT64_C(1) << 48) - 1)

/* A plog line starts "[ERROR] RUNTIME(5120,python):". */
static struct tw_code_event ascend_event(const struct tw_reading *r, enum tw_code_type type)
{
    struct tw_code_event event = tw_reading_event(r, type, TW_CODE_SOURCE_ASCEND);
    struct tw_str rest = r->line->text;
    if (tw_eat_past(&rest, "[ERROR] ") && tw_eat_name(&rest).len && tw_eat(&rest, "("))
        tw_code_set_pid(&event, tw_eat_name(&rest));
    return event;
}

static void read_explanations(const struct tw_reading *r, struct tw_code_event *event)
{
    struct tw_str rest = r->line->text;
    if (tw_eat_past(&rest, "errorStr: "))
        tw_reading_fact(r, event, "cause", tw_str_trim(tw_up_to_any(rest, ".[")));
    rest = r->line->text;
    if (tw_eat_past(&rest, "fault kernel_name="))
        tw_reading_fact(r, event, "kernel", tw_up_to_any(rest, ", "));
}

static void read_pc_offset(const struct tw_reading *r, struct tw_str dump,
                           struct tw_code_event *fault)
{
    uint64_t start, current;
    if (tw_str_to_hex(tw_name_after(dump, "pc start:"), &start) &&
        tw_str_to_hex(tw_name_after(dump, "current:"), &current) &&
        (current & PC_MASK) >= (start & PC_MASK))
        tw_reading_fact(r, fault, "pc_offset",
                        tw_arena_printf(r->scratch, "0x%" PRIx64, (current - start) & PC_MASK));
}

static struct tw_str unit_named(struct tw_str text)
{
    if (tw_str_contains(text, "aivec"))
        return TW_STR("vector core exception");
    return tw_str_contains(text, "aicore") ? TW_STR("AI core exception") : TW_STR("exception");
}

/* Every core that stops prints a line, each with the fault's serial number and a counter of its
 * own, so the counter is no part of the site. */
static bool read_exception(struct tw_reading *r)
{
    struct tw_str rest = r->line->text;
    if (!tw_eat_past(&rest, "The error from device("))
        return false;
    struct tw_code_event fault = ascend_event(r, TW_CODE_TYPE_FAULT);
    tw_eat(&rest, "chipId:");
    struct tw_str chip = tw_eat_name(&rest);
    struct tw_str error = tw_name_after(rest, "error code =");
    fault.device = tw_arena_printf(r->scratch, "npu-%.*s", TW_STR_ARG(chip));
    fault.code = unit_named(rest);
    fault.site =
        tw_arena_printf(r->scratch, "%.*s %.*s", TW_STR_ARG(fault.code), TW_STR_ARG(error));
    fault.episode = tw_name_after(rest, "serial number is");
    tw_reading_fact(r, &fault, "die", tw_name_after(rest, "dieId:"));
    tw_reading_fact(r, &fault, "core", tw_name_after(rest, "core id is"));
    tw_reading_fact(r, &fault, "error_code", error);
    read_pc_offset(r, rest, &fault);
    read_explanations(r, &fault);
    tw_reading_add(r, &fault);
    return true;
}

static bool read_detail(struct tw_reading *r)
{
    struct tw_code_event detail = ascend_event(r, TW_CODE_TYPE_DETAIL);
    read_explanations(r, &detail);
    if (detail.facts.len)
        tw_reading_add(r, &detail);
    return detail.facts.len > 0;
}

/* Six digits are a status only after words that announce one. */
static bool announces_status(struct tw_str before)
{
    static const char *const endings[] = {"code",     "Code", "failed", "return",
                                          "returned", "ret",  "error",  "runtime result"};
    before = tw_without_trailing(before, " :=[(");
    tw_eat_suffix(&before, " is");
    for (size_t i = 0; i < TW_LEN(endings); i++)
        if (tw_str_ends(before, endings[i]))
            return true;
    return false;
}

static bool find_status(struct tw_str text, const char *start, int64_t *status)
{
    struct tw_str before, rest;
    for (; tw_str_cut(text, start, &before, &rest); text = rest) {
        struct tw_str after = tw_str_skip(text, before.len);
        struct tw_str digits = tw_eat_name(&after);
        bool has_decimals = tw_eat(&after, ".") && after.len && tw_is_digit(after.ptr[0]);
        if (digits.len == 6 && !has_decimals && announces_status(before) &&
            tw_eat_i64(&digits, status) && digits.len == 0)
            return true;
    }
    return false;
}

static bool read_status(struct tw_reading *r)
{
    struct tw_str text = r->line->text;
    int64_t status = 207001; /* out of device memory */
    if (!tw_str_contains(text, "NPU out of memory") && !find_status(text, "5070", &status) &&
        !find_status(text, "207001", &status))
        return false;
    struct tw_code_event fault = ascend_event(r, TW_CODE_TYPE_FAULT);
    fault.code = tw_arena_printf(r->scratch, "%" PRId64, status);
    fault.value = status;
    fault.has_value = true;
    tw_reading_add(r, &fault);
    return true;
}

static bool read_device_event(struct tw_reading *r)
{
    struct tw_str rest = r->line->text;
    uint64_t id;
    if (!tw_eat_past(&rest, "[fault_manager]") ||
        !tw_str_to_hex(tw_name_after(rest, "event_id: ["), &id))
        return false;
    struct tw_code_event fault =
        tw_reading_driver_event(r, TW_CODE_TYPE_FAULT, TW_CODE_SOURCE_ASCEND_DRIVER);
    fault.code = tw_arena_printf(r->scratch, "0x%08" PRIX64, id);
    tw_reading_add(r, &fault);
    return true;
}

bool tw_read_ascend(struct tw_reading *r)
{
    return read_exception(r) || read_device_event(r) || read_status(r) || read_detail(r);
}
