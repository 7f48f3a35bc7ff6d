/* The policy for fitting a run of samples into a size. */
#include "libtrace/jobs/fit_samples.h"

#include "libtrace/model/firefox_source.h"
#include "libtrace/stages/downsample/downsample.h"
#include "libtrace/stages/symbols/unwind.h"

static uint64_t stack_memory_bulk(const tbt_batch *batch)
{
    uint64_t bulk = 0;
    ARRAY_EACH(sample, &batch->samples)
        bulk += row_snapshot(batch, sample).length;
    return bulk;
}

static bool can_unwind(const tbt_session *session, unsigned traits)
{
#ifdef HAVE_LIBDW
    return !(traits & STREAM_UNWOUND) && !session->settings.no_symbols;
#else
    (void)session;
    (void)traits;
    return false;
#endif
}

typedef bool record_test(const tbt_batch *batch, const struct record *record);

static uint64_t bulk_of_records(const tbt_batch *batch, record_test *is_meant)
{
    uint64_t bulk = 0;
    ARRAY_EACH(record, &batch->records)
        bulk += is_meant(batch, record) ? record->source.length : 0;
    return bulk;
}

/* The batch becomes detached, so writers restate the context that its samples need. */
static void omit_records(tbt_batch *batch, record_test *is_meant)
{
    size_t kept = 0;
    ARRAY_EACH(record, &batch->records) {
        if (!is_meant(batch, record))
            batch->records.items[kept++] = *record;
    }
    batch->records.count = kept;
    batch->flags |= BATCH_DETACHED;
}

static bool is_context(const tbt_batch *batch, const struct record *record)
{
    (void)batch;
    return record_is_context(record) || record->kind == RECORD_WATERMARK;
}

static uint64_t context_bulk(const tbt_batch *batch)
{
    return bulk_of_records(batch, is_context);
}

static void omit_context(tbt_batch *batch)
{
    omit_records(batch, is_context);
}

/* Markers have a budget of their own. */
static bool is_timed_native(const tbt_batch *batch, const struct record *record)
{
    return record->kind == RECORD_NATIVE && record->time != ABSENT &&
           !record_is_marker(batch, record);
}

static uint64_t native_bulk(const tbt_batch *batch)
{
    return bulk_of_records(batch, is_timed_native);
}

static void omit_native(tbt_batch *batch)
{
    omit_records(batch, is_timed_native);
}

/* A hardware trace cannot be decoded without the records around it. */
static bool can_omit_records(const tbt_session *session, unsigned traits)
{
    (void)traits;
    ARRAY_EACH(event, &session->catalog->events) {
        if (event->flags & EVENT_AUXILIARY)
            return false;
    }
    return true;
}

static const char *advice(const struct catalog *catalog)
{
    ARRAY_EACH(event, &catalog->events) {
        if (!downsample_can_thin(event))
            return "trace data is never thinned, so allow more, or select with --event or --end";
    }
    return "allow more; of the formats, tb is the densest";
}

static const struct concession concessions[] = {
    {
        .bulk = stack_memory_bulk,
        .is_possible = can_unwind,
        .convert = stage_unwind,
        .severity = TBT_NOTE,
        .message = "to save space, call chains replace the recorded stack memory",
    },
    {
        .bulk = context_bulk,
        .is_possible = can_omit_records,
        .omit = omit_context,
        .severity = TBT_NOTE,
        .message = "to save space, only the mappings and thread names that the kept samples need "
                   "are written",
    },
    {
        .bulk = native_bulk,
        .is_possible = can_omit_records,
        .omit = omit_native,
        .severity = TBT_WARNING,
        .message = "to make room for samples, the recorder's other records, such as context "
                   "switches or a JVM's events that are no samples, are left out",
    },
};

const struct fit_policy fit_samples_policy = {
    .concessions = concessions,
    .concession_count = COUNT_OF(concessions),
    .thin = stage_downsample_by,
    .advice = advice,
};
