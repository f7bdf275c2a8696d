/* Records are found by words in the case that their writers use. These are the commonest, as they
 * look only when the case of a whole log was changed. */
#include "decode/text/recogniser.h"

/* Of "RuntimeError:", "Returned hipError" and "NVRM: Xid", within TW_CHEAP_LITERAL_BYTES. */
static const char *const triggers[] = {"MEERROR:", "meerror:", "D HIPERR", "d hiperr",
                                       "VRM: XID", "vrm: xid", NULL};

static bool is_of_one_case(struct tw_str text)
{
    bool upper = false, lower = false;
    for (size_t i = 0; i < text.len; i++) {
        upper |= text.ptr[i] >= 'A' && text.ptr[i] <= 'Z';
        lower |= text.ptr[i] >= 'a' && text.ptr[i] <= 'z';
    }
    return upper != lower;
}

static bool letter_case_line(void *state, const struct tw_line *line, struct tw_decoding *d)
{
    (void)state;
    struct tw_origin where = tw_origin_of_line(d, line);
    if (is_of_one_case(line->text))
        tw_decoding_reject(d, &where, TW_SEVERITY_WARNING, line->text,
                           "the letter case of this log was changed, which hides its records: "
                           "give it as it was written");
    return false;
}

const struct tw_recogniser tw_recogniser_letter_case = {
    .name = "letter_case",
    .triggers = triggers,
    .line = letter_case_line,
};
