#include "collect/probe/copier.h"

enum tw_status tw_copier_open(struct tw_copier *copier, const struct tw_opencl *cl,
                              const struct tw_device *device, bool to_device, bool to_host,
                              struct tw_error *err)
{
    *copier = (struct tw_copier){.cl = cl, .lane_count = (size_t)to_device + to_host};
    copier->lanes[0].to_device = to_device;
    cl_int result;
    copier->context = cl->CreateContext(NULL, 1, &device->id, NULL, NULL, &result);
    if (result != CL_SUCCESS)
        return tw_opencl_check(result, "clCreateContext", err);
    for (size_t i = 0; i < copier->lane_count && result == CL_SUCCESS; i++)
        copier->lanes[i].queue =
            cl->CreateCommandQueue(copier->context, device->id, CL_QUEUE_PROFILING_ENABLE, &result);
    return tw_opencl_check(result, "clCreateCommandQueue", err);
}

void tw_copier_release(struct tw_copier *copier)
{
    const struct tw_opencl *cl = copier->cl;
    for (size_t i = 0; i < copier->lane_count; i++) {
        struct tw_lane *lane = &copier->lanes[i];
        if (lane->host)
            cl->EnqueueUnmapMemObject(lane->queue, lane->host_buffer, lane->host, 0, NULL, NULL);
        if (lane->queue)
            cl->Finish(lane->queue);
        if (lane->copy)
            cl->ReleaseEvent(lane->copy);
        if (lane->host_buffer)
            cl->ReleaseMemObject(lane->host_buffer);
        if (lane->device_buffer)
            cl->ReleaseMemObject(lane->device_buffer);
        *lane = (struct tw_lane){.to_device = lane->to_device, .queue = lane->queue};
    }
    copier->size_bytes = 0;
}

void tw_copier_close(struct tw_copier *copier)
{
    tw_copier_release(copier);
    for (size_t i = 0; i < copier->lane_count; i++)
        if (copier->lanes[i].queue)
            copier->cl->ReleaseCommandQueue(copier->lanes[i].queue);
    if (copier->context)
        copier->cl->ReleaseContext(copier->context);
    *copier = (struct tw_copier){0};
}

/* Without `event` it waits for the copy's end. */
static enum tw_status copy(const struct tw_copier *copier, const struct tw_lane *lane,
                           bool to_device, cl_event *event, struct tw_error *err)
{
    const struct tw_opencl *cl = copier->cl;
    if (to_device)
        return tw_opencl_check(cl->EnqueueWriteBuffer(lane->queue, lane->device_buffer, !event, 0,
                                                      copier->size_bytes, lane->host, 0, NULL,
                                                      event),
                               "clEnqueueWriteBuffer", err);
    return tw_opencl_check(cl->EnqueueReadBuffer(lane->queue, lane->device_buffer, !event, 0,
                                                 copier->size_bytes, lane->host, 0, NULL, event),
                           "clEnqueueReadBuffer", err);
}

/* Every word differs, so a block that lands in the wrong place shows. */
static uint64_t pattern_at(size_t offset)
{
    return (offset + 1) * 0x9e3779b97f4a7c15U;
}

static void write_pattern(char *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint64_t))
        memcpy(bytes + at, &(uint64_t){pattern_at(at)}, TW_MIN(sizeof(uint64_t), size - at));
}

static enum tw_status check_pattern(const char *bytes, size_t size, const struct tw_lane *lane,
                                    struct tw_error *err)
{
    for (size_t at = 0; at < size; at += sizeof(uint64_t))
        if (memcmp(bytes + at, &(uint64_t){pattern_at(at)}, TW_MIN(sizeof(uint64_t), size - at)) !=
            0)
            return tw_fail(err, TW_BAD_RECORD, "a copy of %zu bytes to the %s differs at byte %zu",
                           size, lane->to_device ? "device" : "host", at);
    return TW_OK;
}

/* A mapped buffer that the driver allocates is the vendors' way to get pinned memory. */
static enum tw_status create_buffers(const struct tw_copier *copier, struct tw_lane *lane,
                                     struct tw_error *err)
{
    const struct tw_opencl *cl = copier->cl;
    size_t size = copier->size_bytes;
    cl_int result;
    lane->device_buffer = cl->CreateBuffer(copier->context, CL_MEM_READ_WRITE, size, NULL, &result);
    if (result == CL_SUCCESS)
        lane->host_buffer = cl->CreateBuffer(
            copier->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, size, NULL, &result);
    if (result != CL_SUCCESS)
        return tw_opencl_check(result, "clCreateBuffer", err);
    lane->host = cl->EnqueueMapBuffer(lane->queue, lane->host_buffer, CL_TRUE,
                                      CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, NULL, NULL, &result);
    return tw_opencl_check(result, "clEnqueueMapBuffer", err);
}

