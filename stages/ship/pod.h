/* What the path of a container's log says about who wrote it. */
#pragma once

#include "base/str.h"

struct tw_pod {
    struct tw_str namespace, name, container;
};

/* Reads the kubelet's NAMESPACE_POD_UID/CONTAINER/0.log, or its link
 * POD_NAMESPACE_CONTAINER-ID.log. The result borrows from the path. */
bool tw_pod_of_log(struct tw_str path, struct tw_pod *pod);

/* The pod's name without what its controller added to tell it from the workload's other pods. */
struct tw_str tw_pod_workload(struct tw_str name);
