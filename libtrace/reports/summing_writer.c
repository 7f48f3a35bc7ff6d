/* Adding up samples by stack, and laying out the sums as a flame graph has them. */
#include "libtrace/reports/summing_writer.h"

enum {
    SAMPLES_AT_ONCE = 64
};

tbt_status summing_writer_start(tbt_writer *base, enum site_detail detail)
{
    struct summing_writer *writer = (struct summing_writer *)base;
    writer->time = NO_TIME_RANGE;
    return aggregator_init(&writer->tree, base->session->catalog, detail)
               ? TBT_OK
               : session_out_of_memory(base->session);
}

void summing_writer_release(tbt_writer *base)
{
    struct summing_writer *writer = (struct summing_writer *)base;
    aggregator_release(&writer->tree);
    event_sums_release(&writer->events);
    ARRAY_RELEASE(&writer->sums);
    table_release(&writer->sum_table);
    ARRAY_RELEASE(&writer->outline);
}

static uint64_t hash_sum(uint32_t node, uint32_t thread_name, uint32_t event)
{
    return hash_pair(node, (uint64_t)thread_name << 32 | event);
}

static bool add_share(struct summing_writer *writer, uint32_t node, uint32_t thread_name,
                      const struct share *share)
{
    uint64_t hash = hash_sum(node, thread_name, share->event);
    TABLE_EACH_MATCH(id, &writer->sum_table, hash) {
        struct stack_sum *sum = &writer->sums.items[id - 1];
        if (sum->node == node && sum->thread_name == thread_name && sum->event == share->event) {
            amount_add(&sum->amount, share->amount);
            return true;
        }
    }
    return ARRAY_PUSH(&writer->sums,
                      (struct stack_sum){node, thread_name, share->event, share->amount}) &&
           table_insert(&writer->sum_table, hash, (uint32_t)writer->sums.count);
}

static bool add_sample(struct summing_writer *writer, const tbt_batch *batch,
                       const struct sample *sample, uint32_t node)
{
    time_range_include(&writer->time, sample->time);
    for (uint32_t i = 0; i <= sample->counters.length; i++) {
        struct share share;
        if (!event_sums_add(&writer->events, batch, sample, i, &share) ||
            !add_share(writer, node, sample->thread_name, &share))
            return false;
    }
    return true;
}

/* All nodes are found before any sum, so that the sums can be fetched meanwhile. */
static bool add_samples(struct summing_writer *writer, const tbt_batch *batch, size_t first,
                        size_t count)
{
    const struct sample *samples = batch->samples.items + first;
    uint32_t nodes[SAMPLES_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        nodes[i] =
            aggregator_place(&writer->tree, &samples[i], writer->tree.sites.detail != CALL_ADDRESS);
        table_prefetch(&writer->sum_table, hash_sum(nodes[i], samples[i].thread_name, 0));
    }
    for (size_t i = 0; i < count; i++) {
        if (!add_sample(writer, batch, &samples[i], nodes[i]))
            return false;
    }
    return !writer->tree.sites.failed;
}

tbt_status summing_writer_write(tbt_writer *base, const tbt_batch *batch)
{
    struct summing_writer *writer = (struct summing_writer *)base;
    if (!aggregator_start_batch(&writer->tree, batch))
        return session_out_of_memory(base->session);
    if (!writer->run && batch->samples.count)
        writer->run = catalog_event(base->session->catalog, batch->samples.items[0].event)->run;
    for (size_t first = 0; first < batch->samples.count; first += SAMPLES_AT_ONCE) {
        if (!add_samples(writer, batch, first,
                         MIN(batch->samples.count - first, (size_t)SAMPLES_AT_ONCE)))
            return session_out_of_memory(base->session);
    }
    return TBT_OK;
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
static void order_callees(const struct aggregator *tree, struct layout *layouts,
                          struct sorted_site *sorted, uint32_t *first_nodes)
{
    for (uint32_t node = (uint32_t)tree->nodes.count - 1; node > 0; node--) {
        struct call_node call = tree->nodes.items[node];
        layouts[call.caller].below += layouts[node].below + 1;
        layouts[node].same_site = first_nodes[call.site];
        first_nodes[call.site] = node;
    }
    for (uint32_t site = 0; site < tree->sites.of.count; site++)
        sorted[site] = (struct sorted_site){
            catalog_bytes(tree->sites.catalog, tree->sites.of.items[site].label), site};
    qsort(sorted, tree->sites.of.count, sizeof *sorted, compare_sites);
    for (size_t i = 0; i < tree->sites.of.count; i++) {
        for (uint32_t node = first_nodes[sorted[i].site]; node; node = layouts[node].same_site) {
            struct layout *caller = &layouts[tree->nodes.items[node].caller];
            layouts[node].row = caller->filled;
            caller->filled += layouts[node].below + 1;
        }
    }
}

static void fill_outline(struct summing_writer *writer, struct layout *layouts, uint32_t event)
{
    const struct aggregator *tree = &writer->tree;
    struct outline_row *rows = writer->outline.items;
    for (uint32_t node = 1; node < tree->nodes.count; node++) {
        struct call_node call = tree->nodes.items[node];
        uint32_t above = layouts[call.caller].row;
        layouts[node].row += call.caller ? above + 1 : 0;
        rows[layouts[node].row] = (struct outline_row){
            .site = call.site, .depth = call.caller ? rows[above].depth + 1 : 0};
    }
    ARRAY_EACH(sum, &writer->sums) {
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
    const struct aggregator *tree = &writer->tree;
    struct layout *layouts = calloc(tree->nodes.count, sizeof *layouts);
    struct sorted_site *sorted = calloc(tree->sites.of.count, sizeof *sorted);
    uint32_t *first_nodes = calloc(tree->sites.of.count, sizeof *first_nodes);
    bool has_room = layouts && sorted && first_nodes &&
                    ARRAY_EXTEND_TO(&writer->outline, tree->nodes.count - 1);
    if (has_room) {
        order_callees(tree, layouts, sorted, first_nodes);
        fill_outline(writer, layouts, event);
    }
    free(layouts);
    free(sorted);
    free(first_nodes);
    return has_room ? TBT_OK : session_out_of_memory(writer->base.session);
}
