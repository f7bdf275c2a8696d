/* An Avro schema as a tree. avro-c's own tree drops defaults, aliases and logical types, which the
 * codec generator, the resolver and the JSON output all need. */
#pragma once

#include <jansson.h>

#include "base/arena.h"
#include "base/buf.h"

#define TW_AVRO_KINDS(X)  \
    X(NULL, "null")       \
    X(BOOLEAN, "boolean") \
    X(INT, "int")         \
    X(LONG, "long")       \
    X(FLOAT, "float")     \
    X(DOUBLE, "double")   \
    X(BYTES, "bytes")     \
    X(STRING, "string")   \
    X(RECORD, "record")   \
    X(ENUM, "enum")       \
    X(FIXED, "fixed")     \
    X(ARRAY, "array")     \
    X(MAP, "map")         \
    X(UNION, "union")

enum tw_avro_kind {
#define X(id, name) TW_AVRO_##id,
    TW_AVRO_KINDS(X)
#undef X
};

/* What a number means, from its "logicalType". Other readers ignore the two that are ours. */
enum tw_avro_meaning {
    TW_AVRO_PLAIN,
    TW_AVRO_TIMESTAMP, /* "timestamp-micros": RFC 3339 in JSON */
    TW_AVRO_UNSIGNED,  /* "unsigned": the same bits, read without a sign */
    TW_AVRO_ADDRESS,   /* "address": unsigned, and a 0x string in JSON */
};

/* A record's field, an enum's symbol (with no type) or a union's branch (with no name). */
struct tw_avro_member {
    const char *name;
    const struct tw_avro_node *type;
    const json_t *json; /* a field's definition: default, doc, aliases */
};

struct tw_avro_node {
    enum tw_avro_kind kind;
    enum tw_avro_meaning meaning;
    const char *name;                 /* the full name of a record, enum or fixed */
    const json_t *json;               /* its definition */
    const struct tw_avro_node *items; /* of an array or map */
    struct tw_avro_member *members;
    size_t member_count;
    size_t least_bytes; /* no value is shorter on the wire; the size of a fixed */
    size_t weight;      /* nodes below this one, counting a named type at every use */
};

struct tw_avro_schema {
    const struct tw_avro_node *root;
    uint64_t fingerprint; /* CRC-64-AVRO of the Parsing Canonical Form */
    json_t *json;
    struct tw_arena arena;
};

/* Returns NULL, with the cause, for text that is no schema. Recursive types are refused, and so
 * are schemas that nest or repeat beyond reason, which bounds every walk over a value. */
struct tw_avro_schema *tw_avro_schema_parse(struct tw_str text, struct tw_error *err);
void tw_avro_schema_free(struct tw_avro_schema *schema);

/* Makes one of the schema's nodes its root. */
void tw_avro_schema_narrow(struct tw_avro_schema *schema, const struct tw_avro_node *root);

void tw_avro_canonical_form(const struct tw_avro_node *root, struct tw_buf *out);

const char *tw_avro_kind_name(enum tw_avro_kind kind);

/* A named type's name without its namespace; else the name of its kind. */
const char *tw_avro_short_name(const struct tw_avro_node *node);

/* T, for the union ["null", T]; else NULL. */
const struct tw_avro_node *tw_avro_optional_of(const struct tw_avro_node *node);

/* A string attribute of a definition, or NULL. */
const char *tw_avro_attribute(const json_t *definition, const char *name);
