/* It has a session of its own, as the draft is no input of the split: the selection does not apply
 * to it, its damage is not the input's, and it is removed afterwards. */
#include "libtrace/jobs/salvage_draft.h"

#include "libtrace/jobs/prepare.h"

static tbt_status write_batch(void *writer, tbt_batch *batch)
{
    return tbt_writer_write(writer, batch);
}

static tbt_status copy_draft(tbt_reader **reader, const char *part, struct extent *extent,
                             uint64_t *samples)
{
    const tbt_format *format = tbt_format_of_path(part);
    TRY(prepare_for_format(reader, format));
    struct output *output;
    tbt_writer *writer;
    TRY(output_open_beside_draft((*reader)->session, part, &output));
    output->keeps_mark = true;
    TRY(writer_open_on(format, output, &writer));
    writer->extent = extent;
    tbt_status status = reader_drain(*reader, write_batch, writer);
    if (status == TBT_OK && writer->samples)
        status = tbt_writer_finish(writer);
    *samples = status == TBT_OK ? writer->samples : 0;
    tbt_writer_free(writer);
    return status;
}

tbt_status salvage_draft(tbt_session *session, const char *draft, const char *part,
                         struct extent *extent, uint64_t *samples)
{
    tbt_session *own = tbt_session_new();
    if (!own)
        return session_out_of_memory(session);
    own->settings.salvage = own->settings.no_symbols = true;
    own->settings.threads = session->settings.threads;
    own->settings.codec = session->settings.codec;
    own->settings.compat = session->settings.compat;
    tbt_reader *reader;
    tbt_status status = tbt_reader_open(own, draft, &reader);
    if (status == TBT_OK)
        status = copy_draft(&reader, part, extent, samples);
    tbt_reader_free(reader);
    if (status != TBT_OK && status != TBT_UNUSABLE)
        status = session_fail(session, status, "%s", tbt_session_error(own));
    tbt_session_free(own);
    return status;
}
