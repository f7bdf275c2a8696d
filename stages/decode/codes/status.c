#include "decode/codes/status.h"

#include <inttypes.h>

#include "decode/codes/scan.h"

struct status {
    int32_t value;
    struct tw_str name;
};

/* clang-format off */
#define STATUS(value, name) {value, {#name, sizeof #name - 1}}
/* clang-format on */

/* The older names of four values come last, so that a number gets the current one. */
static const struct status hip[] = {
    STATUS(0, hipSuccess),
    STATUS(1, hipErrorInvalidValue),
    STATUS(2, hipErrorOutOfMemory),
    STATUS(3, hipErrorNotInitialized),
    STATUS(4, hipErrorDeinitialized),
    STATUS(5, hipErrorProfilerDisabled),
    STATUS(6, hipErrorProfilerNotInitialized),
    STATUS(7, hipErrorProfilerAlreadyStarted),
    STATUS(8, hipErrorProfilerAlreadyStopped),
    STATUS(9, hipErrorInvalidConfiguration),
    STATUS(12, hipErrorInvalidPitchValue),
    STATUS(13, hipErrorInvalidSymbol),
    STATUS(17, hipErrorInvalidDevicePointer),
    STATUS(21, hipErrorInvalidMemcpyDirection),
    STATUS(35, hipErrorInsufficientDriver),
    STATUS(52, hipErrorMissingConfiguration),
    STATUS(53, hipErrorPriorLaunchFailure),
    STATUS(98, hipErrorInvalidDeviceFunction),
    STATUS(100, hipErrorNoDevice),
    STATUS(101, hipErrorInvalidDevice),
    STATUS(200, hipErrorInvalidImage),
    STATUS(201, hipErrorInvalidContext),
    STATUS(202, hipErrorContextAlreadyCurrent),
    STATUS(205, hipErrorMapFailed),
    STATUS(206, hipErrorUnmapFailed),
    STATUS(207, hipErrorArrayIsMapped),
    STATUS(208, hipErrorAlreadyMapped),
    STATUS(209, hipErrorNoBinaryForGpu),
    STATUS(210, hipErrorAlreadyAcquired),
    STATUS(211, hipErrorNotMapped),
    STATUS(212, hipErrorNotMappedAsArray),
    STATUS(213, hipErrorNotMappedAsPointer),
    STATUS(214, hipErrorECCNotCorrectable),
    STATUS(215, hipErrorUnsupportedLimit),
    STATUS(216, hipErrorContextAlreadyInUse),
    STATUS(217, hipErrorPeerAccessUnsupported),
    STATUS(218, hipErrorInvalidKernelFile),
    STATUS(219, hipErrorInvalidGraphicsContext),
    STATUS(300, hipErrorInvalidSource),
    STATUS(301, hipErrorFileNotFound),
    STATUS(302, hipErrorSharedObjectSymbolNotFound),
    STATUS(303, hipErrorSharedObjectInitFailed),
    STATUS(304, hipErrorOperatingSystem),
    STATUS(400, hipErrorInvalidHandle),
    STATUS(401, hipErrorIllegalState),
    STATUS(500, hipErrorNotFound),
    STATUS(600, hipErrorNotReady),
    STATUS(700, hipErrorIllegalAddress),
    STATUS(701, hipErrorLaunchOutOfResources),
    STATUS(702, hipErrorLaunchTimeOut),
    STATUS(704, hipErrorPeerAccessAlreadyEnabled),
    STATUS(705, hipErrorPeerAccessNotEnabled),
    STATUS(708, hipErrorSetOnActiveProcess),
    STATUS(709, hipErrorContextIsDestroyed),
    STATUS(710, hipErrorAssert),
    STATUS(712, hipErrorHostMemoryAlreadyRegistered),
    STATUS(713, hipErrorHostMemoryNotRegistered),
    STATUS(719, hipErrorLaunchFailure),
    STATUS(720, hipErrorCooperativeLaunchTooLarge),
    STATUS(801, hipErrorNotSupported),
    STATUS(900, hipErrorStreamCaptureUnsupported),
    STATUS(901, hipErrorStreamCaptureInvalidated),
    STATUS(902, hipErrorStreamCaptureMerge),
    STATUS(903, hipErrorStreamCaptureUnmatched),
    STATUS(904, hipErrorStreamCaptureUnjoined),
    STATUS(905, hipErrorStreamCaptureIsolation),
    STATUS(906, hipErrorStreamCaptureImplicit),
    STATUS(907, hipErrorCapturedEvent),
    STATUS(908, hipErrorStreamCaptureWrongThread),
    STATUS(910, hipErrorGraphExecUpdateFailure),
    STATUS(911, hipErrorInvalidChannelDescriptor),
    STATUS(912, hipErrorInvalidTexture),
    STATUS(914, hipErrorInvalidResourceType),
    STATUS(915, hipErrorInvalidResourceConfiguration),
    STATUS(916, hipErrorStreamDetached),
    STATUS(999, hipErrorUnknown),
    STATUS(1052, hipErrorRuntimeMemory),
    STATUS(1053, hipErrorRuntimeOther),
    STATUS(2, hipErrorMemoryAllocation),
    STATUS(3, hipErrorInitializationError),
    STATUS(205, hipErrorMapBufferObjectFailed),
    STATUS(400, hipErrorInvalidResourceHandle),
};

