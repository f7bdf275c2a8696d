#include "triage/describe.h"

#include "base/units.h"

#define LONGEST_LIST_BYTES TW_KIB(128)
#define LEADING_FINDINGS 8
#define NAMES_IN_A_SENTENCE 3
/* A warning on this many nodes is an error. */
#define WIDESPREAD_NODES 10

#define FIELD(name) offsetof(struct tw_finding_summary, name)

static int compare_texts(const void *left, const void *right)
{
    return tw_str_compare(*(const struct tw_str *)left, *(const struct tw_str *)right);
}

/* The different values of one string among the first `count` findings, sorted. */
static struct tw_str_list distinct(const struct tw_problem *problem, size_t count, size_t field,
                                   struct tw_arena *arena)
{
    struct tw_str_list all;
    TW_ARENA_LIST(arena, &all, count);
    for (size_t i = 0; i < count; i++)
        all.items[i] =
            *(const struct tw_str *)((const char *)&problem->facts.items[i]->is.finding + field);
    TW_VEC_SORT(&all, compare_texts);

    struct tw_str_list kept = {all.items};
    TW_VEC_EACH (text, &all)
        if (text->len && (kept.len == 0 || !tw_str_eq(*text, kept.items[kept.len - 1])))
            kept.items[kept.len++] = *text;
    return kept;
}

static void cut_list(struct tw_str_list *list)
{
    size_t bytes = 0;
    for (size_t i = 0; i < list->len; i++) {
        bytes += list->items[i].len + 2;
        if (bytes > LONGEST_LIST_BYTES)
            list->len = i;
    }
}

/* The findings that name the culprit's devices: of a hardware fault, not those of its victims, and
 * not a job's own name for a device that the driver has named too. */
static size_t count_witnesses(const struct tw_problem *problem)
{
    if (problem->scope != TW_SCOPE_HARDWARE)
        return problem->facts.len;
    size_t faults = 0;
    size_t driver_faults = 0;
    TW_VEC_EACH (fact, &problem->facts) {
        const struct tw_finding_summary *finding = &(*fact)->is.finding;
        faults += (*fact)->role == TW_ROLE_HARDWARE;
        if (tw_str_is(finding->kind, "device.hardware") && finding->device.len)
            driver_faults = faults;
    }
    return driver_faults ? driver_faults : faults;
}

static struct tw_str_list devices_of(const struct tw_problem *problem, struct tw_arena *arena)
{
    /* Victims on other nodes only time out, and come last. */
    size_t count = count_witnesses(problem);
    while (problem->blame == TW_BLAME_NODE && count > 1 &&
           problem->facts.items[count - 1]->role == TW_ROLE_TIMEOUT)
        count--;
    return distinct(problem, count, FIELD(device), arena);
}

/* One finding of each fingerprint first, so that a thousand copies hide nothing else. */
static struct tw_finding_summary_list leading_findings(const struct tw_problem *problem,
                                                       struct tw_arena *arena)
{
    struct tw_finding_summary_list leads = {
        TW_ARENA_ARRAY(arena, struct tw_finding_summary, LEADING_FINDINGS)};
    TW_VEC_EACH (fact, &problem->facts) {
        const struct tw_finding_summary *finding = &(*fact)->is.finding;
        bool wanted = leads.len < LEADING_FINDINGS;
        for (size_t i = 0; wanted && i < leads.len; i++)
            wanted = !tw_str_eq(leads.items[i].fingerprint, finding->fingerprint) ||
                     (problem->blame == TW_BLAME_NODE && (*fact)->role != TW_ROLE_TIMEOUT &&
                      tw_str_eq(finding->node, problem->name));
        if (wanted)
            leads.items[leads.len++] = *finding;
    }
    return leads;
}

/* The most thorough remedy that a finding advises. Draining is the safe one if none does. */
static const char *hardware_action(const struct tw_problem *problem)
{
    static const char *const remedies[] = {"drain", "reboot", "reset-device"};
    for (size_t i = 0; i < TW_LEN(remedies); i++)
        TW_VEC_EACH (fact, &problem->facts)
            if ((*fact)->role == TW_ROLE_HARDWARE &&
                tw_str_is((*fact)->is.finding.action, remedies[i]))
                return remedies[i];
    return "drain";
}

static const char *action_for(const struct tw_problem *problem)
{
    if (problem->scope == TW_SCOPE_HARDWARE)
        return hardware_action(problem);
    if (problem->scope == TW_SCOPE_LINK)
        return "check-link";
    if (problem->scope >= TW_SCOPE_JOB_DATA)
        return "check-telemetry";
    static const char *const by_blame[] = {
        [TW_BLAME_UNKNOWN] = "investigate",
        [TW_BLAME_NODE] = "drain",
        [TW_BLAME_JOB] = "tell-job-owner",
    };
    return by_blame[problem->blame];
}

static enum tw_severity severity_of(const struct tw_problem *problem, uint64_t affected_nodes)
{
    if (problem->scope == TW_SCOPE_HARDWARE)
        return TW_SEVERITY_CRITICAL;
    bool escalated = problem->blame == TW_BLAME_NODE || affected_nodes >= WIDESPREAD_NODES;
    enum tw_severity severity = escalated ? TW_SEVERITY_ERROR : TW_SEVERITY_WARNING;
    TW_VEC_EACH (fact, &problem->facts)
        severity = TW_MAX(severity, (*fact)->is.finding.severity);
    return severity;
}

