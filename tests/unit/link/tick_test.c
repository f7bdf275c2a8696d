#include <criterion/criterion.h>

#include "base/clock.h"
#include "cli/stages.h"
#include "schemas/link_batch.h"
#include "schemas/raw.h"
#include "support/pipeline.h"

Test(link_ticks, a_shippers_heartbeats_make_one_a_minute)
{
    struct tw_test t;
    tw_test_open(&t, true, TW_MIB(64));
    tw_test_add(&t, &tw_stage_decode, NULL);
    struct tw_str_entry label = {TW_STR("class"), TW_STR("h100")};
    struct tw_raw beat = {.header = {.origin.labels = {&label, 1}, .mark = TW_MARK_HEARTBEAT}};
    for (int second = 0; second < 180; second += 10) {
        beat.header.observed_at = t.now_us + TW_SECONDS(second);
        tw_test_feed(&t, TW_TOPIC_RAW, "shipper", &beat);
    }
    cr_assert_eq(t.emitted[TW_TOPIC_LINKS].len, 3);
    const struct tw_link_batch *tick = t.emitted[TW_TOPIC_LINKS].items[0];
    tw_assert_str(tick->hardware_class, "h100");
    tw_test_close(&t);
}
