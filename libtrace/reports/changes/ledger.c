/* Counting a run for a comparison. Which event to compare is known only when all runs are read, so
 * all are counted. */
#include "libtrace/reports/changes/ledger.h"

#include "libtrace/reports/rows.h"
#include "libtrace/stages/bind/bind.h"

/* The state of counting one run. */
struct ledger_taker {
    struct ledger *ledger;
    struct ledger_run *run;
    struct map cell_numbers;       /* from 1 */
    struct map event_places;       /* by name, from 1 */
    ARRAY(uint32_t) frame_entries; /* by frame of the batch; 0 until needed */
    ARRAY(uint32_t) frame_labels;  /* likewise */
    ARRAY(uint32_t) placed;        /* by node of the batch: its node in the tree; likewise */
    ARRAY(uint32_t) path;
    bool failed;
};

uint32_t ledger_node(struct map *nodes, uint32_t caller, uint32_t label)
{
    struct map_entry *entry = map_entry(nodes, caller, label);
    return entry ? (uint32_t)(entry - nodes->entries.items) + 1 : 0;
}

static uint32_t add_call(struct ledger_taker *taker, uint32_t caller, uint32_t label)
{
    uint32_t node = ledger_node(&taker->ledger->nodes, caller, label);
    taker->failed |= !node;
    return node;
}

/* Adds the functions that the frame is inlined in, outermost first, and then its own. */
static uint32_t add_frame(struct ledger_taker *taker, const tbt_batch *batch, uint32_t caller,
                          uint32_t number)
{
    struct entries *entries = &taker->ledger->entries;
    const struct frame *frame = &batch->frames.items[number];
    size_t base = taker->path.count;
    for (uint32_t symbol = catalog_symbol(entries->catalog, frame->symbol)->outer; symbol;
         symbol = catalog_symbol(entries->catalog, symbol)->outer)
        taker->failed |= !ARRAY_PUSH(&taker->path, symbol);
    while (taker->path.count > base) {
        uint32_t symbol = taker->path.items[--taker->path.count];
        caller = add_call(taker, caller, entries_label(entries, symbol, 0));
    }
    uint32_t *label = &taker->frame_labels.items[number];
    if (!*label)
        *label = entries_label(entries, frame->symbol, frame_module(batch, frame));
    return add_call(taker, caller, *label);
}

static uint32_t place_stack(struct ledger_taker *taker, const tbt_batch *batch, uint32_t root,
                            uint32_t stack)
{
    if (!stack)
        return add_frame(taker, batch, root, 0);
    uint32_t *placed = taker->placed.items;
    /* Below tasks, one stack has several nodes. */
    bool remembers = root == 0;
    for (; stack && !(remembers && placed[stack]); stack = batch_caller_of(batch, stack))
        taker->failed |= !ARRAY_PUSH(&taker->path, stack);
    uint32_t node = stack ? placed[stack] : root;
    while (taker->path.count) {
        stack = taker->path.items[--taker->path.count];
        node = add_frame(taker, batch, node, batch->nodes.items[stack].frame);
        if (remembers)
            placed[stack] = node;
    }
    return node;
}

/* An entry that is no function gets a frame too: below the stack for a task, else on top of it. */
static uint32_t place_sample(struct ledger_taker *taker, const tbt_batch *batch,
                             const struct sample *sample, uint32_t entry)
{
    struct ledger *ledger = taker->ledger;
    uint32_t name = ledger->entries.of.items[entry].name;
    if (sample->thread_name)
        taker->failed |= !map_entry(&ledger->thread_names, sample->thread_name, 0);
    if (!grouping_is_of_frames(ledger->entries.grouping))
        return place_stack(taker, batch, add_call(taker, 0, name), sample->stack);
    uint32_t node = place_stack(taker, batch, 0, sample->stack);
    return !node || ledger->nodes.entries.items[node - 1].second == name
               ? node
               : add_call(taker, node, name);
}

static uint32_t entry_of(struct ledger_taker *taker, const tbt_batch *batch,
                         const struct sample *sample)
{
    struct entries *entries = &taker->ledger->entries;
    if (!grouping_is_of_frames(entries->grouping))
        return entries_of_task(entries, sample, taker->run->name);
    uint32_t frame = sample->stack ? batch->nodes.items[sample->stack].frame : 0;
    uint32_t *entry = &taker->frame_entries.items[frame];
    if (!*entry)
        *entry = entries_of_frame(entries, batch, &batch->frames.items[frame]);
    return *entry;
}

