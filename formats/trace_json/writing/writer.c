/* Writes the events as they come, and the other keys at the end. */
#include "formats/trace_json/writing/writer.h"

#include <inttypes.h>

#include "formats/trace_json/writing/event.h"
#include "formats/trace_json/writing/keys.h"
#include "libtrace/base/escape.h"
#include "libtrace/model/copier.h"
#include "libtrace/model/loss_notes.h"
#include "libtrace/model/packet_source.h"
#include "libtrace/model/timeline_names.h"

struct trace_writer {
    tbt_writer base;
    struct event_printer printer;
    struct top_keys keys;
    struct loss_notes losses;
    struct map names;          /* by pid and tid: what rows of other formats have called them */
    uint32_t event;            /* of the last row */
    bool left_out[KIND_COUNT]; /* from KIND_SCHEDULING on */
    bool has_begun;
    bool has_elements;
    bool is_bare;
    bool is_copy; /* of a whole trace, which then keeps even what is no event */
};

static bool is_thinned(const struct catalog *catalog, uint32_t run)
{
    ARRAY_EACH(event, &catalog_run(catalog, run)->events) {
        if (catalog_event(catalog, *event)->factor > 1)
            return true;
    }
    return false;
}

/* A part names its run, so that merge can tell parts of one trace from different traces. */
static void begin(struct trace_writer *trace, uint32_t run, bool is_part)
{
    const tbt_session *session = trace->base.session;
    const struct catalog *catalog = session->catalog;
    struct buffer *out = &trace->base.output->pending;
    trace->has_begun = true;
    trace->is_copy = !is_part && !is_thinned(catalog, run) && !session->settings.salvage;
    trace->is_bare =
        !is_part && !is_thinned(catalog, run) && run_number(catalog, run, PROPERTY_BARE);
    if (is_part)
        buffer_printf(out,
                      "{\"" OWN_KEY "\":{\"run\":\"%016" PRIx64 "\",\"" PROPERTY_TIME_BIAS
                      "\":%" PRIu64 "},\n\"" EVENTS_KEY "\":[",
                      catalog_run(catalog, run)->id, run_number(catalog, run, PROPERTY_TIME_BIAS));
    else
        buffer_put_text(out, trace->is_bare ? "[" : "{\"" EVENTS_KEY "\":[");
}

static struct buffer *next_element(struct trace_writer *trace)
{
    struct buffer *out = &trace->base.output->pending;
    if (trace->has_elements)
        buffer_put_u8(out, ',');
    buffer_put_u8(out, '\n');
    trace->has_elements = true;
    return out;
}

/* Rows of other formats carry their names along, where a trace has an event for each. */
static void put_name(struct trace_writer *trace, uint32_t pid, uint32_t tid, uint32_t name)
{
    if (!name || map_get(&trace->names, pid, tid) == name)
        return;
    struct buffer *out = next_element(trace);
    out->failed |= !map_set(&trace->names, pid, tid, name);
    buffer_printf(out, "{\"ph\":\"M\",\"name\":\"%s_name\",\"pid\":%" PRIu32,
                  tid == ABSENT_ID ? "process" : "thread", pid == ABSENT_ID ? 0 : pid);
    if (tid != ABSENT_ID)
        buffer_printf(out, ",\"tid\":%" PRIu32, tid);
    buffer_put_text(out, ",\"args\":{\"name\":");
    escape_json(out, catalog_bytes(trace->base.session->catalog, name));
    buffer_put_text(out, "}}");
}

static void put_row(struct trace_writer *trace, const tbt_batch *batch, const struct sample *row)
{
    const struct catalog *catalog = batch->session->catalog;
    enum row_kind kind = row_carried_kind(batch, row);
    trace->left_out[kind] = true;
    bool is_nameless_state = row->marks & MARK_ON_TRACK && row->shape == SHAPE_STATE &&
                             !row->thread_name && !row->process_name;
    if (kind || is_nameless_state)
        return;
    if (row->event != trace->event) {
        trace->event = row->event;
        trace->printer.bias =
            run_number(catalog, catalog_event(catalog, row->event)->run, PROPERTY_TIME_BIAS);
    }
    if (row->shape != SHAPE_STATE) {
        put_name(trace, row->pid, ABSENT_ID, row->process_name);
        put_name(trace, row->pid, row->tid == ABSENT_ID ? 0 : row->tid, row->thread_name);
    }
    event_printer_put(&trace->printer, batch, row, next_element(trace));
}

