#include <criterion/criterion.h>

#include "ship/redactor.h"

/* `width` 2 is UTF-16, with the zero byte second or, if `big`, first. */
static char *widened(const char *text, size_t width, bool big)
{
    char *wide = tw_alloc(strlen(text) * width);
    for (size_t i = 0; text[i]; i++)
        wide[i * width + (big ? width - 1 : 0)] = text[i];
    return wide;
}

static void assert_redacted(const char *text, const char *expected)
{
    for (size_t variant = 0; variant < 3; variant++) {
        size_t width = variant ? 2 : 1;
        size_t len = strlen(text) * width;
        char *wanted = widened(expected, width, variant == 2);
        for (size_t chunk = 1; chunk <= len; chunk++) {
            struct tw_redactor redactor = {0};
            char *bytes = widened(text, width, variant == 2);
            for (size_t at = 0; at < len; at += chunk)
                tw_redact(&redactor, bytes + at, TW_MIN(chunk, len - at));
            if (memcmp(bytes, wanted, len) != 0)
                cr_assert_fail("variant %zu, chunks of %zu: %.*s", variant, chunk, (int)len, bytes);
            free(bytes);
        }
        free(wanted);
    }
}

Test(ship_redactor, values_are_filled_and_all_else_is_kept)
{
    assert_redacted("TraceFileVersion=3.2\r\nEnvVar=A=b=c\r\nEnvVar=E=\r\nEnvVar=K=EnvVar=x\r\n"
                    "UserTimer=False\r\nVV=1\r\n",
                    "TraceFileVersion=3.2\r\nEnvVar=A=***\r\nEnvVar=E=\r\nEnvVar=K=********\r\n"
                    "UserTimer=False\r\nVV=1\r\n");
}

Test(ship_redactor, a_value_of_several_lines_is_filled_up_to_the_next_key)
{
    assert_redacted(
        "> TraceFileVersion=3\n> EnvVar=KEY=-----\n> abc=\n\n> xyz\n> =====hsa\nrest\n",
        "> TraceFileVersion=3\n> EnvVar=KEY=*****\n> ****\n\n> ***\n> =====hsa\nrest\n");
}

Test(ship_redactor, behind_a_prefix_or_outside_a_header_a_value_ends_with_its_line)
{
    assert_redacted("0: TraceFileVersion=3\n0: EnvVar=A=bc\n0: UserTimer=False\n",
                    "0: TraceFileVersion=3\n0: EnvVar=A=**\n0: UserTimer=False\n");
    assert_redacted("x\nEnvVar=A=bc\nnext\nEnvVar=\nlast=1",
                    "x\nEnvVar=A=**\nnext\nEnvVar=\nlast=1");
}
