/* What the text and the JSON of nvbandwidth have in common. */
#pragma once

#include "decode/links/reader.h"

/* Reads "0: NAME (00000000:18:00)", where the address may be absent. `number` is the device's in
 * the matrices; if it is negative, the one in the text is. */
bool tw_nvbandwidth_read_device(struct tw_link_reader *r, struct tw_str text, int32_t number,
                                struct tw_str node);

/* Takes the cell of a test's matrix, whose rate and line are in `m`. `part` is "read1", "total"
 * and so on where the test has three matrices, else empty. */
void tw_nvbandwidth_take_cell(struct tw_link_reader *r, struct tw_str test, struct tw_str part,
                              int32_t row, int32_t column, struct tw_link_measurement m);
