/* Each input in tests/fuzz/kept/TARGET once broke that target. */
#include <criterion/criterion.h>
#include <glob.h>
#include <sanitizer/lsan_interface.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../fuzz/targets/harness.h"

#pragma weak __lsan_do_leak_check

#define KEPT "tests/fuzz/kept/"
#define PATIENCE_SECONDS 60

static _Noreturn void replay(const char *path)
{
    struct tw_buf saved = {0};
    struct tw_error err = {""};
    fuzz_require(tw_buf_read_file(&saved, path, TW_MIB(1), &err) == TW_OK, err.text);
    struct tw_str below = tw_str_of(path + strlen(KEPT));
    char *target = tw_str_dup(tw_eat_field(&below, '/'));
    struct tw_str input = fuzz_copy(tw_buf_str(&saved));

    alarm(PATIENCE_SECONDS);
    fuzz_run(target, input);

    fuzz_free(input);
    free(target);
    tw_buf_free(&saved);
    if (__lsan_do_leak_check)
        __lsan_do_leak_check();
    _exit(0);
}

/* Each has a process of its own, so that a crash can name its input. */
Test(fuzz, kept_inputs_break_nothing)
{
    glob_t found;
    cr_assert_eq(glob(KEPT "*/*", 0, NULL, &found), 0, "run this from the project's root");
    for (size_t i = 0; i < found.gl_pathc; i++) {
        pid_t child = fork();
        if (child == 0)
            replay(found.gl_pathv[i]);
        int status = -1;
        waitpid(child, &status, 0);
        cr_expect_eq(status, 0, "%s", found.gl_pathv[i]);
    }
    globfree(&found);
}
