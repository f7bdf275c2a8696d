#include <criterion/criterion.h>
#include <unistd.h>

#include "ship/positions.h"

static void count_files(void *count, const struct tw_position *position)
{
    *(size_t *)count += position->offsets.len;
}

Test(positions, a_capture_of_very_many_slices_is_read_back)
{
    const size_t slices = 50000;
    struct tw_arena arena = {0};
    struct tw_position position = {0};
    TW_ARENA_LIST(&arena, &position.offsets, slices);
    for (size_t i = 0; i < slices; i++)
        position.offsets.items[i] = (struct tw_uint64_entry){
            tw_arena_printf(&arena, "device_0/data/stars_soc.data.0.slice_%zu", i), TW_MIB(2)};

    char folder[] = "/tmp/positions-XXXXXX";
    const char *path = tw_arena_printf(&arena, "%s/positions", mkdtemp(folder)).ptr;
    struct tw_position_file file = {0};
    struct tw_error err;
    size_t count = 0;
    cr_assert(tw_position_file_open(&file, path, count_files, &count, &err) == TW_OK);
    cr_assert(tw_position_file_begin(&file));
    tw_container_append(&file.writer, &position);
    tw_position_file_commit(&file);
    cr_assert(tw_position_file_await(&file, &err) == TW_OK);
    tw_position_file_close(&file);

    file = (struct tw_position_file){0};
    cr_expect(tw_position_file_open(&file, path, count_files, &count, &err) == TW_OK, "%s",
              err.text);
    cr_expect(count == slices);
    unlink(file.path);
    unlink(file.lock_path);
    rmdir(folder);
    tw_position_file_close(&file);
    tw_arena_free(&arena);
}
