/* Formats, and opening their writers. */
#include "libtrace/pipeline/format.h"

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
