/* Every step is deterministic, so the real output has the size of its trial. */
#include "libtrace/jobs/fit_trial.h"

#include "libtrace/jobs/prepare.h"
#include "libtrace/session/scope.h"

enum {
    FAR_TOO_LARGE = 4 /* times the limit */
};

tbt_status trials_begin(struct trials *trials, tbt_session *session)
{
    ARRAY_EACH(event, &session->catalog->events) {
        if (!ARRAY_PUSH(&trials->factors, event->factor))
            return session_out_of_memory(session);
    }
    return scope_open(session, SCOPE_TRIAL, &trials->scope);
}

void trials_release(struct trials *trials)
{
    ARRAY_RELEASE(&trials->factors);
}

tbt_status trials_open(const struct trials *trials, const struct candidate *candidate,
                       tbt_session *session, tbt_reader **reader)
{
    /* Thinning multiplies each event's factor, so every replay starts from the tape's own. */
    for (uint32_t id = 0; id < trials->factors.count; id++)
        catalog_event(session->catalog, id)->factor = trials->factors.items[id];
    return candidate->open(candidate->context, session, candidate->rows, reader);
}

/* Gives up, with an estimate, once the output is too large. */
static tbt_status write_trial(const struct trials *trials, const struct candidate *candidate,
                              tbt_reader *reader, tbt_writer *writer, uint64_t *size)
{
    uint64_t patience = candidate->is_hasty ? 1 : FAR_TOO_LARGE;
    while (output_stored_size(writer->output) / patience <= trials->limit || candidate->rows == 1) {
        tbt_batch *batch;
        TRY(tbt_reader_next(reader, &batch));
        tbt_status status = batch ? tbt_writer_write(writer, batch) : tbt_writer_finish(writer);
        tbt_batch_free(batch);
        *size = output_stored_size(writer->output);
        if (status != TBT_OK || reader->ended)
            return status;
    }
    double estimate = (double)output_stored_size(writer->output) *
                      MAX((double)candidate->rows / (double)MAX(writer->samples, 1), 1.0);
    *size = (uint64_t)MIN(estimate, (double)INT64_MAX);
    return TBT_OK;
}

static tbt_status measure_as(const struct trials *trials, const struct candidate *candidate,
                             bool is_stream, uint64_t *size)
{
    tbt_reader *reader = NULL;
    tbt_writer *writer = NULL;
    struct output *output;
    tbt_status status = trials_open(trials, candidate, trials->scope, &reader);
    if (status == TBT_OK)
        status = prepare_for_format(&reader, trials->format);
    if (status == TBT_OK)
        status = output_open_counting(trials->scope, is_stream, &output);
    if (status == TBT_OK)
        status = writer_open_on(trials->format, output, &writer);
    if (status == TBT_OK)
        status = write_trial(trials, candidate, reader, writer, size);
    tbt_writer_free(writer);
    tbt_reader_free(reader);
    return status;
}

/* The larger of the sizes as a file and as a stream, which can differ in a binary format. */
tbt_status trials_measure(const struct trials *trials, const struct candidate *candidate,
                          uint64_t *size)
{
    TRY(measure_as(trials, candidate, false, size));
    if (*size > trials->limit || !(trials->format->flags & FORMAT_BINARY))
        return TBT_OK;
    uint64_t as_stream;
    TRY(measure_as(trials, candidate, true, &as_stream));
    *size = MAX(*size, as_stream);
    return TBT_OK;
}
