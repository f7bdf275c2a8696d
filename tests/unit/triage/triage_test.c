#include <criterion/criterion.h>
#include <stdio.h>

#include "base/clock.h"
#include "cli/stages.h"
#include "schemas/evidence.h"
#include "schemas/incident.h"
#include "support/pipeline.h"

static struct tw_test t;
static TW_VEC(struct tw_finding) script;

static void open_triage(bool rehearse, size_t limit_bytes)
{
    tw_test_open(&t, rehearse, limit_bytes);
    tw_test_add(&t, &tw_stage_triage, NULL);
}

static void set_up(void)
{
    open_triage(true, TW_MIB(64));
}

static void tear_down(void)
{
    tw_test_close(&t);
    TW_VEC_FREE(&script);
}

TestSuite(triage, .init = set_up, .fini = tear_down);

/* Findings with one kind and `site` are the same fault. */
static struct tw_finding finding(const char *kind, const char *node, const char *job,
                                 const char *site)
{
    static char ids[4096][16];
    static size_t count;
    char *id = ids[count++];
    sprintf(id, "f%zu", count);
    return (struct tw_finding){
        .id = tw_str_of(id),
        .kind = tw_str_of(kind),
        .fingerprint = tw_str_of(site),
        .severity = TW_SEVERITY_ERROR,
        .count = 1,
        .origin = {.cluster = TW_STR("c"), .node = tw_str_of(node), .job = tw_str_of(job)},
    };
}

static struct tw_finding on_device(struct tw_finding found, const char *device)
{
    found.origin.device = tw_str_of(device);
    return found;
}

static struct tw_finding at_severity(struct tw_finding found, enum tw_severity severity)
{
    found.severity = severity;
    return found;
}

static struct tw_finding at_line(struct tw_finding found, int64_t line)
{
    found.origin.capture = TW_STR("kern.log");
    found.origin.line = line;
    found.origin.has_line = true;
    return found;
}

static struct tw_finding boot(const char *node)
{
    static struct tw_str_entry event = {{"event", 5}, {"boot", 4}};
    struct tw_finding found = at_severity(finding("device.notice", node, "", ""), TW_SEVERITY_INFO);
    found.details = (struct tw_str_map){&event, 1};
    return found;
}

static void send(struct tw_finding found)
{
    found.observed_at = t.now_us;
    tw_test_feed(&t, TW_TOPIC_FINDINGS, "", &found);
}

static void tell(struct tw_evidence evidence)
{
    evidence.cluster = TW_STR("c");
    evidence.observed_at = t.now_us;
    tw_test_feed(&t, TW_TOPIC_EVIDENCE, "c", &evidence);
}

static void pass(int64_t duration_us)
{
    t.now_us += duration_us;
    tell((struct tw_evidence){0});
}

static const struct tw_incident *sent(size_t index)
{
    return t.emitted[TW_TOPIC_INCIDENTS].items[index];
}

static const struct tw_incident *last_sent(void)
{
    cr_assert_gt(t.emitted[TW_TOPIC_INCIDENTS].len, 0);
    return sent(t.emitted[TW_TOPIC_INCIDENTS].len - 1);
}

static int compare_texts(const void *a, const void *b)
{
    return tw_str_compare(*(const struct tw_str *)a, *(const struct tw_str *)b);
}

/* "blame:culprit:findings" of each open incident, sorted. */
static void expect_open(const char *expected)
{
    TW_VEC(struct tw_str) open = {0};
    for (size_t i = 0; i < t.emitted[TW_TOPIC_INCIDENTS].len; i++) {
        bool is_last = true;
        for (size_t later = i + 1; later < t.emitted[TW_TOPIC_INCIDENTS].len; later++) {
            if (tw_str_eq(sent(later)->id, sent(i)->id)) {
                cr_assert_gt(sent(later)->revision, sent(i)->revision);
                cr_assert_eq(sent(i)->state, TW_INCIDENT_STATE_OPEN);
                is_last = false;
            }
        }
        if (is_last && sent(i)->state == TW_INCIDENT_STATE_OPEN)
            TW_VEC_PUSH(&open,
                        tw_arena_printf(&t.arena, "%s:%.*s:%d", tw_blame_names[sent(i)->blame],
                                        TW_STR_ARG(sent(i)->culprit), (int)sent(i)->count));
    }
    TW_VEC_SORT(&open, compare_texts);
    struct tw_buf text = {0};
    TW_VEC_EACH (one, &open)
        tw_buf_printf(&text, "%s%s", text.len ? " " : "", one->ptr);
    cr_assert_str_eq(tw_buf_cstr(&text), expected);
    tw_buf_free(&text);
    TW_VEC_FREE(&open);
}

