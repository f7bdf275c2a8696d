#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void tw_error_set(struct tw_error *err, const char *format, ...)
{
    struct tw_error next;
    va_list args;
    va_start(args, format);
    vsnprintf(next.text, sizeof next.text, format, args);
    va_end(args);
    *err = next;
}
