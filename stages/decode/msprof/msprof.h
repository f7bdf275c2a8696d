/* The msprof format, as its files share it.
 *
 *   format.c    the table, and which file goes where
 *   stream.c    slices: their order, sizes and ends
 *   framing.c   record boundaries, and finding them again after garbage
 *   device.c    a device's context, and its batches
 *   layouts.c   the bytes of a device's records
 *   host.c      the host's records, and the dictionary
 *   launches.c  the join that gives each launch its operator */
#pragma once

#include "base/intmap.h"
#include "base/queue.h"
#include "core/msprof/context.h"
#include "decode/format.h"
#include "schemas/pmu.h"

/* Aging and unaging. */
#define RETENTIONS 2

struct stream {
    struct tw_msprof_stream at; /* less `pending` and `junk`, which are these buffers */
    struct tw_buf pending, junk;
    struct tw_msprof_name name;
};

/* What one thread wrote to the files of one retention. */
struct host_lane {
    TW_QUEUE(struct tw_host_span) spans;
    TW_QUEUE(struct tw_host_node) nodes;
};

struct host {
    TW_QUEUE(struct tw_host_track) tracks[RETENTIONS];
    TW_VEC(struct host_lane) lanes;
    struct tw_intmap lane_index;
    size_t lane_records; /* in all lanes */
    uint64_t last_track_time;

    struct tw_host_name_list names;
    struct tw_intmap name_index;
    size_t name_bytes;
    int32_t names_numbered;
};

struct msprof {
    bool listed, expanded_ids;
    struct tw_map small_files; /* of struct tw_buf */
    size_t small_file_bytes;
    struct tw_msprof_device_list devices;
    TW_VEC(struct stream) streams;
    struct host host;
    struct tw_arena arena; /* holds every string and list of events */
    struct tw_decoding *d; /* of the call in hand */
};

/* format.c */
TW_PRINTF(3, 4)
void tw_msprof_report_limit(struct msprof *m, const char *limit, const char *format, ...);

/* stream.c. The first gives NULL once there are too many; its result lasts until the next call. */
struct stream *tw_msprof_stream(struct msprof *m, struct tw_str path);
void tw_msprof_stream_feed(struct msprof *m, struct stream *s, uint64_t slice,
                           const struct tw_piece *piece);
void tw_msprof_stream_note_size(struct msprof *m, struct stream *s, uint64_t slice,
                                const struct tw_piece *note);
void tw_msprof_stream_close_if_whole(struct msprof *m, struct stream *s);
struct tw_origin tw_msprof_place(const struct msprof *m, const struct stream *s, uint64_t slice,
                                 uint64_t offset);

/* framing.c. The size is 0 for a stream that cannot be read. Draining reads what has waited only to
 * be confirmed by more bytes, and leaves less than a record pending. */
size_t tw_msprof_record_bytes(struct msprof *m, const struct stream *s);
void tw_msprof_frame(struct msprof *m, struct stream *s, struct tw_str bytes);
void tw_msprof_drain(struct msprof *m, struct stream *s);

/* device.c. The first gives NULL if the stream cannot be decoded, which is reported once. The
 * second adds the node, process and device that the capture tells for a file. */
struct tw_msprof_device *tw_msprof_device_admit(struct msprof *m, const struct stream *s);
void tw_msprof_narrow_origin(const struct msprof *m, const struct tw_msprof_name *name,
                             struct tw_origin *origin);
void tw_msprof_device_read_context(struct msprof *m, const struct tw_piece *file);
void tw_msprof_device_take(struct msprof *m, struct stream *s, struct tw_str records);
void tw_msprof_device_end_stream(struct msprof *m, struct stream *s, enum tw_pmu_ending ending);
void tw_msprof_device_end_absent(struct msprof *m, struct tw_msprof_device *device);
void tw_msprof_device_send(struct msprof *m, struct tw_msprof_device *device, struct tw_pmu *batch);

/* layouts.c. Fills the batch's counters or logs, in the arena, by its device and source. */
void tw_msprof_read_records(struct tw_pmu *batch, struct tw_str records, bool expanded_ids,
                            struct tw_arena *arena);

/* host.c */
void tw_msprof_host_take(struct msprof *m, struct stream *s, struct tw_str records);
void tw_msprof_host_take_text(struct msprof *m, struct stream *s, struct tw_str bytes, bool at_end);
void tw_msprof_host_save(const struct host *host, struct tw_msprof_state *saved,
                         struct tw_arena *arena);
void tw_msprof_host_load(struct msprof *m, const struct tw_msprof_state *saved);
size_t tw_msprof_host_held_bytes(const struct host *host);
void tw_msprof_host_trim(struct host *host);
void tw_msprof_host_drop_lanes(struct host *host);
void tw_msprof_host_free(struct host *host);

/* launches.c. Sends the launches whose operators are known; with `all`, the others too. */
void tw_msprof_send_launches(struct msprof *m, bool all);
