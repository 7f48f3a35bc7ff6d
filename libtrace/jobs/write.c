/* The jobs that drain a reader: into a writer, or into nothing. */
#include "libtrace/jobs/prepare.h"
#include "libtrace/stages/audit.h"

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
