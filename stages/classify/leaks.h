/* The objects that an .atp trace creates and never releases. The trace lists its calls thread by
 * thread and their times only afterwards, and one thread may release what another made, so the
 * calls are kept and replayed in the order in which they ended. All zeros is an empty set. */
#pragma once

#include "base/intmap.h"
#include "classify/host.h"

struct tw_leaks {
    struct tw_handle_call_list calls;
    struct tw_intmap by_place; /* a hash of source, thread and sequence id, to an index of calls */
    struct tw_arena arena;     /* holds the calls' texts */
    uint64_t traced_calls;
    bool dropped;
};

void tw_leaks_add_call(struct tw_leaks *leaks, const struct tw_code_event *call,
                       size_t limit_bytes);
void tw_leaks_add_timing(struct tw_leaks *leaks, const struct tw_code_event *timing);

/* At the trace's end. Where the input is incomplete it says so, and reports no leak. */
void tw_leaks_report(struct tw_leaks *leaks, struct tw_judge *j);

size_t tw_leaks_held_bytes(const struct tw_leaks *leaks);
void tw_leaks_save(const struct tw_leaks *leaks, struct tw_classify_state *saved);
void tw_leaks_load(struct tw_leaks *leaks, const struct tw_classify_state *saved);
void tw_leaks_free(struct tw_leaks *leaks);
