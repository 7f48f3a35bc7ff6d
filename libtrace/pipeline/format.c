/* Formats, and opening their writers. */
#include "libtrace/pipeline/format.h"

#include "libtrace/model/chunk_source.h"
#include "libtrace/model/firefox_source.h"
#include "libtrace/model/weight.h"

const char *tbt_format_name(const tbt_format *format)
{
    return format->name;
}

const char *tbt_format_extension(const tbt_format *format)
{
    return format->writer ? format->extensions[0] : NULL;
}

const tbt_format *format_by_extension(const tbt_format *const *formats, size_t count,
                                      struct bytes path)
{
    const tbt_format *best = NULL;
    size_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < COUNT_OF(formats[i]->extensions); j++) {
            const char *extension = formats[i]->extensions[j];
            if (extension && strlen(extension) > longest && bytes_end_with(path, extension)) {
                best = formats[i];
                longest = strlen(extension);
            }
        }
    }
    return best;
}

tbt_status format_require_writable(tbt_session *session, const tbt_format *format)
{
    if (format && format->writer)
        return TBT_OK;
    return session_fail(session, TBT_BAD_REQUEST, "the format %s cannot be written; try tb",
                        format ? format->name : "given");
}

static tbt_status admit_weight(const tbt_format *format, tbt_session *session, uint32_t number,
                               uint64_t weight)
{
    const struct event *event = catalog_event(session->catalog, number);
    bool has_sign = weight_is_negative(event_notation(event), weight);
    if ((!has_sign || format->flags & FORMAT_NEGATIVES) &&
        (!event->decimals || format->flags & FORMAT_FRACTIONS))
        return TBT_OK;
    return session_fail(session, TBT_BAD_REQUEST,
                        "%s has %s values, which %s cannot hold; try --to pprof, folded or csv, or "
                        "'tbtool top'",
                        catalog_text(session->catalog, event->name),
                        has_sign ? "negative" : "fractional", format->name);
}

/* Records that users look for, and that only their own format and a .tb can hold. */
static void note_foreign_records(const tbt_format *format, const tbt_batch *batch)
{
    const struct catalog *catalog = batch->session->catalog;
    bool has_markers = false;
    bool has_events = false;
    ARRAY_EACH(record, &batch->records) {
        if (record->kind != RECORD_NATIVE || record->time == ABSENT ||
            run_is_of(catalog, record->run, format->name))
            continue;
        has_markers |= run_is_of(catalog, record->run, FIREFOX_FORMAT);
        has_events |= run_is_of(catalog, record->run, JFR_FORMAT);
    }
    if (has_markers)
        session_note(batch->session, "%s has no place for the Firefox profile's markers",
                     format->name);
    if (has_events)
        session_note(batch->session,
                     "%s has no place for a flight recording's events other than samples",
                     format->name);
}

/* Fails if the format would give the weights another meaning, and notes what it leaves out. */
static tbt_status admit_batch(const tbt_format *format, const tbt_batch *batch)
{
    if (format->flags & FORMAT_NO_SAMPLES)
        return TBT_OK;
    if (batch->labels.count && !(format->flags & FORMAT_LABELS))
        session_note(batch->session, "%s has no place for labels; --label selects by them",
                     format->name);
    if (!(format->flags & FORMAT_ALL_RECORDS))
        note_foreign_records(format, batch);
    /* Looking at the events is a short cut only where they are fewer than the rows. */
    const struct catalog *catalog = batch->session->catalog;
    if (catalog->events.count < batch->samples.count && weights_are_plain(catalog))
        return TBT_OK;
    ARRAY_EACH(row, &batch->samples) {
        for (uint32_t i = 0; i <= row->counters.length; i++) {
            struct counter value = row_value(batch, row, i);
            TRY(admit_weight(format, batch->session, value.event, value.weight));
        }
    }
    return TBT_OK;
}

tbt_status writer_open_on(const tbt_format *format, struct output *output, tbt_writer **writer)
{
    tbt_session *session = output->session;
    const struct writer_ops *ops = format->writer;
    *writer = calloc(1, ops->size);
    if (!*writer) {
        output_free(output);
        return session_out_of_memory(session);
    }
    **writer = (tbt_writer){.ops = ops,
                            .session = session,
                            .format = format->plain ? format->plain : format,
                            .admit = admit_batch,
                            .output = output};
    tbt_status status =
        output_compress(output, format->compression, (*writer)->format->flags & FORMAT_BINARY);
    if (status == TBT_OK && ops->start)
        status = ops->start(*writer);
    if (status != TBT_OK) {
        tbt_writer_free(*writer);
        *writer = NULL;
    }
    return status;
}

tbt_status tbt_writer_open(tbt_session *session, const tbt_format *format, const char *path,
                           tbt_writer **writer)
{
    *writer = NULL;
    TRY(format_require_writable(session, format));
    struct output *output;
    TRY(output_open(session, path, format->flags & FORMAT_BINARY, &output));
    return writer_open_on(format, output, writer);
}
