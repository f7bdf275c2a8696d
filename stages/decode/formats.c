#include "decode/format.h"

/* Text accepts almost anything, so it comes last. */
/* clang-format off */
#define FORMATS(X) \
    X(avro) \
    X(rocprofv3) \
    X(mssanitizer) \
    X(msprof) \
    X(kmsg) \
    X(text)
/* clang-format on */

#define X(name) extern const struct tw_format tw_format_##name;
FORMATS(X)
#undef X

const struct tw_format *const tw_formats[] = {
#define X(name) &tw_format_##name,
    FORMATS(X)
#undef X
        NULL,
};

const struct tw_format *tw_format_named(struct tw_str name)
{
    const struct tw_format *const *format = tw_formats;
    while (*format && !tw_str_is(name, (*format)->name))
        format++;
    return *format;
}

const struct tw_format *tw_format_sniffed(struct tw_str head)
{
    const struct tw_format *const *format = tw_formats;
    while (*format && !((*format)->sniff && (*format)->sniff(head)))
        format++;
    return *format;
}

const char *tw_why_no_format(struct tw_str head)
{
    static const struct {
        const char *magic, *why;
    } wrappers[] = {
        {"\3757zXZ", "compressed with xz: unpack it, or use gzip or zstd"},
        {"BZh", "compressed with bzip2: unpack it, or use gzip or zstd"},
        {"\4\"M\30", "compressed with lz4: unpack it, or use gzip or zstd"},
        {"PK\3\4", "a zip archive or an office document: unpack it, or save it as text"},
        {"7z\274\257", "a 7-Zip archive: unpack it"},
        {"PERFILE2", "the binary file of perf record: give what perf script prints"},
        {"LPKSHHRH", "a binary journal: give what journalctl prints"},
    };
    const size_t tar_magic_at = 257;
    if (tw_str_eq(tw_str_take(head, 4), TW_STR("\xFF\xFE\0\0")))
        return "saved as UTF-32: save it as UTF-8";
    for (size_t i = 0; i < TW_LEN(wrappers); i++)
        if (tw_str_starts(head, wrappers[i].magic))
            return wrappers[i].why;
    return tw_str_starts(tw_str_skip(head, tar_magic_at), "ustar")
               ? "a tar archive: unpack it"
               : "neither text nor a known binary format";
}
