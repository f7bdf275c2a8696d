/* From single rates to batches: one for each run, node and class of hardware. */
#include "decode/links/batch.h"

#include "base/hash.h"
#include "base/utf8.h"
#include "decode/links/reader.h"
#include "schemas/link_batch.h"

/* With every string at its longest, these keep a batch below TW_LARGEST_BATCH_BYTES. */
#define MOST_PENDING 512
#define LONGEST_CLASS_BYTES 256
#define MOST_FINALS_IN_A_RUN 65536

const struct tw_link_device *tw_link_device(const struct tw_link_reader *r, int32_t number)
{
    TW_VEC_EACH (device, &r->now.devices)
        if (device->number == number)
            return device;
    return NULL;
}

static void learn(struct tw_link_reader *r, struct tw_str *known, struct tw_str told)
{
    if (told.len && !tw_str_eq(*known, told))
        *known = tw_link_keep(r, told);
}

void tw_link_describe(struct tw_link_reader *r, struct tw_link_device device)
{
    struct tw_link_device *known = (struct tw_link_device *)tw_link_device(r, device.number);
    if (!known && r->now.devices.len >= TW_LINK_MOST_DEVICES) {
        tw_link_reject(r, "a run has more than %d devices; the rest go by their numbers",
                       TW_LINK_MOST_DEVICES);
        return;
    }
    if (!known)
        known = TW_VEC_ADD(&r->now.devices);
    known->number = device.number;
    learn(r, &known->address, device.address);
    learn(r, &known->model, device.model);
    learn(r, &known->node, device.node);
}

static struct tw_link_device device_or_blank(const struct tw_link_reader *r, int32_t number)
{
    const struct tw_link_device *device = tw_link_device(r, number);
    return device ? *device : (struct tw_link_device){.number = number};
}

static struct tw_str labelled_class(const struct tw_decoding *d)
{
    const char *label = d->options->class_label;
    return label ? tw_lookup(&d->origin->labels, label) : TW_STR("");
}

/* Where nothing names the hardware, machines with as many devices are the best guess at peers. */
static struct tw_str class_of(const struct tw_link_reader *r, const struct tw_link_measurement *m)
{
    struct tw_arena *scratch = r->d->ctx->scratch;
    struct tw_str name = labelled_class(r->d);
    struct tw_str model = device_or_blank(r, m->gpu).model;
    struct tw_str other = m->has_peer_gpu ? device_or_blank(r, m->peer_gpu).model : model;
    if (!name.len && !model.len)
        name = tw_arena_printf(scratch, "unnamed x%zu", r->now.devices.len);
    else if (!name.len && other.len && !tw_str_eq(model, other))
        name = tw_arena_printf(scratch, "%.*s + %.*s", TW_STR_ARG(model), TW_STR_ARG(other));
    return tw_utf8_take(name.len ? name : model, LONGEST_CLASS_BYTES);
}

static void emit(struct tw_context *ctx, struct tw_link_batch *batch)
{
    batch->header.observed_at = ctx->now_us;
    struct tw_str key =
        tw_arena_printf(ctx->scratch, "%.*s/%.*s", TW_STR_ARG(batch->header.origin.cluster),
                        TW_STR_ARG(batch->hardware_class));
    tw_emit(ctx, TW_TOPIC_LINKS, key, batch);
}

void tw_links_tick(struct tw_decoding *d)
{
    emit(d->ctx, &(struct tw_link_batch){
                     .header = {.origin = *d->origin, .mark = TW_MARK_HEARTBEAT},
                     .hardware_class = tw_utf8_take(labelled_class(d), LONGEST_CLASS_BYTES),
                 });
}

typedef TW_VEC(struct tw_link_batch) batches_t;

static struct tw_link_batch *batch_for(const struct tw_link_reader *r, batches_t *batches,
                                       struct tw_str hardware_class, struct tw_str node)
{
    struct tw_origin origin = r->now.run;
    origin.node = node.len ? node : origin.node;
    TW_VEC_EACH (batch, batches)
        if (tw_str_eq(batch->hardware_class, hardware_class) &&
            tw_str_eq(batch->header.origin.node, origin.node))
            return batch;
    struct tw_link_batch *added = TW_VEC_ADD(batches);
    added->header = (struct tw_header){.origin = origin, .after_loss = r->d->lost_bytes};
    added->hardware_class = hardware_class;
    return added;
}

