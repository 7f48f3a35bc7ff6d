/* A row that tbtool has changed gets a bundle to itself, since its packet notes the change. */
#include "formats/perfetto/writing/bundles.h"

#include "formats/perfetto/structure/atrace.h"
#include "libtrace/base/string_table.h"
#include "libtrace/model/timeline.h"

enum {
    ROWS_IN_A_BUNDLE = 256
};

struct cpu_bundle {
    struct written_sequence *sequence;
    uint32_t cpu;
    uint32_t rows;
    struct buffer events;
    struct buffer columns[COMPACT_FIELDS];
    struct strings names;
    uint32_t name_count;
    uint64_t switch_time; /* the last in its column, like the next */
    uint64_t waking_time;
    bool has_switch; /* in the file */
};

struct latest_mark {
    uint64_t time;
    uint32_t cpu;
};

void bundles_release(struct bundles *bundles)
{
    ARRAY_EACH(bundle, &bundles->of) {
        buffer_release(&bundle->events);
        for (size_t i = 0; i < COMPACT_FIELDS; i++)
            buffer_release(&bundle->columns[i]);
        strings_release(&bundle->names);
    }
    ARRAY_RELEASE(&bundles->of);
    ARRAY_RELEASE(&bundles->latest);
    map_release(&bundles->numbers);
    map_release(&bundles->threads);
    buffer_release(&bundles->scratch);
}

static void put_compact(struct cpu_bundle *bundle, struct buffer *out)
{
    size_t start = wire_open(out, BUNDLE_COMPACT);
    for (unsigned field = 1; field < COMPACT_FIELDS; field++) {
        struct buffer *column = &bundle->columns[field];
        if (field == COMPACT_STRING)
            buffer_put(out, buffer_bytes(column));
        else if (column->length)
            wire_put_bytes(out, field, buffer_bytes(column));
        out->failed |= column->failed || bundle->names.failed;
        column->length = 0;
    }
    wire_close(out, start);
    strings_release(&bundle->names);
    bundle->switch_time = bundle->waking_time = bundle->name_count = 0;
}

/* Leaves the packet open. */
static struct buffer *put_bundle(struct cpu_bundle *bundle, struct envelopes *envelopes)
{
    struct buffer *out = envelope_open_plain(envelopes, bundle->sequence, ABSENT);
    size_t start = wire_open(out, PACKET_FTRACE);
    wire_put_varint(out, BUNDLE_CPU, bundle->cpu);
    buffer_put(out, buffer_bytes(&bundle->events));
    if (bundle->name_count)
        put_compact(bundle, out);
    wire_close(out, start);
    out->failed |= bundle->events.failed;
    bundle->events.length = bundle->rows = 0;
    return out;
}

static void flush_one(struct cpu_bundle *bundle, struct envelopes *envelopes)
{
    if (!bundle->rows)
        return;
    put_bundle(bundle, envelopes);
    outlet_close(&envelopes->outlet);
}

void bundles_flush(struct bundles *bundles, struct envelopes *envelopes)
{
    ARRAY_EACH(bundle, &bundles->of)
        flush_one(bundle, envelopes);
}

/* Perfetto orders the events of one time by their CPUs. So where a cut or thinning has given marks
 * of a thread the same time, they stay on the CPU of the first. */
static uint32_t cpu_of(struct bundles *bundles, uint32_t machine, const struct sample *row)
{
    if (!shape_is_on_thread(row->shape) && !shape_is_async(row->shape))
        return row->cpu;
    struct map_entry *number =
        map_entry(&bundles->threads, machine, shape_is_async(row->shape) ? ABSENT : row->tid);
    if (!number ||
        (!number->value && !ARRAY_PUSH(&bundles->latest, (struct latest_mark){ABSENT, 0}))) {
        bundles->scratch.failed = true;
        return row->cpu;
    }
    number->value = number->value ? number->value : bundles->latest.count;
    struct latest_mark *latest = &bundles->latest.items[number->value - 1];
    if (latest->time != row->time)
        *latest = (struct latest_mark){row->time, row->cpu};
    return latest->cpu;
}

