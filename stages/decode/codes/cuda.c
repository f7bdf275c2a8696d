/* What libraries print when CUDA or HIP fails. They give a status by its description. */
#include "base/utf8.h"
#include "decode/codes/reading.h"
#include "decode/codes/status.h"

/* From a label on. What comes later in the line is about something else. */
#define LONGEST_REPORT_BYTES 512

/* HIP numbers its statuses as CUDA does, and describes most of them in the same words. */
static const struct description {
    const char *text;
    int value;
    const char *cuda_name;
} descriptions[] = {
    {"invalid argument", 1, "cudaErrorInvalidValue"},
    {"out of memory", 2, "cudaErrorMemoryAllocation"},
    {"initialization error", 3, "cudaErrorInitializationError"},
    {"driver shutting down", 4, "cudaErrorCudartUnloading"},
    {"invalid configuration argument", 9, "cudaErrorInvalidConfiguration"},
    {"CUDA driver version is insufficient", 35, "cudaErrorInsufficientDriver"},
    {"CUDA-capable device(s) is/are busy", 46, "cudaErrorDevicesUnavailable"},
    {"all CUDA-capable devices are busy", 46, "cudaErrorDevicesUnavailable"},
    {"invalid device function", 98, "cudaErrorInvalidDeviceFunction"},
    {"no CUDA-capable device is detected", 100, "cudaErrorNoDevice"},
    {"no ROCm-capable device is detected", 100, "cudaErrorNoDevice"},
    {"invalid device ordinal", 101, "cudaErrorInvalidDevice"},
    {"device kernel image is invalid", 200, "cudaErrorInvalidKernelImage"},
    {"no kernel image is available", 209, "cudaErrorNoKernelImageForDevice"},
    {"uncorrectable ECC error", 214, "cudaErrorECCUncorrectable"},
    {"uncorrectable NVLink error", 220, "cudaErrorNvlinkUncorrectable"},
    {"the provided PTX was compiled with an unsupported", 222, "cudaErrorUnsupportedPtxVersion"},
    {"Invalid access of peer GPU memory", 226, "cudaErrorContained"},
    {"shared object initialization failed", 303, "cudaErrorSharedObjectInitFailed"},
    {"the operation cannot be performed in the present state", 401, "cudaErrorIllegalState"},
    {"an illegal memory access", 700, "cudaErrorIllegalAddress"},
    {"too many resources requested for launch", 701, "cudaErrorLaunchOutOfResources"},
    {"the launch timed out", 702, "cudaErrorLaunchTimeout"},
    {"peer access is already enabled", 704, "cudaErrorPeerAccessAlreadyEnabled"},
    {"device-side assert triggered", 710, "cudaErrorAssert"},
    {"an illegal instruction", 715, "cudaErrorIllegalInstruction"},
    {"misaligned address", 716, "cudaErrorMisalignedAddress"},
    {"unspecified launch failure", 719, "cudaErrorLaunchFailure"},
    {"system not yet initialized", 802, "cudaErrorSystemNotReady"},
    {"system has unsupported display driver", 803, "cudaErrorSystemDriverMismatch"},
    {"unknown error", 999, "cudaErrorUnknown"},
};

/* A traceback shows source code, such as `if "CUDA out of memory" in str(error)`. */
static bool is_source_code(struct tw_str text)
{
    struct tw_str after_quote = tw_str_skip(text, tw_up_to_any(text, "\"'").len + 1);
    return tw_str_starts(after_quote, " in ") || tw_str_starts(after_quote, " not in ");
}

static void set_status(struct tw_code_event *fault, const struct description *known)
{
    fault->value = known->value;
    fault->has_value = true;
    fault->code = tw_status_name(fault->source, known->value);
    if (fault->code.len == 0)
        fault->code = tw_str_of(known->cuda_name);
}

static bool read_known_description(struct tw_str text, struct tw_code_event *fault)
{
    for (size_t i = 0; i < TW_LEN(descriptions); i++)
        if (tw_str_starts(text, descriptions[i].text)) {
            set_status(fault, &descriptions[i]);
            return true;
        }
    return false;
}

/* Each library puts words of its own first: a number, a name, a place in the source. */
static bool find_known_description(struct tw_str text, struct tw_code_event *fault)
{
    const char *const separators = ":'\"(";
    while (!read_known_description(text, fault)) {
        text = tw_str_skip(text, tw_up_to_any(text, separators).len + 1);
        tw_eat_spaces(&text);
        if (text.len == 0)
            return false;
    }
    return true;
}

static bool means_success(struct tw_str words)
{
    static const char *const successes[] = {"0",       "no error",    "none",
                                            "success", "cudaSuccess", "hipSuccess"};
    for (size_t i = 0; i < TW_LEN(successes); i++)
        if (tw_str_is_nocase(words, successes[i]))
            return true;
    return tw_str_ends(words, "_SUCCESS");
}

/* A number, a name or other words. False for a format string, and for a report of success. */
static bool read_other_description(struct tw_str text, struct tw_code_event *fault)
{
    fault->code = tw_str_trim(tw_up_to_any(text, ".,:;'\"`()[]{}%\\"));
    tw_str_cut(fault->code, " when calling", &fault->code, NULL);
    uint64_t value;
    if (tw_str_to_u64(fault->code, &value))
        for (size_t i = 0; i < TW_LEN(descriptions); i++)
            if (value == (uint64_t)descriptions[i].value)
                set_status(fault, &descriptions[i]);
    return fault->code.len && tw_is_name_char(fault->code.ptr[0]) && !means_success(fault->code);
}

