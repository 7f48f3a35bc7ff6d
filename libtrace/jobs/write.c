/* The jobs that drain a reader: into a writer, or into nothing. */
#include "libtrace/jobs/prepare.h"
#include "libtrace/stages/audit.h"

static tbt_status write_batch(void *writer, tbt_batch *batch)
{
    return tbt_writer_write(writer, batch);
}

static bool is_plain_copy(const tbt_reader *reader, const tbt_writer *writer)
{
    return reader->format == writer->format && writer->ops->restores_source &&
           writer->ops->restores_source(&writer->session->settings);
}

static tbt_status write_all(tbt_reader *reader, tbt_writer *writer)
{
    if (is_plain_copy(reader, writer))
        reader_forgo_stacks(reader);
    TRY(reader_drain(reader, write_batch, writer));
    TRY(audit_require_survivors(reader));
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
    TRY(prepare_for_format(reader, format));
    tbt_writer *writer;
    TRY(tbt_writer_open((*reader)->session, format, path, &writer));
    tbt_status status = write_all(*reader, writer);
    tbt_writer_free(writer);
    return status;
}

tbt_status tbt_verify(tbt_reader *reader)
{
    reader_forgo_stacks(reader);
    return reader_drain(reader, NULL, NULL);
}
