#include "mutator.h"

#include <float.h>
#include <math.h>

#include "targets/spelling.h"
#include "targets/steps.h"

#define GROWTH_BYTES 64

/* Copies one record and changes one of its values, which are counted in the order of the wire. */
struct rewriting {
    struct tw_cursor in;
    struct tw_buf *out;
    size_t values, victim;
    unsigned *seed;
    int64_t recent[8]; /* numbers that went by: ids and addresses matter when they are equal */
};

static size_t below(unsigned *seed, size_t count)
{
    return (size_t)rand_r(seed) % count;
}

static int64_t other_number(struct rewriting *r, int64_t old)
{
    uint64_t power = 1ULL << below(r->seed, 64);
    uint64_t nudge = below(r->seed, 5) - 2;
    const uint64_t choices[] = {
        nudge,
        below(r->seed, 70),
        power + nudge,
        (uint64_t)INT64_MAX + nudge,
        (uint64_t)INT32_MAX + nudge,
        (uint64_t)old + nudge,
        (uint64_t)old ^ power,
        (uint64_t)r->recent[below(r->seed, TW_LEN(r->recent))],
    };
    return (int64_t)choices[below(r->seed, TW_LEN(choices))];
}

static double other_real(struct rewriting *r, double old)
{
    const double choices[] = {0,       -1,      NAN,  INFINITY, -INFINITY, DBL_MAX,
                              DBL_MIN, FLT_MAX, 1e19, -old,     old / 2,   old * 1.1 + 1};
    return choices[below(r->seed, TW_LEN(choices))];
}

static void add_other_bytes(struct rewriting *r, struct tw_str old)
{
    struct tw_buf bytes = {0};
    tw_buf_add(&bytes, old);
    tw_buf_reserve(&bytes, GROWTH_BYTES);
    bytes.len = below(r->seed, 8)
                    ? LLVMFuzzerMutate((uint8_t *)bytes.data, old.len, old.len + GROWTH_BYTES)
                    : 0;
    tw_avro_put_bytes(r->out, tw_buf_str(&bytes));
    tw_buf_free(&bytes);
}

/* Appends another value in place of `old`, which has been read already. */
static void replace(struct rewriting *r, const struct tw_avro_node *node, struct tw_cursor old)
{
    switch (node->kind) {
    case TW_AVRO_BOOLEAN:
        tw_buf_add_char(r->out, (char)!tw_cursor_u8(&old));
        break;
    case TW_AVRO_INT:
        tw_avro_put_long(r->out, (int32_t)other_number(r, tw_avro_get_long(&old)));
        break;
    case TW_AVRO_LONG:
        tw_avro_put_long(r->out, other_number(r, tw_avro_get_long(&old)));
        break;
    case TW_AVRO_FLOAT:
        tw_avro_put_float(r->out, (float)other_real(r, tw_avro_get_float(&old)));
        break;
    case TW_AVRO_DOUBLE:
        tw_avro_put_double(r->out, other_real(r, tw_avro_get_double(&old)));
        break;
    case TW_AVRO_BYTES:
    case TW_AVRO_STRING:
        add_other_bytes(r, tw_avro_get_bytes(&old));
        break;
    case TW_AVRO_ENUM:
    case TW_AVRO_UNION: {
        size_t index = below(r->seed, node->member_count);
        tw_avro_put_long(r->out, (int64_t)index);
        if (node->kind == TW_AVRO_UNION)
            fuzz_encode(r->out, node->members[index].type, NULL);
        break;
    }
    default:
        fuzz_encode(r->out, node, NULL);
    }
}

static void rewrite(struct rewriting *r, const struct tw_avro_node *node);

/* Each item is written as a block of its own, so that it can be dropped or repeated by itself. */
static void rewrite_item(struct rewriting *r, const struct tw_avro_node *list)
{
    bool chosen = r->values++ == r->victim;
    size_t start = r->out->len;
    tw_avro_put_long(r->out, 1);
    if (list->kind == TW_AVRO_MAP)
        rewrite(r, &(struct tw_avro_node){.kind = TW_AVRO_STRING});
    rewrite(r, list->items);
    if (!chosen)
        return;
    static const size_t repeats[] = {0, 0, 2, 2, 3, 17, 70};
    size_t times = repeats[below(r->seed, TW_LEN(repeats))];
    size_t len = r->out->len - start;
    tw_buf_reserve(r->out, times * len);
    for (size_t i = 1; i < times; i++)
        memcpy(r->out->data + start + i * len, r->out->data + start, len);
    r->out->len = start + times * len;
}

