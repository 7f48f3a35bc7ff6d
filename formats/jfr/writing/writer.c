/* Gathers events by their basis, and writes each bundle as a chunk: once it is whole, once too much
 * is waiting, or at the end. Redacted samples have no basis, and get one from the composer. */
#include "formats/jfr/writing/writer.h"

#include "formats/jfr/writing/assembler.h"
#include "formats/jfr/writing/composer.h"
#include "libtrace/io/basis_store.h"
#include "libtrace/model/copier.h"
#include "libtrace/model/loss_notes.h"

enum {
    WAITING_BUDGET = 32 * MIB, /* for all bundles but the largest */
    LARGEST_BUNDLE = LIMIT_JFR_CHUNK / 2,
    COMPOSED_BUDGET = 8 * MIB, /* for events and constants together */
};

struct jfr_writer {
    tbt_writer base;
    struct basis_store bases;
    struct map whole_counts;          /* by id: as in a bundle, plus 1 */
    ARRAY(struct jfr_bundle) bundles; /* in the order of their first events */
    struct map places;                /* by id: 1 + the index of its bundle */
    struct jfr_composer composer;
    struct jfr_bundle composed;
    struct jfr_assembler assembler;
    struct buffer basis;
    struct loss_notes losses;
    struct map thinned; /* the events of the catalog that have been */
    bool failed;
};

static tbt_status jfr_start(tbt_writer *base)
{
    struct jfr_writer *writer = (struct jfr_writer *)base;
    basis_store_init(&writer->bases, base->session);
    writer->assembler.catalog = base->session->catalog;
    return TBT_OK;
}

static tbt_status put_chunk(struct jfr_writer *writer)
{
    struct bytes chunk = buffer_bytes(&writer->assembler.chunk);
    if (writer->assembler.chunk.failed)
        return session_out_of_memory(writer->base.session);
    for (; chunk.length; chunk = bytes_after(chunk, MIB)) {
        buffer_put(&writer->base.output->pending, bytes_head(chunk, MIB));
        TRY(output_drain(writer->base.output));
    }
    return TBT_OK;
}

/* Its basis is in the writer. */
static tbt_status write_bundle(struct jfr_writer *writer, const struct jfr_bundle *bundle,
                               struct bytes losses)
{
    tbt_session *session = writer->base.session;
    if (bundle->events.failed || writer->basis.failed || writer->failed)
        return session_out_of_memory(session);
    if (jfr_assemble(&writer->assembler, buffer_bytes(&writer->basis), bundle, losses) ||
        writer->assembler.chunk.failed)
        return put_chunk(writer);
    return session_fail(session, TBT_UNUSABLE,
                        "%s: the input has lost the metadata or constants that some events need in "
                        "a flight recording; their stacks are still there, so try --to pprof or tb",
                        writer->base.output->name);
}

static void release_bundle(struct jfr_bundle *bundle)
{
    buffer_release(&bundle->events);
    ARRAY_RELEASE(&bundle->weights);
    ARRAY_RELEASE(&bundle->thinned);
    *bundle = (struct jfr_bundle){0};
}

static void release_bundles(struct jfr_writer *writer)
{
    ARRAY_EACH(bundle, &writer->bundles)
        release_bundle(bundle);
    writer->bundles.count = 0;
    map_clear(&writer->places);
}

/* The losses go into the last chunk. */
static tbt_status write_bundles(struct jfr_writer *writer, struct bytes losses)
{
    ARRAY_EACH(bundle, &writer->bundles) {
        TRY(basis_store_join(&writer->bases, bundle->basis, &writer->basis));
        TRY(write_bundle(writer, bundle,
                         bundle == ARRAY_LAST(&writer->bundles) ? losses : bytes_of(NULL, 0)));
    }
    release_bundles(writer);
    return TBT_OK;
}

static tbt_status write_composed(struct jfr_writer *writer, struct bytes losses)
{
    struct jfr_bundle *bundle = &writer->composed;
    if (!bundle->count)
        return TBT_OK;
    writer->basis.length = 0;
    jfr_compose_basis(&writer->composer, &writer->basis);
    jfr_composer_release(&writer->composer);
    bundle->basis = hash_bytes(0, buffer_bytes(&writer->basis));
    bundle->whole_count = UINT64_MAX;
    TRY(write_bundle(writer, bundle, losses));
    release_bundle(bundle);
    return TBT_OK;
}

