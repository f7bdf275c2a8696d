/* Times one stage on one key, with no broker and no other stage.
 *
 *   one_key STAGE FILE...
 *
 * Each file is an Avro container of the stage's input, and goes on from the state that the one
 * before left. For each, a line of JSON gives the CPU time of decoding, processing and encoding, up
 * to the last result, and then that of a checkpoint. Equal digests mean equal output. */
#include <inttypes.h>
#include <time.h>

#include "base/hash.h"
#include "cli/stages.h"
#include "core/avro/container.h"
#include "core/fold.h"

#define KEY TW_STR("cluster/class")
#define LARGEST_BYTES TW_MIB(1024)

struct sink {
    struct tw_outlet outlet; /* first, so that the outlet leads back to the sink */
    struct tw_buf body;
    uint64_t emitted, digest;
};

static void emit(struct tw_outlet *outlet, enum tw_topic topic, struct tw_str key,
                 const void *record)
{
    struct sink *sink = (struct sink *)outlet;
    tw_buf_set(&sink->body, key);
    tw_topics[topic].type->encode(&sink->body, record);
    sink->digest = tw_hash_more(sink->digest, tw_buf_str(&sink->body));
    sink->emitted++;
}

static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static enum tw_status feed(struct tw_fold *fold, struct tw_container_reader *reader,
                           uint64_t *messages, struct tw_error *err)
{
    enum tw_topic topic = fold->stage->input;
    enum tw_status status = TW_OK;
    while (status == TW_OK) {
        void *record;
        status = tw_container_read(reader, tw_topics[topic].type, fold->scratch, &record, err);
        if (status == TW_OK)
            status = tw_fold_process(fold, topic, KEY, record, err);
        *messages += status == TW_OK;
        tw_arena_reset(fold->scratch);
    }
    if (fold->stage->revisit)
        tw_fold_revisit(fold);
    return status == TW_RETRY ? TW_OK : status;
}

static size_t checkpoint(const struct tw_fold *fold)
{
    const struct tw_fold_slot *slot = tw_fold_find(fold, KEY);
    struct tw_buf body = {0};
    if (slot)
        fold->stage->checkpoint->encode(&body, tw_fold_save(fold, slot, fold->scratch));
    size_t bytes = body.len;
    tw_buf_free(&body);
    tw_arena_reset(fold->scratch);
    return bytes;
}

static enum tw_status measure(struct tw_fold *fold, struct sink *sink, const char *path,
                              struct tw_error *err)
{
    struct tw_container_reader reader = {0};
    uint64_t messages = 0;
    sink->emitted = 0;
    enum tw_status status = tw_buf_read_file(&reader.pending, path, LARGEST_BYTES, err);
    if (status == TW_OK)
        status = tw_container_read_header(&reader, err);
    double started = cpu_seconds();
    if (status == TW_OK)
        status = feed(fold, &reader, &messages, err);
    double fed = cpu_seconds();
    size_t checkpoint_bytes = checkpoint(fold);
    if (status == TW_OK)
        printf("{\"messages\": %" PRIu64 ", \"emitted\": %" PRIu64 ", \"digest\": \"%016" PRIx64
               "\", \"seconds\": %f, \"held_bytes\": %zu, \"checkpoint_seconds\": %f, "
               "\"checkpoint_bytes\": %zu}\n",
               messages, sink->emitted, sink->digest, fed - started, fold->held_bytes,
               cpu_seconds() - fed, checkpoint_bytes);
    tw_container_reader_free(&reader);
    return status;
}

static enum tw_status run(const struct tw_stage *stage, char **paths, struct tw_error *err)
{
    struct sink sink = {{.emit = emit, .wanted = ~0U, .stage = stage->name}};
    struct tw_arena scratch = {0};
    struct tw_fold fold = {stage, tw_option_set_new(&stage->options), &sink.outlet, &scratch,
                           LARGEST_BYTES};
    enum tw_status status = stage->start ? stage->start(fold.self, err) : TW_OK;
    for (; status == TW_OK && *paths; paths++)
        status = measure(&fold, &sink, *paths, err);
    tw_fold_clear(&fold);
    if (stage->stop)
        stage->stop(fold.self);
    tw_option_set_free(&stage->options, fold.self);
    tw_arena_free(&scratch);
    tw_buf_free(&sink.body);
    return status;
}

int main(int argc, char **argv)
{
    struct tw_error err = {"usage: see tests/tools/one_key.c"};
    for (const struct tw_stage *const *stage = tw_analysis_stages; argc > 2 && *stage; stage++)
        if (strcmp((*stage)->name, argv[1]) == 0 && run(*stage, argv + 2, &err) == TW_OK)
            return 0;
    fprintf(stderr, "%s\n", err.text);
    return 1;
}
