#include "classify/rules.h"

#include "core/yaml.h"

#define MOST_RULES 1000

const char *const tw_class_names[] = {
#define X(id, name, ...) name,
    TW_CLASSES(X)
#undef X
        NULL,
};

static const struct {
    const char *kind;
    enum tw_severity severity;
} outcomes[][2] = {
#define X(id, name, api_kind, api_severity, device_kind, device_severity) \
    {{api_kind, TW_SEVERITY_##api_severity}, {device_kind, TW_SEVERITY_##device_severity}},
    TW_CLASSES(X)
#undef X
};

bool tw_is_driver(enum tw_code_source source)
{
    return source >= TW_CODE_SOURCE_XID;
}

const char *tw_class_kind(enum tw_class class, enum tw_code_source source)
{
    return outcomes[class][tw_is_driver(source)].kind;
}

enum tw_severity tw_class_severity(enum tw_class class, enum tw_code_source source)
{
    return outcomes[class][tw_is_driver(source)].severity;
}

/* Matches up to the pattern's next | or its end. After a mismatch only the last * has to take
 * more, so the time is at most the product of the lengths. */
static bool alternative_matches(const char *pattern, struct tw_str text, bool anywhere)
{
    const char *after_star = anywhere ? pattern : NULL;
    for (size_t at = 0, star_took = 0;;) {
        bool ended = *pattern == '\0' || *pattern == '|';
        if (ended && (anywhere || at == text.len))
            return true;
        if (*pattern == '*') {
            after_star = ++pattern;
            star_took = at;
        } else if (!ended && at < text.len && (*pattern == '?' || *pattern == text.ptr[at])) {
            pattern++;
            at++;
        } else if (after_star && star_took < text.len) {
            pattern = after_star;
            at = ++star_took;
        } else {
            return false;
        }
    }
}

static bool pattern_matches(const char *pattern, struct tw_str text, bool anywhere)
{
    while (pattern && !alternative_matches(pattern, text, anywhere)) {
        pattern = strchr(pattern, '|');
        if (!pattern)
            return false;
        pattern++;
    }
    return true;
}

static const struct tw_rule *first_match(struct tw_rule_list rules,
                                         const struct tw_code_event *event, struct tw_str after,
                                         bool skip_echoes)
{
    TW_VEC_EACH (rule, &rules)
        if (rule->sources & TW_SOURCE_BIT(event->source) &&
            rule->of_causes == (event->type == TW_CODE_TYPE_CAUSE) &&
            !(skip_echoes && rule->class == TW_CLASS_ECHO) &&
            pattern_matches(rule->api, event->api, false) &&
            pattern_matches(rule->code, event->code, false) &&
            pattern_matches(rule->text, event->text, true) &&
            pattern_matches(rule->after, after, true))
            return rule;
    return NULL;
}

struct tw_rule tw_rules_match(const struct tw_rules *rules, const struct tw_code_event *event,
                              struct tw_str after, bool skip_echoes)
{
    const struct tw_rule *usual = first_match(tw_built_in_rules, event, after, skip_echoes);
    const struct tw_rule *own = first_match((struct tw_rule_list){rules->own.items, rules->own.len},
                                            event, after, skip_echoes);
    struct tw_rule rule = usual ? *usual : (struct tw_rule){0};
    /* A rule about a code does not turn each of its echoes into a fault. */
    if (!own || (rule.class == TW_CLASS_ECHO && rule.api && !own->api))
        return rule;
    rule.meaning = own->meaning ? own->meaning : rule.meaning;
    rule.action = own->action ? own->action : own->class == rule.class ? rule.action : NULL;
    rule.class = own->class;
    return rule;
}

static const char *text_of(const struct tw_yaml *entry, const char *key)
{
    const struct tw_yaml *value = tw_yaml_get(entry, key);
    return value ? value->text.ptr : NULL;
}

/* Reads what rules and patterns have in common. */
static enum tw_status read_verdict(const struct tw_yaml *entry, const char *const *keys,
                                   struct tw_rule *rule, struct tw_error *err)
{
    static const char *const actions[] = {"drain", "reset-device", "reboot", NULL};
    if (tw_yaml_expect_keys(entry, keys, err) != TW_OK)
        return TW_FATAL;
    TW_VEC_EACH (value, &entry->items)
        if (tw_yaml_expect(value, TW_YAML_SCALAR, err) != TW_OK)
            return TW_FATAL;
    const struct tw_yaml *class = tw_yaml_get(entry, "class");
    const struct tw_yaml *action = tw_yaml_get(entry, "action");
    int class_index, action_index = 0;
    if (!class)
        return tw_yaml_fail(entry, err, "the class is missing");
    if ((action && tw_yaml_choice(action, actions, &action_index, err) != TW_OK) ||
        tw_yaml_choice(class, tw_class_names, &class_index, err) != TW_OK)
        return TW_FATAL;
    rule->class = (enum tw_class)class_index;
    rule->action = action ? actions[action_index] : NULL;
    rule->meaning = text_of(entry, "message");
    return TW_OK;
}

static enum tw_status read_rule(const struct tw_yaml *entry, struct tw_rule *rule,
                                struct tw_error *err)
{
    static const char *const keys[] = {"source", "api",    "code",    "text", "after",
                                       "class",  "action", "message", NULL};
    if (read_verdict(entry, keys, rule, err) != TW_OK)
        return TW_FATAL;
    rule->api = text_of(entry, "api");
    rule->code = text_of(entry, "code");
    rule->text = text_of(entry, "text");
    rule->after = text_of(entry, "after");

    const struct tw_yaml *source = tw_yaml_get(entry, "source");
    int index = 0;
    if (source && tw_yaml_choice(source, tw_code_source_names + 1, &index, err) != TW_OK)
        return TW_FATAL;
    rule->sources = source ? TW_SOURCE_BIT(index + 1) : ~0U;
    if (!source && !rule->api && !rule->code && !rule->text && !rule->after)
        return tw_yaml_fail(entry, err, "a rule needs a source, api, code, text or after to match");
    return TW_OK;
}

/* decode finds a pattern's lines, and gives them its name as their code. */
static enum tw_status read_pattern(const struct tw_yaml *entry, struct tw_rule *rule,
                                   struct tw_error *err)
{
    static const char *const keys[] = {"name",  "contains", "regex",   "log",
                                       "class", "action",   "message", NULL};
    if (read_verdict(entry, keys, rule, err) != TW_OK)
        return TW_FATAL;
    rule->sources =
        TW_SOURCE_BIT(TW_CODE_SOURCE_JOB_PATTERN) | TW_SOURCE_BIT(TW_CODE_SOURCE_KERNEL_PATTERN);
    rule->code = text_of(entry, "name");
    if (!rule->code || strpbrk(rule->code, "*?|"))
        return tw_yaml_fail(entry, err, "a pattern needs a name, with no *, ? or |");
    return TW_OK;
}

static enum tw_status read_list(struct tw_rules *rules, const struct tw_yaml *list,
                                struct tw_error *err)
{
    if (tw_yaml_expect(list, TW_YAML_LIST, err) != TW_OK)
        return TW_FATAL;
    if (list->items.len > MOST_RULES)
        return tw_yaml_fail(list, err, "more than %d %s", MOST_RULES, list->key.ptr);
    bool of_rules = tw_str_is(list->key, "rules");
    TW_VEC_EACH (entry, &list->items)
        if ((of_rules ? read_rule : read_pattern)(entry, TW_VEC_ADD(&rules->own), err) != TW_OK)
            return TW_FATAL;
    return TW_OK;
}

enum tw_status tw_rules_read(struct tw_rules *rules, const char *path, struct tw_error *err)
{
    const struct tw_yaml *root = tw_yaml_read(path, &rules->arena, err);
    if (!root || tw_yaml_expect_keys(root, (const char *[]){"rules", "patterns", NULL}, err))
        return TW_FATAL;
    TW_VEC_EACH (list, &root->items)
        if (read_list(rules, list, err) != TW_OK)
            return TW_FATAL;
    return TW_OK;
}

void tw_rules_free(struct tw_rules *rules)
{
    TW_VEC_FREE(&rules->own);
    tw_arena_free(&rules->arena);
}