static void plan(struct tw_finding found)
{
    TW_VEC_PUSH(&script, found);
}

/* Each finding is judged before the next comes, so incidents open, change and merge on the way. */
static void expect_in_any_order(const char *expected)
{
    unsigned seed = 1;
    for (int round = 0; round < 30; round++) {
        tw_test_close(&t);
        set_up();
        TW_VEC_EACH (found, &script) {
            send(*found);
            pass(TW_SECONDS(10));
        }
        expect_open(expected);
        for (size_t i = script.len - 1; i > 0; i--) {
            size_t other = (size_t)rand_r(&seed) % (i + 1);
            struct tw_finding moved = script.items[i];
            script.items[i] = script.items[other];
            script.items[other] = moved;
        }
    }
}

Test(triage, one_failure_blames_nobody)
{
    plan(finding("api.app", "n1", "a", "x"));
    expect_in_any_order("unknown::1");
}

Test(triage, a_job_failing_one_way_on_several_nodes_is_blamed_with_its_kernel_lines)
{
    plan(finding("api.app", "n1", "a", "x"));
    plan(finding("api.app", "n2", "a", "x"));
    plan(finding("api.peer_timeout", "n3", "a", "wait"));
    plan(finding("device.app", "n1", "", "xid 31"));
    plan(finding("device.app", "n2", "", "xid 31"));
    expect_in_any_order("job:a:5");
}

Test(triage, a_job_failing_in_different_ways_is_not)
{
    plan(finding("api.app", "n1", "a", "x"));
    plan(finding("api.app", "n2", "a", "y"));
    expect_in_any_order("unknown::2");
}

Test(triage, timeouts_alone_blame_nobody)
{
    plan(finding("api.peer_timeout", "n1", "a", "wait"));
    plan(finding("api.peer_timeout", "n2", "a", "wait"));
    plan(finding("api.peer_timeout", "n3", "a", "wait"));
    expect_in_any_order("unknown::3");
}

Test(triage, three_jobs_failing_on_one_node_blame_it)
{
    plan(finding("api.app", "n1", "a", "x"));
    plan(finding("crash.fault", "n1", "b", "y"));
    plan(finding("api.app", "n1", "c", "z"));
    plan(finding("api.peer_timeout", "n2", "c", "wait"));
    expect_in_any_order("node:n1:4");
}

Test(triage, two_jobs_are_enough_only_if_hardware_is_suspected)
{
    plan(finding("api.app", "n1", "a", "x"));
    plan(finding("api.app", "n1", "b", "y"));
    plan(finding("api.suspect", "n2", "c", "hang"));
    plan(finding("api.suspect", "n2", "d", "hang"));
    expect_in_any_order("node:n2:2 unknown::1 unknown::1");
}

Test(triage, buggy_jobs_that_share_a_node_do_not_blame_it)
{
    const char *jobs[] = {"a", "b", "c"};
    for (size_t i = 0; i < TW_LEN(jobs); i++) {
        plan(finding("api.app", "shared", jobs[i], jobs[i]));
        plan(finding("api.app", jobs[i], jobs[i], jobs[i]));
    }
    expect_in_any_order("job:a:2 job:b:2 job:c:2");
}

