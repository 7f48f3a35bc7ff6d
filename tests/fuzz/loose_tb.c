/* loose-tb INPUT OUTPUT: writes a .tb with no column compressed, so that a fuzzer can edit them. */
#include <stdio.h>
#include <zstd.h>

#include <tbtrace/tbtrace.h>

size_t never_shrink(ZSTD_CCtx *context, void *out, size_t room, const void *in, size_t length,
                    int level) __asm__("__wrap_ZSTD_compressCCtx");
size_t never_shrink_planes(ZSTD_CCtx *context, ZSTD_outBuffer *out, ZSTD_inBuffer *in,
                           ZSTD_EndDirective end) __asm__("__wrap_ZSTD_compressStream2");

/* The writer stores a column as it is when compression gains nothing. */
size_t never_shrink(ZSTD_CCtx *context, void *out, size_t room, const void *in, size_t length,
                    int level)
{
    (void)context;
    (void)out;
    (void)room;
    (void)in;
    (void)level;
    return length;
}

size_t never_shrink_planes(ZSTD_CCtx *context, ZSTD_outBuffer *out, ZSTD_inBuffer *in,
                           ZSTD_EndDirective end)
{
    (void)context;
    (void)end;
    out->pos = in->pos = in->size;
    return 0;
}

int main(int count, char **arguments)
{
    tbt_session *session = count == 3 ? tbt_session_new() : NULL;
    if (!session) {
        fputs("usage: loose-tb INPUT OUTPUT\n", stderr);
        return TBT_BAD_REQUEST;
    }
    tbt_session_set_number(session, TBT_OPTION_SALVAGE, 1);
    tbt_session_set_number(session, TBT_OPTION_NO_SYMBOLS, 1);
    tbt_reader *reader;
    tbt_status status = tbt_reader_open(session, arguments[1], &reader);
    if (status == TBT_OK)
        status = tbt_write(&reader, tbt_format_named("tb"), arguments[2]);
    if (status != TBT_OK)
        fprintf(stderr, "%s\n", tbt_session_error(session));
    tbt_reader_free(reader);
    tbt_session_free(session);
    return (int)status;
}