static const struct status hsa[] = {
    STATUS(0, HSA_STATUS_SUCCESS),
    STATUS(1, HSA_STATUS_INFO_BREAK),
    STATUS(40, HSA_STATUS_ERROR_INVALID_MEMORY_POOL),
    STATUS(41, HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION),
    STATUS(42, HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION),
    STATUS(43, HSA_STATUS_ERROR_MEMORY_FAULT),
    STATUS(44, HSA_STATUS_CU_MASK_REDUCED),
    STATUS(45, HSA_STATUS_ERROR_OUT_OF_REGISTERS),
    STATUS(46, HSA_STATUS_ERROR_RESOURCE_BUSY),
    STATUS(47, HSA_STATUS_ERROR_NOT_SUPPORTED),
    STATUS(0x1000, HSA_STATUS_ERROR),
    STATUS(0x1001, HSA_STATUS_ERROR_INVALID_ARGUMENT),
    STATUS(0x1002, HSA_STATUS_ERROR_INVALID_QUEUE_CREATION),
    STATUS(0x1003, HSA_STATUS_ERROR_INVALID_ALLOCATION),
    STATUS(0x1004, HSA_STATUS_ERROR_INVALID_AGENT),
    STATUS(0x1005, HSA_STATUS_ERROR_INVALID_REGION),
    STATUS(0x1006, HSA_STATUS_ERROR_INVALID_SIGNAL),
    STATUS(0x1007, HSA_STATUS_ERROR_INVALID_QUEUE),
    STATUS(0x1008, HSA_STATUS_ERROR_OUT_OF_RESOURCES),
    STATUS(0x1009, HSA_STATUS_ERROR_INVALID_PACKET_FORMAT),
    STATUS(0x100A, HSA_STATUS_ERROR_RESOURCE_FREE),
    STATUS(0x100B, HSA_STATUS_ERROR_NOT_INITIALIZED),
    STATUS(0x100C, HSA_STATUS_ERROR_REFCOUNT_OVERFLOW),
    STATUS(0x100D, HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS),
    STATUS(0x100E, HSA_STATUS_ERROR_INVALID_INDEX),
    STATUS(0x100F, HSA_STATUS_ERROR_INVALID_ISA),
    STATUS(0x1010, HSA_STATUS_ERROR_INVALID_CODE_OBJECT),
    STATUS(0x1011, HSA_STATUS_ERROR_INVALID_EXECUTABLE),
    STATUS(0x1012, HSA_STATUS_ERROR_FROZEN_EXECUTABLE),
    STATUS(0x1013, HSA_STATUS_ERROR_INVALID_SYMBOL_NAME),
    STATUS(0x1014, HSA_STATUS_ERROR_VARIABLE_ALREADY_DEFINED),
    STATUS(0x1015, HSA_STATUS_ERROR_VARIABLE_UNDEFINED),
    STATUS(0x1016, HSA_STATUS_ERROR_EXCEPTION),
    STATUS(0x1017, HSA_STATUS_ERROR_INVALID_ISA_NAME),
    STATUS(0x1018, HSA_STATUS_ERROR_INVALID_CODE_SYMBOL),
    STATUS(0x1019, HSA_STATUS_ERROR_INVALID_EXECUTABLE_SYMBOL),
    STATUS(0x1020, HSA_STATUS_ERROR_INVALID_FILE),
    STATUS(0x1021, HSA_STATUS_ERROR_INVALID_CODE_OBJECT_READER),
    STATUS(0x1022, HSA_STATUS_ERROR_INVALID_CACHE),
    STATUS(0x1023, HSA_STATUS_ERROR_INVALID_WAVEFRONT),
    STATUS(0x1024, HSA_STATUS_ERROR_INVALID_SIGNAL_GROUP),
    STATUS(0x1025, HSA_STATUS_ERROR_INVALID_RUNTIME_STATE),
    STATUS(0x1026, HSA_STATUS_ERROR_FATAL),
    STATUS(0x2000, HSA_EXT_STATUS_ERROR_INVALID_PROGRAM),
    STATUS(0x2001, HSA_EXT_STATUS_ERROR_INVALID_MODULE),
    STATUS(0x2002, HSA_EXT_STATUS_ERROR_INCOMPATIBLE_MODULE),
    STATUS(0x2003, HSA_EXT_STATUS_ERROR_MODULE_ALREADY_INCLUDED),
    STATUS(0x2004, HSA_EXT_STATUS_ERROR_SYMBOL_MISMATCH),
    STATUS(0x2005, HSA_EXT_STATUS_ERROR_FINALIZATION_FAILED),
    STATUS(0x2006, HSA_EXT_STATUS_ERROR_DIRECTIVE_MISMATCH),
    STATUS(0x3000, HSA_EXT_STATUS_ERROR_IMAGE_FORMAT_UNSUPPORTED),
    STATUS(0x3001, HSA_EXT_STATUS_ERROR_IMAGE_SIZE_UNSUPPORTED),
    STATUS(0x3002, HSA_EXT_STATUS_ERROR_IMAGE_PITCH_UNSUPPORTED),
    STATUS(0x3003, HSA_EXT_STATUS_ERROR_SAMPLER_DESCRIPTOR_UNSUPPORTED),
};

