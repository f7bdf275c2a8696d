#include <criterion/criterion.h>

#include "cli/stages.h"
#include "schemas/dead_letter.h"
#include "schemas/raw.h"
#include "support/pipeline.h"

static struct tw_test t;

static void start(void)
{
    tw_test_open(&t, true, TW_MIB(64));
    tw_test_add(&t, &tw_stage_decode, NULL);
}

static void stop(void)
{
    tw_test_close(&t);
}

TestSuite(decode, .init = start, .fini = stop);

static void send(enum tw_mark mark, uint64_t offset, const char *bytes)
{
    struct tw_raw raw = {
        .header = {.origin = {.capture = TW_STR("k"), .file = TW_STR("job.log")}, .mark = mark},
        .offset = offset,
        .position = offset,
        .bytes = tw_str_of(bytes),
    };
    tw_test_feed(&t, TW_TOPIC_RAW, "k", &raw);
}

Test(decode, repeated_and_overlapping_chunks_are_no_loss)
{
    send(TW_MARK_DATA, 0, "abcd");
    send(TW_MARK_DATA, 0, "ab");
    send(TW_MARK_DATA, 2, "cdef");
    send(TW_MARK_DATA, 6, "g\n");
    send(TW_MARK_END, 8, "");
    cr_assert_eq(t.findings.len, 0);
}

Test(decode, a_hole_and_a_missing_tail_are_transport_loss)
{
    send(TW_MARK_DATA, 0, "abcd");
    send(TW_MARK_DATA, 10, "kl");
    send(TW_MARK_END, 15, "");
    cr_assert_eq(tw_test_count(&t, "loss.transport"), 2);
    tw_assert_str(tw_lookup(&t.findings.items[0]->details, "bytes"), "6");
    tw_assert_str(tw_lookup(&t.findings.items[1]->details, "bytes"), "3");
}

Test(decode, an_unknown_binary_is_rejected_once_however_often_it_is_shipped)
{
    char zeros_and_ones[9000];
    for (size_t i = 0; i < sizeof zeros_and_ones; i++)
        zeros_and_ones[i] = (char)(i % 3 == 0);
    tw_test_ship(&t, "core", TW_BYTES_OF(zeros_and_ones), 100);
    tw_test_ship(&t, "core", TW_BYTES_OF(zeros_and_ones), 700);

    cr_assert_eq(t.emitted[TW_TOPIC_FINDINGS].len, 1);
    tw_assert_str(t.findings.items[0]->message, "core: neither text nor a known binary format.");
    cr_assert_eq(t.emitted[TW_TOPIC_DEAD].len, 1);
    const struct tw_dead_letter *letter = t.emitted[TW_TOPIC_DEAD].items[0];
    tw_assert_str(letter->stage, "decode");
}
