/* The avro format: a container file of batches for one of decode's own topics, as `trace` and
 * `sample` write and any other tool may. Each batch is passed on under the capture's header. */
#include "core/avro/container.h"
#include "core/avro/schema.h"
#include "decode/format.h"
#include "schemas/access_batch.h"
#include "schemas/codes.h"
#include "schemas/pmu.h"
#include "schemas/stacks.h"

struct container {
    struct tw_container_reader reader;
    struct tw_buf encoded;
    uint64_t offset;
    bool after_loss, refused;
};

static bool container_sniff(struct tw_str head)
{
    return tw_str_starts(head, TW_CONTAINER_MAGIC);
}

static void *container_open(const struct tw_decode_options *options)
{
    (void)options;
    return TW_NEW(struct container);
}

static struct tw_origin place(const struct container *c, const struct tw_decoding *d)
{
    return tw_origin_at_byte(d, TW_STR(""), c->offset - tw_container_unread(&c->reader).len);
}

static enum tw_status find_topic(struct container *c, enum tw_topic *topic, struct tw_error *err)
{
    enum tw_status status = tw_container_read_header(&c->reader, err);
    if (status != TW_OK)
        return status;
    const char *name = tw_avro_short_name(c->reader.schema->root);
    for (*topic = TW_TOPIC_RAW; *topic < TW_TOPIC_COUNT; ++*topic) {
        const struct tw_topic_info *info = &tw_topics[*topic];
        if (info->role == TW_CAPTURE_EVENTS &&
            strcmp(strrchr(info->type->name, '.') + 1, name) == 0)
            return TW_OK;
    }
    return tw_fail(err, TW_BAD_RECORD, "an Avro file of %s records, which are not an input", name);
}

static size_t events_in(enum tw_topic topic, const void *batch)
{
    const struct tw_pmu *pmu = batch;
    switch (topic) {
    case TW_TOPIC_PMU:
        return pmu->counters.len + pmu->logs.len + pmu->launches.len;
    case TW_TOPIC_CODES:
        return ((const struct tw_codes *)batch)->events.len;
    case TW_TOPIC_STACKS:
        return ((const struct tw_stacks *)batch)->events.len;
    case TW_TOPIC_ACCESS:
        return ((const struct tw_access_batch *)batch)->events.len;
    default:
        return 1;
    }
}

static enum tw_status pass_on(struct container *c, enum tw_topic topic, struct tw_header *batch,
                              struct tw_decoding *d)
{
    /* Only a batch from a large block is worth measuring. */
    c->encoded.len = 0;
    if (c->reader.block_bytes > TW_LARGEST_BATCH_BYTES / 2)
        tw_topics[topic].type->encode(&c->encoded, batch);
    if (c->encoded.len > TW_LARGEST_BATCH_BYTES)
        return tw_fail(d->ctx->err, TW_BAD_RECORD, "a batch has %zu bytes, and the limit is %zu",
                       c->encoded.len, TW_LARGEST_BATCH_BYTES);

    struct tw_origin origin = *d->origin;
    origin.device = origin.device.len ? origin.device : batch->origin.device;
    origin.pid = batch->origin.pid;
    origin.has_pid = batch->origin.has_pid;
    *batch = (struct tw_header){.origin = origin, .after_loss = c->after_loss || batch->after_loss};
    tw_decoding_send(d, topic, batch);
    c->after_loss = false;
    d->ctx->records += events_in(topic, batch);
    return TW_OK;
}

static void read_batches(struct container *c, enum tw_topic topic, struct tw_decoding *d)
{
    struct tw_arena arena = {0};
    for (enum tw_status status = TW_OK; status != TW_RETRY; tw_arena_reset(&arena)) {
        struct tw_origin where = place(c, d);
        struct tw_str unread = tw_container_unread(&c->reader);
        void *batch;
        status = tw_container_read(&c->reader, tw_topics[topic].type, &arena, &batch, d->ctx->err);
        if (status == TW_OK)
            status = pass_on(c, topic, batch, d);
        if (status == TW_BAD_RECORD) {
            c->after_loss = true;
            tw_decoding_reject(d, &where, TW_SEVERITY_WARNING, unread, "%s", d->ctx->err->text);
        }
    }
    tw_arena_free(&arena);
}

