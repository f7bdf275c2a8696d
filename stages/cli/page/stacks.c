/* The page's flame graph: the weight of each stack, by job and counter. */
#include <inttypes.h>

#include "cli/page/page.h"
#include "schemas/profiles.h"

#define MOST_STACKS 30000
#define DEEPEST_STACK 96

static struct tw_str name_of(const struct tw_frame *frame)
{
    if (frame->function.len)
        return frame->function;
    return frame->module.len ? tw_str_basename(frame->module) : TW_STR("[unknown]");
}

static void stacks_add(void *state, enum tw_topic topic, const void *record)
{
    (void)topic;
    const struct tw_profiles *batch = record;
    TW_VEC_EACH (stack, &batch->stacks) {
        struct tw_str names[DEEPEST_STACK] = {stack->counter, batch->header.origin.job,
                                              stack->command};
        size_t count = 3;
        for (size_t i = stack->frames.len; i > 0 && count < DEEPEST_STACK; i--)
            names[count++] = name_of(&stack->frames.items[i - 1]);
        uint64_t *weight = tw_page_row(state, names, count, sizeof *weight, MOST_STACKS);
        if (weight)
            *weight += stack->weight;
    }
}

static uint64_t stacks_write(void *state, struct tw_buf *out)
{
    const struct tw_page_table *stacks = state;
    TW_MAP_EACH (row, &stacks->rows) {
        tw_page_begin_row(out, row);
        tw_buf_printf(out, ",\"weight\":%" PRIu64 "}", *(const uint64_t *)row->value);
    }
    return stacks->refused;
}

const struct tw_page_part tw_page_stacks = {
    .name = "stacks",
    .topics = TW_TOPIC_BIT(TW_TOPIC_PROFILES),
    .state_bytes = sizeof(struct tw_page_table),
    .add = stacks_add,
    .write = stacks_write,
    .close = tw_page_table_free,
};
