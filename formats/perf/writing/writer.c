/* Drives the writing of a perf.data, and brings its features up to date. */
#include "formats/perf/writing/writer.h"

#include "formats/perf/structure/header.h"
#include "formats/perf/structure/identity.h"
#include "formats/perf/structure/shapes.h"
#include "formats/perf/writing/container.h"
#include "formats/perf/writing/emitter.h"
#include "libtrace/io/spool.h"

enum {
    MEMORY_BUDGET = 16 * MIB
};

struct perf_writer {
    tbt_writer base;
    struct plan plan;
    struct container container;
    struct emitter emitter;
    bool has_begun;
    struct spool early; /* what comes before the first sample, when not all runs are known */
};

static tbt_status perf_start(tbt_writer *writer)
{
    struct perf_writer *perf = (struct perf_writer *)writer;
    perf->plan = (struct plan){.session = writer->session, .name = writer->output->name};
    perf->container = (struct container){.plan = &perf->plan, .output = writer->output};
    spool_init(&perf->early, writer->session, MEMORY_BUDGET);
    return TBT_OK;
}

static void replace_feature(struct plan *plan, unsigned feature, struct buffer *content)
{
    plan->session->catalog->failed |= content->failed;
    feature_put(&plan->features, plan->session->catalog, feature, buffer_bytes(content));
    buffer_release(content);
}

/* Says what the run is, where that does not follow from what is written. */
static void note_identity(struct perf_writer *perf, const tbt_batch *first)
{
    const struct plan *plan = &perf->plan;
    const struct catalog *catalog = plan->session->catalog;
    uint64_t first_id = catalog_run(catalog, plan->runs.items[0])->id;
    uint64_t id = first_id;
    ARRAY_EACH(run, &plan->runs) {
        if (catalog_run(catalog, *run)->id != first_id)
            id = hash_pair(id, catalog_run(catalog, *run)->id);
    }
    bool is_due = id != identity_derive(&plan->layout, first, first ? first->samples.items : NULL);
    ARRAY_EACH(event, &plan->layout.events)
        is_due |= event_factor(catalog_event(catalog, event->event)) != 1.0;
    if (!is_due)
        return;
    struct buffer identity = {.order = plan->layout.order};
    identity_encode(&plan->layout, catalog, id, &identity);
    container_note(&perf->container, FEATURE_TBTOOL, &identity);
}

static tbt_status begin(struct perf_writer *perf, const tbt_batch *first)
{
    struct plan *plan = &perf->plan;
    TRY(plan_make(plan, first));
    if (plan->has_new_attrs || plan->is_rebuilt) {
        struct buffer events = {.order = plan->layout.order};
        layout_describe(&plan->layout, plan->session->catalog, &events);
        replace_feature(plan, FEATURE_EVENTS, &events);
    }
    TRY(container_begin(&perf->container));
    note_identity(perf, first);
    emitter_init(&perf->emitter, &perf->container);
    perf->has_begun = true;
    for (size_t number = 0; perf->early.held > 0; number++) {
        tbt_batch *batch;
        TRY(spool_take(&perf->early, number, &batch));
        tbt_status status = emitter_write(&perf->emitter, batch);
        tbt_batch_free(batch);
        TRY(status);
    }
    return TBT_OK;
}

static tbt_status list_runs(struct plan *plan, const tbt_batch *batch)
{
    ARRAY_EACH(record, &batch->records) {
        if (record->kind == RECORD_RUN && !plan_has_run(plan, record->run) &&
            !ARRAY_PUSH(&plan->runs, record->run))
            return session_out_of_memory(plan->session);
    }
    return TBT_OK;
}

static tbt_status keep_for_later(struct perf_writer *perf, const tbt_batch *batch)
{
    tbt_batch *copy = tbt_batch_new(perf->base.session);
    if (!copy)
        return session_out_of_memory(perf->base.session);
    ARRAY_EACH(record, &batch->records)
        batch_add_record(copy, *record, batch_bytes(batch, record->source));
    copy->flags = batch->flags;
    return spool_put(&perf->early, copy);
}

static tbt_status perf_write(tbt_writer *writer, const tbt_batch *batch)
{
    struct perf_writer *perf = (struct perf_writer *)writer;
    if (!perf->has_begun) {
        TRY(list_runs(&perf->plan, batch));
        if (batch->samples.count == 0)
            return keep_for_later(perf, batch);
        TRY(begin(perf, batch));
    }
    return emitter_write(&perf->emitter, batch);
}

