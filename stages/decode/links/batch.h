/* The keys of the links topic. */
#pragma once

#include "decode/decoding.h"

/* Moves time on for the class of hardware that the shipper's labels name. */
void tw_links_tick(struct tw_decoding *d);