/* With `marked` it leaves the pattern in the source only, so that nothing but a later copy can put
 * it in the destination. */
static enum tw_status prime(const struct tw_copier *copier, const struct tw_lane *lane, bool marked,
                            struct tw_error *err)
{
    size_t size = copier->size_bytes;
    if (marked && !lane->to_device)
        write_pattern(lane->host, size);
    else
        memset(lane->host, 0, size);
    if (copy(copier, lane, true, NULL, err) != TW_OK ||
        (!lane->to_device && copy(copier, lane, false, NULL, err) != TW_OK))
        return TW_FATAL;
    if (marked && lane->to_device)
        write_pattern(lane->host, size);
    else if (marked)
        memset(lane->host, 0, size);
    return TW_OK;
}

enum tw_status tw_copier_allocate(struct tw_copier *copier, size_t size_bytes, bool marked,
                                  struct tw_error *err)
{
    tw_copier_release(copier);
    copier->size_bytes = size_bytes;
    for (size_t i = 0; i < copier->lane_count; i++)
        if (create_buffers(copier, &copier->lanes[i], err) != TW_OK ||
            prime(copier, &copier->lanes[i], marked, err) != TW_OK)
            return TW_FATAL;
    return TW_OK;
}

enum tw_status tw_copier_start(struct tw_copier *copier, struct tw_error *err)
{
    struct tw_lane *lanes = copier->lanes;
    for (size_t i = 0; i < copier->lane_count; i++)
        if (copy(copier, &lanes[i], lanes[i].to_device, &lanes[i].copy, err) != TW_OK)
            return TW_FATAL;
    for (size_t i = 0; i < copier->lane_count; i++)
        if (tw_opencl_check(copier->cl->Flush(lanes[i].queue), "clFlush", err) != TW_OK)
            return TW_FATAL;
    return TW_OK;
}

struct span {
    cl_ulong start_ns, end_ns;
};

static enum tw_status await(const struct tw_opencl *cl, struct tw_lane *lane, struct span *span,
                            struct tw_error *err)
{
    cl_int result = cl->WaitForEvents(1, &lane->copy);
    if (result == CL_SUCCESS)
        result = cl->GetEventProfilingInfo(lane->copy, CL_PROFILING_COMMAND_START,
                                           sizeof span->start_ns, &span->start_ns, NULL);
    if (result == CL_SUCCESS)
        result = cl->GetEventProfilingInfo(lane->copy, CL_PROFILING_COMMAND_END,
                                           sizeof span->end_ns, &span->end_ns, NULL);
    cl->ReleaseEvent(lane->copy);
    lane->copy = NULL;
    return tw_opencl_check(result, "waiting for a copy", err);
}

static uint64_t length(cl_ulong start_ns, cl_ulong end_ns)
{
    return end_ns > start_ns ? end_ns - start_ns : 0;
}

enum tw_status tw_copier_wait(struct tw_copier *copier, uint64_t *busy_ns, struct tw_error *err)
{
    struct span a = {0};
    struct span b = {0};
    for (size_t i = 0; i < copier->lane_count; i++)
        if (await(copier->cl, &copier->lanes[i], i ? &b : &a, err) != TW_OK)
            return TW_FATAL;
    uint64_t overlap = length(TW_MAX(a.start_ns, b.start_ns), TW_MIN(a.end_ns, b.end_ns));
    *busy_ns = length(a.start_ns, a.end_ns) + length(b.start_ns, b.end_ns) - overlap;
    return TW_OK;
}

enum tw_status tw_copier_check(struct tw_copier *copier, struct tw_error *err)
{
    for (size_t i = 0; i < copier->lane_count; i++) {
        const struct tw_lane *lane = &copier->lanes[i];
        if (lane->to_device) {
            memset(lane->host, 0, copier->size_bytes);
            if (copy(copier, lane, false, NULL, err) != TW_OK)
                return TW_FATAL;
        }
        if (check_pattern(lane->host, copier->size_bytes, lane, err) != TW_OK)
            return TW_BAD_RECORD;
    }
    return TW_OK;
}