static void rewrite_list(struct rewriting *r, const struct tw_avro_node *list)
{
    for (size_t count; (count = tw_avro_get_block(&r->in, 1));)
        while (count--)
            rewrite_item(r, list);
    if (r->values++ == r->victim) {
        tw_avro_put_long(r->out, 1);
        if (list->kind == TW_AVRO_MAP)
            add_other_bytes(r, TW_STR(""));
        fuzz_encode(r->out, list->items, NULL);
    }
    tw_avro_put_long(r->out, 0);
}

static void copy_scalar(struct rewriting *r, const struct tw_avro_node *node)
{
    struct tw_str rest = tw_cursor_rest(&r->in);
    if (node->kind == TW_AVRO_INT || node->kind == TW_AVRO_LONG || node->kind == TW_AVRO_ENUM)
        r->recent[r->values % TW_LEN(r->recent)] = tw_avro_get_long(&r->in);
    else if (node->kind == TW_AVRO_BYTES || node->kind == TW_AVRO_STRING)
        tw_avro_get_bytes(&r->in);
    else
        tw_cursor_skip(&r->in, node->least_bytes);
    tw_buf_add(r->out, tw_str_take(rest, rest.len - tw_cursor_left(&r->in)));
}

static void rewrite(struct rewriting *r, const struct tw_avro_node *node)
{
    bool chosen = node->kind != TW_AVRO_NULL && r->values++ == r->victim;
    struct tw_cursor old = r->in;
    size_t start = r->out->len;
    if (node->kind == TW_AVRO_RECORD) {
        for (size_t i = 0; i < node->member_count; i++)
            rewrite(r, node->members[i].type);
    } else if (node->kind == TW_AVRO_UNION) {
        unsigned branch = tw_avro_get_index(&r->in, node->member_count);
        tw_avro_put_long(r->out, branch);
        rewrite(r, node->members[branch].type);
    } else if (node->kind == TW_AVRO_ARRAY || node->kind == TW_AVRO_MAP) {
        rewrite_list(r, node);
    } else {
        copy_scalar(r, node);
    }
    if (chosen) {
        r->out->len = start;
        replace(r, node, old);
    }
}

/* The first pass changes nothing, and counts the values. */
static void change_one_value(struct tw_buf *body, const struct tw_avro_node *root, unsigned *seed)
{
    struct tw_buf changed = {0};
    struct rewriting r = {tw_cursor_on(tw_buf_str(body)), &changed, 0, SIZE_MAX, seed};
    rewrite(&r, root);
    changed.len = 0;
    r = (struct rewriting){tw_cursor_on(tw_buf_str(body)), &changed, 0, below(seed, r.values),
                           seed};
    rewrite(&r, root);
    tw_buf_free(body);
    *body = changed;
}

static void add_changed(struct tw_buf *out, const struct tw_stage *stage, struct fuzz_step step,
                        unsigned *seed)
{
    const struct tw_type *type = fuzz_step_type(stage, step.kind);
    struct tw_buf body = {0};
    if (type) {
        tw_buf_add(&body, step.body);
        for (size_t changes = 1 + below(seed, 3); changes; changes--)
            change_one_value(&body, tw_type_schema(type)->root, seed);
    }
    fuzz_add_step(out, (struct fuzz_step){step.kind, tw_buf_str(&body)});
    tw_buf_free(&body);
}

/* The bytes of some of the first steps; never of all. */
static size_t random_cut(struct tw_str steps, unsigned *seed)
{
    size_t cut = 0;
    struct tw_str rest = steps;
    struct fuzz_step step;
    for (size_t count = 2; fuzz_eat_step(&rest, &step) && rest.len; count++)
        cut = below(seed, count) ? cut : steps.len - rest.len;
    return cut;
}

void fuzz_mutate_steps(const struct tw_stage *stage, struct tw_str steps, unsigned seed,
                       struct tw_buf *out)
{
    size_t cut = random_cut(steps, &seed);
    struct tw_str rest = tw_str_skip(steps, cut);
    struct fuzz_step step;
    if (!fuzz_eat_step(&rest, &step))
        step = (struct fuzz_step){FUZZ_MESSAGE};
    tw_buf_add(out, tw_str_take(steps, cut));

    enum { DROP, REPEAT, ADD, CHOICES = 12 }; /* the others change the step in place */
    size_t choice = below(&seed, CHOICES);
    if (choice == REPEAT || choice == ADD)
        fuzz_add_step(out, step);
    if (choice == ADD)
        step.kind = below(&seed, FUZZ_STEP_KIND_COUNT);
    if (choice != DROP)
        add_changed(out, stage, step, &seed);
    tw_buf_add(out, rest);
}

void fuzz_cross_steps(struct tw_str first, struct tw_str second, unsigned seed, struct tw_buf *out)
{
    tw_buf_add(out, below(&seed, 2) ? first : tw_str_take(first, random_cut(first, &seed)));
    tw_buf_add(out, tw_str_skip(second, random_cut(second, &seed)));
}
