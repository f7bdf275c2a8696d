/* Criterion runs each test by executing its own program again, which the kernel can do with one for
 * another architecture only if the system has a handler for it. This execve takes the place of the
 * C library's, and names the emulator itself. */
#include <unistd.h>

#include "base/vec.h"

int execve(const char *path, char *const argv[], char *const envp[])
{
    TW_VEC(const char *) words = {0};
    TW_VEC_PUSH(&words, "qemu-aarch64");
    TW_VEC_PUSH(&words, "-0");
    TW_VEC_PUSH(&words, argv[0]);
    TW_VEC_PUSH(&words, path);
    for (char *const *argument = argv + 1; *argument; argument++)
        TW_VEC_PUSH(&words, *argument);
    TW_VEC_PUSH(&words, NULL);
    execvpe(words.items[0], (char *const *)words.items, envp);
    TW_VEC_FREE(&words);
    return -1;
}
