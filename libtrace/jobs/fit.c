/* Downsampling to a size. The stream is recorded, written to nowhere at several factors, and then
 * replayed at the best one that fitted. Every step is deterministic, so the real output has the
 * size of its trial. */
#include <inttypes.h>

#include "libtrace/jobs/prepare.h"
#include "libtrace/pipeline/format.h"
#include "libtrace/stages/bind/bind.h"
#include "libtrace/stages/downsample/downsample.h"
#include "libtrace/stages/downsample/replay.h"
#include "libtrace/stages/downsample/size_search.h"
#include "libtrace/stages/symbols/unwind.h"

enum {
    GUESSED_SAMPLE_SIZE = 32,
    /* Records that would take more than one part in so many of the size make way for samples. */
    RECORD_SHARE = 4,
};

struct fit {
    tbt_reader base;
    const tbt_format *format;
    uint64_t limit;
    struct tape tape;
    enum replay_omission omission;
    ARRAY(double) factors; /* of the catalog's events, before this stage */
    tbt_reader *result;
};

/* A reader of about `samples` of the tape's samples. */
static tbt_status open_thinned(struct fit *fit, uint64_t samples, tbt_reader **reader)
{
    for (uint32_t id = 0; id < fit->factors.count; id++)
        catalog_event(fit->base.session->catalog, id)->factor = fit->factors.items[id];
    TRY(replay_open(&fit->tape, fit->omission, &fit->base, reader));
    return tbt_reader_downsample(reader, (double)MAX(fit->tape.samples, 1) / (double)samples);
}

/* Gives up, with an estimate, once the output is far too large. */
static tbt_status write_trial(const struct fit *fit, tbt_reader *reader, tbt_writer *writer,
                              uint64_t samples, uint64_t *size)
{
    while (output_size(writer->output) / 4 <= fit->limit || samples == 1) {
        tbt_batch *batch;
        TRY(tbt_reader_next(reader, &batch));
        tbt_status status = batch ? tbt_writer_write(writer, batch) : tbt_writer_finish(writer);
        tbt_batch_free(batch);
        *size = output_size(writer->output);
        if (status != TBT_OK || reader->ended)
            return status;
    }
    double estimate = (double)output_size(writer->output) *
                      MAX((double)samples / (double)MAX(writer->samples, 1), 1.0);
    *size = (uint64_t)MIN(estimate, (double)INT64_MAX);
    return TBT_OK;
}

static tbt_status measure_as(struct fit *fit, uint64_t samples, bool is_stream, uint64_t *size)
{
    tbt_session *session = fit->base.session;
    tbt_reader *reader = NULL;
    tbt_writer *writer = NULL;
    struct output *output;
    bool was_muted = session->muted;
    session->muted = true;
    tbt_status status = open_thinned(fit, samples, &reader);
    if (status == TBT_OK)
        status = output_open_counting(session, is_stream, &output);
    if (status == TBT_OK)
        status = writer_open_on(fit->format, output, &writer);
    if (status == TBT_OK)
        status = write_trial(fit, reader, writer, samples, size);
    tbt_writer_free(writer);
    tbt_reader_free(reader);
    session->muted = was_muted;
    return status;
}

/* The larger of the sizes as a file and as a stream, which can differ in a binary format. */
static tbt_status measure(struct fit *fit, uint64_t samples, uint64_t *size)
{
    TRY(measure_as(fit, samples, false, size));
    if (*size > fit->limit || !(fit->format->flags & FORMAT_BINARY))
        return TBT_OK;
    uint64_t as_stream;
    TRY(measure_as(fit, samples, true, &as_stream));
    *size = MAX(*size, as_stream);
    return TBT_OK;
}

static tbt_status record_unwound(struct fit *fit, tbt_reader **reader, struct tape *unwound)
{
    TRY(replay_open(&fit->tape, OMIT_NOTHING, &fit->base, reader));
    (*reader)->traits &= ~(unsigned)STREAM_NAMED;
    TRY(stage_unwind(reader));
    TRY(prepare_for_format(reader, fit->format));
    return tape_record(unwound, *reader);
}

static bool can_unwind(const struct fit *fit)
{
#ifdef HAVE_LIBDW
    return fit->tape.has_snapshots && !(fit->tape.traits & STREAM_UNWOUND) &&
           !fit->base.session->settings.no_symbols;
#else
    (void)fit;
    return false;
#endif
}

static tbt_status unwind_unless_fitting(struct fit *fit)
{
    uint64_t size;
    TRY(measure(fit, fit->tape.samples, &size));
    if (size <= fit->limit)
        return TBT_OK;
    session_note(fit->base.session, "to save space, call chains replace the recorded stack memory");
    tbt_reader *reader = NULL;
    struct tape unwound = {0};
    tbt_status status = record_unwound(fit, &reader, &unwound);
    tbt_reader_free(reader);
    tape_release(&fit->tape);
    fit->tape = unwound;
    return status;
}