Test(triage, hardware_absorbs_its_victims_but_not_their_proven_bugs_or_other_jobs)
{
    plan(on_device(finding("device.hardware", "n1", "", "xid 79"), "0000:4d:00.0"));
    plan(finding("api.app", "n1", "a", "launch failure"));
    plan(finding("api.peer_timeout", "n2", "a", "wait"));
    plan(finding("crash.fault", "n2", "a", "abort"));
    plan(finding("crash.fault", "n3", "a", "abort"));
    plan(finding("race.raw", "n3", "a", "race"));
    plan(finding("api.app", "n3", "b", "x"));
    expect_in_any_order("job:a:1 node:n1:5 unknown::1");
}

Test(triage, a_slow_link_is_blamed_once_confirmed_and_absorbs_nothing)
{
    plan(finding("link.degraded", "n1", "", "slow"));
    plan(at_severity(finding("link.degraded", "n2", "", "slow"), TW_SEVERITY_WARNING));
    plan(finding("api.app", "n1", "a", "x"));
    expect_in_any_order("node:n1:1 unknown::1");
}

Test(triage, only_a_boot_further_down_the_log_ends_a_fault)
{
    plan(at_line(boot("n1"), 1));
    plan(at_line(finding("device.hardware", "n1", "", "xid 79"), 50));
    plan(at_line(finding("device.hardware", "n2", "", "xid 79"), 50));
    plan(at_line(boot("n2"), 99));
    expect_in_any_order("node:n1:1");
}

Test(triage, the_latest_revision_counts_even_if_an_earlier_one_follows_it)
{
    struct tw_finding found = finding("api.capacity", "n1", "a", "oom");
    send(found);
    pass(TW_MINUTES(1));
    found.revision = 1;
    send(at_severity(found, TW_SEVERITY_INFO));
    tell(*(const struct tw_evidence *)t.emitted[TW_TOPIC_EVIDENCE].items[0]);
    pass(TW_MINUTES(1));
    expect_open("");
    tw_assert_str(last_sent()->resolution, "withdrawn");
}

Test(triage, a_silent_rank_on_the_dead_node_ties_the_job_to_it)
{
    send(finding("api.peer_timeout", "n2", "a", "wait"));
    send(on_device(finding("device.hardware", "n1", "", "xid 79"), "0000:4d:00.0"));
    pass(TW_MINUTES(1));
    expect_open("node:n1:1 unknown::1");

    tell((struct tw_evidence){.placement = {TW_STR("a"), TW_STR("n1")}, .has_placement = true});
    pass(TW_MINUTES(1));
    expect_open("node:n1:2");
    tw_assert_str(last_sent()->resolution, "merged");
    cr_assert(tw_str_eq(last_sent()->merged_into, sent(0)->id));
    tw_assert_str(sent(0)->devices.items[0], "0000:4d:00.0");
}

Test(triage, silence_resolves_all_but_hardware_and_links)
{
    send(finding("api.app", "n3", "a", "x"));
    send(finding("api.hardware", "n1", "b", "ecc"));
    send(finding("link.degraded", "n2", "", "slow"));
    pass(TW_MINUTES(59));
    expect_open("node:n1:1 node:n2:1 unknown::1");
    pass(TW_MINUTES(2));
    tw_assert_str(last_sent()->resolution, "quiet");
    for (int day = 0; day < 40; day++)
        pass(TW_DAYS(1));
    expect_open("node:n1:1 node:n2:1");
    cr_assert_eq(last_sent()->updated_at, t.now_us, "an open incident must outlive retention");
}

Test(triage, jobs_that_fail_hours_apart_still_add_up)
{
    const char *jobs[] = {"a", "b", "c"};
    for (size_t i = 0; i < TW_LEN(jobs); i++) {
        pass(TW_HOURS(3));
        send(finding("api.app", "n1", jobs[i], "x"));
        pass(TW_MINUTES(1));
    }
    expect_open("node:n1:3");
}

