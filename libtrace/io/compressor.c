/* Compresses a stream with zlib or libzstd, after an optional head that is only stored. */
#include "libtrace/io/compressor.h"

#include <zlib.h>
#include <zstd.h>

#include "libtrace/base/limits.h"

/* No name and no date, and then the mark of a last block that is stored. */
#define GZIP_STORED_START "\x1f\x8b\x08\0\0\0\0\0\0\x03\x01"

enum {
    HEAD_SIZE = 128, /* enough for the header of a perf.data */
    STEP_SIZE = 64 * KIB,
    GZIP_WINDOW_BITS = 15 + 16,
    GZIP_MEMORY_LEVEL = 8,
    FRAME_SINGLE_SEGMENT = 0x20, /* in zstd: one byte follows, which is the content's size */
    BLOCK_LAST_RAW = 1,
    BLOCK_SIZE_SHIFT = 3,
};

struct compressor {
    ZSTD_CCtx *zstd; /* NULL for gzip */
    z_stream gzip;
    bool awaits_head;
    size_t head_length;
    uint8_t head[HEAD_SIZE];
};

const char *compression_ending(enum compression compression)
{
    static const char *const endings[COMPRESSION_COUNT] = {"", ".gz", ".zst"};
    return endings[compression];
}

struct compressor *compressor_new(enum compression compression, bool keeps_head)
{
    struct compressor *compressor = calloc(1, sizeof *compressor);
    if (!compressor)
        return NULL;
    compressor->awaits_head = keeps_head;
    bool is_ready;
    if (compression == COMPRESSION_ZSTD) {
        compressor->zstd = ZSTD_createCCtx();
        is_ready = compressor->zstd &&
                   !ZSTD_isError(ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_checksumFlag, 1));
    } else {
        is_ready = deflateInit2(&compressor->gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED,
                                GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK;
    }
    if (is_ready)
        return compressor;
    compressor_free(compressor);
    return NULL;
}

void compressor_free(struct compressor *compressor)
{
    if (!compressor)
        return;
    ZSTD_freeCCtx(compressor->zstd);
    deflateEnd(&compressor->gzip);
    free(compressor);
}

static void put_little_endian(struct buffer *out, uint64_t value, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        buffer_put_u8(out, (uint8_t)(value >> 8 * i));
}

static void put_head(const struct compressor *compressor, struct buffer *out)
{
    struct bytes head = bytes_of(compressor->head, compressor->head_length);
    if (compressor->zstd) {
        put_little_endian(out, ZSTD_MAGICNUMBER, 4);
        buffer_put_u8(out, FRAME_SINGLE_SEGMENT);
        put_little_endian(out, head.length, 1);
        put_little_endian(out, head.length << BLOCK_SIZE_SHIFT | BLOCK_LAST_RAW, 3);
        buffer_put(out, head);
        return;
    }
    buffer_put(out, bytes_of(GZIP_STORED_START, sizeof GZIP_STORED_START - 1));
    put_little_endian(out, head.length, 2);
    put_little_endian(out, ~head.length, 2);
    buffer_put(out, head);
    put_little_endian(out, crc32(0, head.data, (uInt)head.length), 4);
    put_little_endian(out, head.length, 4);
}

static void put_gzip(z_stream *gzip, struct bytes bytes, enum compressor_step step,
                     struct buffer *out)
{
    static const int modes[] = {Z_NO_FLUSH, Z_SYNC_FLUSH, Z_FINISH};
    while (buffer_reserve(out, STEP_SIZE)) {
        struct bytes piece = bytes_head(bytes, STEP_SIZE);
        gzip->next_in = piece.data;
        gzip->avail_in = (uInt)piece.length;
        gzip->next_out = out->data + out->length;
        gzip->avail_out = STEP_SIZE;
        deflate(gzip, piece.length == bytes.length ? modes[step] : Z_NO_FLUSH);
        out->length += STEP_SIZE - gzip->avail_out;
        bytes = bytes_after(bytes, piece.length - gzip->avail_in);
        if (bytes.length == 0 && gzip->avail_out)
            return;
    }
}

static void put_zstd(ZSTD_CCtx *zstd, struct bytes bytes, enum compressor_step step,
                     struct buffer *out)
{
    static const ZSTD_EndDirective modes[] = {ZSTD_e_continue, ZSTD_e_flush, ZSTD_e_end};
    ZSTD_inBuffer from = {bytes.data, bytes.length, 0};
    while (!out->failed && buffer_reserve(out, STEP_SIZE)) {
        ZSTD_outBuffer room = {out->data + out->length, STEP_SIZE, 0};
        size_t held = ZSTD_compressStream2(zstd, &room, &from, modes[step]);
        out->length += room.pos;
        out->failed |= ZSTD_isError(held) != 0;
        if (from.pos == from.size && (step == COMPRESSOR_CONTINUE || held == 0))
            return;
    }
}

void compressor_put(struct compressor *compressor, struct bytes bytes, enum compressor_step step,
                    struct buffer *out)
{
    if (compressor->awaits_head && bytes.length) {
        compressor->awaits_head = false;
        compressor->head_length = MIN(bytes.length, sizeof compressor->head);
        memcpy(compressor->head, bytes.data, compressor->head_length);
        put_head(compressor, out);
        bytes = bytes_after(bytes, compressor->head_length);
    }
    if (compressor->awaits_head && step != COMPRESSOR_FINISH)
        return;
    if (compressor->zstd)
        put_zstd(compressor->zstd, bytes, step, out);
    else
        put_gzip(&compressor->gzip, bytes, step, out);
}

bool compressor_patch(struct compressor *compressor, uint64_t offset, struct bytes bytes,
                      struct buffer *out)
{
    if (offset > compressor->head_length || bytes.length > compressor->head_length - offset)
        return false;
    memcpy(compressor->head + offset, bytes.data, bytes.length);
    put_head(compressor, out);
    return true;
}
