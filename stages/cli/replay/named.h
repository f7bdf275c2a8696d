/* A named replay: a second pipeline beside the live one, with topics and groups under a prefix of
 * its own and no alert stage. */
#pragma once

#include "cli/settings.h"
#include "core/kafka/admin.h"
#include "schemas/raw.h"

struct tw_replay_layout {
    const char *name;
    int64_t workers; /* processes of each stage */
    enum tw_compression compression;
};

/* Makes the topics, and starts the workers with the command's options. Call it before the process
 * has a thread or a connection, since it forks. */
struct tw_named_replay *tw_named_replay_start(const struct tw_settings *settings,
                                              const struct tw_replay_layout *layout,
                                              struct tw_error *err);

/* Copies a message to the replay's raw. It keeps its time of observation. */
enum tw_status tw_named_replay_feed(struct tw_named_replay *replay, const struct tw_raw *message,
                                    struct tw_error *err);

/* Waits until every stage has dealt with all that was fed. */
enum tw_status tw_named_replay_drain(struct tw_named_replay *replay, struct tw_error *err);

/* The connection under the replay's prefix. */
struct tw_kafka *tw_named_replay_kafka(const struct tw_named_replay *replay);

/* Stops the processes, and leaves the topics. */
void tw_named_replay_close(struct tw_named_replay *replay);

enum tw_status tw_named_replay_delete(const struct tw_settings *settings, const char *name,
                                      struct tw_error *err);
