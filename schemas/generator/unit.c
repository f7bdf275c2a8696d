#include "generator/unit.h"

#include <avro.h>
#include <ctype.h>

struct inliner {
    struct unit *unit;
    struct tw_str directory;
    struct tw_map defined;
    struct tw_arena arena;
    struct tw_error *err;
};

const char *snake_case(struct tw_arena *arena, const char *name)
{
    char *snake = tw_arena_alloc(arena, 2 * strlen(name) + 1);
    char *out = snake;
    for (const char *c = name; *c; c++) {
        if (c != name && isupper((unsigned char)*c) && c[-1] != '_')
            *out++ = '_';
        *out++ = (char)tolower((unsigned char)*c);
    }
    return snake;
}

static json_t *read_json(const char *path, struct tw_error *err)
{
    json_error_t why;
    json_t *json = json_load_file(path, JSON_REJECT_DUPLICATES, &why);
    if (!json)
        tw_error_set(err, "%s:%d: %s", path, why.line, why.text);
    return json;
}

static json_t *inline_type(struct inliner *in, json_t *type);

static json_t *import(struct inliner *in, const char *name)
{
    const char *stem = snake_case(&in->arena, name);
    struct tw_str path =
        tw_arena_printf(&in->arena, "%.*s%s.avsc", TW_STR_ARG(in->directory), stem);
    json_t *file = read_json(path.ptr, in->err);
    if (!file)
        return NULL;
    tw_map_put(&in->unit->imports, tw_str_of(name))->value = tw_format("%s", stem);
    json_t *whole = inline_type(in, file);
    json_decref(file);
    return whole;
}

static bool inline_attribute(struct inliner *in, json_t *object, const char *key)
{
    json_t *type = json_object_get(object, key);
    return !type || json_object_set_new(object, key, inline_type(in, type)) == 0;
}

/* Returns a new reference to the type, changed in place, or to its definition. NULL on failure. */
static json_t *inline_type(struct inliner *in, json_t *type)
{
    const char *reference = json_string_value(type);
    if (reference && isupper((unsigned char)reference[0]) &&
        !tw_map_find(&in->defined, tw_str_of(reference)))
        return import(in, reference);

    const char *name = tw_avro_attribute(type, "name");
    if (name)
        tw_map_put(&in->defined, tw_str_of(name));

    size_t i;
    json_t *member;
    json_array_foreach (type, i, member)
        if (json_array_set_new(type, i, inline_type(in, member)) != 0)
            return NULL;
    json_array_foreach (json_object_get(type, "fields"), i, member)
        if (!inline_attribute(in, member, "type"))
            return NULL;
    if (!inline_attribute(in, type, "items") || !inline_attribute(in, type, "values"))
        return NULL;
    return json_incref(type);
}

static enum tw_status read_self_contained(struct unit *unit, const char *path, struct tw_error *err)
{
    struct inliner inliner = {
        .unit = unit,
        .directory = tw_str_folder(tw_str_of(path)),
        .err = err,
    };
    json_t *file = read_json(path, err);
    json_t *whole = file ? inline_type(&inliner, file) : NULL;
    if (whole)
        unit->text = json_dumps(whole, JSON_COMPACT);
    json_decref(whole);
    json_decref(file);
    tw_map_free(&inliner.defined, NULL);
    tw_arena_free(&inliner.arena);
    return unit->text ? TW_OK : TW_FATAL;
}

static enum tw_status check_house_rules(const struct tw_avro_node *node, struct tw_error *err)
{
    if (!tw_avro_attribute(node->json, "doc"))
        return tw_fail(err, TW_FATAL, "%s has no doc", node->name);
    if (node->kind == TW_AVRO_ENUM && !tw_avro_attribute(node->json, "default"))
        return tw_fail(err, TW_FATAL, "%s has no default symbol", node->name);
    for (size_t i = 0; node->kind == TW_AVRO_RECORD && i < node->member_count; i++)
        if (!tw_avro_attribute(node->members[i].json, "doc"))
            return tw_fail(err, TW_FATAL, "%s.%s has no doc", node->name, node->members[i].name);
    return TW_OK;
}

static enum tw_status collect_own_types(struct unit *unit, const struct tw_avro_node *node,
                                        struct tw_error *err)
{
    if (!node || (node->name && tw_map_find(&unit->imports, tw_str_of(tw_avro_short_name(node)))))
        return TW_OK;
    TW_VEC_EACH (known, &unit->own_types)
        if (*known == node)
            return TW_OK;

    enum tw_status status = collect_own_types(unit, node->items, err);
    for (size_t i = 0; status == TW_OK && i < node->member_count; i++)
        status = collect_own_types(unit, node->members[i].type, err);
    if (status != TW_OK || !node->name)
        return status;
    TW_VEC_PUSH(&unit->own_types, node);
    return check_house_rules(node, err);
}

/* What we publish must be a schema for other implementations too. */
static enum tw_status check_with_avro_c(const char *text, struct tw_error *err)
{
    avro_schema_t schema;
    if (avro_schema_from_json_length(text, strlen(text), &schema) != 0)
        return tw_fail(err, TW_FATAL, "avro-c refuses it: %s", avro_strerror());
    avro_schema_decref(schema);
    return TW_OK;
}

enum tw_status unit_load(struct unit *unit, const char *path, struct tw_error *err)
{
    struct tw_str stem = tw_str_basename(tw_str_of(path));
    tw_str_cut(stem, ".", &stem, NULL);
    *unit = (struct unit){.stem = tw_str_dup(stem)};

    if (read_self_contained(unit, path, err) != TW_OK)
        return TW_FATAL;
    unit->schema = tw_avro_schema_parse(tw_str_of(unit->text), err);
    if (!unit->schema || check_with_avro_c(unit->text, err) != TW_OK)
        return TW_FATAL;

    const char *name = tw_avro_short_name(unit->schema->root);
    if (strcmp(snake_case(&unit->schema->arena, name), unit->stem) != 0)
        return tw_fail(err, TW_FATAL, "the file must be named after its type, %s", name);
    return collect_own_types(unit, unit->schema->root, err);
}

void unit_free(struct unit *unit)
{
    free(unit->stem);
    free(unit->text);
    tw_avro_schema_free(unit->schema);
    tw_map_free(&unit->imports, free);
    TW_VEC_FREE(&unit->own_types);
}
