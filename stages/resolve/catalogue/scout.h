/* The thread that does the catalogue's slow work for a stage that must keep polling Kafka: it
 * downloads builds, and makes a new inventory whenever the folders have changed. */
#pragma once

#include "resolve/catalogue/inventory.h"
#include "resolve/catalogue/options.h"

/* `signature` is that of the inventory in use. The arguments are borrowed. NULL if no thread can be
 * started. */
struct tw_scout *tw_scout_start(const struct tw_catalogue_options *options,
                                const struct tw_texts *roots, uint64_t signature);

void tw_scout_request(struct tw_scout *scout, struct tw_str id);

struct tw_scout_report {
    struct tw_inventory *inventory; /* a newer one, which the caller now owns; or NULL */
    size_t requests_done;           /* since the last report; their files are in that inventory */
};

struct tw_scout_report tw_scout_poll(struct tw_scout *scout);
void tw_scout_stop(struct tw_scout *scout);
