#include <criterion/criterion.h>

#include "ship/rotation.h"

Test(ship_rotation, a_rotation_is_told_by_its_name)
{
    const char *const rotations[] = {"d/app.log.1", "d/app.log-20260303.gz", "d/app.2.log.zst",
                                     "d/app.log.gz", "d/app.log.20260303-091502.tmp"};
    const char *const others[] = {"d/app.log",  "d/app2.log.gz", "e/app.log.1",   "d/app.log.err",
                                  "d/app.log.", "d/app.gz",      "d/web.log.1.gz"};
    for (size_t i = 0; i < TW_LEN(rotations); i++)
        cr_expect(tw_is_rotation_of(tw_str_of(rotations[i]), TW_STR("d/app.log")), "%s",
                  rotations[i]);
    for (size_t i = 0; i < TW_LEN(others); i++)
        cr_expect_not(tw_is_rotation_of(tw_str_of(others[i]), TW_STR("d/app.log")), "%s",
                      others[i]);
}