static const struct status opencl[] = {
    STATUS(0, CL_SUCCESS),
    STATUS(-1, CL_DEVICE_NOT_FOUND),
    STATUS(-2, CL_DEVICE_NOT_AVAILABLE),
    STATUS(-3, CL_COMPILER_NOT_AVAILABLE),
    STATUS(-4, CL_MEM_OBJECT_ALLOCATION_FAILURE),
    STATUS(-5, CL_OUT_OF_RESOURCES),
    STATUS(-6, CL_OUT_OF_HOST_MEMORY),
    STATUS(-7, CL_PROFILING_INFO_NOT_AVAILABLE),
    STATUS(-8, CL_MEM_COPY_OVERLAP),
    STATUS(-9, CL_IMAGE_FORMAT_MISMATCH),
    STATUS(-10, CL_IMAGE_FORMAT_NOT_SUPPORTED),
    STATUS(-11, CL_BUILD_PROGRAM_FAILURE),
    STATUS(-12, CL_MAP_FAILURE),
    STATUS(-13, CL_MISALIGNED_SUB_BUFFER_OFFSET),
    STATUS(-14, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
    STATUS(-15, CL_COMPILE_PROGRAM_FAILURE),
    STATUS(-16, CL_LINKER_NOT_AVAILABLE),
    STATUS(-17, CL_LINK_PROGRAM_FAILURE),
    STATUS(-18, CL_DEVICE_PARTITION_FAILED),
    STATUS(-19, CL_KERNEL_ARG_INFO_NOT_AVAILABLE),
    STATUS(-30, CL_INVALID_VALUE),
    STATUS(-31, CL_INVALID_DEVICE_TYPE),
    STATUS(-32, CL_INVALID_PLATFORM),
    STATUS(-33, CL_INVALID_DEVICE),
    STATUS(-34, CL_INVALID_CONTEXT),
    STATUS(-35, CL_INVALID_QUEUE_PROPERTIES),
    STATUS(-36, CL_INVALID_COMMAND_QUEUE),
    STATUS(-37, CL_INVALID_HOST_PTR),
    STATUS(-38, CL_INVALID_MEM_OBJECT),
    STATUS(-39, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR),
    STATUS(-40, CL_INVALID_IMAGE_SIZE),
    STATUS(-41, CL_INVALID_SAMPLER),
    STATUS(-42, CL_INVALID_BINARY),
    STATUS(-43, CL_INVALID_BUILD_OPTIONS),
    STATUS(-44, CL_INVALID_PROGRAM),
    STATUS(-45, CL_INVALID_PROGRAM_EXECUTABLE),
    STATUS(-46, CL_INVALID_KERNEL_NAME),
    STATUS(-47, CL_INVALID_KERNEL_DEFINITION),
    STATUS(-48, CL_INVALID_KERNEL),
    STATUS(-49, CL_INVALID_ARG_INDEX),
    STATUS(-50, CL_INVALID_ARG_VALUE),
    STATUS(-51, CL_INVALID_ARG_SIZE),
    STATUS(-52, CL_INVALID_KERNEL_ARGS),
    STATUS(-53, CL_INVALID_WORK_DIMENSION),
    STATUS(-54, CL_INVALID_WORK_GROUP_SIZE),
    STATUS(-55, CL_INVALID_WORK_ITEM_SIZE),
    STATUS(-56, CL_INVALID_GLOBAL_OFFSET),
    STATUS(-57, CL_INVALID_EVENT_WAIT_LIST),
    STATUS(-58, CL_INVALID_EVENT),
    STATUS(-59, CL_INVALID_OPERATION),
    STATUS(-60, CL_INVALID_GL_OBJECT),
    STATUS(-61, CL_INVALID_BUFFER_SIZE),
    STATUS(-62, CL_INVALID_MIP_LEVEL),
    STATUS(-63, CL_INVALID_GLOBAL_WORK_SIZE),
    STATUS(-64, CL_INVALID_PROPERTY),
    STATUS(-65, CL_INVALID_IMAGE_DESCRIPTOR),
    STATUS(-66, CL_INVALID_COMPILER_OPTIONS),
    STATUS(-67, CL_INVALID_LINKER_OPTIONS),
    STATUS(-68, CL_INVALID_DEVICE_PARTITION_COUNT),
    STATUS(-69, CL_INVALID_PIPE_SIZE),
    STATUS(-70, CL_INVALID_DEVICE_QUEUE),
    STATUS(-71, CL_INVALID_SPEC_ID),
    STATUS(-72, CL_MAX_SIZE_RESTRICTION_EXCEEDED),
};

static const struct family {
    const struct status *items;
    size_t len;
} families[TW_CODE_SOURCE_SYMBOL_COUNT] = {
    [TW_CODE_SOURCE_HIP] = {hip, TW_LEN(hip)},
    [TW_CODE_SOURCE_HSA] = {hsa, TW_LEN(hsa)},
    [TW_CODE_SOURCE_OPENCL] = {opencl, TW_LEN(opencl)},
};

struct tw_str tw_status_name(enum tw_code_source source, int64_t value)
{
    TW_VEC_EACH (status, &families[source])
        if (status->value == value)
            return status->name;
    return TW_STR("");
}

bool tw_status_is_cut(enum tw_code_source source, struct tw_str name)
{
    TW_VEC_EACH (status, &families[source])
        if (tw_str_eq(tw_str_take(status->name, name.len), name))
            return true;
    return false;
}

void tw_status_from_value(struct tw_code_event *call, int64_t value, struct tw_arena *arena)
{
    call->type = value ? TW_CODE_TYPE_FAILURE : TW_CODE_TYPE_SUCCESS;
    call->value = value;
    call->has_value = true;
    call->code = tw_status_name(call->source, value);
    if (call->code.len == 0)
        call->code = tw_arena_printf(arena, "%" PRId64, value);
}

void tw_status_from_name(struct tw_code_event *call, struct tw_str name)
{
    call->type = TW_CODE_TYPE_FAILURE;
    call->code = name;
    TW_VEC_EACH (status, &families[call->source]) {
        if (tw_str_eq(status->name, name)) {
            call->type = status->value ? TW_CODE_TYPE_FAILURE : TW_CODE_TYPE_SUCCESS;
            call->value = status->value;
            call->has_value = true;
            return;
        }
    }
}

bool tw_call_has_status(struct tw_str api)
{
    /* By prefix, since each HSA operation has a name for every memory order, old and new. */
    static const char *const after_hsa_signal[] = {
        "exchange_", "cas_",  "add_",  "subtract_", "and_",          "or_",
        "xor_",      "load_", "wait_", "store_",    "silent_store_", NULL};
    static const char *const after_hsa_queue[] = {"load_", "store_", "cas_", "add_", NULL};
    static const char *const others[] = {"hsa_amd_signal_wait_a",
                                         "hsa_ven_amd_aqlprofile_version_",
                                         "hipGetErrorString",
                                         "hipGetErrorName",
                                         "hipApiName",
                                         "hipKernelNameRef",
                                         "hipCreateChannelDesc",
                                         "hipGetStreamDeviceId",
                                         "__hipRegister",
                                         "__hipUnregister",
                                         "clSVMAlloc",
                                         "clSVMFree",
                                         "clGetExtensionFunctionAddress",
                                         NULL};
    if (tw_eat(&api, "hsa_signal_"))
        return !tw_starts_with_any(api, after_hsa_signal);
    if (tw_eat(&api, "hsa_queue_"))
        return !tw_starts_with_any(api, after_hsa_queue);
    return !tw_starts_with_any(api, others);
}
