/* Turns the notes of one OpenCL context into batches of the access topic. */
#pragma once

#include "core/avro/container.h"

struct tw_trace_events;

/* `source` replaces Oclgrind's name for a program's file; it may be NULL. Both are borrowed. */
__attribute__((returns_nonnull)) struct tw_trace_events *
tw_trace_events_open(struct tw_container_writer *writer, uint64_t context, const char *source);

/* The bytes may be cut anywhere. */
enum tw_status tw_trace_events_add(struct tw_trace_events *events, struct tw_str bytes,
                                   struct tw_error *err);

/* Ends the context, as cut short unless the plugin has said that it is over. */
void tw_trace_events_close(struct tw_trace_events *events);
