/* Writes a .cpuprofile: the original if it is whole, and otherwise one that is built from the rows.
 * The format has no weights, so there each sample lasts for as long as it weighs. */
#include <inttypes.h>

#include "formats/cpuprofile/original.h"
#include "formats/cpuprofile/tree.h"
#include "libtrace/base/escape.h"
#include "libtrace/model/loss_notes.h"
#include "libtrace/reports/event_sums.h"

enum {
    MOST_SPREAD = 100000, /* samples that a histogram's row becomes; past that it is one */
    NS_PER_MILLISECOND = 1000000,
    LEAST_USUAL_WEIGHT = 1000, /* weights that are lighter on average are drawn as milliseconds */
};

/* What a row gives one event. */
struct v8_point {
    uint64_t event;
    uint64_t call;
    uint64_t count;
    struct amount amount;
};

struct cpuprofile_writer {
    tbt_writer base;
    struct v8_original original;
    struct v8_call_tree tree;
    struct event_sums events;
    struct value_spool points;
    uint64_t point_count;
    struct loss_notes losses;
    struct sample first;
    uint64_t run_id; /* the first row's */
    bool has_other_runs;
    bool has_other_threads;
    bool lacks_times;

    /* From the finish on. */
    uint32_t event;
    bool counts_samples;
    uint64_t scale; /* nanoseconds in a unit of weight */
};

static tbt_status cpuprofile_start(tbt_writer *base)
{
    struct cpuprofile_writer *writer = (struct cpuprofile_writer *)base;
    v8_original_init(&writer->original, base->session);
    writer->points.session = base->session;
    return v8_call_tree_begin(&writer->tree, 0) ? TBT_OK : session_out_of_memory(base->session);
}

static void note_origin(struct cpuprofile_writer *writer, const struct sample *row)
{
    const struct catalog *catalog = writer->base.session->catalog;
    uint64_t run_id = catalog_run(catalog, catalog_event(catalog, row->event)->run)->id;
    if (!writer->point_count) {
        writer->first = *row;
        writer->run_id = run_id;
    }
    writer->has_other_runs |= run_id != writer->run_id;
    writer->has_other_threads |=
        row->tid != writer->first.tid ||
        (row->tid == ABSENT_ID && row->thread_name != writer->first.thread_name);
    writer->lacks_times |= row->time == ABSENT;
}

static tbt_status cpuprofile_write(tbt_writer *base, const tbt_batch *batch)
{
    struct cpuprofile_writer *writer = (struct cpuprofile_writer *)base;
    if (!v8_call_tree_begin(&writer->tree, batch->nodes.count))
        return session_out_of_memory(base->session);
    ARRAY_EACH(record, &batch->records) {
        if (record->kind == RECORD_LOSS)
            loss_notes_add(&writer->losses, base->session->catalog, record);
    }
    ARRAY_EACH(row, &batch->samples) {
        note_origin(writer, row);
        uint32_t call = v8_call_tree_place(&writer->tree, batch, row->stack);
        for (uint32_t i = 0; i <= row->counters.length; i++, writer->point_count++) {
            struct share share;
            if (writer->tree.failed || !event_sums_add(&writer->events, batch, row, i, &share))
                return session_out_of_memory(base->session);
            value_spool_put(&writer->points, share.event);
            value_spool_put(&writer->points, call);
            value_spool_put(&writer->points, row->count);
            value_spool_put(&writer->points, share.amount.samples);
            value_spool_put(&writer->points, share.amount.weight);
        }
    }
    return v8_original_add(&writer->original, batch);
}

/* False if it is of another event. */
static bool take_point(struct cpuprofile_writer *writer, struct v8_point *point)
{
    point->event = value_spool_take(&writer->points);
    point->call = value_spool_take(&writer->points);
    point->count = value_spool_take(&writer->points);
    point->amount.samples = value_spool_take(&writer->points);
    point->amount.weight = value_spool_take(&writer->points);
    if (writer->counts_samples)
        point->amount.weight = point->amount.samples;
    if (point->count > MOST_SPREAD || point->count == 0)
        point->count = 1;
    return point->event == writer->event;
}

/* A kept sample is a hit for each that it stands for. */
static void count_hits(struct cpuprofile_writer *writer)
{
    value_spool_seek(&writer->points, 0);
    for (uint64_t i = 0; i < writer->point_count; i++) {
        struct v8_point point;
        if (!take_point(writer, &point))
            continue;
        writer->tree.calls.items[point.call].is_used = true;
        writer->tree.calls.items[point.call].hits += MAX(point.amount.samples, 1U);
    }
}

/* A delta is the length of the sample before. */
static tbt_status write_list(struct cpuprofile_writer *writer, bool is_deltas)
{
    struct buffer *out = &writer->base.output->pending;
    uint64_t delta = 0;
    const char *separator = "";
    value_spool_seek(&writer->points, 0);
    for (uint64_t i = 0; i < writer->point_count; i++) {
        struct v8_point point;
        if (!take_point(writer, &point))
            continue;
        for (uint64_t k = 0; k < point.count; k++, separator = ",") {
            buffer_put_text(out, separator);
            if (is_deltas)
                buffer_put_fixed(out, delta * writer->scale, CPUPROFILE_NS_PER_UNIT);
            else
                buffer_put_decimal(out, point.call + 1);
            delta = point.amount.weight / point.count + (k < point.amount.weight % point.count);
        }
        TRY(output_drain(writer->base.output));
    }
    return session_check(writer->base.session);
}

