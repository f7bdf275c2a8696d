/* The lines of /proc/PID/maps: "START-END r-xp OFFSET DEVICE INODE   PATH". */
#pragma once

#include "schemas/mapping.h"

/* False unless the line, behind any prefix, maps executable memory. The path and `file_key`, which
 * is "DEVICE INODE", borrow from it. Memory with no name is called [anonymous]. */
bool tw_read_executable_mapping(struct tw_str line, struct tw_mapping *mapping,
                                struct tw_str *file_key);
