/* A stage's steps as JSON, which people can read and which outlasts a field added to a schema:
 *
 *     [{"checkpoint": {"position": -1}}, {"message": {"bytes": "text"}}, {"restart": null}]
 *
 * A field that is left out is zero, empty, or its first symbol or branch. A union's value is
 * {"BRANCH": value}, a real number is a string, and each character of a string is one byte. */
#pragma once

#include <stdio.h>

#include "core/avro/schema.h"
#include "core/stage.h"

void fuzz_print_steps(const struct tw_stage *stage, struct tw_str steps, FILE *out);

/* Ends the process if the text has a name that the schemas do not. */
void fuzz_parse_steps(const struct tw_stage *stage, struct tw_str text, struct tw_buf *steps);

/* Appends the value's encoding. NULL gives the type's zero. */
void fuzz_encode(struct tw_buf *out, const struct tw_avro_node *node, json_t *value);
