#include <criterion/criterion.h>
#include <math.h>

#include "base/clock.h"
#include "cli/stages.h"
#include "schemas/link_batch.h"
#include "schemas/link_state.h"
#include "support/pipeline.h"

#define GPUS 8

static struct tw_test t;

static void start(bool rehearse, size_t state_limit_bytes)
{
    tw_test_open(&t, rehearse, state_limit_bytes);
    tw_test_add(&t, &tw_stage_link, NULL);
}

static void stop(void)
{
    tw_test_close(&t);
}

TestSuite(link, .fini = stop);

/* A run on a node, with a rate in GB/s for each GPU. It lives in the test's arena. */
static struct tw_link_batch run_of(int node, int run, const double *rates, size_t count)
{
    struct tw_link_batch batch = {
        .header = {.origin = {.node = tw_arena_printf(&t.arena, "node-%04d", node),
                              .capture = tw_arena_printf(&t.arena, "%016d%016d", node, run),
                              .file = tw_arena_printf(&t.arena, "/var/log/bandwidth/%d.log", run),
                              .has_line = true},
                   .observed_at = t.now_us}};
    TW_ARENA_LIST(&t.arena, &batch.measurements, count);
    for (size_t i = 0; i < count; i++)
        batch.measurements.items[i] = (struct tw_link_measurement){
            .tool = TW_STR("tool"),
            .direction = i < GPUS ? TW_LINK_DIRECTION_H2D : TW_LINK_DIRECTION_D2H,
            .device = tw_arena_printf(&t.arena, "gpu%zu", i % GPUS),
            .bytes_per_second = rates[i] * 1e9,
            .has_bytes_per_second = true,
        };
    return batch;
}

static void report(int node, int run, double first, double second)
{
    struct tw_link_batch batch = run_of(node, run, (double[]){first, second}, 2);
    tw_test_feed(&t, TW_TOPIC_LINKS, "c/class", &batch);
}

static void tick_after(int64_t duration_us)
{
    t.now_us += duration_us;
    struct tw_link_batch tick = {.header = {.mark = TW_MARK_HEARTBEAT, .observed_at = t.now_us}};
    tw_test_feed(&t, TW_TOPIC_LINKS, "c/class", &tick);
}

Test(link, old_rates_are_no_peers)
{
    start(true, TW_MIB(64));
    report(1, 0, 55, 55);
    tick_after(TW_DAYS(31));
    report(2, 0, 26, 26);
    cr_assert_eq(t.findings.len, 0);
}

Test(link, a_confirmed_fault_outlasts_silence_and_needs_three_good_runs)
{
    start(true, TW_MIB(64));
    report(1, 0, 27, 55);
    report(1, 1, 27, 55);
    tick_after(TW_DAYS(31));
    tick_after(TW_DAYS(31));
    report(1, 2, 55, 55);
    report(1, 3, 55, 55);
    cr_assert_eq(t.findings.len, 1);
    cr_assert_eq(tw_test_finding(&t, "link.degraded")->severity, TW_SEVERITY_ERROR);
    report(1, 4, 55, 55);
    tw_assert_str(tw_lookup(&tw_test_finding(&t, "link.recovered")->details, "reason"), "runs");
}

Test(link, a_run_that_comes_twice_confirms_nothing)
{
    start(true, TW_MIB(64));
    report(1, 0, 27, 55);
    report(1, 0, 27, 55);
    cr_assert_eq(t.emitted[TW_TOPIC_FINDINGS].len, 1);
    cr_assert_eq(t.findings.items[0]->severity, TW_SEVERITY_WARNING);
}

Test(link, a_long_fault_never_becomes_its_own_history)
{
    start(true, TW_MIB(64));
    for (int run = 0; run < 45; run++)
        report(1, run, run < 5 ? 55 : 27, run < 5 ? 55 : 27);
    cr_assert_eq(t.findings.len, 2);
    cr_assert_eq(tw_test_finding(&t, "link.degraded")->count, 40);
}

Test(link, rates_that_are_no_numbers_are_implausible)
{
    start(true, TW_MIB(64));
    report(1, 0, NAN, -1);
    report(1, 1, INFINITY, 55);
    cr_assert_eq(t.findings.len, 2);
    cr_assert_eq(tw_test_count(&t, "link.implausible"), 2);
}

Test(link, a_full_state_says_so_and_goes_on_judging_its_links)
{
    start(true, TW_KIB(32));
    for (int node = 0; node < 100; node++)
        report(node, 0, 55, 55);
    report(0, 1, 27, 55);
    cr_assert_eq(tw_test_count(&t, "analysis.incomplete"), 1);
    cr_assert_eq(tw_test_count(&t, "link.degraded"), 1);
}

