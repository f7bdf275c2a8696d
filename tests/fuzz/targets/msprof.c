/* Any msprof capture on disk, through ship's reader, every stage and the report. */
#include "harness.h"
#include "pipeline.h"
#include "ship/capture.h"

#define CHUNK_BYTES 200

static void send_capture(struct fuzz_pipeline *pipeline, char *folder)
{
    struct tw_input_options options = {.node = "n", .chunk_bytes = CHUNK_BYTES};
    struct tw_input input = {
        .path = folder, .below = "", .reader = &tw_msprof_reader, .is_directory = true};
    struct tw_capture *capture = tw_capture_open(&input, &options, false);
    for (struct tw_raw raw; tw_capture_next(capture, &raw) == TW_READ_CHUNK;)
        fuzz_pipeline_feed(pipeline, &raw);
    tw_capture_close(capture);
}

void fuzz_msprof(struct tw_str input)
{
    char *folder = fuzz_folder_of(input);
    struct fuzz_pipeline pipeline;
    fuzz_pipeline_open(&pipeline, false, NULL, NULL);
    send_capture(&pipeline, folder);
    fuzz_pipeline_close(&pipeline);
    fuzz_folder_free(folder);
}
