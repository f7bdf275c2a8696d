/* The documents that hold a log in a code of their own. Some of its records survive that and others
 * do not, so the user is told. */
#include "decode/text/recogniser.h"

#define RICH_TEXT "{\\rtf1"
#define MAIL "Content-Transfer-Encoding: quoted-printable"
#define NOTEBOOK "\"nbformat\":"

static const char *const triggers[] = {RICH_TEXT, MAIL, NOTEBOOK, NULL};

static const struct {
    const char *line_start, *name;
} exports[] = {
    {RICH_TEXT, "rich text (RTF)"},
    {MAIL, "a mail in quoted-printable"},
    {NOTEBOOK, "a Jupyter notebook"},
};

static bool exports_line(void *state, const struct tw_line *line, struct tw_decoding *d)
{
    (void)state;
    struct tw_origin where = tw_origin_of_line(d, line);
    for (size_t i = 0; i < TW_LEN(exports); i++)
        if (tw_str_starts(tw_str_trim(line->text), exports[i].line_start))
            tw_decoding_reject(d, &where, TW_SEVERITY_WARNING, line->text,
                               "this is %s, whose escapes can hide or change records: save the "
                               "log as plain text",
                               exports[i].name);
    return false;
}

const struct tw_recogniser tw_recogniser_exports = {
    .name = "exports",
    .triggers = triggers,
    .line = exports_line,
};
