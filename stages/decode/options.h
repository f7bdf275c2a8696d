/* The options of the decode stage: what a file cannot tell about itself. */
#pragma once

#include "core/option.h"

struct tw_decode_options {
    size_t longest_line_bytes;
};

extern const struct tw_option tw_decode_option_table[];
