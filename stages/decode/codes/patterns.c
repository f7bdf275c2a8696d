#include "decode/codes/patterns.h"

#include <regex.h>

#include "core/yaml.h"
#include "decode/codes/reading.h"
#include "decode/text/scrub.h"

#define MOST_PATTERNS 256
/* An expression can take time that grows with the square of the text's length. */
#define MATCHED_BYTES TW_KIB(4)

struct pattern {
    struct tw_str name;
    const char *literal; /* may be empty */
    regex_t *expression; /* may be NULL */
    bool of_kernel;
};

struct tw_patterns {
    struct tw_arena arena;
    TW_VEC(struct pattern) all;
};

/* A pattern that was copied from a log must lose what the log's lines do. */
static const char *scrubbed(const struct tw_yaml *node, struct tw_arena *arena)
{
    return tw_arena_copy(arena, tw_scrub_pasting(node->text, arena)).ptr;
}

static enum tw_status compile(const struct tw_yaml *node, struct tw_arena *arena,
                              struct pattern *pattern, struct tw_error *err)
{
    regex_t *expression = TW_ARENA_ARRAY(arena, regex_t, 1);
    int failure = regcomp(expression, scrubbed(node, arena), REG_EXTENDED | REG_NOSUB);
    if (failure) {
        char cause[200];
        regerror(failure, expression, cause, sizeof cause);
        return tw_yaml_fail(node, err, "regex: %s", cause);
    }
    pattern->expression = expression;
    return TW_OK;
}

static enum tw_status read_pattern(const struct tw_yaml *entry, struct tw_arena *arena,
                                   struct pattern *pattern, struct tw_error *err)
{
    if (tw_yaml_expect(entry, TW_YAML_MAP, err) != TW_OK)
        return TW_FATAL;
    TW_VEC_EACH (value, &entry->items)
        if (tw_yaml_expect(value, TW_YAML_SCALAR, err) != TW_OK)
            return TW_FATAL;
    const struct tw_yaml *name = tw_yaml_get(entry, "name");
    const struct tw_yaml *literal = tw_yaml_get(entry, "contains");
    const struct tw_yaml *expression = tw_yaml_get(entry, "regex");
    const struct tw_yaml *log = tw_yaml_get(entry, "log");
    if (!name || !((literal && literal->text.len) || (expression && expression->text.len)))
        return tw_yaml_fail(entry, err, "a pattern needs a name, and contains or regex");
    int log_index = 0;
    if (log && tw_yaml_choice(log, (const char *[]){"job", "kernel", NULL}, &log_index, err))
        return TW_FATAL;
    pattern->name = name->text;
    pattern->literal = literal ? scrubbed(literal, arena) : "";
    pattern->of_kernel = log_index == 1;
    return expression ? compile(expression, arena, pattern, err) : TW_OK;
}

static enum tw_status read_all(struct tw_patterns *patterns, const char *path, struct tw_error *err)
{
    const struct tw_yaml *root = tw_yaml_read(path, &patterns->arena, err);
    const struct tw_yaml *list = tw_yaml_get(root, "patterns");
    if (!list)
        return root ? TW_OK : TW_FATAL;
    if (tw_yaml_expect(list, TW_YAML_LIST, err) != TW_OK)
        return TW_FATAL;
    if (list->items.len > MOST_PATTERNS)
        return tw_yaml_fail(list, err, "more than %d patterns", MOST_PATTERNS);
    TW_VEC_EACH (entry, &list->items)
        if (read_pattern(entry, &patterns->arena, TW_VEC_ADD(&patterns->all), err) != TW_OK)
            return TW_FATAL;
    return TW_OK;
}

enum tw_status tw_patterns_read(const char *path, struct tw_patterns **patterns,
                                struct tw_error *err)
{
    *patterns = TW_NEW(struct tw_patterns);
    enum tw_status status = read_all(*patterns, path, err);
    if ((*patterns)->all.len == 0) {
        tw_patterns_free(*patterns);
        *patterns = NULL;
    }
    return status;
}

void tw_patterns_free(struct tw_patterns *patterns)
{
    if (!patterns)
        return;
    TW_VEC_EACH (pattern, &patterns->all)
        if (pattern->expression)
            regfree(pattern->expression);
    TW_VEC_FREE(&patterns->all);
    tw_arena_free(&patterns->arena);
    free(patterns);
}

static bool matches(const struct pattern *pattern, struct tw_str text)
{
    if (text.len == 0 || !tw_str_contains(text, pattern->literal))
        return false;
    if (!pattern->expression)
        return true;
    char start[MATCHED_BYTES + 1];
    text = tw_str_take(text, MATCHED_BYTES);
    memcpy(start, text.ptr, text.len);
    start[text.len] = '\0';
    return regexec(pattern->expression, start, 0, NULL, 0) == 0;
}

/* A pattern adds to what the built-in readers make of the line. */
bool tw_read_patterns(struct tw_reading *r)
{
    const struct tw_patterns *patterns = r->d->options->patterns;
    if (!patterns)
        return false;
    TW_VEC_EACH (pattern, &patterns->all) {
        if (!matches(pattern, r->line->text))
            continue;
        struct tw_code_event fault =
            pattern->of_kernel
                ? tw_reading_driver_event(r, TW_CODE_TYPE_FAULT, TW_CODE_SOURCE_KERNEL_PATTERN)
                : tw_reading_event(r, TW_CODE_TYPE_FAULT, TW_CODE_SOURCE_JOB_PATTERN);
        fault.code = pattern->name;
        fault.device = tw_find_pci_address(fault.text, r->scratch);
        tw_reading_add(r, &fault);
        break;
    }
    return false;
}
