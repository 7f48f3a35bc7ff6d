/* Merges the calls of one batch into the tree while the next batch is read. */
#include "libtrace/reports/stack_sums.h"

enum {
    SHARES_AHEAD = 16
};

static bool add_share(struct stack_sums *stacks, const struct stack_sum *share)
{
    uint64_t hash = hash_pair(share->node, share->event);
    TABLE_EACH_MATCH(id, &stacks->sum_table, hash) {
        struct stack_sum *sum = &stacks->sums.items[id - 1];
        if (sum->node == share->node && sum->event == share->event) {
            amount_add(&sum->amount, share->amount);
            return true;
        }
    }
    return ARRAY_PUSH(&stacks->sums, *share) &&
           table_insert(&stacks->sum_table, hash, (uint32_t)stacks->sums.count);
}

static bool merge(struct stack_sums *stacks)
{
    if (!ARRAY_EXTEND_TO(&stacks->nodes, stacks->calls.count))
        return false;
    uint32_t *nodes = stacks->nodes.items;
    for (size_t i = 1; i < stacks->calls.count; i++) {
        struct call_node call = stacks->calls.items[i];
        nodes[i] =
            aggregator_add_call(&stacks->tree, (struct call_node){nodes[call.caller], call.site});
    }
    ARRAY_EACH(share, &stacks->shares.of)
        share->node = nodes[share->node];
    ARRAY_EACH(share, &stacks->shares.of) {
        if (ARRAY_LAST(&stacks->shares.of) - share >= SHARES_AHEAD)
            table_prefetch(&stacks->sum_table,
                           hash_pair(share[SHARES_AHEAD].node, share[SHARES_AHEAD].event));
        if (!add_share(stacks, share))
            return false;
    }
    return true;
}

static void do_job(void *job)
{
    struct stack_sums *stacks = job;
    if (!merge(stacks))
        stacks->tree.sites.failed = true;
}

bool stack_sums_start(struct stack_sums *stacks, unsigned threads)
{
    stacks->workers = workers_new(threads > 1, do_job);
    return stacks->workers && ARRAY_EXTEND_TO(&stacks->tree.nodes, 1);
}

bool stack_sums_settle(struct stack_sums *stacks)
{
    workers_collect(stacks->workers);
    return !stacks->tree.sites.failed;
}

bool stack_sums_add(struct stack_sums *stacks, struct aggregator *lister, struct share_list *shares)
{
    if (!stack_sums_settle(stacks))
        return false;
    stacks->calls.count = 0;
    if (!ARRAY_RESERVE(&stacks->calls, lister->nodes.count))
        return false;
    stacks->calls.count = lister->nodes.count;
    memcpy(stacks->calls.items, lister->nodes.items,
           lister->nodes.count * sizeof(struct call_node));
    struct share_list used = stacks->shares;
    stacks->shares = *shares;
    *shares = used;
    shares->of.count = 0;
    workers_submit(stacks->workers, stacks);
    return true;
}

void stack_sums_release(struct stack_sums *stacks)
{
    workers_free(stacks->workers);
    aggregator_release(&stacks->tree);
    ARRAY_RELEASE(&stacks->sums);
    table_release(&stacks->sum_table);
    ARRAY_RELEASE(&stacks->calls);
    ARRAY_RELEASE(&stacks->shares.of);
    ARRAY_RELEASE(&stacks->nodes);
}
