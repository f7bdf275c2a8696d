/* What the text and the JSON of the ROCm Validation Suite have in common. */
#pragma once

#include "decode/links/reader.h"

/* Reads "12.233 GBps", with or without the mark "(*)", or one of the ways to say that there is no
 * value. The rate is left in the printed unit. */
bool tw_rvs_eat_value(struct tw_str *s, struct tw_link_measurement *m);

/* The bytes in what RVS calls a GB: 2^30 up to ROCm 3.1, and 10^9 since. */
double tw_rvs_unit_bytes(const struct tw_link_reader *r);
