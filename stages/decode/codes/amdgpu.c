/* The amdgpu driver's lines in the kernel log. Most start "amdgpu 0000:4d:00.0: "; those that start
 * "[drm:function [amdgpu]] *ERROR*" have no address. */
#include "decode/codes/reading.h"

/* "for process trainer pid 5120", on a page fault's line or the next. */
static bool read_process(struct tw_reading *r, struct tw_str text, struct tw_code_event *fault)
{
    struct tw_str name, rest;
    if (!tw_eat_past(&text, "rocess ") || !tw_str_cut(text, " pid ", &name, &rest))
        return false;
    tw_code_set_pid(fault, tw_eat_name(&rest));
    tw_reading_fact(r, fault, "process", tw_str_trim(name));
    if (fault->has_pid && fault->pid == 0) {
        fault->code = TW_STR("page fault of no process");
        fault->has_pid = false;
    }
    return true;
}

/* "2 new uncorrectable hardware errors detected in umc block"; "in total in" is a running sum. */
static bool read_error_count(struct tw_reading *r, struct tw_str text, struct tw_code_event *fault)
{
    struct tw_str before, block;
    if (!tw_str_cut(text, " hardware errors detected in ", &before, &block))
        return false;
    struct tw_str severity = tw_eat_last_name(&before);
    before = tw_without_trailing(before, " ");
    tw_eat_suffix(&before, " new");
    struct tw_str digits = tw_eat_last_name(&before);
    uint64_t count;
    if (!tw_str_to_u64(digits, &count))
        return false;
    bool is_total = tw_eat(&block, "total in ");
    block = tw_eat_name(&block);
    fault->code =
        tw_arena_printf(r->scratch, "%.*s errors in %.*s", TW_STR_ARG(severity), TW_STR_ARG(block));
    tw_reading_fact(r, fault, is_total ? "total" : "errors", digits);
    tw_reading_fact(r, fault, "socket", tw_name_after(before, "socket:"));
    r->d->ctx->records += count == 0;
    return count > 0;
}

static bool read_fixed_phrase(struct tw_reading *r, struct tw_str text, struct tw_code_event *fault)
{
    static const struct {
        const char *phrase, *code;
    } phrases[] = {
        {"uncorrectable hardware error(", "uncorrectable hardware error"},
        {"[Hardware Error]: aca entry", "aca entry"},
        {"page fault (src_id", "page fault"},
        {" timeout, signaled seq", "ring timeout"},
        {"failed to respond to msg", "MES timeout"},
        {"MES failed to response msg", "MES timeout"},
        {"GPU reset begin", "GPU reset"},
        {"GPU reset(", "GPU reset"},
    };
    for (size_t i = 0; i < TW_LEN(phrases); i++) {
        struct tw_str before;
        if (!tw_str_cut(text, phrases[i].phrase, &before, NULL))
            continue;
        fault->code = tw_str_of(phrases[i].code);
        if (tw_eat_past(&before, " ring "))
            tw_reading_fact(r, fault, "ring", before);
        return true;
    }
    return false;
}

bool tw_read_amdgpu(struct tw_reading *r)
{
    struct tw_str text = r->line->text;
    if (!tw_str_contains(text, "amdgpu") && !tw_str_contains(text, "[drm"))
        return false;
    struct tw_code_event fault;
    if (tw_reading_take_draft(r, TW_CODE_SOURCE_AMDGPU, &fault)) {
        if (!tw_str_contains(text, "page fault"))
            read_process(r, text, &fault);
        tw_reading_add(r, &fault);
    }

    fault = tw_reading_driver_event(r, TW_CODE_TYPE_FAULT, TW_CODE_SOURCE_AMDGPU);
    if (!read_error_count(r, text, &fault) && !read_fixed_phrase(r, text, &fault))
        return false;
    /* Every GPU of the node dumps its registers after an error in one of them. */
    if (!tw_str_is(fault.code, "aca entry"))
        fault.device = tw_find_pci_address(text, r->scratch);
    if (tw_str_is(fault.code, "page fault") && !read_process(r, text, &fault))
        tw_reading_keep_draft(r, &fault);
    else
        tw_reading_add(r, &fault);
    return true;
}
