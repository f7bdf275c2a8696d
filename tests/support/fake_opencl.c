/* An OpenCL driver of three GPUs whose clock is exact, to check the probe's arithmetic. A copy to
 * the device takes 1000 ns and 1 ns for each 32 bytes; one to the host starts 500 ns later and
 * takes as long. Each GPU tells its address through another extension. FAKE_OPENCL_FAULT makes the
 * second fail: "flip" changes a bit, "memory" has none, and "clock" stands still. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* One struct stands for every kind of object. */
struct object {
    int gpu;
    char *bytes;
    cl_ulong start_ns, end_ns;
};

static struct object gpus[] = {{0}, {1}, {2}};

static bool has_fault(const void *object, const char *fault)
{
    const char *asked = getenv("FAKE_OPENCL_FAULT");
    return ((const struct object *)object)->gpu == 1 && asked && strcmp(asked, fault) == 0;
}

static void *new_object(const void *parent, size_t size, cl_int *result)
{
    struct object *object = calloc(1, sizeof *object + size);
    object->gpu = ((const struct object *)parent)->gpu;
    object->bytes = (char *)(object + 1);
    *result = CL_SUCCESS;
    return object;
}

static cl_int answer(void *out, const void *value, size_t size)
{
    memcpy(out, value, size);
    return CL_SUCCESS;
}

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    *platforms = NULL;
    *count = 1;
    return CL_SUCCESS;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *ids,
                      cl_uint *count)
{
    for (*count = 0; *count < 3; ++*count)
        ids[*count] = (cl_device_id)&gpus[*count];
    return type & CL_DEVICE_TYPE_GPU ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t room, void *out,
                       size_t *size)
{
    int gpu = ((struct object *)device)->gpu;
    if (what == CL_DEVICE_NAME)
        return answer(out, "Fake GPU", sizeof "Fake GPU");
    if (what == CL_DEVICE_MAX_MEM_ALLOC_SIZE)
        return answer(out, &(cl_ulong){1 << 20}, sizeof(cl_ulong));
    if (gpu == 0 && what == 0x410F)
        return answer(out, (cl_uint[]){0, 3, 0, 0}, 4 * sizeof(cl_uint));
    if (gpu == 1 && (what == 0x4008 || what == 0x4009))
        return answer(out, &(cl_uint){what == 0x4008 ? 0x2a : 2 << 3 | 1}, sizeof(cl_uint));
    if (gpu == 2 && what == 0x4037)
        return answer(out, (unsigned char[24]){1, [21] = 0xc3}, 24);
    return CL_INVALID_VALUE;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                           const cl_device_id *devices,
                           void (*notify)(const char *, const void *, size_t, void *), void *data,
                           cl_int *result)
{
    return new_object(*devices, 0, result);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *result)
{
    return new_object(context, 0, result);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                      cl_int *result)
{
    *result = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return has_fault(context, "memory") ? NULL : new_object(context, size, result);
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                         cl_map_flags flags, size_t offset, size_t size, cl_uint count,
                         const cl_event *after, cl_event *event, cl_int *result)
{
    *result = CL_SUCCESS;
    return ((struct object *)buffer)->bytes;
}

static cl_int copy(cl_mem buffer, char *to, const void *from, size_t size, cl_ulong start_ns,
                   cl_event *event)
{
    cl_int result = answer(to, from, size);
    if (!event)
        return result;
    if (has_fault(buffer, "flip"))
        to[size / 2] ^= 1;
    struct object *timed = new_object(buffer, 0, &result);
    timed->start_ns = start_ns;
    timed->end_ns = start_ns + (has_fault(buffer, "clock") ? 0 : 1000 + size / 32);
    *event = (cl_event)timed;
    return result;
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                            size_t size, const void *host, cl_uint count, const cl_event *after,
                            cl_event *event)
{
    return copy(buffer, ((struct object *)buffer)->bytes, host, size, 7000, event);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, void *host, cl_uint count, const cl_event *after,
                           cl_event *event)
{
    return copy(buffer, host, ((struct object *)buffer)->bytes, size, 7500, event);
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info what, size_t room, void *out,
                               size_t *size)
{
    const struct object *timed = (const struct object *)event;
    return answer(out, what == CL_PROFILING_COMMAND_START ? &timed->start_ns : &timed->end_ns,
                  room);
}

#define SUCCEEDS(name, ...)  \
    cl_int name(__VA_ARGS__) \
    {                        \
        return CL_SUCCESS;   \
    }
SUCCEEDS(clFlush, cl_command_queue queue)
SUCCEEDS(clFinish, cl_command_queue queue)
SUCCEEDS(clWaitForEvents, cl_uint count, const cl_event *events)
SUCCEEDS(clEnqueueUnmapMemObject, cl_command_queue queue, cl_mem buffer, void *host, cl_uint count,
         const cl_event *after, cl_event *event)

#define RELEASES(name, type) \
    cl_int name(type object) \
    {                        \
        free(object);        \
        return CL_SUCCESS;   \
    }
RELEASES(clReleaseContext, cl_context)
RELEASES(clReleaseCommandQueue, cl_command_queue)
RELEASES(clReleaseMemObject, cl_mem)
RELEASES(clReleaseEvent, cl_event)
