/* What PyTorch and NCCL print when CUDA or HIP fails. They give a status by its description. */
#include "decode/codes/reading.h"
#include "decode/codes/status.h"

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

/* False for what is no description: source code in a traceback, or a report of success. */
static bool read_description(struct tw_str text, struct tw_code_event *fault)
{
    if (tw_str_contains(text, "\" in ") || tw_str_contains(text, "' in "))
        return false;
    for (size_t i = 0; i < TW_LEN(descriptions); i++) {
        const struct description *known = &descriptions[i];
        if (!tw_str_starts(text, known->text))
            continue;
        fault->value = known->value;
        fault->has_value = true;
        fault->code = tw_status_name(fault->source, known->value);
        if (fault->code.len == 0)
            fault->code = tw_str_of(known->cuda_name);
        return true;
    }
    fault->code = tw_str_trim(tw_up_to_any(text, ".,:;'\"`()[]{}%\\"));
    tw_str_cut(fault->code, " when calling", &fault->code, NULL);
    return fault->code.len && tw_is_name_char(fault->code.ptr[0]) &&
           !tw_str_is_nocase(fault->code, "no error") && !tw_str_is(fault->code, "0") &&
           !tw_str_ends(fault->code, "Success");
}

bool tw_read_cuda(struct tw_reading *r)
{
    static const struct {
        const char *label, *start; /* the description follows `start` */
        enum tw_code_source source;
    } shapes[] = {
        {"CUDA error: ", ": ", TW_CODE_SOURCE_CUDA},
        {"CUDA out of memory", " ", TW_CODE_SOURCE_CUDA},
        {"NCCL WARN Cuda failure", "'", TW_CODE_SOURCE_CUDA},
        {"HIP error: ", ": ", TW_CODE_SOURCE_HIP},
        {"HIP out of memory", " ", TW_CODE_SOURCE_HIP},
    };
    for (size_t i = 0; i < TW_LEN(shapes); i++) {
        struct tw_str rest =
            tw_str_skip(r->line->text, tw_str_find(r->line->text, shapes[i].label));
        if (!tw_eat_past(&rest, shapes[i].start))
            continue;
        struct tw_code_event fault = tw_reading_event(r, TW_CODE_TYPE_FAULT, shapes[i].source);
        if (read_description(rest, &fault)) {
            tw_reading_add(r, &fault);
            return true;
        }
    }
    return false;
}

bool tw_read_nccl(struct tw_reading *r)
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
