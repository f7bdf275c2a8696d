#include "decode/access/batch.h"

#include <inttypes.h>

/* With at most one line's or record's events beyond them, these keep a batch below its limit. */
#define FULL_EVENTS 4096
#define FULL_BYTES TW_KIB(256)

struct tw_access_batch_events *tw_access_add(struct tw_access_sender *sender,
                                             enum tw_access_batch_events_kind kind)
{
    struct tw_access_batch_events *event = TW_VEC_ADD(&sender->batch.events);
    event->kind = kind;
    return event;
}

void tw_access_add_verdict(struct tw_access_sender *sender, const struct tw_verdict *verdict)
{
    TW_ACCESS_ADD(sender, VERDICTS, verdicts)->verdicts =
        (struct tw_verdict_list){tw_type_clone(&tw_verdict_type, verdict, &sender->arena), 1};
}

void tw_access_add_site(struct tw_access_sender *sender, uint32_t id, struct tw_frame frame)
{
    *TW_ACCESS_ADD(sender, CODE_SITE, code_site) = (struct tw_code_site){
        .id = id, .frames = {tw_type_clone(&tw_frame_type, &frame, &sender->arena), 1}};
}

struct tw_blind_spot *tw_access_add_blind_spot(struct tw_access_sender *sender, unsigned checks,
                                               enum tw_severity severity, const char *reason)
{
    struct tw_blind_spot *spot = TW_ACCESS_ADD(sender, BLIND_SPOT, blind_spot);
    spot->reason = tw_str_of(reason);
    spot->severity = severity;
    spot->checks.items =
        TW_ARENA_ARRAY(&sender->arena, enum tw_access_check, TW_ACCESS_CHECK_SYMBOL_COUNT);
    for (enum tw_access_check check = 0; check < TW_ACCESS_CHECK_SYMBOL_COUNT; check++)
        if (checks & 1U << check)
            spot->checks.items[spot->checks.len++] = check;
    return spot;
}

void tw_access_send(struct tw_access_sender *sender, struct tw_decoding *d)
{
    struct tw_header *header = &sender->batch.header;
    if (sender->batch.events.len == 0 && !header->after_loss)
        return;
    header->origin = *d->origin;
    if (sender->has_device && header->origin.device.len == 0)
        header->origin.device = tw_arena_printf(&sender->arena, "%" PRIu64, sender->device);
    tw_decoding_send(d, TW_TOPIC_ACCESS, &sender->batch);
    *header = (struct tw_header){0};
    sender->batch.events.len = 0;
    tw_arena_free(&sender->arena);
}

void tw_access_send_if_full(struct tw_access_sender *sender, struct tw_decoding *d)
{
    if (sender->batch.events.len >= FULL_EVENTS || sender->arena.held_bytes >= FULL_BYTES)
        tw_access_send(sender, d);
}

size_t tw_access_sender_held_bytes(const struct tw_access_sender *sender)
{
    return sender->batch.events.cap * sizeof(struct tw_access_batch_events) +
           sender->arena.held_bytes;
}

void tw_access_sender_free(struct tw_access_sender *sender)
{
    TW_VEC_FREE(&sender->batch.events);
    tw_arena_free(&sender->arena);
}

void tw_mssanitizer_report_dropped(struct tw_access_sender *sender, struct tw_decoding *d,
                                   const struct tw_origin *where, uint64_t records)
{
    struct tw_finding finding = tw_finding_new(
        d->ctx, where, "loss.dropped", TW_SEVERITY_WARNING,
        "mssanitizer had no room on the device for some records: raise its --cache-size.");
    finding.count = records;
    tw_finding_set_fingerprint(d->ctx, &finding, TW_STR("mssanitizer"));
    tw_finding_detail(d->ctx, &finding, "producer", "mssanitizer");
    tw_tally_add(d->tally, TW_STR("mssanitizer dropped"), &finding, d->ctx);
    tw_access_add_blind_spot(sender,
                             TW_HIDES(BOUNDS) | TW_HIDES(PERMISSIONS) | TW_HIDES(ALIGNMENT) |
                                 TW_HIDES(RACES) | TW_HIDES(DIVERGENCE),
                             TW_SEVERITY_INFO, "mssanitizer dropped records, which may be faults");
}
