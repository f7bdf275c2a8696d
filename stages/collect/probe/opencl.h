/* OpenCL, loaded at run time so that no other command needs it, and its devices. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "collect/probe/sysfs.h"

/* clang-format off */
#define TW_OPENCL_CALLS(X) \
    X(GetPlatformIDs) X(GetDeviceIDs) X(GetDeviceInfo) \
    X(CreateContext) X(ReleaseContext) X(CreateCommandQueue) X(ReleaseCommandQueue) \
    X(CreateBuffer) X(ReleaseMemObject) X(EnqueueMapBuffer) X(EnqueueUnmapMemObject) \
    X(EnqueueWriteBuffer) X(EnqueueReadBuffer) X(Flush) X(Finish) \
    X(WaitForEvents) X(GetEventProfilingInfo) X(ReleaseEvent)
/* clang-format on */

enum tw_device_type {
    TW_DEVICES_AUTO, /* GPUs and accelerators; where there are none, whatever there is */
    TW_DEVICES_GPU,
    TW_DEVICES_ACCELERATOR,
    TW_DEVICES_CPU,
    TW_DEVICES_ALL,
};

struct tw_device {
    cl_device_id id;
    int index;
    bool is_cpu;
    char model[256];
    char address[32]; /* empty if the driver does not tell */
    size_t largest_buffer_bytes;
    struct tw_pci_facts pci;
};

struct tw_opencl {
#define X(name) __typeof__(&cl##name) name;
    TW_OPENCL_CALLS(X)
#undef X
    TW_VEC(struct tw_device) devices;
};

/* Fails with what to install if there is no device. The library stays loaded for good, since
 * drivers leave threads running. */
enum tw_status tw_opencl_open(struct tw_opencl *cl, const char *library, enum tw_device_type type,
                              struct tw_error *err);
void tw_opencl_close(struct tw_opencl *cl);

/* TW_OK for CL_SUCCESS; else says which call failed, and how. */
enum tw_status tw_opencl_check(cl_int result, const char *call, struct tw_error *err);
