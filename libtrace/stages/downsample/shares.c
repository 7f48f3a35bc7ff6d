/* Takes each row's values from its functions before the thinning, and gives them back after. */
#include "libtrace/stages/downsample/shares.h"

#include "libtrace/stages/downsample/balance.h"
#include "libtrace/stages/downsample/gains.h"

enum share_kind {
    SHARE_SELF,
    SHARE_TOTAL,
};

void shares_release(struct shares *shares)
{
    ARRAY_EACH(column, &shares->columns)
        map_release(&column->gains);
    ARRAY_RELEASE(&shares->columns);
    ARRAY_RELEASE(&shares->functions);
    ARRAY_RELEASE(&shares->last_rows);
}

static bool list_functions(struct shares *shares, const tbt_batch *batch, uint32_t node)
{
    const struct catalog *catalog = batch->session->catalog;
    shares->functions.count = 0;
    shares->rows++;
    for (; node; node = batch_caller_of(batch, node)) {
        const struct symbol *symbol = catalog_symbol(catalog, batch_frame_of(batch, node)->symbol);
        for (; symbol->name; symbol = catalog_symbol(catalog, symbol->outer)) {
            if (!ARRAY_EXTEND_TO(&shares->last_rows, (size_t)symbol->name + 1) ||
                (shares->last_rows.items[symbol->name] != shares->rows &&
                 !ARRAY_PUSH(&shares->functions, symbol->name)))
                return false;
            shares->last_rows.items[symbol->name] = shares->rows;
        }
    }
    return true;
}

static uint64_t subject_of(const tbt_batch *batch, const struct sample *row)
{
    const struct frame *leaf = batch_frame_of(batch, row->stack);
    struct location location = balance_locate(batch, leaf, row->pid);
    uint32_t function = catalog_symbol(batch->session->catalog, leaf->symbol)->name;
    return function ? function : hash_pair(location.space, location.offset);
}

static bool gain(struct map *gains, uint64_t subject, enum share_kind kind, uint64_t weight)
{
    struct map_entry *entry = map_entry(gains, subject, kind);
    if (entry)
        entry->value += weight;
    return entry != NULL;
}

static bool note_row(struct shares *shares, const tbt_batch *batch, const struct sample *row,
                     bool is_after)
{
    uint64_t subject = subject_of(batch, row);
    bool noted = list_functions(shares, batch, row->stack);
    for (uint32_t i = 0; noted && i <= row->counters.length; i++) {
        struct counter value = row_value(batch, row, i);
        struct column_shares *column = &shares->columns.items[value.event];
        column->leader = row->event;
        column->weight += is_after ? value.weight : 0;
        uint64_t weight = is_after ? value.weight : 0 - value.weight;
        noted = gain(&column->gains, subject, SHARE_SELF, weight);
        ARRAY_EACH(function, &shares->functions)
            noted &= gain(&column->gains, *function, SHARE_TOTAL, weight);
    }
    return noted;
}

static bool note_batch(struct shares *shares, const tbt_batch *batch, bool is_after)
{
    if (!ARRAY_EXTEND_TO(&shares->columns, batch->session->catalog->events.count))
        return false;
    ARRAY_EACH(row, &batch->samples) {
        struct column_shares *own = &shares->columns.items[row->event];
        if (!own->has_led) {
            own->has_led = true;
            own->is_measured = row->time == ABSENT || row->counters.length;
        }
        if (own->is_measured && !note_row(shares, batch, row, is_after))
            return false;
    }
    return true;
}

static bool note_window(struct shares *shares, const struct window *window, bool is_after)
{
    ARRAY_EACH(held, &window->batches) {
        if (!note_batch(shares, held->batch, is_after))
            return false;
    }
    return true;
}

bool shares_note_before(struct shares *shares, const struct window *window)
{
    return note_window(shares, window, false);
}

bool shares_note_after(struct shares *shares, const struct window *window)
{
    bool noted = note_window(shares, window, true);
    ARRAY_EACH(column, &shares->columns)
        gains_forget_small(&column->gains);
    return noted;
}

struct column_sum {
    double moved;
    double weight;
};

bool shares_find_worst(const struct shares *shares, const struct catalog *catalog,
                       struct worst_shares *worst)
{
    size_t names = 0;
    ARRAY_EACH(event, &catalog->events)
        names = MAX(names, (size_t)event->name + 1);
    struct column_sum *sums =
        ARRAY_EXTEND_TO(&worst->of, names) ? calloc(names + 1, sizeof *sums) : NULL;
    if (!sums)
        return false;
    /* Runs that share a column can change the same function, so their changes add up. */
    for (uint32_t id = 0; id < shares->columns.count; id++) {
        struct column_sum *sum = &sums[catalog_event(catalog, id)->name];
        sum->moved += (double)gains_largest(&shares->columns.items[id].gains);
        sum->weight += (double)shares->columns.items[id].weight;
    }
    for (uint32_t id = 0; id < shares->columns.count; id++) {
        uint32_t column = catalog_event(catalog, id)->name;
        struct worst_share *known =
            &worst->of.items[catalog_event(catalog, shares->columns.items[id].leader)->name];
        if (sums[column].moved > known->change * sums[column].weight && sums[column].weight > 0)
            *known = (struct worst_share){sums[column].moved / sums[column].weight, column};
    }
    free(sums);
    return true;
}
