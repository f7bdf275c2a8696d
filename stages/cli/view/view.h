/* A view shows the records of some topics: as JSON or CSV, or as one section of the report. */
#pragma once

#include <stdio.h>

#include "core/topic.h"

/* Members marked with ? may be NULL; without `open` the state is NULL. */
struct tw_view {
    unsigned topics;     /* TW_TOPIC_BIT of each */
    void *(*open)(void); /* ? */
    /* May print at once, or keep what it needs; `record` is borrowed. Of a finding or an incident,
     * a view gets the last revision only. Text from the input must go through base/escape.h. */
    void (*add)(void *state, enum tw_topic topic, const void *record, FILE *out);
    void (*finish)(void *state, FILE *out); /* ? */
    void (*close)(void *state);             /* ? */
};

enum tw_layout { TW_LAYOUT_TEXT, TW_LAYOUT_JSON, TW_LAYOUT_CSV, TW_LAYOUT_FOLDED };

/* How to print one topic; NULL if it has no such layout. Every topic has JSON. */
const struct tw_view *tw_view_of(enum tw_topic topic, enum tw_layout layout);

/* The view that the flags --json, --csv and --folded ask for; JSON if none is set. */
enum tw_status tw_view_choose(enum tw_topic topic, bool json, bool csv, bool folded,
                              const struct tw_view **view, struct tw_error *err);

/* The sections of the report for people, in order; ends with NULL. One that has nothing to say
 * prints nothing; any other ends with a blank line. */
extern const struct tw_view *const tw_report_sections[];

/* Add the paragraph that the report has for one, coloured as suits `out`. */
struct tw_finding;
struct tw_incident;
void tw_view_describe_finding(struct tw_buf *text, const struct tw_finding *finding, FILE *out);
void tw_view_describe_incident(struct tw_buf *text, const struct tw_incident *incident, FILE *out);

/* Writes the text and empties it. */
void tw_view_write(struct tw_buf *text, FILE *out);

/* ANSI codes for a terminal; empty where `out` is none, or NO_COLOR is set. */
struct tw_palette {
    const char *bold, *dim, *plain;
    const char *severity[4];
};
const struct tw_palette *tw_palette_for(FILE *out);
