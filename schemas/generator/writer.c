#include "generator/writer.h"

#include <ctype.h>

void line(struct writer *w, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    struct tw_str text = tw_arena_vprintf(&w->arena, format, args);
    va_end(args);

    w->indent -= tw_str_starts(text, "}");
    tw_buf_printf(&w->text, "%*s%s\n", 4 * w->indent, "", text.ptr);
    w->indent += tw_str_ends(text, "{");
}

const char *c_name(struct writer *w, const struct tw_avro_node *node)
{
    return snake_case(&w->arena, tw_avro_short_name(node));
}

const char *c_constant(struct writer *w, const char *prefix, const char *symbol)
{
    char *constant = (char *)TEXT(w, "tw_%s_%s", prefix, symbol);
    for (char *c = constant; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    return constant;
}

const char *c_branch_constant(struct writer *w, const char *owner,
                              const struct tw_avro_node *branch)
{
    return c_constant(w, owner, c_name(w, branch));
}

const char *c_simple_type(struct writer *w, const struct tw_avro_node *node)
{
    bool is_unsigned = node->meaning == TW_AVRO_UNSIGNED || node->meaning == TW_AVRO_ADDRESS;
    switch (node->kind) {
    case TW_AVRO_BOOLEAN:
        return "bool";
    case TW_AVRO_INT:
        return is_unsigned ? "uint32_t" : "int32_t";
    case TW_AVRO_LONG:
        return is_unsigned ? "uint64_t" : "int64_t";
    case TW_AVRO_FLOAT:
    case TW_AVRO_DOUBLE:
        return tw_avro_kind_name(node->kind);
    case TW_AVRO_BYTES:
    case TW_AVRO_STRING:
        return "struct tw_str";
    case TW_AVRO_RECORD:
    case TW_AVRO_FIXED:
        return TEXT(w, "struct tw_%s", c_name(w, node));
    case TW_AVRO_ENUM:
        return TEXT(w, "enum tw_%s", c_name(w, node));
    default:
        return NULL;
    }
}

void writer_free(struct writer *w)
{
    tw_buf_free(&w->text);
    tw_arena_free(&w->arena);
}
