/* One entry of an .atp trace's list of calls: "<result> = <name> ( <arguments> )". */
#pragma once

#include "schemas/code_event.h"

/* Fills in the function, the status and the use of a handle, for a call whose source is set. The
 * type is left alone if the entry is not whole. `excluded` lists the functions that were not
 * traced: an object whose release would not show is not followed. */
void tw_atp_read_entry(struct tw_str entry, struct tw_str excluded, struct tw_code_event *call,
                       struct tw_arena *arena);

/* Whether the function can create, retain or release an object. */
bool tw_atp_uses_handles(struct tw_str api);