/* Where there is a `start`, what follows it is a description, known or not. Any other label counts
 * only with a known one somewhere after it. Each label needs a trigger in recogniser.c. */
static const struct shape {
    const char *label, *start;
    enum tw_code_source source;
} shapes[] = {
    {"CUDA error: ", ": ", TW_CODE_SOURCE_CUDA},
    {"CUDA out of memory", " ", TW_CODE_SOURCE_CUDA},
    {"NCCL WARN Cuda failure", "'", TW_CODE_SOURCE_CUDA},
    {"HIP error: ", ": ", TW_CODE_SOURCE_HIP},
    {"HIP out of memory", " ", TW_CODE_SOURCE_HIP},
    {"CUDA error", NULL, TW_CODE_SOURCE_CUDA},
    {"CUDA Error", NULL, TW_CODE_SOURCE_CUDA},
    {"Cuda error", NULL, TW_CODE_SOURCE_CUDA},
    {"CUDA failure", NULL, TW_CODE_SOURCE_CUDA},
    {"Cuda failure", NULL, TW_CODE_SOURCE_CUDA},
    {"CUDA_ERROR_", NULL, TW_CODE_SOURCE_CUDA},
    {"cudaError", NULL, TW_CODE_SOURCE_CUDA},
    {"cuda runtime error", NULL, TW_CODE_SOURCE_CUDA},
    {"from cudaGetDeviceCount", NULL, TW_CODE_SOURCE_CUDA},
    {"Error [CUDA]", NULL, TW_CODE_SOURCE_CUDA},
    {"Error [HIP]", NULL, TW_CODE_SOURCE_HIP},
};

static bool read_shape(const struct shape *shape, struct tw_str text, struct tw_code_event *fault)
{
    text = tw_utf8_take(tw_str_skip(text, tw_str_find(text, shape->label)), LONGEST_REPORT_BYTES);
    if (text.len == 0 || (shape->start && !tw_eat_past(&text, shape->start)) ||
        is_source_code(text))
        return false;
    return find_known_description(text, fault) ||
           (shape->start && read_other_description(text, fault));
}

bool tw_read_cuda(struct tw_reading *r)
{
    /* TensorFlow and JAX say so while they look for the largest pool that fits. */
    if (tw_str_contains(r->line->text, "from device: CUDA_ERROR_OUT_OF_MEMORY"))
        return false;
    for (size_t i = 0; i < TW_LEN(shapes); i++) {
        struct tw_code_event fault = tw_reading_event(r, TW_CODE_TYPE_FAULT, shapes[i].source);
        if (read_shape(&shapes[i], r->line->text, &fault)) {
            tw_reading_add(r, &fault);
            return true;
        }
    }
    return false;
}

/* PyTorch explains each status in a line of its own. ncclUnhandledCudaError is left out, since the
 * CUDA status that follows it says more. Each needs a trigger in recogniser.c. */
static bool read_nccl_status(struct tw_reading *r)
{
    static const char *const explanations[] = {
        "ncclRemoteError: A call failed",     "ncclSystemError: System call",
        "ncclInternalError: Internal check",  "ncclInvalidUsage: This usually",
        "ncclInvalidArgument: Invalid value",
    };
    for (size_t i = 0; i < TW_LEN(explanations); i++) {
        if (tw_str_contains(r->line->text, explanations[i])) {
            struct tw_code_event fault =
                tw_reading_event(r, TW_CODE_TYPE_FAULT, TW_CODE_SOURCE_NCCL);
            fault.code = tw_up_to_any(tw_str_of(explanations[i]), ":");
            tw_reading_fact(r, &fault, "rank", tw_name_after(r->line->text, "[rank"));
            tw_reading_add(r, &fault);
            return true;
        }
    }
    return false;
}

static bool read_nccl_timeout(struct tw_reading *r)
{
    struct tw_str before, work;
    if (!tw_str_cut(r->line->text, "Watchdog caught collective operation timeout", &before, &work))
        return false;
    struct tw_str rank = tw_str_skip(before, tw_str_find_last(before, "Rank "));
    rank = tw_name_after(rank, "Rank ");
    struct tw_str number = tw_name_after(work, "SeqNum=");

    struct tw_code_event fault = tw_reading_event(r, TW_CODE_TYPE_FAULT, TW_CODE_SOURCE_NCCL);
    fault.code = TW_STR("watchdog timeout");
    fault.episode = tw_arena_printf(r->scratch, "%.*s/%.*s", TW_STR_ARG(rank), TW_STR_ARG(number));
    tw_reading_fact(r, &fault, "rank", rank);
    tw_reading_fact(r, &fault, "collective", number);
    tw_reading_fact(r, &fault, "operation", tw_name_after(work, "OpType="));
    tw_reading_fact(r, &fault, "timeout_ms", tw_name_after(work, "Timeout(ms)="));
    tw_reading_add(r, &fault);
    return true;
}

bool tw_read_nccl(struct tw_reading *r)
{
    return read_nccl_timeout(r) || read_nccl_status(r);
}