/* NULL when out of memory. */
static struct jfr_bundle *find_bundle(struct jfr_writer *writer, uint64_t basis)
{
    uint64_t place = map_get(&writer->places, basis, 0);
    if (place)
        return &writer->bundles.items[place - 1];
    struct jfr_bundle bundle = {.basis = basis,
                                .whole_count = map_get(&writer->whole_counts, basis, 0) - 1};
    return ARRAY_PUSH(&writer->bundles, bundle) &&
                   map_set(&writer->places, basis, 0, writer->bundles.count)
               ? ARRAY_LAST(&writer->bundles)
               : NULL;
}

static size_t bundle_size(const struct jfr_bundle *bundle)
{
    return bundle->events.length + bundle->weights.count * sizeof(struct jfr_weight);
}

static void note_weight(struct jfr_writer *writer, struct jfr_bundle *bundle,
                        const struct sample *row)
{
    writer->failed |=
        !ARRAY_PUSH(&bundle->weights, (struct jfr_weight){bundle->events.length, row->weight});
    ARRAY_EACH(event, &bundle->thinned) {
        if (*event == row->event)
            return;
    }
    writer->failed |=
        !ARRAY_PUSH(&bundle->thinned, row->event) || !map_set(&writer->thinned, row->event, 0, 1);
}

/* `row` is NULL for an event that is no sample. */
static tbt_status add_event(struct jfr_writer *writer, const struct chunk_source *source,
                            const struct sample *row)
{
    struct jfr_bundle *bundle = find_bundle(writer, source->basis);
    if (!bundle)
        return session_out_of_memory(writer->base.session);
    if (row && (source->item == CHUNK_ITEM_REWEIGHED ||
                event_factor(catalog_event(writer->base.session->catalog, row->event)) > 1))
        note_weight(writer, bundle, row);
    buffer_put(&bundle->events, source->content);
    return ++bundle->count == bundle->whole_count ? write_bundles(writer, bytes_of(NULL, 0))
                                                  : TBT_OK;
}

static bool is_redacted_recording(const struct catalog *catalog, uint32_t run)
{
    return strcmp(run_text(catalog, run, "redacted_from"), JFR_FORMAT) == 0;
}

static tbt_status compose_row(struct jfr_writer *writer, const tbt_batch *batch,
                              const struct sample *row)
{
    const struct catalog *catalog = batch->session->catalog;
    const struct event *event = catalog_event(catalog, row->event);
    const struct jfr_sample_kind *kind = jfr_kind_named(catalog_text(catalog, event->name));
    if (!kind)
        return session_fail(writer->base.session, TBT_BAD_REQUEST,
                            "%s: a flight recording has no samples named %s; try --to pprof or tb",
                            writer->base.output->name, catalog_text(catalog, event->name));
    struct jfr_bundle *bundle = &writer->composed;
    if (event_factor(event) > 1 || (!*kind->weight && row->weight != 1))
        note_weight(writer, bundle, row);
    jfr_compose_event(&writer->composer, batch, row, kind, &bundle->events);
    bundle->count++;
    return bundle_size(bundle) + jfr_composer_size(&writer->composer) >= COMPOSED_BUDGET
               ? write_composed(writer, bytes_of(NULL, 0))
               : TBT_OK;
}

static tbt_status take_row(struct jfr_writer *writer, const tbt_batch *batch,
                           const struct sample *row)
{
    struct chunk_source source = chunk_source_of_row(batch, row);
    if (source.item == CHUNK_ITEM_EVENT || source.item == CHUNK_ITEM_REWEIGHED)
        return add_event(writer, &source, row);
    const struct catalog *catalog = batch->session->catalog;
    if (is_redacted_recording(catalog, catalog_event(catalog, row->event)->run))
        return compose_row(writer, batch, row);
    return session_fail(writer->base.session, TBT_BAD_REQUEST,
                        "%s: only what was read from a flight recording can be written as one, and "
                        "%s was not; try --to pprof, firefox or tb",
                        writer->base.output->name,
                        catalog_text(catalog, catalog_event(catalog, row->event)->name));
}

/* A part or a merge is never a copy. */
static tbt_status take_piece(struct jfr_writer *writer, const tbt_batch *batch,
                             const struct record *record, const struct chunk_source *piece)
{
    TRY(basis_store_put(&writer->bases, batch, record));
    struct jfr_basis basis;
    if (piece->number || batch->flags & BATCH_DETACHED ||
        !jfr_basis_parse(piece->content, &basis) || !(basis.flags & JFR_BASIS_EXACT))
        return TBT_OK;
    writer->failed |= !map_set(&writer->whole_counts, piece->basis, 0, basis.events + 1);
    if (basis.events == 0)
        writer->failed |= !find_bundle(writer, piece->basis);
    return TBT_OK;
}

