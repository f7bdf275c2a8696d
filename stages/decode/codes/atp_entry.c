#include "decode/codes/atp_entry.h"

#include "decode/codes/scan.h"
#include "decode/codes/status.h"

#define NO_HANDLE SIZE_MAX

/* The HSA calls that come in pairs, each with the index of its handle among the arguments. */
static const struct pair {
    const char *object, *create;
    size_t created;
    const char *release;
    size_t released;
} pairs[] = {
    {"runtime", "hsa_init", NO_HANDLE, "hsa_shut_down", NO_HANDLE},
    {"queue", "hsa_queue_create", 7, "hsa_queue_destroy", 0},
    {"queue", "hsa_soft_queue_create", 5, "hsa_queue_destroy", 0},
    {"signal", "hsa_signal_create", 3, "hsa_signal_destroy", 0},
    {"executable", "hsa_executable_create", 3, "hsa_executable_destroy", 0},
    {"program", "hsa_ext_program_create", 4, "hsa_ext_program_destroy", 0},
    {"image", "hsa_ext_image_create", 4, "hsa_ext_image_destroy", 1},
    {"sampler", "hsa_ext_sampler_create", 2, "hsa_ext_sampler_destroy", 1},
    {"registration", "hsa_memory_register", 0, "hsa_memory_deregister", 0},
    {"allocation", "hsa_memory_allocate", 2, "hsa_memory_free", 0},
    {"allocation", "hsa_amd_memory_pool_allocate", 3, "hsa_amd_memory_pool_free", 0},
    {"lock", "hsa_amd_memory_lock", 0, "hsa_amd_memory_unlock", 0},
    {"mapping", "hsa_amd_interop_map_buffer", 5, "hsa_amd_interop_unmap_buffer", 0},
    {"attachment", "hsa_amd_ipc_memory_attach", 4, "hsa_amd_ipc_memory_detach", 0},
};

static const struct pair *pair_of(struct tw_str api)
{
    for (size_t i = 0; i < TW_LEN(pairs); i++)
        if (tw_str_is(api, pairs[i].create) || tw_str_is(api, pairs[i].release))
            return &pairs[i];
    return NULL;
}

/* The ; of &nbsp; and its like separates nothing. No call with a handle has a string before it. */
static struct tw_str eat_argument(struct tw_str *arguments)
{
    struct tw_str whole = *arguments;
    struct tw_str part;
    do
        part = tw_eat_field(arguments, ';');
    while (arguments->len && (tw_str_ends(part, "&nbsp") || tw_str_ends(part, "&comma") ||
                              tw_str_ends(part, "&#64")));
    return tw_str_take(whole, (size_t)(part.ptr - whole.ptr) + part.len);
}

/* Takes it off the end. */
static struct tw_str eat_last_argument(struct tw_str *arguments)
{
    size_t separator = tw_str_find_last(*arguments, ";");
    struct tw_str last = tw_str_skip(*arguments, separator == TW_NOT_FOUND ? 0 : separator + 1);
    arguments->len = separator == TW_NOT_FOUND ? 0 : separator;
    return tw_str_trim(last);
}

/* A handle is the same whether it is shown behind a pointer, [x], or as a structure, {x}. */
static struct tw_str unwrapped(struct tw_str value)
{
    value = tw_without_trailing(tw_str_trim(value), "]}");
    while (tw_eat(&value, "[") || tw_eat(&value, "{") || tw_eat(&value, "handle="))
        continue;
    return value;
}

static void use_handle(struct tw_code_event *call, enum tw_effect effect, const char *object,
                       struct tw_str id)
{
    call->has_handle = id.len && !tw_str_is(id, "NULL");
    call->handle = (struct tw_handle_use){effect, tw_str_of(object), id};
}