static struct cpu_bundle *bundle_of(struct bundles *bundles, uint32_t machine, uint32_t cpu)
{
    struct map_entry *number = map_entry(&bundles->numbers, machine, cpu);
    if (!number || (!number->value && !ARRAY_PUSH(&bundles->of, (struct cpu_bundle){.cpu = cpu})))
        return NULL;
    number->value = number->value ? number->value : bundles->of.count;
    return &bundles->of.items[number->value - 1];
}

static void add_event(struct cpu_bundle *bundle, struct bytes event, uint64_t time, bool as_end)
{
    struct buffer *out = &bundle->events;
    size_t start = wire_open(out, BUNDLE_EVENT);
    wire_put_varint(out, FTRACE_TIME, time);
    WIRE_EACH(field, event) {
        if (field->number == FTRACE_PRINT && as_end) {
            size_t print = wire_open(out, FTRACE_PRINT);
            size_t text = wire_open(out, PRINT_TEXT);
            atrace_put_end(wire_find(field->bytes, PRINT_TEXT).bytes, out);
            wire_close(out, text);
            wire_close(out, print);
        } else if (field->number != FTRACE_TIME) {
            buffer_put(out, field->whole);
        }
    }
    wire_close(out, start);
}

static void add_line(struct cpu_bundle *bundle, const struct packet_source *source, uint64_t time)
{
    bool is_switch = source->holds == HOLDS_SWITCH;
    uint64_t *previous = is_switch ? &bundle->switch_time : &bundle->waking_time;
    buffer_put_varint(&bundle->columns[is_switch ? COMPACT_SWITCH_TIME : COMPACT_WAKING_TIME],
                      time - *previous);
    *previous = time;
    WIRE_EACH(field, source->content) {
        if (field->number != COMPACT_STRING) {
            if (field->number < COMPACT_FIELDS)
                buffer_put_varint(&bundle->columns[field->number], field->value);
            continue;
        }
        /* With its tag it is never empty, so the ids count from 1. */
        uint32_t name = strings_intern(&bundle->names, field->whole);
        if (name > bundle->name_count) {
            bundle->name_count = name;
            buffer_put(&bundle->columns[COMPACT_STRING], field->whole);
        }
        buffer_put_varint(&bundle->columns[is_switch ? COMPACT_SWITCH_NAME : COMPACT_WAKING_NAME],
                          name - 1);
    }
}

void bundles_add(struct bundles *bundles, struct envelopes *envelopes,
                 struct written_sequence *sequence, const tbt_batch *batch,
                 const struct sample *row, const struct packet_source *source)
{
    struct cpu_bundle *bundle =
        bundle_of(bundles, sequence->machine, cpu_of(bundles, sequence->machine, row));
    envelopes->failed |= !bundle || bundles->scratch.failed;
    if (!bundle)
        return;
    uint64_t time = row->time + source->skew;
    struct row_changes changes = changes_of_row(batch, row);
    if (changes.marks || bundle->rows >= ROWS_IN_A_BUNDLE)
        flush_one(bundle, envelopes);
    bundle->sequence = sequence;
    bundle->rows++;
    if (source->holds == HOLDS_FTRACE_EVENT)
        add_event(bundle, source->content, time, row_is_supplied_end(row));
    else
        add_line(bundle, source, time);
    /* Perfetto passes over a CPU's first compact switch, as it cannot tell who ran before. So one
     * that is restated is written twice, and the reader passes over the second. */
    if (source->holds == HOLDS_SWITCH && changes.marks && !bundle->has_switch)
        add_line(bundle, source, time);
    bundle->has_switch |= source->holds == HOLDS_SWITCH;
    if (changes.marks) {
        changes_put(&changes, row->time, put_bundle(bundle, envelopes));
        outlet_close(&envelopes->outlet);
    }
}
