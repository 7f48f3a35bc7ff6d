/* What all writers share, and the job of copying a reader into one. */
#include "libtrace/pipeline/format.h"
#include "libtrace/stages/bind/bind.h"
#include "libtrace/stages/order/order.h"
#include "libtrace/symbols/name.h"
#include "libtrace/symbols/unwind.h"

const char *tbt_format_name(const tbt_format *format)
{
    return format->name;
}

const char *tbt_format_extension(const tbt_format *format)
{
    return format->writer ? format->extensions[0] : NULL;
}

static tbt_status require_writable(tbt_session *session, const tbt_format *format)
{
    if (format && format->writer)
        return TBT_OK;
    return session_fail(session, TBT_BAD_REQUEST, "the format %s cannot be written; try tb",
                        format ? format->name : "given");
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
    **writer = (tbt_writer){.ops = ops, .session = session, .format = format, .output = output};
    tbt_status status = ops->start ? ops->start(*writer) : TBT_OK;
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
    TRY(require_writable(session, format));
    struct output *output;
    TRY(output_open(session, path, format->flags & FORMAT_BINARY, &output));
    return writer_open_on(format, output, writer);
}

tbt_status tbt_writer_write(tbt_writer *writer, const tbt_batch *batch)
{
    TRY(batch_failed(batch) ? session_out_of_memory(writer->session)
                            : session_check(writer->session));
    TRY(writer->ops->write(writer, batch));
    writer->samples += batch_sample_count(batch);
    return batch->flags & BATCH_FLUSH ? output_flush(writer->output) : output_drain(writer->output);
}

tbt_status tbt_writer_finish(tbt_writer *writer)
{
    TRY(session_check(writer->session));
    if (writer->ops->finish)
        TRY(writer->ops->finish(writer));
    TRY(session_check(writer->session));
    return output_commit(writer->output);
}

void tbt_writer_free(tbt_writer *writer)
{
    if (!writer)
        return;
    if (writer->ops->release)
        writer->ops->release(writer);
    output_free(writer->output);
    free(writer);
}

static tbt_status add_stages(tbt_reader **reader, unsigned traits)
{
    if (traits & STREAM_BOUND)
        TRY(stage_bind(reader));
    if (traits & STREAM_UNWOUND)
        TRY(stage_unwind(reader));
    if (traits & STREAM_NAMED)
        TRY(stage_name(reader));
    return traits & STREAM_ORDERED ? stage_order(reader) : TBT_OK;
}

tbt_status tbt_reader_resolve(tbt_reader **reader)
{
    return add_stages(reader, STREAM_BOUND | STREAM_UNWOUND | STREAM_NAMED);
}

tbt_status writer_prepare(tbt_reader **reader, const tbt_format *format)
{
    tbt_session *session = (*reader)->session;
    TRY(require_writable(session, format));
    return add_stages(reader,
                      format->writer_needs | (session->settings.unwind ? STREAM_UNWOUND : 0));
}

tbt_status writer_require_survivors(const tbt_reader *reader)
{
    const tbt_report *summary = reader->session->summary;
    const tbt_report *places = tbt_report_get(summary, "damage");
    const tbt_report *last = tbt_report_at(places, tbt_report_count(places) - 1);
    const char *cause = tbt_report_text(tbt_report_get(last, "detail"));
    if (!cause || tbt_report_integer(tbt_report_get(summary, "samples")) > 0 ||
        reader->format->flags & FORMAT_NO_SAMPLES)
        return TBT_OK;
    const char *kind = tbt_report_text(tbt_report_get(last, "kind"));
    bool was_killed = kind && strcmp(kind, "unfinished") == 0;
    return session_fail(
        reader->session, TBT_UNUSABLE,
        "%s: nothing can be recovered, as no whole sample is left: %s%s", reader->name, cause,
        was_killed ? " (recorders buffer samples, so a short killed run may hold none)" : "");
}

struct copying {
    tbt_reader *reader;
    tbt_writer *writer;
};

static tbt_status write_batch(void *context, tbt_batch *batch)
{
    const struct copying *copying = context;
    TRY(tbt_writer_write(copying->writer, batch));
    if (copying->writer->restores_source && copying->reader->format == copying->writer->format)
        reader_forgo_stacks(copying->reader);
    return TBT_OK;
}

static tbt_status write_all(tbt_reader *reader, tbt_writer *writer)
{
    TRY(reader_drain(reader, write_batch, &(struct copying){reader, writer}));
    TRY(writer_require_survivors(reader));
    TRY(tbt_writer_finish(writer));

    tbt_report *output = report_object(writer->session->summary, "output");
    report_text(output, "file", writer->output->name);
    report_text(output, "format", writer->format->name);
    report_integer(output, "samples",
                   writer->format->flags & FORMAT_NO_SAMPLES ? 0 : writer->samples);
    report_integer(output, "size", output_size(writer->output));
    return session_check(writer->session);
}

tbt_status tbt_write(tbt_reader **reader, const tbt_format *format, const char *path)
{
    TRY(writer_prepare(reader, format));
    tbt_writer *writer;
    TRY(tbt_writer_open((*reader)->session, format, path, &writer));
    tbt_status status = write_all(*reader, writer);
    tbt_writer_free(writer);
    return status;
}
