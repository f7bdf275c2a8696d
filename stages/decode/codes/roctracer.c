/* The text that roctracer and the three generations of rocprof write. Only the first generation
 * records statuses, and only those of HSA:
 *
 *     975779250929755:975779250931207 566828:566834 hsa_queue_destroy(0x7f70) = 0 :42 */
#include <ctype.h>

#include "decode/codes/reading.h"
#include "decode/codes/status.h"

static enum tw_code_source source_of(struct tw_str api)
{
    if (tw_str_starts(api, "hsa_"))
        return TW_CODE_SOURCE_HSA;
    return tw_str_starts(api, "hip") || tw_str_starts(api, "__hip") ? TW_CODE_SOURCE_HIP
                                                                    : TW_CODE_SOURCE_UNKNOWN;
}

/* Takes "first:second " off the end. */
static bool eat_last_pair(struct tw_str *s, struct tw_str *first, struct tw_str *second)
{
    if (!tw_str_ends(*s, " "))
        return false;
    s->len--;
    *second = tw_eat_last_name(s);
    if (second->len == 0 || !tw_is_digit(second->ptr[0]) || !tw_str_ends(*s, ":"))
        return false;
    s->len--;
    *first = tw_eat_last_name(s);
    return first->len && tw_is_digit(first->ptr[first->len - 1]);
}

/* Printing a string argument leaves the tracer's stream in hexadecimal. */
static bool prints_hex(struct tw_str api)
{
    static const char *const with_strings[] = {
        "hsa_isa_from_name",
        "hsa_executable_create",
        "hsa_executable_freeze",
        "hsa_executable_validate_alt",
        "hsa_executable_get_symbol",
        "hsa_executable_load_",
        "hsa_executable_global_variable_define",
        "hsa_executable_agent_global_variable_define",
        "hsa_executable_readonly_variable_define",
        "hsa_code_object_serialize",
        "hsa_code_object_deserialize",
        "hsa_code_object_get_symbol",
        NULL,
    };
    return tw_starts_with_any(api, with_strings);
}

static void read_result(struct tw_reading *r, struct tw_str rest, struct tw_code_event *call)
{
    struct tw_str result = tw_eat_name(&rest);
    if (!tw_call_has_status(call->api) || tw_str_is(result, "void")) {
        call->type = TW_CODE_TYPE_NO_STATUS;
        return;
    }
    bool hex = prints_hex(call->api);
    uint64_t as_hex, value, id;
    bool is_hex = hex && tw_str_to_hex(result, &as_hex);
    bool is_decimal = tw_str_to_u64(result, &value);
    if (is_hex && (!is_decimal || tw_status_name(call->source, (int64_t)as_hex).len))
        value = as_hex;
    else if (!is_decimal)
        return;
    tw_status_from_value(call, (int64_t)value, r->scratch);
    if (call->type == TW_CODE_TYPE_FAILURE)
        call->text = tw_str_trim(r->line->text);
    if (tw_eat(&rest, " :") && (hex ? tw_eat_hex(&rest, &id) : tw_eat_u64(&rest, &id))) {
        call->sequence = (int64_t)id;
        call->has_sequence = true;
    }
}

bool tw_read_roctracer(struct tw_reading *r)
{
    struct tw_str rest = r->line->text;
    struct tw_str before, pid, thread, begin, end;
    while (tw_str_cut(rest, "(", &before, &rest)) {
        struct tw_str api = tw_eat_last_name(&before);
        enum tw_code_source source = source_of(api);
        if (!source || !eat_last_pair(&before, &pid, &thread) ||
            !eat_last_pair(&before, &begin, &end))
            continue;

        struct tw_code_event call = tw_reading_event(r, TW_CODE_TYPE_CUT, source);
        call.api = api;
        call.thread = thread;
        tw_code_set_pid(&call, pid);
        size_t result = tw_str_find_last(rest, ") = ");
        if (source == TW_CODE_SOURCE_HIP)
            call.type = TW_CODE_TYPE_UNRECORDED;
        else if (result != TW_NOT_FOUND)
            read_result(r, tw_str_skip(rest, result + strlen(") = ")), &call);
        tw_reading_add(r, &call);
        return true;
    }
    return false;
}

static bool is_domain(struct tw_str name)
{
    return (tw_str_starts(name, "HIP_") || tw_str_starts(name, "HSA_")) &&
           (tw_str_ends(name, "_API") || tw_str_ends(name, "_API_EXT"));
}

/* As hipMalloc is, and neither hip nor hipblas. */
static bool is_function(struct tw_str name)
{
    struct tw_str rest = name;
    return source_of(name) && (!tw_eat(&rest, "hip") || (rest.len && isupper((uint8_t)*rest.ptr)));
}

/* The function of a row of CSV that also has a domain, in any order of columns; else empty. The
 * first cell may follow any prefix. */
static struct tw_str function_in_row(struct tw_str row)
{
    struct tw_str function = {0};
    bool has_domain = false;
    for (bool first = true; row.len && !(has_domain && function.len); first = false) {
        struct tw_str cell = tw_up_to_any(row, ",;\t");
        row = tw_str_skip(row, cell.len + 1);
        cell = tw_without_trailing(cell, "\" ");
        struct tw_str name = tw_eat_last_name(&cell);
        has_domain |= is_domain(name);
        if (is_function(name) && (first || !tw_without_trailing(cell, "\" ").len))
            function = name;
    }
    return has_domain ? function : TW_STR("");
}

/* rocprofv2's "Domain(HIP_API_DOMAIN), Function(hipMalloc)" and rocprofv3's CSV row
 * "HIP_RUNTIME_API","hipMalloc", which a spreadsheet may have saved with other punctuation. */
bool tw_read_rocprof_table(struct tw_reading *r)
{
    struct tw_str text = r->line->text;
    struct tw_str api = tw_name_after(text, "), Function(");
    if (api.len == 0 && tw_str_contains(text, "_API"))
        api = function_in_row(text);
    if (!source_of(api))
        return false;
    struct tw_code_event call = tw_reading_event(r, TW_CODE_TYPE_UNRECORDED, source_of(api));
    call.api = api;
    tw_reading_add(r, &call);
    return true;
}
