#include "base/encoding.h"

enum tw_byte_order tw_utf16_order(struct tw_str head)
{
    if (tw_str_starts(head, "\xFF\xFE"))
        return TW_UTF16_LITTLE;
    if (tw_str_starts(head, "\xFE\xFF"))
        return TW_UTF16_BIG;
    size_t units = 0;
    size_t little = 0;
    size_t big = 0;
    for (size_t at = 0; at + 1 < head.len; at += 2) {
        units += head.ptr[at] || head.ptr[at + 1];
        little += head.ptr[at] && !head.ptr[at + 1];
        big += !head.ptr[at] && head.ptr[at + 1];
    }
    if (little > 1 && little * 3 > units && little > big * 4)
        return TW_UTF16_LITTLE;
    return big > 1 && big * 3 > units && big > little * 4 ? TW_UTF16_BIG : TW_NOT_UTF16;
}
