/* Whether what a frame shows is true of a binary. */
#pragma once

#include "resolve/catalogue/catalogue.h"
#include "schemas/raw_frame.h"

enum tw_fit {
    TW_UNLOCATED,   /* the frame gives no address in it */
    TW_SILENT,      /* it gives one, but nothing to check */
    TW_AGREES,      /* its bytes, the call before it or its printed name are right */
    TW_DISAGREES,   /* the call or name is not, which a poor unwinder can also cause */
    TW_CONTRADICTS, /* this cannot be the binary */
};

/* For a frame that is taken to lie at `address`. Outside the code it is TW_UNLOCATED. */
enum tw_fit tw_fit_at(const struct tw_binary *binary, const struct tw_raw_frame *frame,
                      uint64_t address);

/* For a frame that names its module; also gives its address. `bias` is what another frame has
 * shown of the module's load address, or NULL. */
enum tw_fit tw_fit_named(struct tw_catalogue *catalogue, const struct tw_binary *binary,
                         const struct tw_raw_frame *frame, const uint64_t *bias, uint64_t *address);
