/* Chooses the way for each row: a whole trace is copied packet for packet, other rows from Perfetto
 * are rebuilt, and those of other origins are translated. */
#include "formats/perfetto/writing/writer.h"

#include "formats/perfetto/writing/rebuild.h"
#include "formats/perfetto/writing/translate.h"
#include "libtrace/base/json.h"
#include "libtrace/model/copier.h"
#include "libtrace/model/loss_notes.h"
#include "libtrace/model/timeline.h"

enum {
    OWN_SEQUENCE = 1,
    TRANSLATED = 0, /* in place of a recording's id: all other origins share a slot */
};

struct perfetto_writer {
    tbt_writer base;
    struct envelopes envelopes;
    struct rebuilder rebuilder;
    struct translator translator;
    struct loss_notes losses;
    struct map slots; /* by recording and origin: the slot, plus 1 */
    struct buffer scratch;
    uint32_t run; /* that `placement` is of */
    struct packet_placement placement;
    bool has_begun;
    bool is_copy; /* of the first recording */
    bool has_wall_clock;
};

static tbt_status perfetto_start(tbt_writer *base)
{
    struct perfetto_writer *writer = (struct perfetto_writer *)base;
    outlet_start(&writer->envelopes.outlet, base->output);
    writer->translator.composer.envelopes = &writer->envelopes;
    writer->translator.composer.catalog = base->session->catalog;
    return TBT_OK;
}

static struct packet_placement place(struct perfetto_writer *writer, uint32_t run)
{
    const struct catalog *catalog = writer->base.session->catalog;
    if (run == writer->run)
        return writer->placement;
    bool is_own = run_is_of(catalog, run, PERFETTO_FORMAT);
    struct map_entry *slot =
        map_entry(&writer->slots, is_own ? catalog_run(catalog, run)->id : TRANSLATED, is_own);
    writer->envelopes.failed |= !slot;
    if (slot && !slot->value)
        slot->value = writer->slots.entries.count;
    writer->run = run;
    writer->placement.slot = slot ? (uint32_t)slot->value - 1 : 0;
    writer->placement.shift = is_own ? run_number(catalog, run, PROPERTY_READ_OFFSET) -
                                           run_number(catalog, run, PROPERTY_WALL_OFFSET)
                                     : 0;
    return writer->placement;
}

/* `fields` are of PACKET_OWN, and are moved. */
static void put_own(struct perfetto_writer *writer, struct buffer *fields)
{
    struct buffer *out = outlet_open(&writer->envelopes.outlet);
    wire_put_varint(out, PACKET_SEQUENCE, OWN_SEQUENCE);
    wire_put_message(out, PACKET_OWN, fields);
    outlet_close(&writer->envelopes.outlet);
}

/* A part names its run, so that merge can tell parts of one trace from different traces. */
static void take_run(struct perfetto_writer *writer, uint32_t run, bool is_part)
{
    const struct catalog *catalog = writer->base.session->catalog;
    uint64_t bias = run_number(catalog, run, PROPERTY_TIME_BIAS);
    if (!writer->has_begun && (is_part || (bias && !run_is_of(catalog, run, PERFETTO_FORMAT)))) {
        wire_put_number(&writer->scratch, OWN_RUN, is_part ? catalog_run(catalog, run)->id : 0);
        wire_put_number(&writer->scratch, OWN_BIAS, bias);
        put_own(writer, &writer->scratch);
    }
    writer->has_begun = true;
    writer->run = 0;
    /* What a viewer can open depends on the size without compression. */
    if (run_number(catalog, run, PROPERTY_COMPRESSED) && !writer->base.session->settings.compat)
        outlet_compress(&writer->envelopes.outlet);
}

static void put_wall_clock(struct perfetto_writer *writer, uint32_t run, uint64_t time)
{
    const struct catalog *catalog = writer->base.session->catalog;
    writer->has_wall_clock = true;
    if (place(writer, run).slot || !run_bytes(catalog, run, PROPERTY_WALL_OFFSET).length)
        return;
    envelopes_tie_clock(&writer->envelopes, writer->translator.composer.sequence, TRACE_CLOCK_WALL,
                        time + run_number(catalog, run, PROPERTY_WALL_OFFSET), time);
}

static void put_row(struct perfetto_writer *writer, const tbt_batch *batch,
                    const struct sample *row)
{
    const struct catalog *catalog = batch->session->catalog;
    uint32_t run = catalog_event(catalog, row->event)->run;
    struct packet_placement placement = place(writer, run);
    struct packet_source source = packet_source_of(batch, row);
    struct composer *composer = &writer->translator.composer;
    if (source.holds && writer->is_copy && !placement.slot) {
        if (source.flags & PACKET_IS_ORIGINAL) {
            buffer_put(outlet_open(&writer->envelopes.outlet), source.content);
            outlet_close(&writer->envelopes.outlet);
        }
    } else if (source.holds) {
        rebuild_row(&writer->rebuilder, &writer->envelopes, placement, batch, row, &source);
    } else {
        /* The spans that samples of Perfetto have become stand beside their recording's sequences.
         */
        uint32_t slot = placement.slot + run_is_of(catalog, run, PERFETTO_FORMAT);
        if (!composer->sequence && !(composer->sequence = envelopes_sequence(
                                         &writer->envelopes, 0, OWN_SEQUENCE ^ slot << SLOT_SHIFT)))
            return;
        if (!writer->has_wall_clock && row->time != ABSENT && row->shape != SHAPE_STATE)
            put_wall_clock(writer, run, row->time);
        translate_row(&writer->translator, batch, row);
    }
}