static bool place_event(struct ledger_taker *taker, uint32_t number, uint32_t *place)
{
    uint32_t name = catalog_event(taker->ledger->entries.catalog, number)->name;
    struct map_entry *known = map_entry(&taker->event_places, name, 0);
    if (!known)
        return false;
    if (!known->value) {
        if (!ARRAY_PUSH(&taker->run->events, (struct ledger_event){.name = name, .event = number}))
            return false;
        known->value = taker->run->events.count;
    }
    *place = (uint32_t)known->value - 1;
    return true;
}

static void observe(struct observation *sum, double weight, double samples)
{
    sum->weight += weight;
    sum->squares += weight * weight / samples;
    sum->samples += samples;
}

static bool count_value(struct ledger_taker *taker, struct ledger_cell cell,
                        const struct sample *sample, struct counter value)
{
    struct ledger_run *run = taker->run;
    if (!place_event(taker, value.event, &cell.event))
        return false;
    struct map_entry *number =
        map_entry(&taker->cell_numbers, (uint64_t)cell.event << 32 | cell.entry, cell.node);
    if (!number || (!number->value && !ARRAY_PUSH(&run->cells, cell)))
        return false;
    number->value = number->value ? number->value : run->cells.count;

    struct ledger_event *event = &run->events.items[cell.event];
    double samples = (double)MAX(sample->count, 1U);
    observe(&run->cells.items[number->value - 1].sum, (double)value.weight, samples);
    observe(&event->total, (double)value.weight, samples);
    event->led += value.event == sample->event ? sample->count : 0;
    event->classes[WEIGHT_CLASSES - 1 - __builtin_clzll(value.weight | 1)]++;
    return true;
}

static tbt_status count_batch(void *context, tbt_batch *batch)
{
    struct ledger_taker *taker = context;
    struct ledger *ledger = taker->ledger;
    taker->frame_entries.count = taker->frame_labels.count = taker->placed.count = 0;
    if (!ARRAY_EXTEND_TO(&taker->frame_entries, batch->frames.count) ||
        !ARRAY_EXTEND_TO(&taker->frame_labels, batch->frames.count) ||
        !ARRAY_EXTEND_TO(&taker->placed, batch->nodes.count))
        return session_out_of_memory(ledger->session);
    ARRAY_EACH(sample, &batch->samples) {
        struct ledger_cell cell = {.entry = entry_of(taker, batch, sample)};
        if (cell.entry && ledger->keeps_stacks)
            cell.node = place_sample(taker, batch, sample, cell.entry);
        for (uint32_t i = 0; i <= sample->counters.length; i++) {
            struct counter value = row_value(batch, sample, i);
            taker->failed |= (i == 0 || value.weight) && !count_value(taker, cell, sample, value);
        }
        if (!cell.entry || taker->failed)
            return session_out_of_memory(ledger->session);
    }
    return TBT_OK;
}

tbt_status ledger_take(struct ledger *ledger, tbt_reader **reader, const char *name, bool is_after)
{
    bool needs_names = ledger->keeps_stacks || grouping_is_of_frames(ledger->entries.grouping);
    TRY(needs_names ? tbt_reader_resolve(reader) : stage_bind(reader));
    TRY(tbt_reader_flatten(reader));
    if (!ARRAY_PUSH(&ledger->runs, (struct ledger_run){.name = name, .is_after = is_after}))
        return session_out_of_memory(ledger->session);

    struct ledger_taker taker = {.ledger = ledger, .run = ARRAY_LAST(&ledger->runs)};
    tbt_status status = reader_drain(*reader, count_batch, &taker);
    map_release(&taker.cell_numbers);
    map_release(&taker.event_places);
    ARRAY_RELEASE(&taker.frame_entries);
    ARRAY_RELEASE(&taker.frame_labels);
    ARRAY_RELEASE(&taker.placed);
    ARRAY_RELEASE(&taker.path);
    /* A reader may learn an event's name late. */
    ARRAY_EACH(event, &taker.run->events)
        event->name = catalog_event(ledger->entries.catalog, event->event)->name;
    return status;
}

void ledger_release(struct ledger *ledger)
{
    ARRAY_EACH(run, &ledger->runs) {
        ARRAY_RELEASE(&run->events);
        ARRAY_RELEASE(&run->cells);
    }
    ARRAY_RELEASE(&ledger->runs);
    entries_release(&ledger->entries);
    map_release(&ledger->nodes);
    map_release(&ledger->thread_names);
}
