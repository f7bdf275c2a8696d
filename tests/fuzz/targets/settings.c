/* What an operator writes: the configuration, a command line, Kafka's properties, rules,
 * suppressions, the probe's actions and the addresses for `symbolize`. */
#include "cli/settings.h"

#include "base/utf8.h"
#include "cli/stages.h"
#include "cli/symbolizer.h"
#include "collect/probe/action.h"
#include "core/kafka/options.h"
#include "harness.h"
#include "pipeline.h"
#include "ship/input.h"

#define MOST_ARGUMENTS 16

static void read_settings(char *const *argv)
{
    struct tw_settings settings = {0};
    struct tw_error err;
    for (const struct tw_stage *const *stage = tw_all_stages; *stage; stage++)
        tw_settings_add(&settings, &(*stage)->options);
    tw_settings_add(&settings, &tw_kafka_option_set);
    tw_settings_add(&settings, &tw_input_option_set);
    if (tw_settings_read(&settings, "run", argv, false, &err) == TW_OK)
        tw_input_options_check(tw_settings_of(&settings, &tw_input_option_set), &err);
    tw_settings_free(&settings);
}

static void configuration(struct tw_str input)
{
    read_settings((char *[]){"--config", (char *)fuzz_file_with(input), NULL});
}

/* One argument a line. */
static void command_line(struct tw_str input)
{
    if (tw_str_contains(input, "--config")) /* it could name any file */
        return;
    struct tw_arena arena = {0};
    char *argv[MOST_ARGUMENTS + 1] = {"--config", "/dev/null"};
    for (size_t i = 2; i < MOST_ARGUMENTS && input.len; i++)
        argv[i] = (char *)tw_arena_copy(&arena, tw_eat_field(&input, '\n')).ptr;
    read_settings(argv);
    tw_arena_free(&arena);
}

static void kafka_properties(struct tw_str input)
{
    /* librdkafka would load a library that the file names. With no NUL, it is not UTF-16. */
    if (tw_str_contains(input, "plugin") || (input.len && memchr(input.ptr, 0, input.len)))
        return;
    struct tw_error err;
    const char *path = fuzz_file_with(input);
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    struct tw_map chosen = {0};
    tw_kafka_options_apply(&(struct tw_kafka_options){.property_files = {&path, 1}}, conf, &chosen,
                           &err);
    tw_map_free(&chosen, NULL);
    rd_kafka_conf_destroy(conf);
}

static void probe_actions(struct tw_str input)
{
    struct tw_actions actions = {0};
    struct tw_error err;
    tw_actions_read(&actions, fuzz_file_with(input), &err);
    tw_actions_free(&actions);
}

/* The input is the option's file, a form feed, and a log for the stages that have read it. */
static void run_with(const char *option, struct tw_str input)
{
    const char *path = fuzz_file_with(tw_eat_field(&input, '\f'));
    struct fuzz_pipeline pipeline;
    if (fuzz_pipeline_open(&pipeline, false, option, path))
        fuzz_pipeline_send_file(&pipeline, input, 1);
    fuzz_pipeline_close(&pipeline);
}

static void rules(struct tw_str input)
{
    run_with("rules", input);
}

static void suppressions(struct tw_str input)
{
    run_with("suppress", input);
}

/* The size of each read, less one, in a byte; then the text. */
static void addresses(struct tw_str input)
{
    struct tw_symbol_sources none = {0};
    struct tw_symbolizer symbolizer = {tw_symbols_load(&none, FUZZ_STATE_LIMIT_BYTES)};
    size_t read_bytes = input.len ? (uint8_t)input.ptr[0] + 1U : 1;
    for (input = tw_str_skip(input, 1); input.len; input = tw_str_skip(input, read_bytes)) {
        struct tw_str bytes = fuzz_copy(tw_str_take(input, read_bytes));
        tw_symbolizer_feed(&symbolizer, bytes);
        fuzz_free(bytes);
    }
    tw_symbolizer_finish(&symbolizer);
    struct tw_str answers = tw_buf_str(&symbolizer.out);
    fuzz_require(tw_utf8_valid_len(answers) == answers.len && !tw_str_contains(answers, "\033"),
                 "an answer is not plain text");
    tw_symbols_free(symbolizer.symbols);
    tw_symbolizer_free(&symbolizer);
}

void fuzz_settings(struct tw_str input)
{
    static fuzz_part *const parts[] = {configuration, command_line, kafka_properties, probe_actions,
                                       rules,         suppressions, addresses};
    fuzz_one_of(parts, TW_LEN(parts), input);
}
