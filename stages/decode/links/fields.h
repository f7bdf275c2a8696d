/* The fields that several bandwidth tools print alike. */
#pragma once

#include "core/json.h"
#include "decode/links/reader.h"

/* These skip blanks first, and leave `*s` alone if they return false. */
bool tw_link_eat(struct tw_str *s, const char *literal);
bool tw_link_eat_number(struct tw_str *s, int32_t *number); /* not negative */

bool tw_link_to_number(struct tw_str word, int32_t *number);
bool tw_link_to_size(struct tw_str word, struct tw_link_measurement *m);

/* Sets the rate from a word in that unit. The word must have a decimal point or comma: every table
 * prints one, so a number without it was cut short, and would pass for a slow link. */
bool tw_link_to_rate(struct tw_str word, double unit_bytes, struct tw_link_measurement *m);

/* The same for the next word of a row. One that others follow was not cut short, so it may be a
 * whole number, as a spreadsheet writes 54.00. */
bool tw_link_eat_rate(struct tw_str *row, double unit_bytes, struct tw_link_measurement *m);

/* The usual form, 0000:c3:00.0, of "00000000:C3:00" or "c3:0.0"; empty if `text` is neither.
 * It lives in the scratch arena. */
struct tw_str tw_link_pci_address(struct tw_link_reader *r, struct tw_str text);

/* If `text` is nothing but numbers, they become the table's columns, and a matrix is expected. */
bool tw_link_read_columns(struct tw_link_reader *r, struct tw_str text);

/* If `*text` is a row of the matrix, reads its number and leaves a word for each column. A row
 * that is damaged is reported. */
bool tw_link_eat_row(struct tw_link_reader *r, struct tw_str *text, int32_t *row);

/* Like tw_link_heading(), for the first key of a JSON document. */
void tw_link_json_heading(struct tw_link_reader *r, const char *key);

/* False for a program's message in the middle of a document. */
bool tw_link_is_json(struct tw_str text);

/* Gathers a JSON object that spans lines into `r->json`. Start it after its opening brace, then
 * give it text until it returns true; `*text` is left at what follows the object. */
void tw_link_start_json(struct tw_link_reader *r);
bool tw_link_gather_json(struct tw_link_reader *r, struct tw_str *text);
void tw_link_drop_json(struct tw_link_reader *r);

/* What has been gathered, to be released with json_decref(); NULL, and reported, if it is no JSON.
 */
json_t *tw_link_parse_json(struct tw_link_reader *r);

/* A string, or a member that is one; else empty. */
struct tw_str tw_link_json_text(const json_t *string);
struct tw_str tw_link_json_member(const json_t *object, const char *name);
