/* The NVIDIA driver's lines in the kernel log.
 *
 *     NVRM: Xid (PCI:0000:4d:00): 31, pid=5120, name=trainer, Ch 00000009, intr 00000000. ...
 *     nvidia-nvswitch2: SXid (PCI:0000:c4:00.0): 22013, Non-fatal, Link 12 ... */
#include "decode/codes/reading.h"

static void read_process(struct tw_reading *r, struct tw_str rest, struct tw_code_event *fault)
{
    tw_code_set_pid(fault, tw_name_after(rest, " pid="));
    if (tw_eat_past(&rest, " name=") && !tw_str_starts(rest, "<unknown>"))
        tw_reading_fact(r, fault, "process", tw_up_to_any(rest, ","));
}

static bool read_xid(struct tw_reading *r)
{
    struct tw_str before, rest;
    if (!tw_str_cut(r->line->text, "Xid (", &before, &rest))
        return false;
    bool of_switch = tw_str_ends(before, "S");
    struct tw_code_event fault = tw_reading_driver_event(
        r, TW_CODE_TYPE_FAULT, of_switch ? TW_CODE_SOURCE_SXID : TW_CODE_SOURCE_XID);
    tw_eat(&rest, "PCI:");
    fault.device = tw_eat_pci_address(&rest, r->scratch);
    if (fault.device.len == 0 || !tw_eat_past(&rest, "): "))
        return false;
    struct tw_str number = fault.code = tw_eat_name(&rest);
    if (!tw_eat_i64(&number, &fault.value))
        return false;
    fault.has_value = true;
    read_process(r, rest, &fault);
    if (tw_eat_past(&rest, " Link ") && rest.len && (tw_is_digit(*rest.ptr) || *rest.ptr == '-'))
        tw_reading_fact(r, &fault, "link", tw_up_to_any(rest, " ,"));
    tw_reading_add(r, &fault);
    return true;
}

/* This comes with Xid 79 or in place of it, and then on the last of three lines, of which only the
 * first has the address. */
static void read_lost_gpu(struct tw_reading *r, struct tw_str device)
{
    struct tw_code_event fault = tw_reading_driver_event(r, TW_CODE_TYPE_FAULT, TW_CODE_SOURCE_XID);
    struct tw_code_event first;
    if (tw_reading_take_draft(r, fault.source, &first) && device.len == 0) {
        first.text = tw_arena_printf(r->scratch, "%.*s\n%.*s", TW_STR_ARG(first.text),
                                     TW_STR_ARG(fault.text));
        first.type = TW_CODE_TYPE_FAULT;
        fault = first;
    } else {
        fault.device = device;
    }
    fault.code = TW_STR("79");
    fault.value = 79;
    fault.has_value = true;
    tw_reading_add(r, &fault);
}

static void remember_gpu(struct tw_reading *r, struct tw_str device)
{
    struct tw_code_event first;
    tw_reading_take_draft(r, TW_CODE_SOURCE_XID, &first);
    first = tw_reading_driver_event(r, TW_CODE_TYPE_CAUSE, TW_CODE_SOURCE_XID);
    first.device = device;
    tw_reading_keep_draft(r, &first);
}

static void read_identity(struct tw_reading *r, struct tw_str rest)
{
    struct tw_code_event identity =
        tw_reading_driver_event(r, TW_CODE_TYPE_IDENTITY, TW_CODE_SOURCE_XID);
    tw_eat(&rest, "PCI:");
    identity.device = tw_eat_pci_address(&rest, r->scratch);
    if (identity.device.len && tw_eat(&rest, ":")) {
        identity.code = tw_eat_word(&rest);
        tw_reading_add(r, &identity);
    }
}

bool tw_read_nvidia(struct tw_reading *r)
{
    struct tw_str rest = r->line->text;
    if (read_xid(r))
        return true;
    if (!tw_eat_past(&rest, "NVRM: "))
        return false;
    if (tw_str_contains(rest, "fallen off the bus")) {
        read_lost_gpu(r, tw_find_pci_address(rest, r->scratch));
    } else if (tw_eat(&rest, "The NVIDIA GPU ")) {
        remember_gpu(r, tw_eat_pci_address(&rest, r->scratch));
    } else if (tw_eat(&rest, "GPU at ")) {
        read_identity(r, rest);
    }
    return true;
}
