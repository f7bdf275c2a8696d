#include "base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void *checked(void *memory)
{
    if (!memory) {
        fputs("tracewarden: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *tw_alloc(size_t size)
{
    return checked(calloc(1, size ? size : 1));
}

void *tw_realloc(void *old, size_t count, size_t item_size)
{
    return checked(reallocarray(old, count ? count : 1, item_size));
}

char *tw_format(const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    int len = vasprintf(&text, format, args);
    va_end(args);
    return checked(len < 0 ? NULL : text);
}
