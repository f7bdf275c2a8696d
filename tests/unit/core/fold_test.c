#include "core/fold.h"

#include <criterion/criterion.h>

#include "cli/stages.h"
#include "schemas/capture_state.h"

Test(fold, refuses_a_key_whose_next_use_could_not_be_counted)
{
    struct tw_fold fold = {.stage = &tw_stage_decode};
    struct tw_capture_state saved = {0};
    struct tw_error err;
    struct tw_key_state book = {.last_use = 1000};
    cr_assert_eq(tw_fold_load(&fold, TW_STR("a"), &book, &saved, &err), TW_OK);
    book.last_use = INT64_MAX;
    cr_assert_eq(tw_fold_load(&fold, TW_STR("b"), &book, &saved, &err), TW_BAD_RECORD);
    cr_assert_eq(fold.uses, 1000);
    tw_fold_clear(&fold);
}
