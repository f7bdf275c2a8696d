#include "triage/suppress.h"

#include "base/clock.h"
#include "core/finding.h"

static bool fits(const char *pattern, struct tw_str value)
{
    return value.len && tw_str_fits(value, pattern);
}

/* A path fits if it does from its start or from after any slash. */
static bool path_fits(const char *pattern, struct tw_str path)
{
    while (!fits(pattern, path))
        if (!tw_eat_past(&path, "/"))
            return false;
    return true;
}

static bool has_kind(const char *pattern, const struct tw_finding *finding)
{
    return fits(pattern, finding->kind);
}

static bool has_kernel(const char *pattern, const struct tw_finding *finding)
{
    TW_VEC_EACH (frame, &finding->frames)
        if (fits(pattern, frame->function))
            return true;
    return fits(pattern, tw_lookup(&finding->details, "kernel"));
}

static bool has_call(const char *pattern, const struct tw_finding *finding)
{
    return fits(pattern, tw_lookup(&finding->details, "api"));
}

static bool has_file(const char *pattern, const struct tw_finding *finding)
{
    TW_VEC_EACH (frame, &finding->frames)
        if (path_fits(pattern, frame->file))
            return true;
    return false;
}

static bool has_node(const char *pattern, const struct tw_finding *finding)
{
    return fits(pattern, finding->origin.node);
}

static bool has_device(const char *pattern, const struct tw_finding *finding)
{
    return fits(pattern, finding->origin.device);
}

static bool has_job(const char *pattern, const struct tw_finding *finding)
{
    return fits(pattern, finding->origin.job);
}

static bool has_fingerprint(const char *pattern, const struct tw_finding *finding)
{
    return fits(pattern, finding->fingerprint);
}

#define CONDITIONS(X) X(kind) X(kernel) X(call) X(file) X(node) X(device) X(job) X(fingerprint)

static const struct condition {
    const char *key;
    bool (*holds)(const char *pattern, const struct tw_finding *finding);
} conditions[] = {
#define X(key) {#key, has_##key},
    CONDITIONS(X)
#undef X
};

static const char *const rule_keys[] = {
#define X(key) #key,
    CONDITIONS(X)
#undef X
        "expires",
    "reason", NULL};

/* `patterns` is one, or a list of which any may fit. */
static bool holds(const struct condition *condition, const struct tw_yaml *patterns,
                  const struct tw_finding *finding)
{
    TW_VEC_EACH (pattern, &patterns->items)
        if (condition->holds(pattern->text.ptr, finding))
            return true;
    return patterns->kind == TW_YAML_SCALAR && condition->holds(patterns->text.ptr, finding);
}

static bool hides(const struct tw_suppression *suppression, const struct tw_finding *finding)
{
    for (size_t i = 0; i < TW_LEN(conditions); i++) {
        const struct tw_yaml *patterns = tw_yaml_get(suppression->rule, conditions[i].key);
        if (patterns && !holds(&conditions[i], patterns, finding))
            return false;
    }
    return finding->observed_at < suppression->expires_at;
}

const struct tw_suppression *tw_suppressions_match(const struct tw_suppressions *suppressions,
                                                   const struct tw_finding *finding)
{
    TW_VEC_EACH (suppression, &suppressions->rules)
        if (hides(suppression, finding))
            return suppression;
    return NULL;
}

static enum tw_status check_patterns(const struct tw_yaml *patterns, struct tw_error *err)
{
    if (patterns->kind != TW_YAML_LIST)
        return tw_yaml_expect(patterns, TW_YAML_SCALAR, err);
    TW_VEC_EACH (pattern, &patterns->items)
        if (tw_yaml_expect(pattern, TW_YAML_SCALAR, err) != TW_OK)
            return TW_FATAL;
    return TW_OK;
}

static enum tw_status read_rule(struct tw_suppression *suppression, const struct tw_yaml *rule,
                                struct tw_error *err)
{
    if (tw_yaml_expect_keys(rule, rule_keys, err) != TW_OK)
        return TW_FATAL;
    bool narrowed = false;
    for (size_t i = 0; i < TW_LEN(conditions); i++) {
        const struct tw_yaml *patterns = tw_yaml_get(rule, conditions[i].key);
        if (patterns && check_patterns(patterns, err) != TW_OK)
            return TW_FATAL;
        narrowed |= patterns != NULL;
    }
    if (!narrowed)
        return tw_yaml_fail(rule, err, "a rule with no condition would hide every finding");

    const struct tw_yaml *reason = tw_yaml_get(rule, "reason");
    *suppression = (struct tw_suppression){rule, reason ? reason->text : TW_STR(""), INT64_MAX};
    const struct tw_yaml *expires = tw_yaml_get(rule, "expires");
    struct tw_str rest = expires ? expires->text : TW_STR("");
    if (expires && (!tw_eat_time(&rest, &suppression->expires_at) || rest.len))
        return tw_yaml_fail(expires, err, "expires is a date or an RFC 3339 time, as 2026-03-31");
    return TW_OK;
}

static enum tw_status read_file(struct tw_suppressions *suppressions, const char *path,
                                struct tw_error *err)
{
    const struct tw_yaml *rules = tw_yaml_read(path, &suppressions->arena, err);
    if (!rules)
        return TW_FATAL;
    if (rules->kind == TW_YAML_MAP) {
        if (tw_yaml_expect_keys(rules, (const char *const[]){"suppressions", NULL}, err) != TW_OK)
            return TW_FATAL;
        rules = tw_yaml_get(rules, "suppressions");
    }
    if (!rules)
        return TW_OK;
    if (tw_yaml_expect(rules, TW_YAML_LIST, err) != TW_OK)
        return TW_FATAL;
    TW_VEC_EACH (rule, &rules->items)
        if (read_rule(TW_VEC_ADD(&suppressions->rules), rule, err) != TW_OK)
            return TW_FATAL;
    return TW_OK;
}

enum tw_status tw_suppressions_read(struct tw_suppressions *suppressions,
                                    const struct tw_texts *paths, struct tw_error *err)
{
    TW_VEC_EACH (path, paths)
        if (read_file(suppressions, *path, err) != TW_OK)
            return TW_FATAL;
    return TW_OK;
}

void tw_suppressions_free(struct tw_suppressions *suppressions)
{
    TW_VEC_FREE(&suppressions->rules);
    tw_arena_free(&suppressions->arena);
}