static void read_hsa_handle(struct tw_str arguments, struct tw_str excluded,
                            struct tw_code_event *call)
{
    const struct pair *pair = pair_of(call->api);
    if (!pair || tw_str_contains(excluded, pair->release))
        return;
    bool creates = tw_str_is(call->api, pair->create);
    size_t index = creates ? pair->created : pair->released;
    struct tw_str id = TW_STR("hsa");
    if (index != NO_HANDLE) {
        for (size_t i = 0; i <= index; i++)
            id = arguments.len ? eat_argument(&arguments) : TW_STR("");
        tw_eat_past(&id, "=");
    }
    use_handle(call, creates ? TW_EFFECT_CREATE : TW_EFFECT_RELEASE, pair->object, unwrapped(id));
}

/* Such an OpenCL call has its status in its last argument. */
static bool returns_object(struct tw_str api)
{
    static const char *const exceptions[] = {"clCreateKernelsInProgram", "clCreateSubDevices",
                                             NULL};
    static const char *const usual[] = {"clCreate",      "clEnqueueMapBuffer", "clEnqueueMapImage",
                                        "clLinkProgram", "clCloneKernel",      NULL};
    return tw_starts_with_any(api, usual) && !tw_starts_with_any(api, exceptions);
}

/* `arguments` has lost the status. */
static void read_opencl_handle(struct tw_str result, struct tw_str arguments,
                               struct tw_str excluded, struct tw_code_event *call)
{
    if (tw_str_contains(excluded, "clRelease"))
        return;
    if (tw_str_starts(call->api, "clEnqueue")) {
        struct tw_str event = eat_last_argument(&arguments);
        if (tw_str_starts(event, "[") && !tw_str_is(call->api, "clEnqueueWaitForEvents"))
            use_handle(call, TW_EFFECT_CREATE, "object", unwrapped(event));
    } else if (returns_object(call->api)) {
        use_handle(call, TW_EFFECT_CREATE, "object", result);
    } else if (tw_str_starts(call->api, "clRetain")) {
        use_handle(call, TW_EFFECT_RETAIN, "object", unwrapped(arguments));
    } else if (tw_str_starts(call->api, "clRelease")) {
        use_handle(call, TW_EFFECT_RELEASE, "object", unwrapped(arguments));
    }
}

bool tw_atp_uses_handles(struct tw_str api)
{
    static const char *const opencl[] = {"clEnqueue", "clRetain", "clRelease", NULL};
    return pair_of(api) || returns_object(api) || tw_starts_with_any(api, opencl);
}

/* The tracer writes a number where it had no name. */
static void read_status(struct tw_str status, struct tw_code_event *call, struct tw_arena *arena)
{
    int64_t value;
    if (status.len == 0 || tw_str_is(status, "NULL") || !tw_call_has_status(call->api))
        call->type = TW_CODE_TYPE_NO_STATUS;
    else if (tw_eat_i64(&status, &value))
        tw_status_from_value(call, value, arena);
    else
        tw_status_from_name(call, tw_eat_name(&status));
}

void tw_atp_read_entry(struct tw_str entry, struct tw_str excluded, struct tw_code_event *call,
                       struct tw_arena *arena)
{
    struct tw_str head = entry, arguments = {0}, result = {0};
    tw_str_cut(entry, "(", &head, &arguments);
    tw_str_cut(head, "=", &result, &head);
    result = tw_str_trim(result);
    call->api = tw_str_trim(head);
    if (!tw_str_ends(arguments, ")"))
        return;
    arguments = tw_str_trim(tw_str_take(arguments, arguments.len - 1));

    bool is_opencl = call->source == TW_CODE_SOURCE_OPENCL;
    bool in_argument = is_opencl && returns_object(call->api);
    read_status(in_argument ? unwrapped(eat_last_argument(&arguments)) : result, call, arena);
    if (call->type == TW_CODE_TYPE_FAILURE)
        call->text = entry;
    else if (is_opencl)
        read_opencl_handle(result, arguments, excluded, call);
    else
        read_hsa_handle(arguments, excluded, call);
}