static bool has_hardware_trace(const struct catalog *catalog)
{
    ARRAY_EACH(event, &catalog->events) {
        if (event->flags & EVENT_AUXILIARY)
            return true;
    }
    return false;
}

/* Leaves out the records that would crowd out the samples, if the format stores them at all. */
static tbt_status omit_if_large(struct fit *fit, enum replay_omission omission)
{
    uint64_t share = fit->limit / RECORD_SHARE;
    if (fit->tape.omissible[omission] <= share || has_hardware_trace(fit->base.session->catalog))
        return TBT_OK;
    enum replay_omission before = fit->omission;
    uint64_t with, without, whole;
    TRY(measure(fit, 1, &with));
    fit->omission = omission;
    TRY(measure(fit, 1, &without));
    fit->omission = before;
    bool helps = without < with && (with - without > share || with > fit->limit);
    if (!helps)
        return TBT_OK;
    TRY(measure(fit, MAX(fit->tape.samples, 1), &whole));
    fit->omission = whole > fit->limit ? omission : before;
    return TBT_OK;
}

static tbt_status refuse(const struct fit *fit, uint64_t least)
{
    const char *hint = "allow more, or choose a denser format such as tb";
    ARRAY_EACH(event, &fit->base.session->catalog->events) {
        if (!downsample_can_thin(event))
            hint = "trace data is never thinned, so allow more, or select with --event or --end";
    }
    return session_fail(fit->base.session, TBT_BAD_REQUEST,
                        "%s: does not fit in %" PRIu64 " bytes, since as %s it takes %" PRIu64
                        " with the fewest samples; %s",
                        fit->base.name, fit->limit, fit->format->name, least, hint);
}

static tbt_status search_samples(struct fit *fit, uint64_t *samples)
{
    uint64_t all = MAX(fit->tape.samples, 1);
    struct size_search search =
        size_search_begin(fit->limit, all, fit->limit / GUESSED_SAMPLE_SIZE);
    uint64_t size;
    while (search.amount) {
        TRY(measure(fit, search.amount, &size));
        size_search_learn(&search, size);
    }
    *samples = search.fitting.amount;
    if (*samples == 0)
        return refuse(fit, search.excessive.size);

    /* The search stops when it is near, but size can level off, and then the whole run may fit. */
    while (*samples < all && !search.excessive.amount) {
        uint64_t more = *samples < all / 2 ? 2 * *samples : all;
        TRY(measure(fit, more, &size));
        if (size > fit->limit)
            break;
        *samples = more;
    }
    return TBT_OK;
}

static tbt_status plan(struct fit *fit)
{
    tbt_session *session = fit->base.session;
    TRY(tape_record(&fit->tape, fit->base.source));
    ARRAY_EACH(event, &session->catalog->events) {
        if (!ARRAY_PUSH(&fit->factors, event->factor))
            return session_out_of_memory(session);
    }
    if (can_unwind(fit))
        TRY(unwind_unless_fitting(fit));
    TRY(omit_if_large(fit, OMIT_CONTEXT));
    TRY(omit_if_large(fit, OMIT_NATIVE));
    uint64_t samples;
    TRY(search_samples(fit, &samples));

    if (fit->omission >= OMIT_CONTEXT)
        session_note(session, "to save space, only the mappings and thread names that the kept "
                              "samples need are written");
    if (fit->omission >= OMIT_NATIVE)
        session_warn(session, "to make room for samples, the recorder's other records, such as "
                              "context switches, are left out");
    return open_thinned(fit, samples, &fit->result);
}

static tbt_status fit_next(tbt_reader *reader, tbt_batch **batch)
{
    struct fit *fit = (struct fit *)reader;
    if (!fit->result)
        TRY(plan(fit));
    return tbt_reader_next(fit->result, batch);
}

static void fit_release(tbt_reader *reader)
{
    struct fit *fit = (struct fit *)reader;
    tbt_reader_free(fit->result);
    tape_release(&fit->tape);
    ARRAY_RELEASE(&fit->factors);
}

tbt_status tbt_reader_downsample_to_size(tbt_reader **reader, const tbt_format *format,
                                         uint64_t size)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct fit), .next = fit_next, .release = fit_release};
    /* With the writer's stages in place already, nothing comes between the result and the writer.
     */
    TRY(stage_bind(reader));
    TRY(prepare_for_format(reader, format));
    struct fit *fit = stage_new(reader, &ops, 0);
    if (!fit)
        return session_out_of_memory((*reader)->session);
    fit->format = format;
    fit->limit = size;
    return TBT_OK;
}
