/* The kernel's own lines: PCIe errors, its rate limit, and its banner. */
#include "decode/codes/reading.h"

/* The kernel and the firmware each have their words for the three severities. */
static struct tw_str severity_named(struct tw_str words)
{
    if (tw_str_starts(words, "Correct") || tw_str_starts(words, "corrected"))
        return TW_STR("corrected");
    if (tw_str_contains(words, "Non-Fatal") || tw_str_starts(words, "recoverable"))
        return TW_STR("non-fatal");
    if (tw_str_contains(words, "Fatal") || tw_str_starts(words, "fatal"))
        return TW_STR("fatal");
    return words;
}

/* "pcieport 0000:40:01.1: PCIe Bus Error: severity=Corrected, type=Physical Layer, (Receiver ID)".
 * The lines before and after it tell of the same error. */
static bool read_bus_error(struct tw_reading *r)
{
    struct tw_str before, rest;
    if (!tw_str_cut(r->line->text, "PCIe Bus Error: severity=", &before, &rest))
        return false;
    struct tw_code_event fault = tw_reading_driver_event(r, TW_CODE_TYPE_FAULT, TW_CODE_SOURCE_AER);
    fault.device = tw_find_pci_address(before, r->scratch);
    fault.code = severity_named(tw_eat_field(&rest, ','));
    if (tw_eat_past(&rest, "type="))
        tw_reading_fact(r, &fault, "layer", tw_up_to_any(rest, ","));
    tw_reading_add(r, &fault);
    return true;
}

/* The firmware's report is a block: a severity, then for each section its type and, if that is
 * PCIe, an address. The draft is a fault from the type to the address. */
static bool read_firmware_error(struct tw_reading *r)
{
    struct tw_str rest = r->line->text;
    if (!tw_eat_past(&rest, "}[Hardware Error]:"))
        return false;
    rest = tw_str_trim(rest);
    bool has_severity = tw_eat(&rest, "event severity: ") ||
                        (tw_eat(&rest, "Error ") && tw_eat_past(&rest, ", type: "));
    struct tw_code_event draft;
    bool has_draft = tw_reading_take_draft(r, TW_CODE_SOURCE_AER, &draft);
    if (has_draft && draft.type == TW_CODE_TYPE_FAULT &&
        (has_severity || tw_eat(&rest, "device_id: "))) {
        draft.device = tw_eat_pci_address(&rest, r->scratch);
        tw_reading_add(r, &draft);
        draft.type = TW_CODE_TYPE_CAUSE;
    }
    if (has_severity) {
        draft = tw_reading_driver_event(r, TW_CODE_TYPE_CAUSE, TW_CODE_SOURCE_AER);
        draft.code = severity_named(rest);
    } else if (has_draft && tw_eat(&rest, "section_type: PCIe error")) {
        draft.type = TW_CODE_TYPE_FAULT;
        draft.device = TW_STR("");
    }
    if (has_severity || has_draft)
        tw_reading_keep_draft(r, &draft);
    return true;
}

bool tw_read_aer(struct tw_reading *r)
{
    return read_bus_error(r) || read_firmware_error(r);
}

/* "gmc_v9_0_process_interrupt: 37 callbacks suppressed" names the function that was silenced. */
static bool read_suppression(struct tw_reading *r)
{
    static const char *const of_amdgpu[] = {"amdgpu", "gmc_", "gfx", "sdma_",
                                            "mmhub_", "kfd",  NULL};
    static const char *const of_aer[] = {"aer", "pci", "ghes", "__ghes", "__ratelimit", NULL};
    struct tw_str before;
    if (!tw_str_cut(r->line->text, " callbacks suppressed", &before, NULL))
        return false;
    tw_eat_last_name(&before);
    before = tw_without_trailing(before, ": ");
    struct tw_str function = tw_eat_last_name(&before);
    bool is_amdgpu = tw_starts_with_any(function, of_amdgpu);
    if (!is_amdgpu && function.len && !tw_starts_with_any(function, of_aer))
        return true;
    struct tw_code_event event = tw_reading_driver_event(
        r, TW_CODE_TYPE_SUPPRESSED, is_amdgpu ? TW_CODE_SOURCE_AMDGPU : TW_CODE_SOURCE_AER);
    tw_reading_add(r, &event);
    return true;
}

/* Programs quote /proc/version too, but after words of their own. */
static bool read_banner(struct tw_reading *r)
{
    struct tw_str rest = tw_str_trim(r->line->text);
    if (!tw_eat(&rest, "Linux version ") || rest.len == 0 || !tw_is_digit(rest.ptr[0]))
        return false;
    struct tw_code_event boot =
        tw_reading_driver_event(r, TW_CODE_TYPE_BOOT, TW_CODE_SOURCE_KERNEL);
    boot.code = tw_eat_word(&rest);
    if (boot.trusted)
        tw_reading_add(r, &boot);
    return true;
}

bool tw_read_kernel(struct tw_reading *r)
{
    return read_suppression(r) || read_banner(r);
}
