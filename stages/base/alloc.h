/* Allocation that cannot fail. Input is bounded before it is allocated for, so running out of
 * memory means the process is misconfigured: it aborts, and resumes from its checkpoint. */
#pragma once

#include <stddef.h>

#define TW_LEN(array) (sizeof(array) / sizeof((array)[0]))
#define TW_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TW_MAX(a, b) ((a) > (b) ? (a) : (b))
/* Of two numbers, as qsort() wants it. */
#define TW_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define TW_KIB(n) ((size_t)(n) << 10)
#define TW_MIB(n) ((size_t)(n) << 20)
#define TW_USUALLY(condition) __builtin_expect(!!(condition), 1)
#define TW_PRINTF(format_arg, first_arg) __attribute__((format(printf, format_arg, first_arg)))

/* Zeroed memory, to be released with free(). */
__attribute__((returns_nonnull)) void *tw_alloc(size_t size);
#define TW_NEW(type) ((type *)tw_alloc(sizeof(type)))

/* Like reallocarray(); the added part is not zeroed. */
__attribute__((returns_nonnull)) void *tw_realloc(void *old, size_t count, size_t item_size);

/* A formatted string, to be released with free(). */
__attribute__((returns_nonnull)) TW_PRINTF(1, 2) char *tw_format(const char *format, ...);
