/* Timed copies between pinned host memory and one device, one way or both at once. */
#pragma once

#include "collect/probe/opencl.h"

/* One direction, with a queue and buffers of its own. */
struct tw_lane {
    bool to_device;
    cl_command_queue queue;
    cl_mem host_buffer, device_buffer;
    void *host; /* where the host's buffer is mapped */
    cl_event copy;
};

struct tw_copier {
    const struct tw_opencl *cl;
    cl_context context;
    struct tw_lane lanes[2];
    size_t lane_count;
    size_t size_bytes; /* 0 while it has no buffers */
};

/* Close it even if this fails. */
enum tw_status tw_copier_open(struct tw_copier *copier, const struct tw_opencl *cl,
                              const struct tw_device *device, bool to_device, bool to_host,
                              struct tw_error *err);
void tw_copier_close(struct tw_copier *copier);

/* Replaces the buffers with new ones that have been copied once, since the first copy also pays for
 * mapping the pages. With `marked`, the sources get a pattern for tw_copier_check(). */
enum tw_status tw_copier_allocate(struct tw_copier *copier, size_t size_bytes, bool marked,
                                  struct tw_error *err);
void tw_copier_release(struct tw_copier *copier);

enum tw_status tw_copier_start(struct tw_copier *copier, struct tw_error *err);
/* The time for which any of the lanes was copying, by the device's clock. */
enum tw_status tw_copier_wait(struct tw_copier *copier, uint64_t *busy_ns, struct tw_error *err);

/* TW_BAD_RECORD if the pattern did not arrive. */
enum tw_status tw_copier_check(struct tw_copier *copier, struct tw_error *err);