/* "job a", "jobs a, b and c", or "12 jobs". */
static void add_names(struct tw_buf *text, const char *noun, const struct tw_str_list *names)
{
    if (names->len == 0 || names->len > NAMES_IN_A_SENTENCE) {
        tw_buf_printf(text, "%s %ss", names->len ? tw_show_count(names->len).text : "unnamed",
                      noun);
        return;
    }
    tw_buf_printf(text, "%s%s", noun, tw_plural(names->len));
    for (size_t i = 0; i < names->len; i++) {
        tw_buf_add_text(text, i == 0 ? " " : i + 1 < names->len ? ", " : " and ");
        tw_buf_add(text, names->items[i]);
    }
}

static void add_clause(struct tw_buf *text, const char *before, const char *noun,
                       const struct tw_str_list *names)
{
    if (names->len) {
        tw_buf_add_text(text, before);
        add_names(text, noun, names);
    }
}

static const char *job_headline(const struct tw_problem *problem)
{
    enum tw_role lead = problem->facts.items[0]->role;
    if (lead == TW_ROLE_DEFECT)
        return "has a bug, seen on";
    if (lead == TW_ROLE_TIMEOUT)
        return "is waiting for a peer, with no cause in sight, on";
    return problem->blame == TW_BLAME_JOB ? "is failing the same way on" : "is failing on";
}

static void add_headline(struct tw_buf *text, const struct tw_problem *problem,
                         const struct tw_incident *incident)
{
    switch (problem->scope) {
    case TW_SCOPE_HARDWARE:
    case TW_SCOPE_LINK:
        tw_buf_printf(text, "%s on %.*s",
                      problem->scope == TW_SCOPE_LINK ? "Slow link" : "Hardware fault",
                      TW_STR_ARG(problem->name));
        add_clause(text, ", ", "device", &incident->devices);
        if (problem->scope == TW_SCOPE_HARDWARE)
            add_clause(text, ", which hit ", "job", &incident->jobs);
        if (incident->affected_nodes > 1)
            tw_buf_printf(text, " on %s nodes", tw_show_count(incident->affected_nodes).text);
        break;
    case TW_SCOPE_NODE:
        tw_buf_printf(text, "%s on %.*s",
                      problem->blame == TW_BLAME_NODE ? "Different jobs are failing only"
                                                      : "Failures of unknown cause",
                      TW_STR_ARG(problem->name));
        add_clause(text, ", ", "device", &incident->devices);
        add_clause(text, ": ", "job", &incident->jobs);
        break;
    case TW_SCOPE_JOB:
        tw_buf_printf(text, "%s%.*s %s ", problem->name.len ? "Job " : "An unnamed job",
                      TW_STR_ARG(problem->name), job_headline(problem));
        add_names(text, "node", &incident->nodes);
        break;
    case TW_SCOPE_FAULT:
        tw_buf_add_text(text, "The same failure, with no job named, on ");
        add_names(text, "node", &incident->nodes);
        break;
    case TW_SCOPE_JOB_DATA:
    case TW_SCOPE_NODE_DATA:
    case TW_SCOPE_TRANSPORT:
        tw_buf_add_text(text, problem->scope == TW_SCOPE_TRANSPORT
                                  ? "Telemetry was lost in the pipeline"
                                  : "Telemetry is incomplete or implausible");
        add_clause(text, " for ", "job", &incident->jobs);
        add_clause(text, " from ", "node", &incident->nodes);
        break;
    }
}

static struct tw_str message_of(const struct tw_problem *problem,
                                const struct tw_incident *incident, struct tw_arena *arena)
{
    struct tw_buf text = {0};
    add_headline(&text, problem, incident);
    tw_buf_add_text(&text, ". ");
    tw_buf_add(&text, problem->facts.items[0]->is.finding.message);
    struct tw_str message = tw_arena_copy(arena, tw_str_trim(tw_buf_str(&text)));
    tw_buf_free(&text);
    return message;
}

struct tw_incident tw_describe_problem(const struct tw_problem *problem, struct tw_arena *arena)
{
    size_t count = problem->facts.len;
    struct tw_incident incident = {
        .blame = problem->blame,
        .action = tw_str_of(action_for(problem)),
        .nodes = distinct(problem, count, FIELD(node), arena),
        .jobs = distinct(problem, count, FIELD(job), arena),
        .kinds = distinct(problem, count, FIELD(kind), arena),
        .count = count,
        .findings = leading_findings(problem, arena),
    };
    incident.affected_nodes = incident.nodes.len;
    incident.severity = severity_of(problem, incident.affected_nodes);
    if (problem->blame != TW_BLAME_UNKNOWN && problem->scope != TW_SCOPE_FAULT)
        incident.culprit = problem->name;
    if (problem->blame == TW_BLAME_NODE) {
        TW_ARENA_LIST(arena, &incident.nodes, 1);
        incident.nodes.items[0] = problem->name;
    }
    if (incident.nodes.len == 1)
        incident.devices = devices_of(problem, arena);
    incident.message = message_of(problem, &incident, arena);

    cut_list(&incident.nodes);
    cut_list(&incident.devices);
    cut_list(&incident.jobs);
    cut_list(&incident.kinds);
    return incident;
}
