/* Numbers as any locale or spreadsheet writes them. Each function takes the whole of `text`. */
#pragma once

#include "base/str.h"

/* The later of "." and "," is the decimal mark, unless it is repeated; any other divides thousands.
 * So 1,234 is a little over one: use this where a number is known to have decimals. */
bool tw_str_to_decimal(struct tw_str text, double *out);

/* 1234, 1,234, 1.234 and 1234.0 are all the same number. */
bool tw_str_to_whole(struct tw_str text, uint64_t *out);
