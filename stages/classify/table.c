/* What each code means. The first row that matches decides. The classes are our judgement, drawn
 * from vendors' documents and public reports, which is why an operator can override each. */
#include "classify/rules.h"

#define HIP TW_SOURCE_BIT(TW_CODE_SOURCE_HIP)
#define HSA TW_SOURCE_BIT(TW_CODE_SOURCE_HSA)
#define OPENCL TW_SOURCE_BIT(TW_CODE_SOURCE_OPENCL)
#define CUDA TW_SOURCE_BIT(TW_CODE_SOURCE_CUDA)
#define NCCL TW_SOURCE_BIT(TW_CODE_SOURCE_NCCL)
#define ASCEND TW_SOURCE_BIT(TW_CODE_SOURCE_ASCEND)
#define XID TW_SOURCE_BIT(TW_CODE_SOURCE_XID)
#define SXID TW_SOURCE_BIT(TW_CODE_SOURCE_SXID)
#define AMDGPU TW_SOURCE_BIT(TW_CODE_SOURCE_AMDGPU)
#define AER TW_SOURCE_BIT(TW_CODE_SOURCE_AER)
#define ASCEND_DRIVER TW_SOURCE_BIT(TW_CODE_SOURCE_ASCEND_DRIVER)
#define JOB_PATTERN TW_SOURCE_BIT(TW_CODE_SOURCE_JOB_PATTERN)
#define KERNEL_PATTERN TW_SOURCE_BIT(TW_CODE_SOURCE_KERNEL_PATTERN)
#define RUNTIMES (XID - 1)
#define DRIVERS (~RUNTIMES)

#define LAST_ERROR "hip*LastError*"
#define NVLINK_5 "144|145|146|147|148|149|150"

#define DRAIN "drain"
#define RESET "reset-device"
#define REBOOT "reboot"

#define WAITING "the work has not finished yet"
#define MEMORY_FAILED "the device's memory has an uncorrectable error"
#define BAD_ADDRESS "a kernel touched memory that it does not own"
#define NO_DEVICE "no device is usable; on a GPU node it was lost, or not given to the container"
#define RESET_OR_HANG "the GPU hung or was reset, which hardware, driver or program can cause"

