#include "triage/role.h"

/* The first row whose prefix fits decides. A finding below that row's severity plays no part. */
static const struct {
    const char *prefix;
    enum tw_severity least;
    enum tw_role role;
} roles[] = {
    {TW_PLACEMENT_KIND, TW_SEVERITY_INFO, TW_ROLE_PLACEMENT},
    {"device.hardware", TW_SEVERITY_WARNING, TW_ROLE_HARDWARE},
    {"api.hardware", TW_SEVERITY_WARNING, TW_ROLE_HARDWARE},
    {"link.degraded", TW_SEVERITY_ERROR, TW_ROLE_SLOW_LINK},
    {"link.suspect", TW_SEVERITY_ERROR, TW_ROLE_SLOW_LINK},
    {"link.recovered", TW_SEVERITY_INFO, TW_ROLE_RECOVERY},
    {"link.implausible", TW_SEVERITY_WARNING, TW_ROLE_LOSS},
    {"memory.", TW_SEVERITY_WARNING, TW_ROLE_DEFECT},
    {"race.", TW_SEVERITY_WARNING, TW_ROLE_DEFECT},
    {"sync.", TW_SEVERITY_WARNING, TW_ROLE_DEFECT},
    {"sanitizer.", TW_SEVERITY_WARNING, TW_ROLE_DEFECT},
    {"api.leak", TW_SEVERITY_WARNING, TW_ROLE_DEFECT},
    {"device.suspect", TW_SEVERITY_WARNING, TW_ROLE_SUSPECT},
    {"api.suspect", TW_SEVERITY_WARNING, TW_ROLE_SUSPECT},
    {"api.nodevice", TW_SEVERITY_WARNING, TW_ROLE_SUSPECT},
    {"link.probe_failed", TW_SEVERITY_WARNING, TW_ROLE_SUSPECT},
    {"api.peer_timeout", TW_SEVERITY_WARNING, TW_ROLE_TIMEOUT},
    {"loss.transport", TW_SEVERITY_WARNING, TW_ROLE_TRANSPORT},
    {"loss.", TW_SEVERITY_WARNING, TW_ROLE_LOSS},
    {"pmu.implausible", TW_SEVERITY_WARNING, TW_ROLE_LOSS},
    {"", TW_SEVERITY_WARNING, TW_ROLE_FAILURE},
};

enum tw_role tw_role_of(const struct tw_finding_summary *finding)
{
    if (tw_str_is(finding->kind, "device.notice") && tw_str_is(finding->event, "boot"))
        return TW_ROLE_BOOT;
    /* A verdict that was overturned is revised into this kind. It says nothing of other verdicts.
     */
    if (tw_str_is(finding->kind, "link.recovered") && finding->revision > 0)
        return TW_ROLE_NONE;
    size_t row = 0;
    while (!tw_str_starts(finding->kind, roles[row].prefix))
        row++;
    return finding->severity >= roles[row].least ? roles[row].role : TW_ROLE_NONE;
}

bool tw_kind_is_about_analysis(struct tw_str kind)
{
    return tw_str_starts(kind, "analysis.") || tw_str_starts(kind, "input.") ||
           tw_str_starts(kind, "symbols.");
}
