/* The declarations: a struct for each record and an enum for each enum. */
#include "generator/writer.h"

static const char *declare(struct writer *w, const struct tw_avro_node *node, const char *owner);

/* Lists and map entries are named after what they hold, so several headers may declare the same. */
static const char *declare_shared(struct writer *w, const char *name, const char *members)
{
    const char *guard = c_constant(w, name, "declared");
    line(w, "#ifndef %s\n#define %s\nstruct tw_%s { %s };\n#endif\n", guard, guard, name, members);
    return TEXT(w, "struct tw_%s", name);
}

static const char *declare_list(struct writer *w, const struct tw_avro_node *node,
                                const char *owner)
{
    const char *item = declare(w, node->items, owner);
    if (!item)
        return NULL;
    struct tw_str name = tw_str_of(item);
    tw_eat_past(&name, " tw_");
    tw_eat_suffix(&name, "_t");
    const char *list =
        TEXT(w, "%.*s_%s", TW_STR_ARG(name), node->kind == TW_AVRO_MAP ? "map" : "list");
    if (node->kind == TW_AVRO_MAP)
        item = declare_shared(w, TEXT(w, "%.*s_entry", TW_STR_ARG(name)),
                              TEXT(w, "struct tw_str key; %s value;", item));
    return declare_shared(w, list, TEXT(w, "%s *items; size_t len, cap;", item));
}

static const char *declare_union(struct writer *w, const struct tw_avro_node *node,
                                 const char *owner)
{
    line(w, "enum tw_%s_kind {", owner);
    for (size_t i = 0; i < node->member_count; i++) {
        if (node->members[i].type->kind != TW_AVRO_RECORD)
            return NULL;
        line(w, "%s,", c_branch_constant(w, owner, node->members[i].type));
    }
    line(w, "};\n");
    line(w, "struct tw_%s {", owner);
    line(w, "enum tw_%s_kind kind;", owner);
    line(w, "union {");
    for (size_t i = 0; i < node->member_count; i++) {
        const struct tw_avro_node *branch = node->members[i].type;
        line(w, "%s %s;", c_simple_type(w, branch), c_name(w, branch));
    }
    line(w, "};");
    line(w, "};\n");
    return TEXT(w, "struct tw_%s", owner);
}

/* Declares what the value's C type needs, and returns that type; NULL if it has none. */
static const char *declare(struct writer *w, const struct tw_avro_node *node, const char *owner)
{
    if (node->items)
        return declare_list(w, node, owner);
    return node->kind == TW_AVRO_UNION ? declare_union(w, node, owner) : c_simple_type(w, node);
}

static enum tw_status declare_record(struct writer *w, const struct tw_avro_node *record,
                                     struct tw_error *err)
{
    const char *name = c_name(w, record);
    const char **types = TW_ARENA_ARRAY(&w->arena, const char *, record->member_count);
    for (size_t i = 0; i < record->member_count; i++) {
        const struct tw_avro_member *field = &record->members[i];
        const struct tw_avro_node *present = tw_avro_optional_of(field->type);
        types[i] = declare(w, present ? present : field->type, TEXT(w, "%s_%s", name, field->name));
        if (!types[i])
            return tw_fail(err, TW_FATAL,
                           "%s.%s: a union must be [\"null\", T] or hold only records",
                           record->name, field->name);
    }

    line(w, "/* %s */", tw_avro_attribute(record->json, "doc"));
    line(w, "struct tw_%s {", name);
    for (size_t i = 0; i < record->member_count; i++) {
        const struct tw_avro_member *field = &record->members[i];
        line(w, "%s %s; /* %s */", types[i], field->name, tw_avro_attribute(field->json, "doc"));
    }
    for (size_t i = 0; i < record->member_count; i++)
        if (tw_avro_optional_of(record->members[i].type))
            line(w, "bool has_%s;", record->members[i].name);
    line(w, "};\n");
    line(w, "void tw_%s_encode(struct tw_buf *out, const struct tw_%s *value);", name, name);
    line(w,
         "void tw_%s_decode(struct tw_cursor *in, struct tw_arena *arena, struct tw_%s *value);\n",
         name, name);
    return TW_OK;
}

static void declare_enum(struct writer *w, const struct tw_avro_node *node)
{
    const char *name = c_name(w, node);
    line(w, "/* %s */", tw_avro_attribute(node->json, "doc"));
    line(w, "enum tw_%s {", name);
    for (size_t i = 0; i < node->member_count; i++)
        line(w, "%s,", c_constant(w, name, node->members[i].name));
    line(w, "};");
    line(w, "#define %s %zu", c_constant(w, name, "symbol_count"), node->member_count);
    line(w, "extern const char *const tw_%s_names[]; /* ends with NULL */\n", name);
}

enum tw_status write_header(struct writer *w, const struct unit *unit, struct tw_error *err)
{
    line(w, "/* Generated from schemas/%s.avsc. */\n#pragma once\n", unit->stem);
    line(w, "#include \"core/avro/type.h\"");
    TW_MAP_EACH (import, &unit->imports)
        line(w, "#include \"schemas/%s.h\"", (const char *)import->value);
    line(w, "%s", "");

    TW_VEC_EACH (own, &unit->own_types) {
        const struct tw_avro_node *node = *own;
        if (node->kind == TW_AVRO_ENUM)
            declare_enum(w, node);
        else if (node->kind == TW_AVRO_FIXED)
            line(w, "%s { uint8_t bytes[%zu]; };\n", c_simple_type(w, node), node->least_bytes);
        else if (declare_record(w, node, err) != TW_OK)
            return TW_FATAL;
    }
    if (unit->schema->root->kind == TW_AVRO_RECORD)
        line(w, "extern const struct tw_type tw_%s_type;", unit->stem);
    return TW_OK;
}
