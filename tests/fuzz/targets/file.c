/* Any file, through every stage and the report: each format and recogniser. It is sent whole, and
 * again in chunks with a restart after each. Both must give the same events. */
#include "harness.h"
#include "pipeline.h"

#define CHUNKS 3
/* mssanitizer's packets are megabytes of zeros, so "<0*N>" in an input stands for N of them. */
#define ZEROS_MARK "<0*"
#define MOST_ZEROS TW_MIB(8)

static void expand_zeros(struct tw_str input, struct tw_buf *content)
{
    size_t allowed = MOST_ZEROS;
    for (struct tw_str before; tw_str_cut(input, ZEROS_MARK, &before, &input);) {
        tw_buf_add(content, before);
        uint64_t count;
        if (tw_eat_u64(&input, &count) && tw_eat(&input, ">") && count && count <= allowed) {
            memset(tw_buf_reserve(content, count), 0, count);
            content->len += count;
            allowed -= count;
        }
    }
    tw_buf_add(content, input);
}

static uint64_t digest_of(struct tw_str content, size_t chunks)
{
    struct fuzz_pipeline pipeline;
    fuzz_pipeline_open(&pipeline, chunks > 1, NULL, NULL);
    fuzz_pipeline_send_file(&pipeline, content, chunks);
    return fuzz_pipeline_close(&pipeline);
}

void fuzz_file(struct tw_str input)
{
    struct tw_buf content = {0};
    expand_zeros(input, &content);
    fuzz_require(digest_of(tw_buf_str(&content), 1) == digest_of(tw_buf_str(&content), CHUNKS),
                 "the events depend on chunks or restarts: FUZZ_SHOW=1 prints them");
    tw_buf_free(&content);
}
