/* tracewarden dismiss: closes incidents, by telling triage. */
#include "base/clock.h"
#include "cli/command.h"
#include "cli/history.h"
#include "core/kafka/producer.h"
#include "schemas/evidence.h"
#include "schemas/incident.h"

struct options {
    const char *note;
};

static const struct tw_option_set option_set = {
    "Dismiss",
    sizeof(struct options),
    (const struct tw_option[]){
        {"note", TW_OPT_TEXT, offsetof(struct options, note), NULL,
         "why, for the incident's last revision"},
        {0},
    },
};

static enum tw_status dismiss(struct tw_producer *producer, const struct tw_incident *incident,
                              const char *note, struct tw_error *err)
{
    if (incident->state == TW_INCIDENT_STATE_RESOLVED) {
        tw_log(TW_LOG_INFO, "%.*s is resolved already: %.*s %.*s", TW_STR_ARG(incident->id),
               TW_STR_ARG(incident->resolution), TW_STR_ARG(incident->merged_into));
        return TW_OK;
    }
    struct tw_evidence evidence = {.cluster = incident->cluster,
                                   .observed_at = tw_clock_wall_us(),
                                   .dismissal = {incident->id, tw_str_of(note)},
                                   .has_dismissal = true};
    if (tw_producer_send(producer, TW_TOPIC_EVIDENCE, evidence.cluster, &evidence, NULL, err) !=
            TW_OK ||
        tw_producer_flush(producer, err) != TW_OK)
        return TW_FATAL;
    tw_log(TW_LOG_INFO, "triage will close %.*s: %.*s", TW_STR_ARG(incident->id),
           TW_STR_ARG(incident->message));
    return TW_OK;
}

/* A mistyped id dismisses nothing, not even the others. */
static enum tw_status dismiss_all(struct tw_kafka *kafka, const struct tw_latest *incidents,
                                  const struct tw_texts *ids, const char *note,
                                  struct tw_error *err)
{
    TW_VEC_EACH (id, ids)
        if (!tw_map_find(&incidents->by_id, tw_str_of(*id)))
            return tw_fail(err, TW_FATAL,
                           "there is no incident %s; `tracewarden status` lists the open ones",
                           *id);
    struct tw_wire wire = {.kafka = kafka};
    struct tw_producer producer = {0};
    struct tw_arena arena = {0};
    enum tw_status status = tw_producer_open(&producer, &wire, NULL, 0, err);
    for (size_t i = 0; i < ids->len && status == TW_OK; i++) {
        const struct tw_map_entry *entry = tw_map_find(&incidents->by_id, tw_str_of(ids->items[i]));
        status = dismiss(&producer, tw_latest_record(entry, &arena), note, err);
    }
    tw_arena_free(&arena);
    tw_producer_close(&producer);
    tw_wire_free(&wire);
    return status;
}

static int run(const struct tw_command *command, struct tw_settings *settings, struct tw_error *err)
{
    (void)command;
    const struct options *options = tw_settings_of(settings, &option_set);
    struct tw_kafka *kafka =
        tw_kafka_connect(tw_settings_of(settings, &tw_kafka_option_set), 0, false, err);
    struct tw_latest incidents = {0};
    bool done = kafka && tw_history_read_incidents(kafka, &incidents, err) == TW_OK &&
                dismiss_all(kafka, &incidents, &settings->arguments, options->note, err) == TW_OK;
    tw_latest_free(&incidents);
    tw_kafka_close(kafka);
    return done ? TW_EXIT_CLEAN : TW_EXIT_TROUBLE;
}

const struct tw_command tw_command_dismiss = {
    .name = "dismiss",
    .arguments = "INCIDENT...",
    .summary = "close an incident, as when a device has been replaced",
    .details = "The incident's findings no longer count. If the fault comes back, it opens a new "
               "incident; a suppression is the way to stop hearing of one.",
    .examples = "tracewarden dismiss 3f9c2a71d04e --note 'GPU replaced' -b kafka:9092",
    .least_arguments = 1,
    .most_arguments = SIZE_MAX,
    .options = &option_set,
    .declare = tw_declare_kafka_options,
    .run = run,
};