/* Perfetto drops the ftrace events from before the start of tracing, whichever machine they are of.
 * So one recording's start would cost an earlier one all of them. */
static bool hides_other_recordings(const struct catalog *catalog, uint32_t run, struct bytes key)
{
    if (!bytes_start_with(key, PACKET_KEY_PREFIX "tracing_started"))
        return false;
    for (uint32_t other = 1; other < catalog->runs.count; other++) {
        if (run_is_of(catalog, other, PERFETTO_FORMAT) &&
            catalog_run(catalog, other)->id != catalog_run(catalog, run)->id)
            return true;
    }
    return false;
}

static void put_piece(struct perfetto_writer *writer, const tbt_batch *batch,
                      const struct record *record)
{
    struct trace_piece piece = trace_piece_of(batch, record);
    if (piece.kind == PIECE_NONE || piece.kind == PIECE_STRAY)
        return;
    struct packet_placement placement = place(writer, record->run);
    if (piece.kind == PIECE_ORIGINAL && !placement.slot) {
        writer->is_copy |= !piece.text.length;
        if (writer->is_copy && piece.text.length)
            outlet_put(&writer->envelopes.outlet, piece.text);
    }
    if (piece.kind == PIECE_ORIGINAL || (writer->is_copy && !placement.slot))
        return;
    if (bytes_start_with(piece.key, PACKET_KEY_PREFIX)) {
        buffer_put_unhexed(&writer->scratch, json_unquoted(piece.text));
        struct packet_source source = packet_source_unpack(buffer_bytes(&writer->scratch));
        if (source.holds == HOLDS_PACKET &&
            !hides_other_recordings(batch->session->catalog, record->run, piece.key))
            rebuild_global(&writer->rebuilder, &writer->envelopes, placement, &source);
        writer->scratch.length = 0;
    } else if (bytes_start_with(piece.key, "tbtool") && trace_piece_is_sound(&piece)) {
        wire_put_bytes(&writer->scratch, OWN_PIECE, batch_bytes(batch, record->source));
        put_own(writer, &writer->scratch);
    } else {
        session_note(
            writer->base.session,
            "the keys beside traceEvents are left out, as a Perfetto trace has no place for them");
    }
}

static void put_record(struct perfetto_writer *writer, const tbt_batch *batch,
                       const struct record *record)
{
    const struct catalog *catalog = batch->session->catalog;
    /* A bundle that says so is written as well. */
    bool is_overrun = record->kind == RECORD_LOSS && record->loss.kind == LOSS_OVERRUN &&
                      run_is_of(catalog, record->run, PERFETTO_FORMAT);
    if (record->kind == RECORD_LOSS && !is_overrun)
        loss_notes_add(&writer->losses, catalog, record);
    put_piece(writer, batch, record);
}

static tbt_status check(const struct perfetto_writer *writer)
{
    return writer->envelopes.failed || writer->scratch.failed
               ? session_out_of_memory(writer->base.session)
               : TBT_OK;
}

static tbt_status perfetto_write(tbt_writer *base, const tbt_batch *batch)
{
    struct perfetto_writer *writer = (struct perfetto_writer *)base;
    ARRAY_EACH(record, &batch->records) {
        if (record->kind == RECORD_RUN)
            take_run(writer, record->run, batch->flags & BATCH_DETACHED);
    }
    for (struct batch_place place = {0}; !batch_place_at_end(batch, place);
         place = batch_place_after(batch, place)) {
        if (batch_place_at_record(batch, place))
            put_record(writer, batch, &batch->records.items[place.record]);
        else
            put_row(writer, batch, &batch->samples.items[place.sample]);
        if (base->output->pending.length > MIB)
            TRY(output_drain(base->output));
    }
    rebuilder_flush(&writer->rebuilder, &writer->envelopes);
    outlet_flush(&writer->envelopes.outlet);
    return check(writer);
}

static tbt_status perfetto_finish(tbt_writer *base)
{
    struct perfetto_writer *writer = (struct perfetto_writer *)base;
    translator_finish(&writer->translator);
    if (writer->translator.left_out)
        session_note(base->session, "events that a Perfetto trace has no place for are left out: "
                                    "metadata other than names, and ends without a begin");
    loss_notes_finish(&writer->losses, base->session->catalog);
    writer->envelopes.failed |= writer->losses.listed.failed;
    if (writer->losses.listed.length && !writer->is_copy)
        wire_put_bytes(&writer->scratch, OWN_LOSSES, buffer_bytes(&writer->losses.listed));
    /* An empty file would be no trace. */
    if (writer->scratch.length || !writer->envelopes.outlet.has_packets)
        put_own(writer, &writer->scratch);
    outlet_flush(&writer->envelopes.outlet);
    return check(writer);
}

static void perfetto_release(tbt_writer *base)
{
    struct perfetto_writer *writer = (struct perfetto_writer *)base;
    envelopes_release(&writer->envelopes);
    rebuilder_release(&writer->rebuilder);
    translator_release(&writer->translator);
    buffer_release(&writer->losses.listed);
    buffer_release(&writer->scratch);
    map_release(&writer->slots);
}

const struct writer_ops perfetto_writer_ops = {
    .size = sizeof(struct perfetto_writer),
    .start = perfetto_start,
    .write = perfetto_write,
    .finish = perfetto_finish,
    .release = perfetto_release,
};
