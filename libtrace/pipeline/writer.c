/* What all writers share. */
#include "libtrace/pipeline/writer.h"

tbt_status tbt_writer_write(tbt_writer *writer, const tbt_batch *batch)
{
    TRY(batch_failed(batch) ? session_out_of_memory(writer->session)
                            : session_check(writer->session));
    TRY(writer->admit(writer->format, batch));
    TRY(writer->ops->write(writer, batch));
    if (writer->extent)
        extent_add_batch(writer->extent, batch);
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
