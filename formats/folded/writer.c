/* Writes folded stacks, sorted, with the thread's name as the outermost frame. */
#include "formats/folded/folded.h"
#include "formats/folded/syntax.h"
#include "libtrace/base/line_name.h"
#include "libtrace/base/words.h"
#include "libtrace/reports/summing_writer.h"

struct folded_writer {
    struct summing_writer base;
    struct buffer labels;      /* escaped */
    ARRAY(size_t) label_ends;  /* by site */
    struct buffer stack;       /* the line so far */
    ARRAY(size_t) caller_ends; /* in the stack, by depth */
    struct notation notation;
    bool looks_differential; /* every stack ends in a number */
};

static tbt_status folded_start(tbt_writer *base)
{
    return summing_writer_start(base, CALL_LABEL);
}

static bool escape_labels(struct folded_writer *folded)
{
    const struct aggregator *tree = &folded->base.tree;
    ARRAY_EACH(site, &tree->sites.of) {
        line_name_put(&folded->labels, catalog_bytes(tree->sites.catalog, site->label), ";");
        if (!ARRAY_PUSH(&folded->label_ends, folded->labels.length))
            return false;
    }
    return !folded->labels.failed;
}

static bool enter_row(struct folded_writer *folded, const struct outline_row *row)
{
    const size_t *ends = folded->label_ends.items;
    folded->caller_ends.count = row->depth;
    folded->stack.length = row->depth ? *ARRAY_LAST(&folded->caller_ends) : 0;
    if (row->depth)
        buffer_put_u8(&folded->stack, ';');
    buffer_put(&folded->stack, bytes_of(folded->labels.data + ends[row->site - 1],
                                        ends[row->site] - ends[row->site - 1]));
    return ARRAY_PUSH(&folded->caller_ends, folded->stack.length) && !folded->stack.failed;
}

static void put_line(struct folded_writer *folded, const struct outline_row *row, uint64_t value)
{
    const struct aggregator *tree = &folded->base.tree;
    struct buffer *out = &folded->base.base.output->pending;
    struct bytes stack = buffer_bytes(&folded->stack);
    struct bytes number;
    if (row->depth == 0 && folded_is_prose(stack)) {
        line_name_put(
            out, catalog_bytes(tree->sites.catalog, tree->sites.of.items[row->site].label), "; ");
    } else if (folded->looks_differential && words_split_last(&stack, " ", &number)) {
        buffer_put(out, stack);
        buffer_put_text(out, "\\x20");
        buffer_put(out, number);
    } else {
        buffer_put(out, stack);
    }
    buffer_put_u8(out, ' ');
    weight_put(out, folded->notation, value);
    buffer_put_u8(out, '\n');
}

static bool all_stacks_end_in_numbers(const struct folded_writer *folded)
{
    const struct aggregator *tree = &folded->base.tree;
    ARRAY_EACH(row, &folded->base.outline) {
        uint32_t label = tree->sites.of.items[row->site].label;
        if (row->self.weight && !folded_ends_in_count(catalog_bytes(tree->sites.catalog, label)))
            return false;
    }
    return true;
}

static tbt_status folded_finish(tbt_writer *base)
{
    struct folded_writer *folded = (struct folded_writer *)base;
    const struct event_sums *events = &folded->base.events;
    if (events->of.count == 0)
        return TBT_OK;
    uint32_t event = event_sums_choose(events, base);
    bool counts_samples = values_are_samples(base->session, events->of.items[event].name);
    if (!counts_samples || !base->session->settings.values)
        folded->notation = events->of.items[event].notation;
    counts_samples &= !folded->notation.is_signed && !folded->notation.decimals;
    TRY(summing_writer_outline(&folded->base, event));
    folded->looks_differential = all_stacks_end_in_numbers(folded);
    if (!escape_labels(folded))
        return session_out_of_memory(base->session);
    ARRAY_EACH(row, &folded->base.outline) {
        if (!enter_row(folded, row))
            return session_out_of_memory(base->session);
        uint64_t value = counts_samples ? row->self.samples : row->self.weight;
        if (value)
            put_line(folded, row, value);
        TRY(output_drain(base->output));
    }
    return TBT_OK;
}

static void folded_release(tbt_writer *base)
{
    struct folded_writer *folded = (struct folded_writer *)base;
    buffer_release(&folded->labels);
    buffer_release(&folded->stack);
    ARRAY_RELEASE(&folded->label_ends);
    ARRAY_RELEASE(&folded->caller_ends);
    summing_writer_release(base);
}

const struct writer_ops folded_writer_ops = {
    .size = sizeof(struct folded_writer),
    .start = folded_start,
    .write = summing_writer_write,
    .finish = folded_finish,
    .release = folded_release,
};
