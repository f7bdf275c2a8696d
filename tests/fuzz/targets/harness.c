#include "harness.h"

#include <fcntl.h>
#include <ftw.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "steps.h"

#define FILE_MARK "<file>"

static const struct {
    const char *name;
    void (*run)(struct tw_str input);
} targets[] = {
#define X(name) {#name, fuzz_##name},
    FUZZ_TARGETS(X)
#undef X
};

void fuzz_run(const char *target, struct tw_str input)
{
    for (size_t i = 0; i < TW_LEN(targets); i++) {
        if (strcmp(targets[i].name, target) == 0) {
            targets[i].run(input);
            return;
        }
    }
    const struct tw_stage *stage = fuzz_stage_named(target);
    fuzz_require(stage, "there is no such target");
    fuzz_stage(stage, input);
}

void fuzz_one_of(fuzz_part *const *parts, size_t count, struct tw_str input)
{
    if (input.len)
        parts[(uint8_t)input.ptr[0] % count](tw_str_skip(input, 1));
}

void fuzz_require(bool condition, const char *otherwise)
{
    if (!condition) {
        fprintf(stderr, "fuzz: %s\n", otherwise);
        abort();
    }
}

struct tw_str fuzz_copy(struct tw_str bytes)
{
    if (bytes.len == 0)
        return (struct tw_str){0};
    return (struct tw_str){memcpy(tw_realloc(NULL, bytes.len, 1), bytes.ptr, bytes.len), bytes.len};
}

void fuzz_free(struct tw_str copy)
{
    free((char *)copy.ptr);
}

static void fill(int fd, struct tw_str content)
{
    fuzz_require(content.len == 0 ||
                     pwrite(fd, content.ptr, content.len, 0) == (ssize_t)content.len,
                 "cannot write the input");
}

const char *fuzz_file_with(struct tw_str content)
{
    static int fd = -1;
    static char path[32];
    fd = fd < 0 ? memfd_create("input", MFD_CLOEXEC) : fd;
    fuzz_require(ftruncate(fd, 0) == 0, "cannot make a file in memory");
    fill(fd, content);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return path;
}

char *fuzz_folder_of(struct tw_str input)
{
    const char *parent = getenv("TMPDIR");
    char *folder = tw_format("%s/tracewarden-fuzz-XXXXXX", parent ? parent : "/tmp");
    fuzz_require(mkdtemp(folder), "cannot make a directory");
    while (tw_eat_past(&input, FILE_MARK)) {
        struct tw_str content = tw_str_take(input, tw_str_find(input, FILE_MARK));
        struct tw_str name = tw_eat_field(&content, '\n');
        fuzz_write(folder, name, content);
    }
    return folder;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *place)
{
    (void)info, (void)type, (void)place;
    return remove(path);
}

void fuzz_folder_free(char *folder)
{
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(folder);
}

void fuzz_write(const char *folder, struct tw_str name, struct tw_str content)
{
    if (tw_str_contains(name, "..")) /* it could lead out of the folder */
        return;
    char *path = tw_format("%s/%.*s", folder, TW_STR_ARG(name));
    for (char *slash = path + strlen(folder); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd >= 0) {
        fill(fd, content);
        close(fd);
    }
    free(path);
}

FILE *fuzz_nowhere(void)
{
    static FILE *nowhere;
    nowhere = nowhere ? nowhere : fopen("/dev/null", "we");
    return nowhere;
}
