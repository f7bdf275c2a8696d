/* Chooses the links of each action. */
#include "collect/probe/probe.h"

#include "base/log.h"
#include "base/units.h"
#include "collect/probe/output.h"

#define AT(field) offsetof(struct tw_probe_options, field)

const struct tw_option_set tw_probe_option_set = {
    "Probe",
    sizeof(struct tw_probe_options),
    (const struct tw_option[]){
        {"json", TW_OPT_FLAG, AT(json), NULL, "print JSON lines, which run and ship read"},
        {"links-only", TW_OPT_FLAG, AT(links_only), NULL,
         "only print each link's speed and width, and copy nothing"},
        {"action", TW_OPT_LIST, AT(actions), NULL, "run only the action of this name", "NAME"},
        {"device-type", TW_OPT_CHOICE, AT(device_type), "auto",
         "which devices to use; auto takes CPUs only if there is nothing else", "TYPE",
         (const char *const[]){"auto", "gpu", "accelerator", "cpu", "all", NULL}},
        {"numa", TW_OPT_CHOICE, AT(numa), "all",
         "measure from each NUMA node, from the device's own, or without binding", "NODES",
         (const char *const[]){"all", "local", "none", NULL}},
        {"longest", TW_OPT_DURATION, AT(longest_us), NULL,
         "cut each action's duration and wait to this"},
        {"largest-block", TW_OPT_SIZE, AT(largest_block_bytes), NULL,
         "cut each block to this size"},
        {"node", TW_OPT_TEXT, AT(node), NULL, "this machine's name, if not its host name", "NAME"},
        {"sysfs", TW_OPT_TEXT, AT(sysfs), "/sys", "where sysfs is mounted", "DIR"},
        {"opencl-library", TW_OPT_TEXT, AT(library), "libOpenCL.so.1", "the library to load",
         "FILE"},
        {0},
    },
};

struct machine {
    const struct tw_probe_options *options;
    struct tw_opencl cl;
    struct tw_numa_nodes numa_nodes;
};

static bool is_among(int64_t number, const struct tw_numbers *numbers)
{
    TW_VEC_EACH (item, numbers)
        if (*item == number)
            return true;
    return numbers->len == 0;
}

static bool is_selected(const struct tw_action *action, const struct tw_device *device)
{
    const struct tw_pci_facts *pci = &device->pci;
    if (action->gpu_ids.len && pci->gpu_id < 0)
        tw_log(TW_LOG_WARNING,
               "%s: device: device %d has no GPU id of AMD's driver; choose it with device_index",
               action->name, device->index);
    if (action->pci_device_id && pci->device_id < 0)
        tw_log(TW_LOG_WARNING, "%s: deviceid: the PCI id of device %d is not known", action->name,
               device->index);
    if (!is_among(device->index, &action->indexes) || !is_among(pci->gpu_id, &action->gpu_ids) ||
        (action->pci_device_id && action->pci_device_id != pci->device_id))
        return false;
    if (action->link_type == TW_HOST_LINK_ANY || action->link_type == pci->link_type)
        return true;
    if (pci->link_type == TW_HOST_LINK_ANY)
        tw_log(TW_LOG_WARNING, "%s: link_type: not honoured: the link of device %d is not known",
               action->name, device->index);
    return pci->link_type == TW_HOST_LINK_ANY;
}

static void limit_blocks(const struct machine *machine, const struct tw_action *action,
                         struct tw_pair *pair)
{
    size_t wanted = (size_t)action->repeated_block_size;
    if (!wanted)
        TW_VEC_EACH (size, &action->block_sizes)
            wanted = TW_MAX(wanted, (size_t)*size);
    size_t limit = pair->device->largest_buffer_bytes;
    size_t asked = machine->options->largest_block_bytes;
    pair->largest_block_bytes = TW_MIN(wanted, asked ? TW_MIN(asked, limit) : limit);
    if (pair->largest_block_bytes < wanted)
        tw_log(TW_LOG_WARNING, "%s: block_size: cut from %s to %s for device %d, %s", action->name,
               tw_show_size(wanted).text, tw_show_size(pair->largest_block_bytes).text,
               pair->device->index,
               pair->largest_block_bytes == limit ? "which takes no more" : "by --largest-block");
}

