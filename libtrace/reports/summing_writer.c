/* Adding up samples by stack, and laying out the sums as a flame graph has them. */
#include "libtrace/reports/summing_writer.h"

tbt_status summing_writer_start(tbt_writer *base, enum site_detail detail)
{
    struct summing_writer *writer = (struct summing_writer *)base;
    writer->time = NO_TIME_RANGE;
    if (!aggregator_init(&writer->tree, base->session->catalog, detail) ||
        !stack_sums_start(&writer->stacks, base->session->settings.threads))
        return session_out_of_memory(base->session);
    writer->tree.only_lists = true;
    return TBT_OK;
}

void summing_writer_release(tbt_writer *base)
{
    struct summing_writer *writer = (struct summing_writer *)base;
    stack_sums_release(&writer->stacks);
    aggregator_release(&writer->tree);
    event_sums_release(&writer->events);
    ARRAY_RELEASE(&writer->shares.of);
    ARRAY_RELEASE(&writer->outline);
}

static bool list_sample(struct summing_writer *writer, const tbt_batch *batch,
                        const struct sample *sample)
{
    uint32_t node =
        aggregator_place(&writer->tree, sample, writer->tree.sites.detail != CALL_ADDRESS);
    time_range_include(&writer->time, sample->time);
    for (uint32_t i = 0; i <= sample->counters.length; i++) {
        struct share share;
        if (!event_sums_add(&writer->events, batch, sample, i, &share) ||
            !ARRAY_PUSH(&writer->shares.of, (struct stack_sum){node, share.event, share.amount}))
            return false;
    }
    return !writer->tree.sites.failed;
}

tbt_status summing_writer_write(tbt_writer *base, const tbt_batch *batch)
{
    struct summing_writer *writer = (struct summing_writer *)base;
    if (batch->samples.count == 0)
        return TBT_OK;
    if (!aggregator_start_batch(&writer->tree, batch))
        return session_out_of_memory(base->session);
    if (!writer->run)
        writer->run = catalog_event(base->session->catalog, batch->samples.items[0].event)->run;
    ARRAY_EACH(sample, &batch->samples) {
        if (!list_sample(writer, batch, sample))
            return session_out_of_memory(base->session);
    }
    return stack_sums_add(&writer->stacks, &writer->tree, &writer->shares)
               ? TBT_OK
               : session_out_of_memory(base->session);
}

struct sorted_site {
    struct bytes label;
    uint32_t site;
};

/* A node while it is being laid out. */
struct layout {
    uint32_t same_site; /* the next node with its site */
    uint32_t below;     /* how many nodes it has below it */
    uint32_t filled;    /* how many of those have a place */
    uint32_t row;       /* at first, counted from its caller's */
};

static int compare_sites(const void *left, const void *right)
{
    const struct sorted_site *one = left;
    const struct sorted_site *other = right;
    int order =
        memcmp(one->label.data, other->label.data, MIN(one->label.length, other->label.length));
    if (order == 0)
        order = COMPARE(one->label.length, other->label.length);
    return order ? order : COMPARE(one->site, other->site);
}

/* Visiting all nodes in order of label sorts the callees of every caller at once. */
static void order_callees(const struct aggregator *tree, const struct sites *sites,
                          struct layout *layouts, struct sorted_site *sorted, uint32_t *first_nodes)
{
    for (uint32_t node = (uint32_t)tree->nodes.count - 1; node > 0; node--) {
        struct call_node call = tree->nodes.items[node];
        layouts[call.caller].below += layouts[node].below + 1;
        layouts[node].same_site = first_nodes[call.site];
        first_nodes[call.site] = node;
    }
    for (uint32_t site = 0; site < sites->of.count; site++)
        sorted[site] =
            (struct sorted_site){catalog_bytes(sites->catalog, sites->of.items[site].label), site};
    qsort(sorted, sites->of.count, sizeof *sorted, compare_sites);
    for (size_t i = 0; i < sites->of.count; i++) {
        for (uint32_t node = first_nodes[sorted[i].site]; node; node = layouts[node].same_site) {
            struct layout *caller = &layouts[tree->nodes.items[node].caller];
            layouts[node].row = caller->filled;
            caller->filled += layouts[node].below + 1;
        }
    }
}

static void fill_outline(struct summing_writer *writer, struct layout *layouts, uint32_t event)
{
    const struct aggregator *tree = &writer->stacks.tree;
    struct outline_row *rows = writer->outline.items;
    for (uint32_t node = 1; node < tree->nodes.count; node++) {
        struct call_node call = tree->nodes.items[node];
        uint32_t above = layouts[call.caller].row;
        layouts[node].row += call.caller ? above + 1 : 0;
        rows[layouts[node].row] = (struct outline_row){
            .site = call.site, .depth = call.caller ? rows[above].depth + 1 : 0};
    }
    ARRAY_EACH(sum, &writer->stacks.sums) {
        if (sum->event == event)
            amount_add(&rows[layouts[sum->node].row].self, sum->amount);
    }
    for (uint32_t node = (uint32_t)tree->nodes.count - 1; node > 0; node--) {
        struct outline_row *row = &rows[layouts[node].row];
        uint32_t caller = tree->nodes.items[node].caller;
        amount_add(&row->total, row->self);
        if (caller)
            amount_add(&rows[layouts[caller].row].total, row->total);
    }
}

tbt_status summing_writer_outline(struct summing_writer *writer, uint32_t event)
{
    const struct aggregator *tree = &writer->stacks.tree;
    const struct sites *sites = &writer->tree.sites;
    if (!stack_sums_settle(&writer->stacks))
        return session_out_of_memory(writer->base.session);
    struct layout *layouts = calloc(tree->nodes.count, sizeof *layouts);
    struct sorted_site *sorted = calloc(sites->of.count, sizeof *sorted);
    uint32_t *first_nodes = calloc(sites->of.count, sizeof *first_nodes);
    bool has_room = layouts && sorted && first_nodes &&
                    ARRAY_EXTEND_TO(&writer->outline, tree->nodes.count - 1);
    if (has_room) {
        order_callees(tree, sites, layouts, sorted, first_nodes);
        fill_outline(writer, layouts, event);
    }
    free(layouts);
    free(sorted);
    free(first_nodes);
    return has_room ? TBT_OK : session_out_of_memory(writer->base.session);
}