static tbt_status take_record(struct jfr_writer *writer, const tbt_batch *batch,
                              const struct record *record)
{
    /* What the JVM lost is said by an event of its own. */
    if (record->kind == RECORD_LOSS && record->loss.origin != LOSS_RECORDER)
        loss_notes_add(&writer->losses, batch->session->catalog, record);
    struct chunk_source source = chunk_source_of_record(batch, record);
    if (source.item == CHUNK_ITEM_PIECE)
        return take_piece(writer, batch, record, &source);
    return source.item == CHUNK_ITEM_EVENT ? add_event(writer, &source, NULL) : TBT_OK;
}

static bool holds_too_much(const struct jfr_writer *writer)
{
    size_t all = 0;
    size_t largest = 0;
    ARRAY_EACH(bundle, &writer->bundles) {
        size_t size = bundle_size(bundle);
        all += size;
        largest = MAX(largest, size);
    }
    return all - largest > WAITING_BUDGET || largest > LARGEST_BUNDLE;
}

static tbt_status jfr_write(tbt_writer *base, const tbt_batch *batch)
{
    struct jfr_writer *writer = (struct jfr_writer *)base;
    jfr_composer_begin_batch(&writer->composer);
    for (struct batch_place place = {0}; !batch_place_at_end(batch, place);
         place = batch_place_after(batch, place))
        TRY(batch_place_at_record(batch, place)
                ? take_record(writer, batch, &batch->records.items[place.record])
                : take_row(writer, batch, &batch->samples.items[place.sample]));
    if (writer->failed)
        return session_out_of_memory(base->session);
    if (batch->flags & BATCH_FLUSH)
        TRY(write_composed(writer, bytes_of(NULL, 0)));
    /* An empty bundle may still wait for pieces. */
    bool is_due = batch->flags & BATCH_FLUSH || holds_too_much(writer);
    return is_due && writer->bundles.count && ARRAY_LAST(&writer->bundles)->count
               ? write_bundles(writer, bytes_of(NULL, 0))
               : TBT_OK;
}

static void report_thinning(struct jfr_writer *writer)
{
    tbt_session *session = writer->base.session;
    ARRAY_EACH(entry, &writer->thinned.entries) {
        const struct event *event = catalog_event(session->catalog, (uint32_t)entry->first);
        const char *name = catalog_text(session->catalog, event->name);
        if (event_factor(event) <= 1)
            continue;
        report_real(report_object(session->summary, "other_tools_low_by"), name,
                    event_factor(event));
        session_note(session,
                     "%s: in the JDK's tools and JMC its counts are low by a factor of %.4g; "
                     "tbtool reads the exact weights",
                     name, event_factor(event));
    }
}

static bool has_recording(const struct catalog *catalog)
{
    for (uint32_t run = 1; run < catalog->runs.count; run++) {
        if (is_redacted_recording(catalog, run))
            return true;
    }
    return catalog_has_chunks(catalog);
}

static tbt_status jfr_finish(tbt_writer *base)
{
    struct jfr_writer *writer = (struct jfr_writer *)base;
    if (!has_recording(base->session->catalog))
        return session_fail(base->session, TBT_BAD_REQUEST,
                            "%s: only what was read from a flight recording can be written as one; "
                            "try --to tb",
                            base->output->name);
    report_thinning(writer);
    loss_notes_finish(&writer->losses, base->session->catalog);
    struct bytes losses = buffer_bytes(&writer->losses.listed);
    if (writer->losses.listed.failed)
        return session_out_of_memory(base->session);
    if (writer->composed.count) {
        TRY(write_bundles(writer, bytes_of(NULL, 0)));
        return write_composed(writer, losses);
    }
    if (writer->bundles.count)
        return write_bundles(writer, losses);
    if (writer->assembler.has_begun && !losses.length)
        return TBT_OK;
    jfr_assemble_empty(&writer->assembler, losses);
    return put_chunk(writer);
}

static void jfr_release(tbt_writer *base)
{
    struct jfr_writer *writer = (struct jfr_writer *)base;
    release_bundles(writer);
    ARRAY_RELEASE(&writer->bundles);
    release_bundle(&writer->composed);
    jfr_composer_release(&writer->composer);
    basis_store_release(&writer->bases);
    map_release(&writer->whole_counts);
    map_release(&writer->places);
    map_release(&writer->thinned);
    jfr_assembler_release(&writer->assembler);
    buffer_release(&writer->basis);
    buffer_release(&writer->losses.listed);
}

const struct writer_ops jfr_writer_ops = {
    .size = sizeof(struct jfr_writer),
    .start = jfr_start,
    .write = jfr_write,
    .finish = jfr_finish,
    .release = jfr_release,
};
