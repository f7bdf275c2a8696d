/* What the readers of all bandwidth tools share. A tool's file only understands lines: this keeps
 * its state, tells one run from the next, finds each rate's class of hardware and sends batches. */
#pragma once

#include "base/intmap.h"
#include "decode/links/streams.h"
#include "schemas/link_reading.h"

#define TW_GB 1e9
#define TW_LINK_MOST_DEVICES 1024

struct tw_link_reader;

struct tw_link_tool {
    const char *reader; /* its key in the checkpoint */
    const char *name;   /* as measurements give it */
    const char *const *triggers;
    /* Returns whether the line was the tool's. `text` is trimmed, and without the prefix that
     * tw_link_heading() has learnt. */
    bool (*read)(struct tw_link_reader *r, struct tw_str text);
    /* What is being read will not go on: the input has ended, or has a hole. May be NULL. */
    void (*interrupt)(struct tw_link_reader *r);
};

struct tw_link_reader {
    const struct tw_link_tool *tool;
    struct tw_link_reading now; /* its strings live in the arena */
    struct tw_buf json;
    struct tw_intmap finished;
    struct tw_arena arena;
    size_t compacted_bytes;

    /* During a call only. */
    struct tw_decoding *d;
    const struct tw_line *line;
};

/* A copy that lasts for as long as `now` refers to it. */
struct tw_str tw_link_keep(struct tw_link_reader *r, struct tw_str text);

/* If the line holds `marker`, stores what follows it and asks for the next lines. They are taken
 * to have as many words of prefix (a rank, a time) as stand before the marker. */
bool tw_link_heading(struct tw_link_reader *r, const char *marker, struct tw_str *rest);
void tw_link_want_more(struct tw_link_reader *r);

/* Starts a table, or with TW_TABLE_PART_NONE ends one. */
void tw_link_start_table(struct tw_link_reader *r, enum tw_table_part expects, struct tw_str test);

/* The line is a heading that rates must follow. If the tool's output, or its table, ends with no
 * rate, error or rejection, the test has failed. */
void tw_link_promise_rates(struct tw_link_reader *r);

/* The tool has been started anew: sends what is pending, and forgets its devices. */
void tw_link_start_run(struct tw_link_reader *r);

/* Adds what is known about a device. */
void tw_link_describe(struct tw_link_reader *r, struct tw_link_device device);
const struct tw_link_device *tw_link_device(const struct tw_link_reader *r, int32_t number);

/* Takes a rate. Its tool, class, line and the names of its devices are filled in. */
void tw_link_measure(struct tw_link_reader *r, struct tw_link_measurement m);
void tw_link_fail(struct tw_link_reader *r, struct tw_link_failure failure);
TW_PRINTF(2, 3) void tw_link_reject(struct tw_link_reader *r, const char *format, ...);

/* Sends what is pending. Call it where a test ends, so that its links are judged together. */
void tw_link_send(struct tw_link_reader *r);

/* For streams.c, which sets `d` and `line` first. */
void tw_link_reader_read(struct tw_link_reader *r);
void tw_link_reader_pass_over(struct tw_link_reader *r); /* a line that is not the tool's */
void tw_link_reader_interrupt(struct tw_link_reader *r);
void tw_link_reader_free(void *reader);
size_t tw_link_reader_held_bytes(const struct tw_link_reader *r);
struct tw_link_reading tw_link_reader_save(const struct tw_link_reader *r);
bool tw_link_reader_load(struct tw_link_reader *r, struct tw_link_reading saved);

/* Defines the recogniser tw_recogniser_ID. The arguments after the tool's are its triggers. */
#define TW_LINK_RECOGNISER(id, tool_name, read, interrupt, ...)                                   \
    static const char *const triggers_##id[] = {__VA_ARGS__, NULL};                               \
    static void *open_##id(const struct tw_decode_options *options)                               \
    {                                                                                             \
        static const struct tw_link_tool tool = {#id, tool_name, triggers_##id, read, interrupt}; \
        (void)options;                                                                            \
        return tw_link_streams_open(&tool);                                                       \
    }                                                                                             \
    const struct tw_recogniser tw_recogniser_##id = {                                             \
        .name = #id,                                                                              \
        .triggers = triggers_##id,                                                                \
        .open = open_##id,                                                                        \
        .line = tw_link_streams_line,                                                             \
        .pause = tw_link_streams_pause,                                                           \
        .finish = tw_link_streams_finish,                                                         \
        .close = tw_link_streams_close,                                                           \
        .held_bytes = tw_link_streams_held_bytes,                                                 \
        .save = tw_link_streams_save,                                                             \
        .load = tw_link_streams_load,                                                             \
    }