Test(triage, after_a_reboot_late_timeouts_are_absorbed_and_new_failures_are_not)
{
    send(finding("api.hardware", "n1", "a", "ecc"));
    pass(TW_MINUTES(5));
    send(boot("n1"));
    pass(TW_MINUTES(5));
    tw_assert_str(last_sent()->resolution, "rebooted");

    size_t count = t.emitted[TW_TOPIC_INCIDENTS].len;
    send(finding("api.peer_timeout", "n2", "a", "wait"));
    for (int minutes = 0; minutes < 26 * 60; minutes += 2)
        pass(TW_MINUTES(2));
    cr_assert_eq(t.emitted[TW_TOPIC_INCIDENTS].len, count);
    send(finding("api.app", "n1", "a", "x"));
    pass(TW_MINUTES(1));
    expect_open("unknown::1");
}

Test(triage, a_link_recovers_only_by_its_own_device)
{
    send(on_device(finding("link.degraded", "n1", "", "slow"), "gpu0"));
    send(on_device(finding("link.recovered", "n1", "", ""), "gpu1"));
    pass(TW_MINUTES(1));
    expect_open("node:n1:1");
    send(on_device(finding("link.recovered", "n1", "", ""), "gpu0"));
    pass(TW_MINUTES(1));
    expect_open("");
    tw_assert_str(last_sent()->resolution, "recovered");
}

Test(triage, a_dismissed_fault_opens_a_new_incident_only_if_it_recurs)
{
    struct tw_finding fault = finding("device.hardware", "n1", "", "xid 48");
    send(fault);
    send(finding("api.app", "n1", "a", "x"));
    pass(TW_MINUTES(1));
    tell(
        (struct tw_evidence){.dismissal = {sent(0)->id, TW_STR("swapped")}, .has_dismissal = true});
    tw_assert_str(last_sent()->note, "swapped");

    fault.revision++;
    send(fault);
    pass(TW_MINUTES(1));
    expect_open("");
    fault.revision++;
    fault.count = 10;
    send(fault);
    pass(TW_MINUTES(1));
    expect_open("node:n1:1");
}

/* With no restart between rounds, an incident that has not changed is not described again. */
Test(triage, a_standing_incident_is_sent_again_only_for_a_change_or_a_reminder)
{
    tw_test_close(&t);
    open_triage(false, TW_MIB(64));
    struct tw_finding fault = finding("device.hardware", "n1", "", "x");
    send(fault);
    for (int i = 0; i < 5; i++)
        pass(TW_HOURS(1));
    cr_assert_eq(t.emitted[TW_TOPIC_INCIDENTS].len, 1);

    fault.revision++;
    send(on_device(fault, "gpu3"));
    pass(TW_HOURS(1));
    cr_assert_eq(t.emitted[TW_TOPIC_INCIDENTS].len, 2);
    cr_assert(tw_str_is(last_sent()->devices.items[0], "gpu3"));

    pass(TW_HOURS(23));
    cr_assert_eq(t.emitted[TW_TOPIC_INCIDENTS].len, 2);
    pass(TW_HOURS(1));
    cr_assert_eq(t.emitted[TW_TOPIC_INCIDENTS].len, 3);
}

Test(triage, a_warning_escalates_as_it_spreads)
{
    for (int n = 1; n <= 10; n++) {
        const char *node = tw_arena_printf(&t.arena, "n%d", n).ptr;
        send(at_severity(finding("api.app", node, "a", "x"), TW_SEVERITY_WARNING));
        pass(TW_MINUTES(1));
        cr_assert_eq(last_sent()->severity, n < 10 ? TW_SEVERITY_WARNING : TW_SEVERITY_ERROR);
        cr_assert(tw_str_eq(last_sent()->id, sent(0)->id));
    }
}

Test(triage, at_its_limit_it_says_so_and_keeps_the_hardware_fault)
{
    tw_test_close(&t);
    open_triage(false, TW_KIB(512));
    send(finding("device.hardware", "n1", "", "xid 79"));
    for (int i = 0; i < 3000; i++)
        send(finding("api.app", "n2", "a", "x"));
    tw_test_finish(&t);
    cr_assert_gt(tw_test_count(&t, "analysis.incomplete"), 0);
    for (size_t i = 0; i < t.emitted[TW_TOPIC_INCIDENTS].len; i++)
        cr_assert(sent(i)->state == TW_INCIDENT_STATE_OPEN && sent(i)->count < 1000);
}