/* perf goes by this for `--time N%`, and finds nothing where it reaches beyond the samples. */
static void update_sample_times(struct plan *plan, struct time_range written)
{
    struct cursor cursor =
        cursor_over(feature_get(&plan->features, plan->session->catalog, FEATURE_SAMPLE_TIME),
                    plan->layout.order);
    uint64_t first = cursor_u64(&cursor);
    bool has_same_ends = run_number(plan->session->catalog, plan->runs.items[0],
                                    PROPERTY_TIMES_READ) == times_digest(written);
    bool is_due =
        cursor.failed ? plan->is_rebuilt || plan->is_combined : first != 0 && !has_same_ends;
    if (!is_due || written.first == ABSENT)
        return;
    struct buffer times = {.order = plan->layout.order};
    buffer_put_u64(&times, written.first);
    buffer_put_u64(&times, written.last);
    replace_feature(plan, FEATURE_SAMPLE_TIME, &times);
}

static void update_auxtrace_index(struct plan *plan, const struct buffer *entries)
{
    if (!plan->features.of[FEATURE_AUXTRACE_INDEX])
        return;
    struct buffer index = {.order = plan->layout.order, .failed = entries->failed};
    /* perf starts it with a count, and simpleperf does not. */
    if (feature_get(&plan->features, plan->session->catalog, FEATURE_AUXTRACE_INDEX).length %
        SECTION_SIZE)
        buffer_put_u64(&index, entries->length / SECTION_SIZE);
    buffer_put(&index, buffer_bytes(entries));
    replace_feature(plan, FEATURE_AUXTRACE_INDEX, &index);
}

/* The files of a rotated recording each list the binaries that their own samples fall in. */
static void unite_build_ids(struct plan *plan, struct bytes rebuilt)
{
    struct catalog *catalog = plan->session->catalog;
    struct buffer united = {0};
    struct strings paths = {0};
    for (size_t i = 0; i <= plan->runs.count; i++) {
        struct bytes entries = i < plan->runs.count
                                   ? feature_of_run(catalog, plan->runs.items[i], FEATURE_BUILD_ID)
                                   : rebuilt;
        struct cursor cursor = cursor_over(entries, plan->layout.order);
        for (struct build_id_entry entry; cursor_left(&cursor) && build_id_take(&cursor, &entry);) {
            if (i == 0 || !strings_find(&paths, entry.path))
                buffer_put(&united, entry.whole);
            strings_intern(&paths, entry.path);
        }
    }
    catalog->failed |= paths.failed || united.failed;
    if (united.length)
        feature_put(&plan->features, catalog, FEATURE_BUILD_ID, buffer_bytes(&united));
    strings_release(&paths);
    buffer_release(&united);
}

static void update_features(struct perf_writer *perf)
{
    struct plan *plan = &perf->plan;
    struct emitter *emitter = &perf->emitter;
    if (!plan->is_combined) {
        /* A pipe may have delivered more of them after its first samples. */
        struct feature_set latest;
        features_load(&latest, plan->session->catalog, plan->runs.items[0]);
        for (unsigned feature = 0; feature < FEATURE_COUNT; feature++)
            plan->features.of[feature] =
                plan->features.of[feature] ? plan->features.of[feature] : latest.of[feature];
        unite_build_ids(plan, buffer_bytes(&emitter->binaries.build_ids));
    } else {
        replace_feature(plan, FEATURE_BUILD_ID, &emitter->placement.build_id_feature);
    }
    update_sample_times(plan, emitter->times);
    update_auxtrace_index(plan, &emitter->auxtrace_index);
    loss_notes_finish(&emitter->losses, plan->session->catalog);
    container_note(&perf->container, FEATURE_TBTOOL_LOSSES, &emitter->losses.listed);
    plan->session->catalog->failed |= emitter->binaries.build_ids.failed;
    if (emitter->binaries.build_ids.length && !perf->base.output->is_stream)
        session_note(plan->session,
                     "the lost build ids were taken from the binaries here that have "
                     "not changed since the recording");
}

static tbt_status perf_finish(tbt_writer *writer)
{
    struct perf_writer *perf = (struct perf_writer *)writer;
    if (!perf->has_begun)
        TRY(begin(perf, NULL));
    update_features(perf);
    /* Features that came one by one may have turned against those before them. */
    features_reconcile(&perf->plan.features, perf->plan.session->catalog, &perf->plan.layout);
    if (perf->plan.is_too_new && writer->session->settings.compat)
        session_note(writer->session,
                     "--compat left out the records and attr fields that perf 6.1 refuses");
    else if (perf->plan.is_too_new)
        session_note(
            writer->session,
            "this holds records or attr fields that perf 6.1 refuses; --compat leaves them out");
    return container_end(&perf->container);
}

static void perf_release(tbt_writer *writer)
{
    struct perf_writer *perf = (struct perf_writer *)writer;
    emitter_release(&perf->emitter);
    plan_release(&perf->plan);
    spool_release(&perf->early);
}

/* --compat joins deferred call chains to their samples, and so needs whole stacks. */
static bool perf_restores_source(const struct settings *settings)
{
    return !settings->compat;
}

const struct writer_ops perf_writer_ops = {
    .size = sizeof(struct perf_writer),
    .restores_source = perf_restores_source,
    .start = perf_start,
    .write = perf_write,
    .finish = perf_finish,
    .release = perf_release,
};
