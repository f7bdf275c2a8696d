/* What the first bytes of a file say about how it was saved. */
#pragma once

#include "base/str.h"

enum tw_byte_order { TW_NOT_UTF16, TW_UTF16_LITTLE, TW_UTF16_BIG };

/* By the byte-order mark or, with none, by the zero bytes that ASCII characters have in UTF-16. */
enum tw_byte_order tw_utf16_order(struct tw_str head);