static void put_own_key(struct cpuprofile_writer *writer, const struct event_sum *sum,
                        bool has_times)
{
    const struct catalog *catalog = writer->base.session->catalog;
    struct buffer *out = &writer->base.output->pending;
    buffer_put_text(out, ",\"" CPUPROFILE_OWN_KEY "\":{\"event\":");
    escape_json(out, catalog_bytes(catalog, sum->name));
    buffer_put_text(out, ",\"unit\":");
    escape_json(out, catalog_bytes(catalog, sum->unit));
    buffer_printf(out, ",\"nsPerUnit\":%" PRIu64 ",\"hasTimes\":%s", writer->scale,
                  has_times ? "true" : "false");
    if (writer->point_count && !writer->has_other_runs)
        buffer_printf(out, ",\"run\":\"%016" PRIx64 "\"", writer->run_id);
    loss_notes_finish(&writer->losses, catalog);
    out->failed |= writer->losses.listed.failed;
    buffer_put_text(out, ",\"losses\":\"");
    buffer_put_hex_bytes(out, buffer_bytes(&writer->losses.listed));
    buffer_put_text(out, "\"}");
}

/* Gives the chosen event, with the unit and total that are written. */
static struct event_sum choose_event(struct cpuprofile_writer *writer)
{
    tbt_session *session = writer->base.session;
    writer->scale = 1;
    if (!writer->events.of.count)
        return (struct event_sum){0};
    writer->event = event_sums_choose(&writer->events, &writer->base);
    struct event_sum sum = writer->events.of.items[writer->event];
    writer->counts_samples = session->settings.values && values_are_samples(session, sum.name);
    if (writer->counts_samples) {
        sum.name = catalog_intern_text(session->catalog, "samples");
        sum.unit = 0;
        sum.total.weight = sum.total.samples;
    }
    if (strcmp(catalog_text(session->catalog, sum.unit), CPUPROFILE_TIME_UNIT) == 0)
        return sum;
    if (sum.total.weight / LEAST_USUAL_WEIGHT < sum.total.samples &&
        sum.total.weight < INT64_MAX / NS_PER_MILLISECOND / 2)
        writer->scale = NS_PER_MILLISECOND;
    session_note(session, "cpuprofile holds only times, so a weight of 1 in %s lasts a %s",
                 catalog_text(session->catalog, sum.name),
                 writer->scale == 1 ? "nanosecond" : "millisecond");
    return sum;
}

static tbt_status write_anew(struct cpuprofile_writer *writer)
{
    tbt_session *session = writer->base.session;
    struct buffer *out = &writer->base.output->pending;
    struct event_sum sum = choose_event(writer);
    bool has_times = writer->original.has_source && !writer->lacks_times &&
                     !writer->has_other_runs && writer->scale == 1;
    uint64_t start =
        has_times ? writer->first.time - MIN(writer->first.time, writer->first.weight) : 0;
    /* DevTools takes a start of 0 for none, and then finds no range to show. */
    start = start ? start : CPUPROFILE_NS_PER_UNIT;
    if (start > INT64_MAX || sum.total.weight > (INT64_MAX - start) / writer->scale)
        return session_fail(session, TBT_BAD_REQUEST,
                            "the weights of %s are too large for cpuprofile; try --values samples",
                            catalog_text(session->catalog, sum.name));
    if (writer->has_other_threads)
        session_note(session, "cpuprofile holds one thread, so all are joined; --tid picks one");
    if (writer->original.has_source)
        session_note(session, "the profile's nodes are built anew, without counts by line");
    count_hits(writer);
    /* Older releases of DevTools know the format by these first bytes. */
    buffer_put_text(out, "{\"nodes\":");
    TRY(v8_call_tree_write(&writer->tree, writer->base.output));
    buffer_put_text(out, ",\"startTime\":");
    buffer_put_fixed(out, start, CPUPROFILE_NS_PER_UNIT);
    buffer_put_text(out, ",\"endTime\":");
    buffer_put_fixed(out, start + sum.total.weight * writer->scale, CPUPROFILE_NS_PER_UNIT);
    put_own_key(writer, &sum, has_times);
    buffer_put_text(out, ",\"samples\":[");
    TRY(write_list(writer, false));
    buffer_put_text(out, "],\"timeDeltas\":[");
    TRY(write_list(writer, true));
    buffer_put_text(out, "]}\n");
    return TBT_OK;
}

static tbt_status cpuprofile_finish(tbt_writer *base)
{
    struct cpuprofile_writer *writer = (struct cpuprofile_writer *)base;
    bool wants_counts = base->session->settings.values && values_are_samples(base->session, 0);
    return v8_original_is_whole(&writer->original) && !wants_counts
               ? v8_original_write(&writer->original, base->output)
               : write_anew(writer);
}

static void cpuprofile_writer_release(tbt_writer *base)
{
    struct cpuprofile_writer *writer = (struct cpuprofile_writer *)base;
    v8_original_release(&writer->original);
    v8_call_tree_release(&writer->tree);
    event_sums_release(&writer->events);
    value_spool_release(&writer->points);
    buffer_release(&writer->losses.listed);
}

const struct writer_ops cpuprofile_writer_ops = {
    .size = sizeof(struct cpuprofile_writer),
    .start = cpuprofile_start,
    .write = cpuprofile_write,
    .finish = cpuprofile_finish,
    .release = cpuprofile_writer_release,
};
