#include "collect/probe/opencl.h"

#include <dlfcn.h>
#include <stdio.h>

#define MOST_PLATFORMS 16
#define MOST_DEVICES 256

#define PCI_BUS_INFO_KHR 0x410F
#define PCI_BUS_ID_NV 0x4008
#define PCI_SLOT_ID_NV 0x4009
#define PCI_DOMAIN_ID_NV 0x400A
#define TOPOLOGY_AMD 0x4037
#define TOPOLOGY_IS_PCIE_AMD 1

#define WHAT_TO_INSTALL                                                                            \
    "the OpenCL driver of your GPU (rocm-opencl-runtime, nvidia-opencl-icd or intel-opencl-icd), " \
    "or pocl-opencl-icd to try the probe on a CPU"

enum tw_status tw_opencl_check(cl_int result, const char *call, struct tw_error *err)
{
    if (result == CL_SUCCESS)
        return TW_OK;
    bool is_memory = result == CL_MEM_OBJECT_ALLOCATION_FAILURE || result == CL_OUT_OF_RESOURCES ||
                     result == CL_OUT_OF_HOST_MEMORY;
    return tw_fail(err, TW_FATAL, "%s failed with OpenCL error %d%s", call, result,
                   is_memory ? ", for want of memory; is a job using the device?" : "");
}

static enum tw_status load(struct tw_opencl *cl, const char *library, struct tw_error *err)
{
    void *handle = dlopen(library, RTLD_NOW);
    if (!handle)
        return tw_fail(err, TW_FATAL, "%s; install ocl-icd-libopencl1, and " WHAT_TO_INSTALL,
                       dlerror());
    const struct {
        const char *name;
        void *place;
    } calls[] = {
#define X(name) {"cl" #name, &cl->name},
        TW_OPENCL_CALLS(X)
#undef X
    };
    for (size_t i = 0; i < TW_LEN(calls); i++) {
        void *address = dlsym(handle, calls[i].name);
        if (!address)
            return tw_fail(err, TW_FATAL, "%s has no %s", library, calls[i].name);
        memcpy(calls[i].place, &address, sizeof address);
    }
    return TW_OK;
}

static bool ask(const struct tw_opencl *cl, const struct tw_device *device, cl_device_info what,
                void *answer, size_t size)
{
    return cl->GetDeviceInfo(device->id, what, size, answer, NULL) == CL_SUCCESS;
}

/* Each vendor had an extension of its own before there was a common one. */
static void find_address(const struct tw_opencl *cl, struct tw_device *device)
{
    struct {
        cl_uint domain, bus, device, function;
    } at = {0};
    struct {
        cl_uint type;
        cl_uchar unused[17], bus, device, function;
    } amd;
    cl_uint slot;
    if (!ask(cl, device, PCI_BUS_INFO_KHR, &at, sizeof at)) {
        if (ask(cl, device, PCI_BUS_ID_NV, &at.bus, sizeof at.bus) &&
            ask(cl, device, PCI_SLOT_ID_NV, &slot, sizeof slot)) {
            ask(cl, device, PCI_DOMAIN_ID_NV, &at.domain, sizeof at.domain);
            at.device = slot >> 3;
            at.function = slot & 7;
        } else if (ask(cl, device, TOPOLOGY_AMD, &amd, sizeof amd) &&
                   amd.type == TOPOLOGY_IS_PCIE_AMD) {
            at.bus = amd.bus;
            at.device = amd.device;
            at.function = amd.function;
        } else {
            return;
        }
    }
    snprintf(device->address, sizeof device->address, "%04x:%02x:%02x.%x", at.domain, at.bus & 255,
             at.device & 31, at.function & 7);
}

static void add_device(struct tw_opencl *cl, cl_device_id id)
{
    struct tw_device device = {.id = id, .index = (int)cl->devices.len};
    cl_device_type type = 0;
    cl_ulong largest = 0;
    ask(cl, &device, CL_DEVICE_NAME, device.model, sizeof device.model - 1);
    ask(cl, &device, CL_DEVICE_TYPE, &type, sizeof type);
    ask(cl, &device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, &largest, sizeof largest);
    device.is_cpu = type & CL_DEVICE_TYPE_CPU;
    device.largest_buffer_bytes = largest ? (size_t)largest : SIZE_MAX;
    find_address(cl, &device);

    /* Two drivers may offer the same card. */
    TW_VEC_EACH (known, &cl->devices)
        if (*device.address && strcmp(known->address, device.address) == 0)
            return;
    TW_VEC_PUSH(&cl->devices, device);
}

static void add_devices(struct tw_opencl *cl, const cl_platform_id *platforms, cl_uint count,
                        cl_device_type type)
{
    for (cl_uint p = 0; p < TW_MIN(count, MOST_PLATFORMS); p++) {
        cl_device_id ids[MOST_DEVICES];
        cl_uint found = 0;
        if (cl->GetDeviceIDs(platforms[p], type, MOST_DEVICES, ids, &found) == CL_SUCCESS)
            for (cl_uint i = 0; i < TW_MIN(found, MOST_DEVICES); i++)
                add_device(cl, ids[i]);
    }
}

enum tw_status tw_opencl_open(struct tw_opencl *cl, const char *library, enum tw_device_type type,
                              struct tw_error *err)
{
    static const cl_device_type masks[] = {
        [TW_DEVICES_AUTO] = CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR,
        [TW_DEVICES_GPU] = CL_DEVICE_TYPE_GPU,
        [TW_DEVICES_ACCELERATOR] = CL_DEVICE_TYPE_ACCELERATOR,
        [TW_DEVICES_CPU] = CL_DEVICE_TYPE_CPU,
        [TW_DEVICES_ALL] = CL_DEVICE_TYPE_ALL,
    };
    if (load(cl, library, err) != TW_OK)
        return TW_FATAL;
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    if (cl->GetPlatformIDs(MOST_PLATFORMS, platforms, &count) != CL_SUCCESS || !count)
        return tw_fail(err, TW_FATAL, "no OpenCL driver was found; install " WHAT_TO_INSTALL);

    add_devices(cl, platforms, count, masks[type]);
    if (!cl->devices.len && type == TW_DEVICES_AUTO)
        add_devices(cl, platforms, count, CL_DEVICE_TYPE_ALL);
    if (!cl->devices.len)
        return tw_fail(
            err, TW_FATAL,
            "no OpenCL driver offers a device of this --device-type; install " WHAT_TO_INSTALL
            " (which needs a POCL_CACHE_DIR that it can write to)");
    return TW_OK;
}

void tw_opencl_close(struct tw_opencl *cl)
{
    TW_VEC_FREE(&cl->devices);
}
