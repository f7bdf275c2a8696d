/* The Alertmanagers and webhooks, and requests to them that never block. One thread only. */
#pragma once

#include <curl/curl.h>

#include "alert/options.h"
#include "base/log.h"

struct tw_receiver {
    bool is_alertmanager;
    char *url;
    char *name;  /* scheme, host and port: the rest of a URL may be secret */
    uint64_t id; /* stays the same across restarts */
    const struct tw_credentials *credentials;

    int64_t retry_at, backoff_us;
    struct tw_complaint outage;
    uint64_t accepted, failed, refused; /* requests */
};

struct tw_receivers {
    const struct tw_alert_options *options;
    TW_VEC(struct tw_receiver) all;
    CURLM *multi;
};

/* Checks the URLs and that the files can be read. Stop the receivers even if it fails. */
enum tw_status tw_receivers_start(struct tw_receivers *receivers,
                                  const struct tw_alert_options *options, struct tw_error *err);

/* Moves the requests on. Returns true if any has finished. */
bool tw_receivers_poll(struct tw_receivers *receivers);

/* Every request must have been freed. */
void tw_receivers_stop(struct tw_receivers *receivers);

enum tw_post_outcome {
    TW_POST_PENDING,
    TW_POST_DONE,   /* accepted, or refused for its content, which no retry would mend */
    TW_POST_FAILED, /* try again at the receiver's `retry_at` */
};

/* Starts to post a copy of `json`. */
struct tw_post *tw_post_start(struct tw_receivers *receivers, struct tw_receiver *receiver,
                              struct tw_str json);
enum tw_post_outcome tw_post_outcome(const struct tw_post *post);

/* Cancels the request if it is pending. */
void tw_post_free(struct tw_post *post);
