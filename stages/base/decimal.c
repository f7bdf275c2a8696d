#include "base/decimal.h"

#define LONGEST_NUMBER_BYTES 64
#define GROUP_DIGITS 3

static bool is_mark(char c)
{
    return c == '.' || c == ',';
}

static size_t leading_digits(struct tw_str text)
{
    size_t digits = 0;
    while (digits < text.len && tw_is_digit(text.ptr[digits]))
        digits++;
    return digits;
}

/* Not the point of 1024.000, 0.500 or 1,024.000. */
static bool divides_thousands(struct tw_str text, size_t at)
{
    size_t sign = tw_str_starts(text, "-");
    size_t first = leading_digits(tw_str_skip(text, sign));
    return first && first <= GROUP_DIGITS && text.ptr[sign] != '0' &&
           text.ptr[at] == text.ptr[sign + first] &&
           leading_digits(tw_str_skip(text, at + 1)) == GROUP_DIGITS;
}

/* The number as C writes it, in `out`; empty if a mark stands where none can. `point` is the
 * position of the decimal mark, or TW_NOT_FOUND. */
static struct tw_str plain(struct tw_str text, size_t point, char out[LONGEST_NUMBER_BYTES])
{
    size_t len = 0;
    for (size_t i = 0; i < text.len; i++) {
        bool divides = i != point && is_mark(text.ptr[i]);
        if (len == LONGEST_NUMBER_BYTES || (divides && !divides_thousands(text, i)))
            return TW_STR("");
        if (!divides)
            out[len++] = (char)(i == point ? '.' : text.ptr[i]);
    }
    return (struct tw_str){out, len};
}

static size_t find_decimal_mark(struct tw_str text)
{
    for (size_t i = text.len; i--;)
        if (is_mark(text.ptr[i]))
            return tw_str_count(text, text.ptr[i]) == 1 ? i : TW_NOT_FOUND;
    return TW_NOT_FOUND;
}

bool tw_str_to_decimal(struct tw_str text, double *out)
{
    char digits[LONGEST_NUMBER_BYTES];
    return tw_str_to_double(plain(text, find_decimal_mark(text), digits), out);
}

bool tw_str_to_whole(struct tw_str text, uint64_t *out)
{
    char digits[LONGEST_NUMBER_BYTES];
    double number;
    if (tw_str_to_u64(plain(text, TW_NOT_FOUND, digits), out))
        return true;
    /* A spreadsheet that writes an exponent has dropped digits. */
    if (tw_str_contains(text, "+") || !tw_str_to_decimal(text, &number) || number < 0 ||
        number >= 0x1p53)
        return false;
    *out = (uint64_t)number;
    return (double)*out == number;
}
