/* The recogniser of one bandwidth tool. pdsh, clush, `srun --label` and syslog mix the lines of
 * many machines in one log, so each machine or rank is a stream with a reader of its own. */
#pragma once

#include "decode/text/recogniser.h"

struct tw_link_tool;

void *tw_link_streams_open(const struct tw_link_tool *tool);
bool tw_link_streams_line(void *state, const struct tw_line *line, struct tw_decoding *d);
void tw_link_streams_pause(void *state, struct tw_decoding *d);
void tw_link_streams_finish(void *state, struct tw_decoding *d);
void tw_link_streams_close(void *state);
size_t tw_link_streams_held_bytes(const void *state);
void tw_link_streams_save(const void *state, struct tw_text_state *checkpoint,
                          struct tw_arena *arena);
enum tw_status tw_link_streams_load(void *state, const struct tw_text_state *checkpoint,
                                    struct tw_error *err);
