#include "collect/probe/action.h"

#include <inttypes.h>

#include "core/yaml.h"

#define SMALLEST_DEFAULT_BLOCK TW_KIB(1)
#define LARGEST_DEFAULT_BLOCK TW_MIB(512)
#define AT(field) offsetof(struct tw_action, field)

enum key_type {
    FLAG,
    NUMBER,
    NUMBERS,   /* "all", or numbers with blanks between */
    ELSEWHERE, /* read before or after the table */
    UNHONOURED,
};

static const struct key {
    const char *name;
    enum key_type type;
    size_t offset;
    int64_t least, most;
} keys[] = {
    {"name", ELSEWHERE},
    {"module", ELSEWHERE},
    {"transfer_method", ELSEWHERE},
    {"device", NUMBERS, AT(gpu_ids), 0, UINT32_MAX},
    {"device_index", NUMBERS, AT(indexes), 0, UINT16_MAX},
    {"deviceid", NUMBER, AT(pci_device_id), 0, UINT16_MAX},
    {"link_type", NUMBER, AT(link_type), TW_HOST_LINK_ANY, TW_HOST_LINK_XGMI},
    {"host_to_device", FLAG, AT(host_to_device)},
    {"device_to_host", FLAG, AT(device_to_host)},
    {"parallel", FLAG, AT(parallel)},
    {"b2b", FLAG, AT(back_to_back)},
    {"test_bandwidth", FLAG, AT(copies)},
    {"duration", NUMBER, AT(duration_ms), 0, UINT32_MAX},
    {"wait", NUMBER, AT(wait_ms), 0, UINT32_MAX},
    {"log_interval", NUMBER, AT(log_interval_ms), 0, UINT32_MAX},
    {"count", NUMBER, AT(count), 0, UINT32_MAX},
    {"warm_calls", NUMBER, AT(warm_calls), 0, UINT32_MAX},
    {"hot_calls", NUMBER, AT(hot_calls), 0, UINT32_MAX},
    {"block_size", NUMBERS, AT(block_sizes), 1, UINT32_MAX},
    {"b2b_block_size", NUMBER, AT(repeated_block_size), 0, UINT32_MAX},
    {"executor", UNHONOURED},
    {"subexecutor", UNHONOURED},
    {"gfx_unroll", UNHONOURED},
    {"source_memory", UNHONOURED},
    {"destination_memory", UNHONOURED},
};

static const struct key *find_key(struct tw_str name)
{
    for (size_t i = 0; i < TW_LEN(keys); i++)
        if (tw_str_is(name, keys[i].name))
            return &keys[i];
    return NULL;
}

static enum tw_status read_number(const struct key *key, const struct tw_yaml *node,
                                  struct tw_str word, int64_t *number, struct tw_error *err)
{
    struct tw_str rest = word;
    uint64_t hex = 0;
    bool is_hex = tw_str_starts(word, "0x") && tw_eat_hex(&rest, &hex);
    *number = (int64_t)TW_MIN(hex, (uint64_t)INT64_MAX);
    if ((is_hex || tw_eat_i64(&rest, number)) && !rest.len && *number >= key->least &&
        *number <= key->most)
        return TW_OK;
    return tw_yaml_fail(node, err,
                        "%s: \"%.*s\" is not a whole number from %" PRId64 " to %" PRId64,
                        key->name, TW_STR_ARG(word), key->least, key->most);
}

/* PEBB writes a list as one scalar; a YAML list is taken too. */
static enum tw_status read_numbers(const struct key *key, const struct tw_yaml *node,
                                   struct tw_numbers *numbers, struct tw_error *err)
{
    TW_VEC_EACH (item, &node->items)
        if (read_numbers(key, item, numbers, err) != TW_OK)
            return TW_FATAL;
    if (tw_str_is(node->text, "all"))
        return TW_OK;
    struct tw_str rest = node->text;
    for (struct tw_str word; (word = tw_eat_word(&rest)).len;)
        if (read_number(key, node, word, TW_VEC_ADD(numbers), err) != TW_OK)
            return TW_FATAL;
    if (!numbers->len || node->kind == TW_YAML_MAP)
        return tw_yaml_fail(node, err, "%s: expected all, or some numbers", key->name);
    return TW_OK;
}

static enum tw_status read_flag(const struct tw_yaml *node, bool *flag, struct tw_error *err)
{
    *flag = tw_str_is_nocase(node->text, "true");
    if (*flag || tw_str_is_nocase(node->text, "false"))
        return TW_OK;
    return tw_yaml_fail(node, err, "%s: \"%.*s\" is neither true nor false", node->key.ptr,
                        TW_STR_ARG(node->text));
}

static void note(struct tw_action *action, struct tw_arena *arena, const struct tw_yaml *node,
                 const char *text)
{
    TW_VEC_PUSH(
        &action->notes,
        tw_arena_printf(arena, "%s:%zu: %s: %s", node->file, node->line, node->key.ptr, text).ptr);
}