/* clang-format off */
static const struct tw_rule table[] = {
    /* Noise. The commonest comes first. */
    {HIP, "hipErrorNotReady", TW_CLASS_BENIGN, WAITING,
     .api = "hipEventQuery*|hipStreamQuery*|hipEventElapsedTime*"},
    {HIP, NULL, TW_CLASS_ECHO, .api = LAST_ERROR},
    {HIP, "hipErrorNotReady", TW_CLASS_BENIGN, WAITING, .api = LAST_ERROR},
    {HIP, "hipErrorPeerAccessAlreadyEnabled", TW_CLASS_BENIGN, "peer access was already on",
     .api = "hipDeviceEnablePeerAccess|hipCtxEnablePeerAccess|" LAST_ERROR},
    {HSA, "HSA_STATUS_INFO_BREAK", TW_CLASS_BENIGN, "a callback ended the iteration"},
    {HSA, "HSA_STATUS_CU_MASK_REDUCED", TW_CLASS_BENIGN, "the mask was applied in part"},
    {HIP, "hipErrorInvalidValue", TW_CLASS_PROBE, "the caller asked whether this is device memory",
     .api = "hipPointerGetAttribute*|hipDrvPointerGetAttributes"},
    {HIP, "hipErrorNotFound", TW_CLASS_PROBE, "libraries look for a kernel in each module",
     .api = "hipModuleGetFunction"},
    {HIP, "hipErrorNoBinaryForGpu", TW_CLASS_PROBE, "one module has no code for this GPU",
     .api = "init"},
    {HSA, "HSA_STATUS_ERROR_INVALID_SYMBOL_NAME", TW_CLASS_PROBE,
     "the runtime looks for optional symbols", .api = "hsa_executable_get_symbol_by_name"},
    {HSA, "HSA_STATUS_ERROR", TW_CLASS_PROBE, "the profiler asked for a time that was not kept",
     .api = "hsa_amd_profiling_get_async_copy_time"},
    {HSA, "HSA_STATUS_ERROR_INVALID_ARGUMENT", TW_CLASS_PROBE,
     "the caller asked about an optional attribute", .api = "hsa_executable_symbol_get_info"},
    {OPENCL, "CL_DEVICE_NOT_FOUND", TW_CLASS_PROBE, "the platform has no device of that type",
     .api = "clGetDeviceIDs"},

    /* Runtimes: the device. */
    {HIP | CUDA, "hipErrorECCNotCorrectable|cudaErrorECCUncorrectable", TW_CLASS_HARDWARE,
     MEMORY_FAILED, DRAIN, .sticks = true},
    {HSA, "*ECC*", TW_CLASS_HARDWARE, MEMORY_FAILED, DRAIN},
    {HIP, "HW Exception Error*", TW_CLASS_SUSPECT, RESET_OR_HANG, .of_causes = true},
    {HIP, "hipErrorLaunchFailure", TW_CLASS_APP, "the block is larger than the kernel allows",
     .after = "larger than launch bounds"},
    {HIP, "hipErrorLaunchFailure", TW_CLASS_SUSPECT, RESET_OR_HANG, .after = "HW Exception Error",
     .sticks = true},
    {HSA, "GPU Hang|Generic hang recovery|HSA_STATUS_ERROR_FATAL", TW_CLASS_SUSPECT, RESET_OR_HANG},
    {HIP | CUDA, "hipErrorLaunchTimeOut|cudaErrorLaunchTimeout", TW_CLASS_SUSPECT,
     "a kernel ran until the watchdog stopped it", .sticks = true},
    {CUDA, "cudaErrorNvlinkUncorrectable|cudaErrorContained", TW_CLASS_SUSPECT,
     "an access over NVLink failed"},
    {HIP, "hsa_init failed*", TW_CLASS_NODEVICE, NO_DEVICE, .of_causes = true},
    {HIP | CUDA, "*ErrorNoDevice|cudaErrorDevicesUnavailable", TW_CLASS_NODEVICE, NO_DEVICE},
    {HIP, "hipErrorInvalidDevice", TW_CLASS_NODEVICE, NO_DEVICE, .after = "hsa_init failed"},
    {HSA, NULL, TW_CLASS_NODEVICE, NO_DEVICE, .api = "hsa_init"},

    /* Runtimes: the job. */
    {HIP | CUDA, "*ErrorOutOfMemory|*ErrorMemoryAllocation|CU*_STATUS_ALLOC_FAILED",
     TW_CLASS_CAPACITY, "the device is out of memory"},
    {HSA | OPENCL, "*_OUT_OF_RESOURCES|CL_OUT_OF_HOST_MEMORY|CL_MEM_OBJECT_ALLOCATION_FAILURE",
     TW_CLASS_CAPACITY, "memory or another resource has run out"},
    {HIP | CUDA, "*ErrorInvalidDeviceFunction|hipErrorNoBinaryForGpu|*ErrorInvalid*Image|"
     "hipErrorInvalidKernelFile|*ErrorSharedObjectInitFailed|cudaErrorNoKernelImageForDevice",
     TW_CLASS_SETUP, "the program was not built for this GPU"},
    {HSA, "HSA_STATUS_ERROR_INVALID_ISA|HSA_STATUS_ERROR_INVALID_CODE_OBJECT", TW_CLASS_SETUP,
     "the program was not built for this GPU"},
    {HIP | CUDA, "*ErrorInsufficientDriver|cudaErrorSystem*|cudaErrorUnsupportedPtxVersion",
     TW_CLASS_SETUP, "the node's driver does not fit the runtime, or is not ready"},
    {HIP, "hipErrorIllegalState", TW_CLASS_SETUP,
     "the platform lacks what the kernel needs, such as PCIe atomics", .api = "*Launch*"},
    {HIP | CUDA, "*ErrorIllegalAddress|cudaErrorMisalignedAddress", TW_CLASS_APP, BAD_ADDRESS,
     .sticks = true},
    {HIP | CUDA, "*ErrorAssert|*ErrorLaunchFailure|cudaErrorIllegalInstruction", TW_CLASS_APP,
     "a kernel stopped on an exception or an assertion", .sticks = true},
    {HSA, "*_MEMORY_APERTURE_VIOLATION|*_MEMORY_FAULT", TW_CLASS_APP, BAD_ADDRESS},
    {HSA, NULL, TW_CLASS_APP, BAD_ADDRESS, .text = "Memory access fault"},
    {HSA, "*_ILLEGAL_INSTRUCTION|*_EXCEPTION", TW_CLASS_APP, "a kernel stopped on an exception"},
    {HSA, NULL, TW_CLASS_SUSPECT, RESET_OR_HANG, .text = "HW Exception by"},
    {HIP, "hipErrorStreamCapture*|hipErrorCapturedEvent", TW_CLASS_APP,
     "that is not allowed while a stream is captured"},
    {NCCL, "ncclInvalid*", TW_CLASS_APP, "the program used NCCL wrongly"},
    {NCCL, "nccl*Error", TW_CLASS_PEER_TIMEOUT, "this rank could not reach the others; look for a "
     "fault in the network, or on any node of the job"},
    {NCCL, NULL, TW_CLASS_PEER_TIMEOUT, "this rank waited for another; look for a fault on any "
     "node of the job"},

    /* Ascend. */
    {ASCEND, "507053|507054", TW_CLASS_HARDWARE, MEMORY_FAILED, DRAIN},
    {ASCEND, "507055", TW_CLASS_ECHO},
    {ASCEND, "507055", TW_CLASS_INFO, "the memory of another device is suspected"},
    {ASCEND, "507056", TW_CLASS_SUSPECT, "a link between devices is down"},
    {ASCEND, "507010", TW_CLASS_SUSPECT, "the device has lost its heartbeat"},
    {ASCEND, "507033", TW_CLASS_NODEVICE, NO_DEVICE},
    {ASCEND, "207001", TW_CLASS_CAPACITY, "the device is out of memory"},
    {ASCEND, "*exception", TW_CLASS_HARDWARE, MEMORY_FAILED, DRAIN,
     .text = " ECC| ecc |_ECC|_ecc"},
    {ASCEND, "*exception|507015|507035", TW_CLASS_APP, "a kernel stopped on an exception"},
    {ASCEND_DRIVER, "0x80E01809", TW_CLASS_HARDWARE, MEMORY_FAILED, DRAIN},
    {ASCEND_DRIVER, "0x80C98000", TW_CLASS_SUSPECT, "an instruction failed its check"},
    {ASCEND_DRIVER, NULL, TW_CLASS_INFO, "see the vendor's list of fault events"},

    /* NVIDIA's driver. */
    {XID, "13", TW_CLASS_APP, "a kernel stopped on an exception", .spans = true},
    {XID, "31", TW_CLASS_APP, BAD_ADDRESS},
    {XID, "43", TW_CLASS_APP, "a program's channel was stopped after a fault"},
    {XID, "45", TW_CLASS_ECHO},
    {XID, "45", TW_CLASS_INFO, "a program's channels were torn down", .spans = true},
    {XID, "48", TW_CLASS_HARDWARE, "the GPU's memory has a double-bit error", DRAIN},
    {XID, "63", TW_CLASS_SUSPECT, "a bad row of memory was marked for remapping", RESET},
    {XID, "64", TW_CLASS_HARDWARE, "bad memory could not be retired", DRAIN},
    {XID, "74", TW_CLASS_SUSPECT, "an NVLink reports an error"},
    {XID, "79", TW_CLASS_HARDWARE, "the GPU has fallen off the bus", DRAIN, .spans = true},
    {XID, "92", TW_CLASS_SUSPECT, "the GPU's memory has many single-bit errors"},
    {XID, "94", TW_CLASS_SUSPECT, "an ECC error was confined to one program, which must restart"},
    {XID, "95", TW_CLASS_HARDWARE, "an ECC error could not be confined", DRAIN},
    {XID, "109", TW_CLASS_SUSPECT, "a context switch timed out", RESET},
    {XID, "119", TW_CLASS_SUSPECT, "the GPU's firmware does not answer", RESET},
    {XID, NVLINK_5, TW_CLASS_INFO, "an NVLink error was injected as a test", .text = " i1 "},
    {XID, NVLINK_5, TW_CLASS_INFO, "an NVLink recovered from an error", .text = " Nonfatal"},
    {XID, NVLINK_5, TW_CLASS_HARDWARE, "an NVLink has failed", DRAIN, .text = " Fatal"},
    {XID, "154", TW_CLASS_ECHO},
    {XID, "154", TW_CLASS_INFO, "the GPU needs no recovery any more", .text = " to 0x? (None)"},
    {XID, "154", TW_CLASS_SUSPECT, "the driver asks for a reboot", REBOOT, .text = " to 0x*Reboot"},
    {XID, "154", TW_CLASS_SUSPECT, "the driver asks for a drain", DRAIN, .text = " to 0x*Drain"},
    {XID, "154", TW_CLASS_SUSPECT, "the driver asks for a reset", RESET},
    {SXID, NULL, TW_CLASS_ECHO, .text = ", Severity |, Data {"},
    {SXID, NULL, TW_CLASS_HARDWARE, "an NVSwitch has failed", DRAIN, .text = ", Fatal"},
    {SXID, NULL, TW_CLASS_INFO, "an NVSwitch reports an error that is not fatal",
     .text = ", Non-fatal|, Severity |, Data {"},

    /* amdgpu. */
    {AMDGPU, "uncorrectable hardware error", TW_CLASS_HARDWARE,
     "a GPU of this node, not always the first to tell, has an uncorrectable error", DRAIN},
    {AMDGPU, "uncorrectable *", TW_CLASS_HARDWARE, "the GPU could not correct an error", DRAIN},
    {AMDGPU, "correctable *", TW_CLASS_INFO, "the GPU corrected them"},
    {AMDGPU, "deferred *", TW_CLASS_SUSPECT, "data is damaged, though nothing has used it yet"},
    {AMDGPU, "page fault", TW_CLASS_APP, BAD_ADDRESS},
    {AMDGPU, "page fault of no process|aca entry|GPU reset", TW_CLASS_ECHO},
    {AMDGPU, "page fault of no process|aca entry", TW_CLASS_INFO, "this follows another fault"},
    {AMDGPU, "GPU reset|ring timeout|MES timeout", TW_CLASS_SUSPECT, RESET_OR_HANG},

    /* PCIe. The address is often that of a bridge, a disk or a network card. */
    {AER, "corrected|info*", TW_CLASS_INFO, "the link recovered by itself"},
    {AER, "non-fatal", TW_CLASS_SUSPECT, "a transaction was lost"},
    {AER, "fatal", TW_CLASS_HARDWARE, "the link has failed", DRAIN},

    {JOB_PATTERN, NULL, TW_CLASS_APP, "see the line itself"},
    {KERNEL_PATTERN, NULL, TW_CLASS_SUSPECT, "see the line itself"},
    {RUNTIMES, NULL, TW_CLASS_APP, "the job's owner should look at it"},
    {DRIVERS, NULL, TW_CLASS_SUSPECT, "no rule knows this report"},
};
/* clang-format on */

const struct tw_rule_list tw_built_in_rules = {table, TW_LEN(table)};