void tw_link_send(struct tw_link_reader *r)
{
    struct tw_link_reading *now = &r->now;
    batches_t batches = {0};
    TW_VEC_EACH (m, &now->measurements) {
        m->hardware_class = class_of(r, m);
        struct tw_link_batch *batch =
            batch_for(r, &batches, m->hardware_class, device_or_blank(r, m->gpu).node);
        TW_VEC_PUSH(&batch->measurements, *m);
    }
    if (now->failures.len && !batches.len) {
        struct tw_link_measurement any = {.gpu = now->devices.len ? now->devices.items->number : 0};
        batch_for(r, &batches, class_of(r, &any), TW_STR(""));
    }
    TW_VEC_EACH (batch, &batches) {
        if (batch == batches.items)
            batch->failures = now->failures;
        emit(r->d->ctx, batch);
        TW_VEC_FREE(&batch->measurements);
    }
    TW_VEC_FREE(&batches);
    TW_VEC_FREE(&now->measurements);
    TW_VEC_FREE(&now->failures);
}

static void end_run(struct tw_link_reader *r)
{
    tw_link_send(r);
    r->now.has_run = false;
    r->now.run = (struct tw_origin){0};
    TW_VEC_FREE(&r->now.finished);
    tw_intmap_free(&r->finished);
}

void tw_link_start_run(struct tw_link_reader *r)
{
    tw_link_start_table(r, TW_TABLE_PART_NONE, TW_STR(""));
    end_run(r);
    TW_VEC_FREE(&r->now.devices);
    r->now.host = TW_STR("");
}

static void prepare_to_add(struct tw_link_reader *r, int64_t line)
{
    struct tw_link_reading *now = &r->now;
    if (now->measurements.len + now->failures.len >= MOST_PENDING)
        tw_link_send(r);
    r->d->ctx->records++;
    now->promised_at = 0;
    if (now->has_run)
        return;
    struct tw_origin origin = tw_origin_of_line(r->d, r->line);
    origin.line = line;
    if (r->d->node_assumed && now->host.len)
        origin.node = now->host;
    now->run = *(struct tw_origin *)tw_type_clone(&tw_origin_type, &origin, &r->arena);
    now->has_run = true;
}

/* It is kept in checkpoints, so it is the same on every machine. */
static uint64_t hash_of_test_and_link(const struct tw_link_measurement *m)
{
    int64_t numbers[] = {m->direction, m->cpu, m->gpu, m->peer_gpu, m->size_bytes};
    for (size_t i = 0; i < TW_LEN(numbers); i++)
        numbers[i] = (int64_t)htole64((uint64_t)numbers[i]);
    return tw_hash_more(tw_hash(m->test), TW_BYTES_OF(numbers));
}

static struct tw_str name_device(struct tw_link_reader *r, int32_t number, struct tw_str given)
{
    if (given.len)
        return tw_link_keep(r, given);
    tw_link_describe(r, (struct tw_link_device){.number = number});
    struct tw_str address = device_or_blank(r, number).address;
    return address.len ? address : tw_arena_printf(&r->arena, "gpu%d", number);
}

void tw_link_measure(struct tw_link_reader *r, struct tw_link_measurement m)
{
    /* Not every tool prints a header, but none measures a link again after its final rate. */
    uint64_t hash = hash_of_test_and_link(&m);
    if (tw_intmap_find(&r->finished, hash) || r->finished.len >= MOST_FINALS_IN_A_RUN)
        end_run(r);
    if (m.kind == TW_RATE_KIND_FINAL) {
        tw_intmap_put(&r->finished, hash);
        TW_VEC_PUSH(&r->now.finished, hash);
    }

    m.tool = tw_str_of(r->tool->name);
    m.test = tw_link_keep(r, m.test);
    m.line = m.line ? m.line : r->line->number;
    if (!m.has_time && r->line->has_time) {
        m.time = r->line->time_us;
        m.has_time = true;
    }
    m.device = name_device(r, m.gpu, m.device);
    if (m.has_peer_gpu) {
        m.peer_device = name_device(r, m.peer_gpu, m.peer_device);
        struct tw_str far_node = device_or_blank(r, m.peer_gpu).node;
        if (!tw_str_eq(far_node, device_or_blank(r, m.gpu).node))
            m.peer_node = far_node;
    }
    prepare_to_add(r, m.line);
    TW_VEC_PUSH(&r->now.measurements, m);
}

void tw_link_fail(struct tw_link_reader *r, struct tw_link_failure failure)
{
    failure.tool = tw_str_of(r->tool->name);
    failure.device = tw_link_keep(r, failure.device);
    failure.text = tw_link_keep(r, tw_str_trim(failure.text));
    failure.line = failure.line ? failure.line : r->line->number;
    prepare_to_add(r, failure.line);
    TW_VEC_PUSH(&r->now.failures, failure);
}