/* A bit for each link whose last run is bad, and one more if its fault is confirmed. */
static uint64_t standing_faults(size_t nodes, double rates[][3][2])
{
    uint64_t bits = 0;
    TW_VEC_EACH (finding, &t.findings) {
        const struct tw_origin *origin = &(*finding)->origin;
        size_t node = (size_t)(origin->node.ptr[origin->node.len - 1] - '0') % nodes;
        size_t gpu = tw_str_is(origin->device, "gpu1");
        if ((*finding)->severity != TW_SEVERITY_INFO && rates[node][2][gpu] < 55)
            bits |= (uint64_t)(*finding)->severity << (4 * node + 2 * gpu);
    }
    return bits;
}

Test(link, the_faults_that_stand_do_not_depend_on_the_order_of_runs)
{
    enum { NODES = 8, RUNS = 3 };
    double rates[NODES][RUNS][2];
    int order[NODES * RUNS];
    unsigned seed = 1;
    for (int i = 0; i < NODES * RUNS; i++) {
        order[i] = i;
        rates[i / RUNS][i % RUNS][0] = rand_r(&seed) % 2 ? 55 : 27;
        rates[i / RUNS][i % RUNS][1] = i < 2 * RUNS ? 46 : 55;
    }
    uint64_t expected = 0;
    for (int attempt = 0; attempt < 50; attempt++) {
        if (attempt)
            stop();
        start(attempt % 2, TW_MIB(64));
        for (int i = 0; i < NODES * RUNS; i++) {
            int other = i + rand_r(&seed) % (NODES * RUNS - i);
            int next = order[other];
            order[other] = order[i];
            order[i] = next;
            const double *pair = rates[next / RUNS][next % RUNS];
            report(next / RUNS, next % RUNS, pair[0], pair[1]);
        }
        expected = attempt ? expected : standing_faults(NODES, rates);
        cr_assert(expected && standing_faults(NODES, rates) == expected, "attempt %d", attempt);
    }
}

Test(link, a_checkpoint_with_a_wrong_index_is_refused)
{
    start(false, TW_MIB(64));
    struct tw_link_run_state run = {.has_origin = true};
    struct tw_link_sample sample = {.rate = 1};
    struct tw_link_series_state series = {.samples = {&sample, 1}};
    struct tw_link_case open = {.status = TW_CASE_STATUS_OPEN};
    struct tw_link_node_state node = {.runs = {&run, 1},
                                      .ends = {&(struct tw_link_end){.gpu = 0}, 1},
                                      .series = {&series, 1},
                                      .cases = {&open, 1}};
    struct tw_link_state saved = {.cohorts = {&(struct tw_cohort_name){.gpu = 0}, 1},
                                  .nodes = {&node, 1}};
    int32_t harmless;
    int32_t *indexes[] = {&harmless,   &series.cohort, &series.end, &series.far_end,
                          &sample.run, &open.end,      &open.run,   &open.far_end};
    for (size_t i = 0; i < TW_LEN(indexes); i++) {
        struct tw_error err;
        void *state = tw_stage_link.open(t.stages.items[0].self);
        *indexes[i] = 1;
        cr_assert_eq(tw_stage_link.load(state, &saved, &err), i ? TW_BAD_RECORD : TW_OK);
        *indexes[i] = 0;
        tw_stage_link.close(state);
    }
}

Test(link, sixteen_thousand_links_with_their_history_are_small)
{
    start(false, TW_MIB(64));
    struct tw_error err;
    struct tw_context ctx = {.scratch = &t.arena,
                             .err = &err,
                             .state_limit_bytes = TW_MIB(64),
                             .outlet = &(struct tw_outlet){.stage = "link"}};
    void *state = tw_stage_link.open(t.stages.items[0].self);
    double rates[2 * GPUS];
    for (int i = 0; i < 2 * GPUS; i++)
        rates[i] = 55 + 0.01 * i;
    for (int i = 0; i < 2000 * 26; i++) {
        struct tw_link_batch batch = run_of(i % 2000, i / 2000, rates, TW_LEN(rates));
        tw_stage_link.process(state, &batch, &ctx);
        tw_arena_reset(&t.arena);
    }
    struct tw_link_state saved = {0};
    struct tw_buf encoded = {0};
    tw_stage_link.save(state, &saved, &t.arena);
    tw_link_state_encode(&encoded, &saved);
    cr_assert_eq(saved.nodes.len, 2000);
    cr_assert_eq(saved.tally.entries.len, 0);
    cr_assert_eq(saved.nodes.items[0].series.items[0].history.len, 20);
    cr_assert_lt(tw_stage_link.held_bytes(state), TW_MIB(32));
    cr_assert_lt(encoded.len, TW_MIB(8));
    tw_buf_free(&encoded);
    tw_stage_link.close(state);
}
