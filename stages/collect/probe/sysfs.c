#include "collect/probe/sysfs.h"

#include <glob.h>
#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/buf.h"
#include "core/pcie.h"

#define MOST_NUMA_NODES 1024
#define KFD_NODES "class/kfd/kfd/topology/nodes"

/* A small file's text, in the arena; empty if it cannot be read. */
static struct tw_str read_file(struct tw_arena *arena, const char *folder, const char *name)
{
    struct tw_buf text = {0};
    struct tw_error err;
    tw_buf_read_file(&text, tw_arena_printf(arena, "%s/%s", folder, name).ptr, TW_KIB(64), &err);
    struct tw_str copy = tw_arena_copy(arena, tw_str_trim(tw_buf_str(&text)));
    tw_buf_free(&text);
    return copy;
}

static int64_t number_or_unknown(struct tw_str text)
{
    int64_t number;
    return tw_eat_i64(&text, &number) ? number : -1;
}

/* In lines of "NAME VALUE". */
static int64_t property(struct tw_str properties, const char *name)
{
    while (properties.len) {
        struct tw_str line = tw_eat_field(&properties, '\n');
        if (tw_str_is(tw_eat_word(&line), name))
            return number_or_unknown(tw_str_trim(line));
    }
    return -1;
}

static glob_t list(struct tw_arena *arena, const char *folder, const char *pattern)
{
    glob_t found = {0};
    glob(tw_arena_printf(arena, "%s/%s", folder, pattern).ptr, 0, NULL, &found);
    return found;
}

/* The type of the link that joins a GPU's topology node to a CPU's, whose GPU id is 0. */
static void read_kfd_link(struct tw_arena *arena, const char *node, struct tw_pci_facts *facts)
{
    static const int64_t kfd_types[] = {[TW_HOST_LINK_HYPERTRANSPORT] = 1,
                                        [TW_HOST_LINK_QPI] = 5,
                                        [TW_HOST_LINK_PCIE] = 2,
                                        [TW_HOST_LINK_INFINIBAND] = 9,
                                        [TW_HOST_LINK_XGMI] = 11};
    glob_t links = list(arena, node, "io_links/*");
    for (size_t i = 0; i < links.gl_pathc; i++) {
        struct tw_str link = read_file(arena, links.gl_pathv[i], "properties");
        struct tw_str far_id =
            tw_arena_printf(arena, "../%d/gpu_id", (int)property(link, "node_to"));
        if (number_or_unknown(read_file(arena, node, far_id.ptr)) != 0)
            continue;
        for (size_t type = 0; type < TW_LEN(kfd_types); type++)
            if (property(link, "type") == kfd_types[type])
                facts->link_type = (enum tw_host_link_type)type;
    }
    globfree(&links);
}

static void read_kfd(struct tw_arena *arena, const char *root, const char *address,
                     struct tw_pci_facts *facts)
{
    glob_t nodes = list(arena, root, KFD_NODES "/*");
    for (size_t i = 0; i < nodes.gl_pathc; i++) {
        struct tw_str properties = read_file(arena, nodes.gl_pathv[i], "properties");
        unsigned location = (unsigned)property(properties, "location_id");
        int64_t domain = property(properties, "domain");
        struct tw_str its_address = tw_pci_address(arena, domain < 0 ? 0 : (unsigned)domain,
                                                   location >> 8, location >> 3 & 31, location & 7);
        if (tw_str_is(its_address, address)) {
            facts->gpu_id = number_or_unknown(read_file(arena, nodes.gl_pathv[i], "gpu_id"));
            read_kfd_link(arena, nodes.gl_pathv[i], facts);
        }
    }
    globfree(&nodes);
}

static const char *device_folder(struct tw_arena *arena, const char *root, const char *address)
{
    return tw_arena_printf(arena, "%s/bus/pci/devices/%s", root, address).ptr;
}

struct tw_pci_facts tw_sysfs_facts(const char *root, const char *address)
{
    struct tw_pci_facts facts = {-1, -1, -1, TW_HOST_LINK_ANY};
    if (!*address)
        return facts;
    struct tw_arena arena = {0};
    const char *folder = device_folder(&arena, root, address);
    uint64_t device_id;
    if (tw_str_to_hex(read_file(&arena, folder, "device"), &device_id))
        facts.device_id = (int64_t)device_id;
    facts.numa_node = number_or_unknown(read_file(&arena, folder, "numa_node"));
    facts.link_type = TW_HOST_LINK_PCIE;
    read_kfd(&arena, root, address, &facts);
    tw_arena_free(&arena);
    return facts;
}

