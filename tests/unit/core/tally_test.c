#include <criterion/criterion.h>

#include "core/tally.h"
#include "support/pipeline.h"

static struct {
    struct tw_outlet outlet;
    struct tw_arena arena;
    struct tw_context ctx;
    struct tw_tally tally;
    TW_VEC(const struct tw_finding *) sent;
} t;

static void keep(struct tw_outlet *outlet, enum tw_topic topic, struct tw_str key,
                 const void *record)
{
    (void)outlet, (void)topic, (void)key;
    TW_VEC_PUSH(&t.sent, tw_type_clone(&tw_finding_type, record, &t.arena));
}

static void start(void)
{
    t.outlet = (struct tw_outlet){.emit = keep, .wanted = ~0U, .stage = "test"};
    t.ctx = (struct tw_context){.key = TW_STR("k"), .scratch = &t.arena, .outlet = &t.outlet};
}

static void stop(void)
{
    tw_tally_free(&t.tally);
    TW_VEC_FREE(&t.sent);
    tw_arena_free(&t.arena);
}

TestSuite(tally, .init = start, .fini = stop);

static void occur(int key, enum tw_severity severity)
{
    if (tw_tally_repeat(&t.tally, TW_BYTES_OF(key), 1, &t.ctx))
        return;
    struct tw_finding finding =
        tw_finding_new(&t.ctx, &(struct tw_origin){0}, "api.app", severity, "Fault %d.", key);
    tw_tally_add(&t.tally, TW_BYTES_OF(key), &finding, &t.ctx);
}

Test(tally, repeats_go_out_at_powers_of_ten_and_at_the_end)
{
    for (int i = 0; i < 1234; i++)
        occur(7, TW_SEVERITY_ERROR);
    tw_tally_flush(&t.tally, &t.ctx);
    tw_tally_flush(&t.tally, &t.ctx);

    const uint64_t counts[] = {1, 10, 100, 1000, 1234};
    cr_assert_eq(t.sent.len, TW_LEN(counts));
    for (size_t i = 0; i < t.sent.len; i++) {
        cr_assert_eq(t.sent.items[i]->count, counts[i]);
        cr_assert_eq(t.sent.items[i]->revision, (int)i);
        cr_assert(tw_str_eq(t.sent.items[i]->id, t.sent.items[0]->id));
    }
}

Test(tally, past_the_limit_faults_are_counted_but_an_error_still_gets_in)
{
    for (int i = 0; i < TW_TALLY_LIMIT + 5; i++)
        occur(i, TW_SEVERITY_WARNING);
    occur(-1, TW_SEVERITY_ERROR);
    tw_assert_str(t.sent.items[t.sent.len - 1]->message, "Fault -1.");
    tw_tally_flush(&t.tally, &t.ctx);
    tw_assert_str(t.sent.items[t.sent.len - 1]->kind, "analysis.incomplete");
    cr_assert_eq(t.sent.items[t.sent.len - 1]->count, 5);
}

Test(tally, a_state_opened_later_in_the_capture_makes_other_ids)
{
    occur(1, TW_SEVERITY_ERROR);
    tw_tally_free(&t.tally);
    t.ctx.epoch = 40;
    occur(1, TW_SEVERITY_ERROR);
    cr_assert_not(tw_str_eq(t.sent.items[0]->id, t.sent.items[1]->id));
}