static tbt_status put_record(struct trace_writer *trace, const tbt_batch *batch,
                             const struct record *record)
{
    tbt_session *session = trace->base.session;
    struct trace_piece piece = trace_piece_of(batch, record);
    if (record->kind == RECORD_LOSS)
        loss_notes_add(&trace->losses, session->catalog, record);
    if (piece.kind == PIECE_STRAY && trace->is_copy)
        buffer_put(next_element(trace), piece.text);
    else if (piece.kind == PIECE_STRAY && piece.text.length > strlen("{}"))
        session_note(session, "objects without a phase are left out, as some viewers refuse them");
    bool is_packet = bytes_start_with(piece.key, PACKET_KEY_PREFIX) &&
                     run_is_of(session->catalog, record->run, PERFETTO_FORMAT);
    if (is_packet)
        session_note(session, "JSON has no place for the trace's configuration and system "
                              "information, which are left out");
    if (piece.kind == PIECE_NONE || piece.kind == PIECE_STRAY || piece.kind == PIECE_ORIGINAL ||
        is_packet)
        return TBT_OK;
    return top_keys_add(&trace->keys, session, catalog_run(session->catalog, record->run)->id,
                        piece, record->time != ABSENT);
}

static tbt_status trace_write(tbt_writer *base, const tbt_batch *batch)
{
    struct trace_writer *trace = (struct trace_writer *)base;
    ARRAY_EACH(record, &batch->records) {
        if (!trace->has_begun && record->kind == RECORD_RUN)
            begin(trace, record->run, batch->flags & BATCH_DETACHED);
    }
    if (!trace->has_begun && batch->samples.count)
        begin(trace, 0, false);
    for (struct batch_place place = {0}; !batch_place_at_end(batch, place);
         place = batch_place_after(batch, place)) {
        if (batch_place_at_record(batch, place))
            TRY(put_record(trace, batch, &batch->records.items[place.record]));
        else
            put_row(trace, batch, &batch->samples.items[place.sample]);
        if (base->output->pending.length > MIB)
            TRY(output_drain(base->output));
    }
    return TBT_OK;
}

static void put_losses(struct trace_writer *trace, struct buffer *out)
{
    loss_notes_finish(&trace->losses, trace->base.session->catalog);
    out->failed |= trace->losses.listed.failed;
    if (trace->losses.listed.length == 0)
        return;
    buffer_put_text(out, ",\n\"" LOSSES_KEY "\":\"");
    buffer_put_hex_bytes(out, buffer_bytes(&trace->losses.listed));
    buffer_put_u8(out, '"');
}

static void say_left_out(const struct trace_writer *trace)
{
    tbt_session *session = trace->base.session;
    for (enum row_kind kind = KIND_SCHEDULING; kind < KIND_COUNT; kind++) {
        if (trace->left_out[kind])
            session_note(session,
                         "JSON has no place for the events of the kind '%s', which are left out",
                         kind_name(kind));
    }
    if (trace->printer.has_left_out)
        session_note(
            session,
            "flows between slices, and arguments other than debug annotations, are left out");
}

static tbt_status trace_finish(tbt_writer *base)
{
    struct trace_writer *trace = (struct trace_writer *)base;
    struct buffer *out = &base->output->pending;
    say_left_out(trace);
    if (!trace->has_begun)
        begin(trace, 0, false);
    bool as_events = trace->is_bare && trace->has_elements;
    if (!as_events)
        buffer_put_text(out, "\n]");
    if (as_events || !trace->is_bare)
        TRY(top_keys_write(&trace->keys, base->output, as_events));
    if (!trace->is_bare)
        put_losses(trace, out);
    buffer_put_text(out, as_events ? "\n]\n" : trace->is_bare ? "\n" : "}\n");
    return TBT_OK;
}

static void trace_release(tbt_writer *base)
{
    struct trace_writer *trace = (struct trace_writer *)base;
    event_printer_release(&trace->printer);
    top_keys_release(&trace->keys);
    buffer_release(&trace->losses.listed);
    map_release(&trace->names);
}

const struct writer_ops trace_json_writer_ops = {
    .size = sizeof(struct trace_writer),
    .write = trace_write,
    .finish = trace_finish,
    .release = trace_release,
};
