/* The statuses of HIP, HSA and OpenCL, and the calls that have none. */
#pragma once

#include "schemas/code_event.h"

/* Empty if the runtime has no such value. */
struct tw_str tw_status_name(enum tw_code_source source, int64_t value);

/* These fill in the type, code and value of a call whose source is set. An unknown name or number
 * is kept, and is a failure. */
void tw_status_from_value(struct tw_code_event *call, int64_t value, struct tw_arena *arena);
void tw_status_from_name(struct tw_code_event *call, struct tw_str name);

/* Whether an unknown name is only the start of a known one. */
bool tw_status_is_cut(enum tw_code_source source, struct tw_str name);

/* False for a function that returns nothing, or a value that only looks like a status. */
bool tw_call_has_status(struct tw_str api);
