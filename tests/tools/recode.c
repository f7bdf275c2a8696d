/* Passes Avro values through one implementation, for tests that compare it with another.
 *
 *   recode ours TYPE                 decode and encode with the generated codec
 *   recode json TYPE                 decode with it, and print the JSON form
 *   recode avro-c TYPE               decode and encode with avro-c's generic values
 *   recode resolve WRITER READER     rewrite from one schema file to another with our resolver
 *
 * Values are lines of hexadecimal digits. One that is refused gives "!" and the cause. */
#include <avro.h>
#include <stdio.h>

#include "core/avro/json.h"
#include "core/avro/resolve.h"

struct job {
    const char *mode;
    const struct tw_type *type;
    struct tw_avro_schema *writer, *reader;
};

static struct tw_avro_schema *load_schema(const char *path, struct tw_error *err)
{
    struct tw_buf text = {0};
    struct tw_avro_schema *schema = NULL;
    if (tw_buf_read_file(&text, path, TW_MIB(16), err) == TW_OK)
        schema = tw_avro_schema_parse(tw_buf_str(&text), err);
    tw_buf_free(&text);
    return schema;
}

static enum tw_status through_avro_c(const struct tw_type *type, struct tw_str body,
                                     struct tw_buf *out, struct tw_error *err)
{
    avro_schema_t schema;
    if (avro_schema_from_json_length(type->schema_text, strlen(type->schema_text), &schema) != 0)
        return tw_fail(err, TW_FATAL, "%s", avro_strerror());
    avro_value_iface_t *class = avro_generic_class_from_schema(schema);
    avro_value_t value;
    avro_generic_value_new(class, &value);

    avro_reader_t reader = avro_reader_memory(body.ptr, (int64_t)body.len);
    avro_writer_t writer =
        avro_writer_memory(tw_buf_reserve(out, 2 * body.len), (int64_t)(2 * body.len));
    enum tw_status status = TW_OK;
    if (avro_value_read(reader, &value) != 0 || avro_value_write(writer, &value) != 0)
        status = tw_fail(err, TW_BAD_RECORD, "%s", avro_strerror());
    out->len = (size_t)avro_writer_tell(writer);

    avro_writer_free(writer);
    avro_reader_free(reader);
    avro_value_decref(&value);
    avro_value_iface_decref(class);
    avro_schema_decref(schema);
    return status;
}

static enum tw_status recode(const struct job *job, struct tw_str body, struct tw_buf *out,
                             struct tw_error *err)
{
    struct tw_cursor in = tw_cursor_on(body);
    if (job->reader)
        return tw_avro_resolve(job->writer->root, job->reader->root, &in, out, err);
    if (strcmp(job->mode, "avro-c") == 0)
        return through_avro_c(job->type, body, out, err);

    struct tw_arena arena = {0};
    const void *record = tw_type_decode(job->type, body, &arena, err);
    if (record && strcmp(job->mode, "json") == 0)
        tw_record_to_json(job->type, record, out);
    else if (record)
        job->type->encode(out, record);
    tw_arena_free(&arena);
    return record ? TW_OK : TW_BAD_RECORD;
}

static void answer(const struct job *job, struct tw_str digits)
{
    struct tw_buf body = {0};
    struct tw_buf out = {0};
    struct tw_error err;
    for (uint64_t byte; tw_str_to_hex(tw_str_take(digits, 2), &byte);
         digits = tw_str_skip(digits, 2))
        tw_buf_add_char(&body, (char)byte);
    if (recode(job, tw_buf_str(&body), &out, &err) != TW_OK)
        printf("!%s", err.text);
    else
        for (size_t i = 0; i < out.len; i++)
            printf("%02x", (uint8_t)out.data[i]);
    putchar('\n');
    tw_buf_free(&body);
    tw_buf_free(&out);
}

int main(int argc, char **argv)
{
    struct tw_error err = {"usage: see tests/tools/recode.c"};
    struct job job = {.mode = argv[argc > 1]};
    if (argc == 4 && (job.writer = load_schema(argv[2], &err)))
        job.reader = load_schema(argv[3], &err);
    for (const struct tw_type *const *type = tw_all_types; argc == 3 && *type; type++)
        if (strcmp((*type)->name, argv[2]) == 0)
            job.type = *type;

    bool usable = job.type || job.reader;
    char *line = NULL;
    for (size_t room = 0; usable && getline(&line, &room, stdin) >= 0;)
        answer(&job, tw_str_of(line));
    if (!usable)
        fprintf(stderr, "%s\n", err.text);
    free(line);
    tw_avro_schema_free(job.writer);
    tw_avro_schema_free(job.reader);
    return !usable;
}