/* A device is paired with each NUMA node, or with none if there is none to bind to. */
static void add_pairs(const struct machine *machine, struct tw_trial *trial,
                      const struct tw_device *device)
{
    enum tw_numa_choice choice = machine->options->numa;
    struct tw_pair pair = {.device = device};
    if (trial->action.copies)
        limit_blocks(machine, &trial->action, &pair);
    size_t before = trial->pairs.len;
    TW_VEC_EACH (node, &machine->numa_nodes) {
        pair.numa = node;
        if (choice == TW_NUMA_ALL ||
            (choice == TW_NUMA_LOCAL && node->number == device->pci.numa_node))
            TW_VEC_PUSH(&trial->pairs, pair);
    }
    if (trial->pairs.len > before)
        return;
    if (choice == TW_NUMA_LOCAL)
        tw_log(TW_LOG_WARNING, "%s: device %d has no NUMA node that can be bound to",
               trial->action.name, device->index);
    pair.numa = NULL;
    TW_VEC_PUSH(&trial->pairs, pair);
}

static size_t run_action(const struct machine *machine, const struct tw_action *action, FILE *out)
{
    const struct tw_probe_options *options = machine->options;
    struct tw_trial trial = {.action = *action, .options = options, .cl = &machine->cl, .out = out};
    trial.action.copies &= !options->links_only;
    if (options->longest_us) {
        trial.action.duration_ms = TW_MIN(action->duration_ms, options->longest_us / 1000);
        trial.action.wait_ms = TW_MIN(action->wait_ms, options->longest_us / 1000);
    }
    TW_VEC_EACH (device, &machine->cl.devices)
        if (is_selected(action, device))
            add_pairs(machine, &trial, device);

    tw_output_action(&trial);
    size_t failures = trial.pairs.len == 0;
    if (failures)
        tw_output_failure(&trial, NULL, "no device matches the action", false);
    else
        failures = tw_trial_run(&trial);
    tw_output_end(&trial);
    TW_VEC_FREE(&trial.pairs);
    return failures;
}

static bool is_wanted(const struct tw_action *action, const struct tw_texts *names)
{
    TW_VEC_EACH (name, names)
        if (tw_str_is(tw_str_of(action->name), *name))
            return true;
    return names->len == 0;
}

static enum tw_status check_names(const struct tw_actions *actions, const struct tw_texts *names,
                                  struct tw_error *err)
{
    TW_VEC_EACH (name, names) {
        bool found = false;
        TW_VEC_EACH (action, &actions->list)
            found |= action->name && strcmp(action->name, *name) == 0;
        if (!found)
            return tw_fail(err, TW_FATAL, "--action: the file has no pebb action \"%s\"", *name);
    }
    return TW_OK;
}

static enum tw_status open_machine(struct machine *machine, struct tw_error *err)
{
    const struct tw_probe_options *options = machine->options;
    if (!options->library || !options->sysfs)
        return tw_fail(err, TW_FATAL, "--opencl-library and --sysfs must not be empty");
    if (tw_opencl_open(&machine->cl, options->library, options->device_type, err) != TW_OK)
        return TW_FATAL;
    if (options->device_type == TW_DEVICES_AUTO && machine->cl.devices.items->is_cpu)
        tw_log(TW_LOG_WARNING,
               "OpenCL offers no GPU, so these are copies within the host's memory");
    TW_VEC_EACH (device, &machine->cl.devices)
        device->pci = tw_sysfs_facts(options->sysfs, device->address);
    tw_sysfs_numa_nodes(options->sysfs, &machine->numa_nodes);
    return TW_OK;
}

enum tw_status tw_probe_run(const char *actions_path, const struct tw_probe_options *options,
                            FILE *out, size_t *failures, struct tw_error *err)
{
    struct tw_actions actions = {0};
    struct machine machine = {.options = options};
    bool ready = tw_actions_read(&actions, actions_path, err) == TW_OK &&
                 check_names(&actions, &options->actions, err) == TW_OK &&
                 open_machine(&machine, err) == TW_OK;
    if (ready) {
        tw_output_start(options, out);
        TW_VEC_EACH (action, &actions.list) {
            if (!is_wanted(action, &options->actions))
                continue;
            TW_VEC_EACH (note, &action->notes)
                tw_log(TW_LOG_WARNING, "%s", *note);
            if (action->name)
                *failures += run_action(&machine, action, out);
        }
    }
    TW_VEC_FREE(&machine.numa_nodes);
    tw_opencl_close(&machine.cl);
    tw_actions_free(&actions);
    return ready ? TW_OK : TW_FATAL;
}
