#include "link/ranks.h"

#include <assert.h>
#include <stdbool.h>

/* A node's priority is a hash of its index, which has nothing to do with its rate. */
static uint32_t priority(uint32_t index)
{
    index = (index ^ index >> 16) * 0x7feb352dU;
    index = (index ^ index >> 15) * 0x846ca68bU;
    return index ^ index >> 16;
}

static bool precedes(const struct tw_rank_node *a, const struct tw_rank_node *b)
{
    return a->rate != b->rate ? a->rate < b->rate : (uintptr_t)a->owner < (uintptr_t)b->owner;
}

static uint32_t recount(struct tw_rank_node *nodes, uint32_t at)
{
    nodes[at].size = 1 + nodes[nodes[at].below].size + nodes[nodes[at].above].size;
    return at;
}

/* Parts a tree into the nodes that precede `pivot` and the rest. */
static void split(struct tw_rank_node *nodes, uint32_t at, const struct tw_rank_node *pivot,
                  uint32_t *below, uint32_t *above)
{
    if (!at) {
        *below = *above = 0;
    } else if (precedes(&nodes[at], pivot)) {
        split(nodes, nodes[at].above, pivot, &nodes[at].above, above);
        *below = recount(nodes, at);
    } else {
        split(nodes, nodes[at].below, pivot, below, &nodes[at].below);
        *above = recount(nodes, at);
    }
}

static uint32_t join(struct tw_rank_node *nodes, uint32_t below, uint32_t above)
{
    if (!below || !above)
        return below ? below : above;
    if (priority(below) > priority(above)) {
        nodes[below].above = join(nodes, nodes[below].above, above);
        return recount(nodes, below);
    }
    nodes[above].below = join(nodes, below, nodes[above].below);
    return recount(nodes, above);
}

static uint32_t new_node(struct tw_ranks *ranks)
{
    uint32_t index = ranks->unused;
    if (index) {
        ranks->unused = ranks->nodes.items[index].above;
        return index;
    }
    do
        TW_VEC_ADD(&ranks->nodes);
    while (ranks->nodes.len < 2);
    return (uint32_t)ranks->nodes.len - 1;
}

void tw_ranks_add(struct tw_ranks *ranks, float rate, void *owner)
{
    uint32_t added = new_node(ranks);
    struct tw_rank_node *nodes = ranks->nodes.items;
    nodes[added] = (struct tw_rank_node){.owner = owner, .rate = rate, .size = 1};

    uint32_t *link = &ranks->root;
    while (*link && priority(*link) > priority(added)) {
        struct tw_rank_node *node = &nodes[*link];
        node->size++;
        link = precedes(node, &nodes[added]) ? &node->above : &node->below;
    }
    split(nodes, *link, &nodes[added], &nodes[added].below, &nodes[added].above);
    *link = recount(nodes, added);
}

void tw_ranks_remove(struct tw_ranks *ranks, float rate, void *owner)
{
    struct tw_rank_node *nodes = ranks->nodes.items;
    const struct tw_rank_node wanted = {.owner = owner, .rate = rate};
    uint32_t *link = &ranks->root;
    while (nodes[*link].rate != rate || nodes[*link].owner != owner) {
        assert(*link);
        struct tw_rank_node *node = &nodes[*link];
        node->size--;
        link = precedes(node, &wanted) ? &node->above : &node->below;
    }
    uint32_t removed = *link;
    *link = join(nodes, nodes[removed].below, nodes[removed].above);
    nodes[removed].above = ranks->unused;
    ranks->unused = removed;
}

size_t tw_ranks_count(const struct tw_ranks *ranks)
{
    return ranks->root ? ranks->nodes.items[ranks->root].size : 0;
}

size_t tw_ranks_count_below(const struct tw_ranks *ranks, double rate)
{
    const struct tw_rank_node *nodes = ranks->nodes.items;
    size_t count = 0;
    for (uint32_t at = ranks->root; at;) {
        bool is_below = nodes[at].rate < rate;
        count += is_below ? nodes[nodes[at].below].size + 1 : 0;
        at = is_below ? nodes[at].above : nodes[at].below;
    }
    return count;
}

float tw_ranks_at(const struct tw_ranks *ranks, size_t rank)
{
    assert(rank < tw_ranks_count(ranks));
    const struct tw_rank_node *nodes = ranks->nodes.items;
    for (uint32_t at = ranks->root;;) {
        size_t lower = nodes[nodes[at].below].size;
        if (rank == lower)
            return nodes[at].rate;
        at = rank < lower ? nodes[at].below : nodes[at].above;
        rank -= rank < lower ? 0 : lower + 1;
    }
}

static void visit_from(const struct tw_rank_node *nodes, uint32_t at, double low, double high,
                       void (*visit)(void *owner, void *context), void *context)
{
    for (; at; at = nodes[at].rate < high ? nodes[at].above : 0) {
        if (nodes[at].rate < low)
            continue;
        visit_from(nodes, nodes[at].below, low, high, visit, context);
        if (nodes[at].rate < high)
            visit(nodes[at].owner, context);
    }
}

void tw_ranks_visit(const struct tw_ranks *ranks, double low, double high,
                    void (*visit)(void *owner, void *context), void *context)
{
    if (low < high)
        visit_from(ranks->nodes.items, ranks->root, low, high, visit, context);
}

void tw_ranks_free(struct tw_ranks *ranks)
{
    TW_VEC_FREE(&ranks->nodes);
    *ranks = (struct tw_ranks){0};
}
