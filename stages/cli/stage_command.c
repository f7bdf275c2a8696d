#include "cli/stage_command.h"

#include "core/kafka/runner.h"

static void declare(const struct tw_command *command, struct tw_settings *settings)
{
    tw_settings_add(settings, &command->stage->options);
    tw_settings_add(settings, &tw_kafka_option_set);
    tw_settings_add(settings, &tw_runner_option_set);
    tw_settings_add(settings, &tw_service_option_set);
}

static int run(const struct tw_command *command, struct tw_settings *settings, struct tw_error *err)
{
    struct tw_runner_config config = {
        .stage = command->stage,
        .self = tw_settings_of(settings, &command->stage->options),
        .runner = tw_settings_of(settings, &tw_runner_option_set),
        .kafka = tw_settings_of(settings, &tw_kafka_option_set),
        .service = tw_settings_of(settings, &tw_service_option_set),
    };
    return tw_run_on_kafka(&config, err) == TW_OK ? TW_EXIT_CLEAN : TW_EXIT_TROUBLE;
}

struct tw_command tw_stage_command(const struct tw_stage *stage)
{
    static struct tw_arena texts; /* for as long as the program runs */
    const char *name = stage->name;
    return (struct tw_command){
        .name = name,
        .summary = stage->summary,
        .details = "Runs this stage against Kafka until SIGTERM. To scale it out, start more of "
                   "it, up to the number of partitions of its input.",
        .examples = tw_arena_printf(&texts,
                                    "tracewarden %s -b kafka:9092\n"
                                    "tracewarden-%s -F client.conf --instance %s-0 --listen :9464",
                                    name, name, name)
                        .ptr,
        .stage = stage,
        .declare = declare,
        .run = run,
    };
}
