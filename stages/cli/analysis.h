/* Every analysis stage in the local runner, with its results going to the views that the options
 * ask for. The caller supplies the messages of raw. */
#pragma once

#include "cli/command.h"
#include "schemas/raw.h"

/* Adds the options of the output and of every stage. */
void tw_analysis_declare(struct tw_settings *settings);

/* NULL, with the cause, if the options do not fit together or a stage cannot start. */
struct tw_analysis *tw_analysis_start(const struct tw_settings *settings, struct tw_error *err);

enum tw_status tw_analysis_feed(struct tw_analysis *analysis, const struct tw_raw *message,
                                struct tw_error *err);

/* Ends the input, prints the results and returns the exit status. */
int tw_analysis_finish(struct tw_analysis *analysis, struct tw_error *err);

void tw_analysis_free(struct tw_analysis *analysis);
