/* A B-tree that counts. A large cohort does not fit the cache, and a binary tree would miss it at
 * each of its many levels. */
#include "link/ranks.h"

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

#define BLOCK_ITEMS 32
/* Short of a whole block, so that a merge is not undone by the next rate. */
#define MOST_MERGED_ITEMS (BLOCK_ITEMS * 3 / 4)

/* In a leaf, one rate. In a branch, the last rate below a child, and how many there are. */
struct item {
    void *owner;
    float rate;
    uint32_t count;
};

/* None is empty or full between calls. */
struct tw_rank_block {
    uint32_t len;
    bool is_branch;
    struct item items[BLOCK_ITEMS];
    struct tw_rank_block *children[]; /* one for each item of a branch */
};

static_assert(sizeof(struct tw_rank_block) <= TW_RANKS_LEAST_BYTES, "the budget is too low");

static struct tw_rank_block *new_block(bool is_branch)
{
    struct tw_rank_block *block =
        tw_alloc(sizeof *block + (is_branch ? sizeof(struct tw_rank_block *[BLOCK_ITEMS]) : 0));
    block->is_branch = is_branch;
    return block;
}

/* The items of `from` that start at `first` leave it, and become those of `to` from `place` on. The
 * two may be the same block. */
static void move_tail(struct tw_rank_block *from, uint32_t first, struct tw_rank_block *to,
                      uint32_t place)
{
    uint32_t moved = from->len - first;
    memmove(&to->items[place], &from->items[first], moved * sizeof(struct item));
    if (from->is_branch)
        memmove(&to->children[place], &from->children[first],
                moved * sizeof(struct tw_rank_block *));
    from->len = first;
    to->len = place + moved;
}

static uint32_t count_before(const struct tw_rank_block *block, uint32_t end)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < end; i++)
        count += block->items[i].count;
    return count;
}

static void set_child(struct tw_rank_block *branch, uint32_t at, struct tw_rank_block *child)
{
    branch->children[at] = child;
    branch->items[at] = child->items[child->len - 1];
    branch->items[at].count = count_before(child, child->len);
}

/* The first item that is not below the rate; `len` if all are. */
static uint32_t first_from(const struct tw_rank_block *block, double rate)
{
    uint32_t at = 0;
    while (at < block->len && block->items[at].rate < rate)
        at++;
    return at;
}

/* Equal rates go by their owners' addresses. */
static uint32_t place_of(const struct tw_rank_block *block, float rate, const void *owner)
{
    uint32_t at = first_from(block, rate);
    while (at < block->len && block->items[at].rate == rate &&
           (uintptr_t)block->items[at].owner < (uintptr_t)owner)
        at++;
    return at;
}

static void split_child(struct tw_rank_block *branch, uint32_t at)
{
    struct tw_rank_block *lower = branch->children[at];
    struct tw_rank_block *upper = new_block(lower->is_branch);
    move_tail(lower, BLOCK_ITEMS / 2, upper, 0);
    move_tail(branch, at + 1, branch, at + 2);
    set_child(branch, at, lower);
    set_child(branch, at + 1, upper);
}

static void add_to(struct tw_rank_block *block, float rate, void *owner)
{
    uint32_t at = place_of(block, rate, owner);
    if (!block->is_branch) {
        move_tail(block, at, block, at + 1);
        block->items[at] = (struct item){owner, rate, 1};
        return;
    }
    if (at == block->len) {
        at--;
        block->items[at] = (struct item){owner, rate, block->items[at].count};
    }
    block->items[at].count++;
    add_to(block->children[at], rate, owner);
    if (block->children[at]->len == BLOCK_ITEMS)
        split_child(block, at);
}