static enum tw_status read_key(struct tw_action *action, const struct tw_yaml *node,
                               struct tw_arena *arena, struct tw_error *err)
{
    const struct key *key = find_key(node->key);
    if (!key) {
        note(action, arena, node, "pebb has no such key, so it has no effect");
        return TW_OK;
    }
    void *field = (char *)action + key->offset;
    switch (key->type) {
    case FLAG:
        return read_flag(node, field, err);
    case NUMBER:
        return read_number(key, node, node->text, field, err);
    case NUMBERS:
        return read_numbers(key, node, field, err);
    case UNHONOURED:
        note(action, arena, node, "not honoured: OpenCL cannot choose what makes the copy");
        return TW_OK;
    default:
        return TW_OK;
    }
}

static enum tw_status read_method(struct tw_action *action, const struct tw_yaml *node,
                                  struct tw_arena *arena, struct tw_error *err)
{
    int method = 0;
    if (node && tw_yaml_choice(node, (const char *const[]){"native", "transferbench", NULL},
                               &method, err) != TW_OK)
        return TW_FATAL;
    if (node && method) {
        note(
            action, arena, node,
            "not honoured: OpenCL's own copies of the first block size stand in for TransferBench");
        action->block_sizes.len = 1;
        action->back_to_back = true;
    }
    return TW_OK;
}

static enum tw_status apply_defaults(struct tw_action *action, const struct tw_yaml *map,
                                     struct tw_arena *arena, struct tw_error *err)
{
    action->count = TW_MAX(action->count, 1);
    action->warm_calls = TW_MAX(action->warm_calls, 1);
    action->hot_calls = TW_MAX(action->hot_calls, 1);
    action->host_to_device |= !action->device_to_host;
    if (!action->block_sizes.len)
        for (size_t size = SMALLEST_DEFAULT_BLOCK; size <= LARGEST_DEFAULT_BLOCK; size *= 2)
            TW_VEC_PUSH(&action->block_sizes, (int64_t)size);
    if (action->repeated_block_size && !action->parallel) {
        note(action, arena, tw_yaml_get(map, "b2b_block_size"),
             "as in PEBB, it has no effect without parallel: true");
        action->repeated_block_size = 0;
    }
    const struct tw_yaml *interval = tw_yaml_get(map, "log_interval");
    if (interval && action->duration_ms && action->log_interval_ms > action->duration_ms)
        return tw_yaml_fail(interval, err, "log_interval is longer than duration");
    return read_method(action, tw_yaml_get(map, "transfer_method"), arena, err);
}

static enum tw_status read_action(struct tw_action *action, const struct tw_yaml *map,
                                  struct tw_arena *arena, struct tw_error *err)
{
    const struct tw_yaml *name = tw_yaml_get(map, "name");
    const struct tw_yaml *module = tw_yaml_get(map, "module");
    if (!name || !name->text.len || !module || !module->text.len)
        return tw_yaml_fail(map, err, "an action needs a name and a module");
    if (!tw_str_is(module->text, "pebb")) {
        note(action, arena, module,
             tw_arena_printf(arena, "only pebb is run, so action %s, of %s, is left out",
                             name->text.ptr, module->text.ptr)
                 .ptr);
        return TW_OK;
    }
    *action = (struct tw_action){
        .name = name->text.ptr,
        .link_type = TW_HOST_LINK_ANY,
        .host_to_device = true,
        .device_to_host = true,
        .copies = true,
        .duration_ms = 10000,
        .wait_ms = 500,
        .log_interval_ms = 1000,
    };
    TW_VEC_EACH (node, &map->items)
        if (read_key(action, node, arena, err) != TW_OK)
            return TW_FATAL;
    return apply_defaults(action, map, arena, err);
}

enum tw_status tw_actions_read(struct tw_actions *actions, const char *path, struct tw_error *err)
{
    const struct tw_yaml *root = tw_yaml_read(path, &actions->arena, err);
    if (!root)
        return TW_FATAL;
    const struct tw_yaml *list = tw_yaml_get(root, "actions");
    if (!list || list->kind != TW_YAML_LIST)
        return tw_yaml_fail(list ? list : root, err, "expected a list under the key \"actions\"");

    bool any = false;
    TW_VEC_EACH (map, &list->items) {
        struct tw_action *action = TW_VEC_ADD(&actions->list);
        if (read_action(action, map, &actions->arena, err) != TW_OK)
            return TW_FATAL;
        any |= action->name != NULL;
    }
    return any ? TW_OK : tw_yaml_fail(list, err, "no action has module: pebb");
}

void tw_actions_free(struct tw_actions *actions)
{
    TW_VEC_EACH (action, &actions->list) {
        TW_VEC_FREE(&action->gpu_ids);
        TW_VEC_FREE(&action->indexes);
        TW_VEC_FREE(&action->block_sizes);
        TW_VEC_FREE(&action->notes);
    }
    TW_VEC_FREE(&actions->list);
    tw_arena_free(&actions->arena);
}
