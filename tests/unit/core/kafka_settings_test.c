#include <criterion/criterion.h>

#include "core/kafka/client.h"

static void expect_linger(const char *property, const char *expected)
{
    struct tw_kafka_options options = {.properties = {&property, 1}};
    struct tw_kafka *kafka = TW_NEW(struct tw_kafka);
    struct tw_error err;
    kafka->settings = rd_kafka_conf_new();
    cr_assert(tw_kafka_options_apply(&options, kafka->settings, &kafka->chosen, &err) == TW_OK);
    tw_kafka_prefer(kafka, kafka->settings, "linger.ms", "queue.buffering.max.ms", "250");

    char linger[16] = "";
    rd_kafka_conf_get(kafka->settings, "linger.ms", linger, &(size_t){sizeof linger});
    cr_expect_str_eq(linger, expected, "%s gives %s", property, linger);
    tw_kafka_close(kafka);
}

Test(kafka_settings, the_users_choice_stands_even_if_it_is_the_librarys_default)
{
    expect_linger("acks=all", "250");
    expect_linger("linger.ms=20", "20");
    expect_linger("linger.ms=5", "5");
    expect_linger("queue.buffering.max.ms = 5", "5");
}
