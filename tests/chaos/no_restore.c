/* Linked into scratch copies of the stages in place of tw_fold_load(), so that they forget what
 * their checkpoints say. The fault suite must notice. */
#include "base/error.h"

enum tw_status load_nothing(void) __asm__("__wrap_tw_fold_load");

enum tw_status load_nothing(void)
{
    return TW_OK;
}