static void container_feed(void *state, const struct tw_piece *piece, struct tw_decoding *d)
{
    struct container *c = state;
    if (c->refused)
        return;
    if (piece->after_hole) {
        c->reader.used = c->reader.pending.len;
        c->reader.seeking_sync = c->after_loss = true;
    }
    tw_container_add(&c->reader, piece->bytes);
    c->offset = piece->offset + piece->bytes.len;

    enum tw_topic topic;
    enum tw_status status = find_topic(c, &topic, d->ctx->err);
    if (status == TW_OK) {
        read_batches(c, topic, d);
    } else if (status == TW_BAD_RECORD) {
        tw_decoding_reject(d, d->origin, TW_SEVERITY_ERROR, tw_buf_str(&c->reader.pending), "%s",
                           d->ctx->err->text);
        tw_container_reader_free(&c->reader);
        c->refused = true;
    }
}

static void container_finish(void *state, struct tw_decoding *d)
{
    struct container *c = state;
    struct tw_str unread = tw_container_unread(&c->reader);
    struct tw_origin where = place(c, d);
    if (!c->reader.schema && !c->refused) {
        tw_decoding_reject(d, d->origin, TW_SEVERITY_ERROR, unread,
                           "the file ends inside its Avro header");
    } else if (unread.len && !c->reader.seeking_sync) {
        struct tw_finding finding = tw_finding_new(
            d->ctx, &where, "loss.truncated", TW_SEVERITY_WARNING,
            "%.*s ends inside a block, so its last records are lost.", TW_STR_ARG(where.file));
        finding.exact = false;
        tw_tally_add(d->tally, TW_STR("truncated"), &finding, d->ctx);
        c->after_loss = true;
    }
    TW_VEC_EACH (outflow, d->outflows)
        outflow->after_loss |= c->after_loss;
}

static void container_close(void *state)
{
    struct container *c = state;
    tw_container_reader_free(&c->reader);
    tw_buf_free(&c->encoded);
    free(c);
}

static size_t container_held_bytes(const void *state)
{
    const struct container *c = state;
    const size_t parsed_per_header_byte = 8;
    return sizeof *c + c->reader.header.cap * parsed_per_header_byte + c->reader.pending.cap +
           c->reader.inflated.cap + c->encoded.cap;
}

static void container_save(const void *state, struct tw_capture_state *checkpoint,
                           struct tw_arena *arena)
{
    (void)arena;
    const struct container *c = state;
    checkpoint->has_container = true;
    checkpoint->container = (struct tw_container_state){
        .header = tw_buf_str(&c->reader.header),
        .unread = tw_container_unread(&c->reader),
        .offset = c->offset,
        .seeking_sync = c->reader.seeking_sync,
        .after_loss = c->after_loss,
        .refused = c->refused,
    };
}

static enum tw_status container_load(void *state, const struct tw_capture_state *checkpoint,
                                     struct tw_error *err)
{
    struct container *c = state;
    const struct tw_container_state *saved = &checkpoint->container;
    tw_container_add(&c->reader, saved->header);
    if (saved->header.len && tw_container_read_header(&c->reader, err) != TW_OK)
        return tw_fail(err, TW_BAD_RECORD, "the saved Avro header is unusable");
    tw_container_add(&c->reader, saved->unread);
    c->offset = saved->offset;
    c->reader.seeking_sync = saved->seeking_sync;
    c->after_loss = saved->after_loss;
    c->refused = saved->refused;
    return TW_OK;
}

const struct tw_format tw_format_avro = {
    .name = "avro",
    .sniff = container_sniff,
    .open = container_open,
    .feed = container_feed,
    .finish = container_finish,
    .close = container_close,
    .held_bytes = container_held_bytes,
    .save = container_save,
    .load = container_load,
};