void tw_ranks_add(struct tw_ranks *ranks, float rate, void *owner)
{
    if (!ranks->root)
        ranks->root = new_block(false);
    add_to(ranks->root, rate, owner);
    if (ranks->root->len == BLOCK_ITEMS) {
        struct tw_rank_block *above = new_block(true);
        above->children[above->len++] = ranks->root;
        split_child(above, 0);
        ranks->root = above;
    }
}

static void drop_child(struct tw_rank_block *branch, uint32_t at)
{
    free(branch->children[at]);
    move_tail(branch, at + 1, branch, at);
}

static void merge_if_sparse(struct tw_rank_block *branch, uint32_t at)
{
    struct tw_rank_block *lower = branch->children[at];
    struct tw_rank_block *upper = branch->children[at + 1];
    if (lower->len + upper->len > MOST_MERGED_ITEMS)
        return;
    move_tail(upper, 0, lower, lower->len);
    set_child(branch, at, lower);
    drop_child(branch, at + 1);
}

static void remove_from(struct tw_rank_block *block, float rate, void *owner)
{
    uint32_t at = place_of(block, rate, owner);
    assert(at < block->len);
    if (!block->is_branch) {
        assert(block->items[at].rate == rate && block->items[at].owner == owner);
        move_tail(block, at + 1, block, at);
        return;
    }
    struct tw_rank_block *child = block->children[at];
    remove_from(child, rate, owner);
    if (!child->len) {
        drop_child(block, at);
        return;
    }
    struct item last = child->items[child->len - 1];
    block->items[at] = (struct item){last.owner, last.rate, block->items[at].count - 1};
    if (block->len > 1 && child->len < BLOCK_ITEMS / 2)
        merge_if_sparse(block, at ? at - 1 : 0);
}

void tw_ranks_remove(struct tw_ranks *ranks, float rate, void *owner)
{
    remove_from(ranks->root, rate, owner);
    while (ranks->root->is_branch && ranks->root->len == 1) {
        struct tw_rank_block *only_child = ranks->root->children[0];
        free(ranks->root);
        ranks->root = only_child;
    }
    if (!ranks->root->len)
        tw_ranks_free(ranks);
}

size_t tw_ranks_count(const struct tw_ranks *ranks)
{
    return ranks->root ? count_before(ranks->root, ranks->root->len) : 0;
}

size_t tw_ranks_count_below(const struct tw_ranks *ranks, double rate)
{
    size_t count = 0;
    for (const struct tw_rank_block *block = ranks->root; block;) {
        uint32_t at = first_from(block, rate);
        count += count_before(block, at);
        block = block->is_branch && at < block->len ? block->children[at] : NULL;
    }
    return count;
}

float tw_ranks_at(const struct tw_ranks *ranks, size_t rank)
{
    assert(rank < tw_ranks_count(ranks));
    const struct tw_rank_block *block = ranks->root;
    while (block->is_branch) {
        uint32_t at = 0;
        while (rank >= block->items[at].count)
            rank -= block->items[at++].count;
        block = block->children[at];
    }
    return block->items[rank].rate;
}

static void visit_from(const struct tw_rank_block *block, double low, double high,
                       void (*visit)(void *owner, void *context), void *context)
{
    for (uint32_t at = first_from(block, low); at < block->len; at++) {
        if (block->is_branch)
            visit_from(block->children[at], low, high, visit, context);
        if (block->items[at].rate >= high)
            break;
        if (!block->is_branch)
            visit(block->items[at].owner, context);
    }
}

void tw_ranks_visit(const struct tw_ranks *ranks, double low, double high,
                    void (*visit)(void *owner, void *context), void *context)
{
    if (ranks->root && low < high)
        visit_from(ranks->root, low, high, visit, context);
}

static void free_block(struct tw_rank_block *block)
{
    for (uint32_t at = 0; block->is_branch && at < block->len; at++)
        free_block(block->children[at]);
    free(block);
}

void tw_ranks_free(struct tw_ranks *ranks)
{
    if (ranks->root)
        free_block(ranks->root);
    ranks->root = NULL;
}
