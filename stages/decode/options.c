#include "decode/options.h"

#define AT(field) offsetof(struct tw_decode_options, field)

const struct tw_option tw_decode_option_table[] = {
    {"longest-line", TW_OPT_SIZE, AT(longest_line_bytes), "256KiB",
     "read only this much of a line of text, and report the rest", .min = TW_KIB(4),
     .max = TW_MIB(16)},
    {0},
};