/* "16.0 GT/s PCIe" and "16"; in a virtual machine they may be "Unknown" and "0", or absent. */
static bool read_hop(struct tw_arena *arena, const char *folder, const char *which,
                     float *speed_gts, int32_t *width)
{
    struct tw_str text =
        read_file(arena, folder, tw_arena_printf(arena, "%s_link_speed", which).ptr);
    int64_t lanes = number_or_unknown(
        read_file(arena, folder, tw_arena_printf(arena, "%s_link_width", which).ptr));
    double speed;
    if (!tw_eat_double(&text, &speed) || speed <= 0 || lanes < 1 || lanes > 32)
        return false;
    *speed_gts = (float)speed;
    *width = (int32_t)lanes;
    return true;
}

bool tw_sysfs_link(const char *root, const char *address, struct tw_pcie_link *link)
{
    struct tw_arena arena = {0};
    char *folder = *address ? realpath(device_folder(&arena, root, address), NULL) : NULL;
    *link = (struct tw_pcie_link){0};
    if (folder)
        read_hop(&arena, folder, "max", &link->max_speed_gts, &link->max_width);
    for (char *slash; folder && (slash = strrchr(folder, '/')); *slash = '\0') {
        float speed_gts;
        int32_t width;
        if (strchr(slash, ':') && read_hop(&arena, folder, "current", &speed_gts, &width) &&
            (!link->width ||
             tw_pcie_ceiling(speed_gts, width) < tw_pcie_ceiling(link->speed_gts, link->width))) {
            link->speed_gts = speed_gts;
            link->width = width;
        }
    }
    free(folder);
    tw_arena_free(&arena);
    return link->width > 0;
}

/* "0-15,32-47" */
static void read_cpus(struct tw_str ranges, const cpu_set_t *allowed, cpu_set_t *cpus)
{
    CPU_ZERO(cpus);
    for (uint64_t first, last; tw_eat_u64(&ranges, &first); tw_eat(&ranges, ",")) {
        if (!tw_eat(&ranges, "-") || !tw_eat_u64(&ranges, &last))
            last = first;
        for (uint64_t cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
            if (CPU_ISSET(cpu, allowed))
                CPU_SET(cpu, cpus);
    }
}

static int compare_numbers(const void *left, const void *right)
{
    const struct tw_numa_node *a = left;
    const struct tw_numa_node *b = right;
    return a->number - b->number;
}

void tw_sysfs_numa_nodes(const char *root, struct tw_numa_nodes *nodes)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    struct tw_arena arena = {0};
    glob_t folders = list(&arena, root, "devices/system/node/node[0-9]*");
    for (size_t i = 0; i < folders.gl_pathc; i++) {
        struct tw_str name = tw_str_basename(tw_str_of(folders.gl_pathv[i]));
        int64_t number = number_or_unknown(tw_str_skip(name, strlen("node")));
        struct tw_numa_node node = {.number = (int)number};
        read_cpus(read_file(&arena, folders.gl_pathv[i], "cpulist"), &allowed, &node.cpus);
        if (number < MOST_NUMA_NODES && CPU_COUNT(&node.cpus))
            TW_VEC_PUSH(nodes, node);
    }
    TW_VEC_SORT(nodes, compare_numbers);
    globfree(&folders);
    tw_arena_free(&arena);
}

void tw_numa_bind(const struct tw_numa_node *node)
{
    unsigned long mask[MOST_NUMA_NODES / (8 * sizeof(unsigned long))] = {0};
    size_t bits = 8 * sizeof *mask;
    mask[(size_t)node->number / bits] = 1UL << (size_t)node->number % bits;
    sched_setaffinity(0, sizeof node->cpus, &node->cpus);
    /* Containers often forbid this call. Memory then goes to the node that first touches it, which
     * is the same one. */
    syscall(SYS_set_mempolicy, MPOL_BIND, mask, MOST_NUMA_NODES + 1);
}
