/* The documents that hold a log in a code of their own. Some of its records survive that and others
 * do not, so the user is told. A log store's export is not worth undoing: it mixes hosts, and often
 * has the newest line first. */
#include "decode/text/excerpt.h"
#include "decode/text/recogniser.h"

/* A store's keys come with its first record, so they need no triggers to slow the scan. */
#define HEAD_LINES 24

#define RICH_TEXT "{\\rtf1"
#define MAIL "Content-Transfer-Encoding: quoted-printable"
#define NOTEBOOK "\"nbformat\":"

static const char *const triggers[] = {RICH_TEXT, MAIL, NOTEBOOK, NULL};

static const struct {
    const char *line_start, *name;
} documents[] = {
    {RICH_TEXT, "rich text (RTF)"},
    {MAIL, "a mail in quoted-printable"},
    {NOTEBOOK, "a Jupyter notebook"},
    {"\"__CURSOR\" :", "a journal in json-pretty"},
};

static const struct {
    const char *key, *name;
} stores[] = {
    {"\"ingestionTime\":", "an export of CloudWatch"},
    {"\"_source\"", "an export of Elasticsearch"},
    {"\"@message\":", "an export of CloudWatch"},
    {"\"logEvents\":", "an export of CloudWatch"},
    {"\"_raw\":", "an export of Splunk"},
    {"\"textPayload\":", "an export of Cloud Logging"},
    {"\"resultType\":\"streams\"", "an export of Loki"},
    {"\"resultType\": \"streams\"", "an export of Loki"},
    {"},\"line\":\"", "an export of Loki"},
    {"[{\"line\":\"", "an export of Loki"},
};

static bool has_title(struct tw_str row, const char *const *titles)
{
    while (row.len) {
        size_t len = 0;
        while (len < row.len && !strchr(",;\t\"", row.ptr[len]))
            len++;
        for (const char *const *title = titles; *title; title++)
            if (tw_str_is_nocase(tw_str_take(row, len), *title))
                return true;
        row = tw_str_skip(row, len + 1);
    }
    return false;
}

static bool heads_table_of_lines(struct tw_str row)
{
    static const char *const texts[] = {"_raw", "line", "message", "@message", "textPayload", NULL};
    static const char *const times[] = {"_time", "time", "timestamp", "@timestamp", "date", NULL};
    bool is_printed_value = tw_str_contains(row, ":") || tw_str_contains(row, "[");
    return !is_printed_value && has_title(row, texts) && has_title(row, times);
}

static const char *form_of(const struct tw_line *line)
{
    static const char *const json_starts[] = {"{", "[{", "\"", NULL};
    struct tw_str text = tw_str_trim(line->text);
    for (size_t i = 0; i < TW_LEN(documents); i++)
        if (tw_str_starts(text, documents[i].line_start))
            return documents[i].name;
    if (line->number > HEAD_LINES || line->in_container || line->tag.len)
        return NULL;
    for (size_t i = 0; i < TW_LEN(stores) && tw_starts_with_any(text, json_starts); i++)
        if (tw_str_contains(text, stores[i].key))
            return stores[i].name;
    return heads_table_of_lines(text) ? "a table of a log's lines (CSV)" : NULL;
}

/* As by grep -n ''. An indented line would then pass for a rank's. */
static bool starts_numbered_file(const struct tw_line *line)
{
    struct tw_str text = line->text;
    return line->number == 1 && tw_str_starts(text, "1:") &&
           tw_eat_excerpt_prefix(&text) == TW_EXCERPT_NUMBERED &&
           !(text.len && tw_is_digit(text.ptr[0]));
}

static bool exports_line(void *state, const struct tw_line *line, struct tw_decoding *d)
{
    (void)state;
    struct tw_origin where = tw_origin_of_line(d, line);
    const char *form = form_of(line);
    if (form)
        tw_decoding_reject(d, &where, TW_SEVERITY_WARNING, line->text,
                           "this is %s, whose escapes can hide or change records: save the log as "
                           "plain text",
                           form);
    if (starts_numbered_file(line))
        tw_decoding_reject(
            d, &where, TW_SEVERITY_WARNING, line->text,
            "line numbers hide any tables, JSON and call chains: leave out grep's -n");
    /* A title may stand above a header, and a pretty document has its keys on later lines. */
    return !form && line->number < HEAD_LINES;
}

const struct tw_recogniser tw_recogniser_exports = {
    .name = "exports",
    .triggers = triggers,
    .sees_first_line = true,
    .line = exports_line,
};
