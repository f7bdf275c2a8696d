/* What Linux tells about PCI devices and NUMA nodes. `root` is where sysfs is mounted. */
#pragma once

#include <sched.h>

#include "collect/probe/action.h"
#include "schemas/pcie_link.h"

struct tw_pci_facts {
    int64_t numa_node; /* -1 if it is not known */
    int64_t device_id; /* likewise */
    int64_t gpu_id;    /* of AMD's compute driver; likewise */
    enum tw_host_link_type link_type;
};

/* An empty address gives nothing known. */
struct tw_pci_facts tw_sysfs_facts(const char *root, const char *address);

/* The slowest hop from the root port to the device: a card may have bridges of its own, behind
 * which all looks well. Idle devices slow their link down, so ask during a copy. */
bool tw_sysfs_link(const char *root, const char *address, struct tw_pcie_link *link);

struct tw_numa_node {
    int number;
    cpu_set_t cpus; /* those that this process may use */
};

struct tw_numa_nodes {
    struct tw_numa_node *items;
    size_t len, cap;
};

/* The nodes that this process may run on, in order. */
void tw_sysfs_numa_nodes(const char *root, struct tw_numa_nodes *nodes);

/* Keeps the calling thread, and the memory that it touches from now on, on the node. */
void tw_numa_bind(const struct tw_numa_node *node);
