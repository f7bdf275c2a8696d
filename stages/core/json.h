/* JSON that is parsed whole. Its tree takes up to 80 times the bytes of its text, so the text is
 * measured first. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/str.h"

#define TW_JSON_DEEPEST_NESTING 256
#define TW_JSON_MOST_VALUES 250000

/* `flags` are those of json_loadb(). Release the result with json_decref(). On failure it is NULL,
 * and `why` has the cause and its place; `why` may be NULL. */
json_t *tw_json_parse(struct tw_str text, size_t flags, json_error_t *why);
