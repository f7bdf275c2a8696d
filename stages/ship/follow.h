/* `ship --follow`: watches paths, and ships what appears or grows below them until it is stopped.
 */
#pragma once

#include "ship/shipper.h"

struct tw_follow_options {
    bool follow;
    const char *positions;
    int64_t look_back_us, scan_interval_us, rotation_wait_us, forget_after_us, close_after_us;
    int64_t finish_us;
};

extern const struct tw_option_set tw_follow_option_set;

struct tw_ship_config {
    const struct tw_texts *paths;
    const struct tw_input_options *input;
    const struct tw_follow_options *follow;
    const struct tw_kafka_options *kafka;
    size_t memory_bytes;
};

/* Connects the shipper, and returns after a stop was asked for and the positions are saved. */
enum tw_status tw_follow(struct tw_shipper *shipper, const struct tw_ship_config *config,
                         struct tw_error *err);
