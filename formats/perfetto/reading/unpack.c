/* Both libraries are asked for one block after another, since neither stream states its size. */
#include "formats/perfetto/reading/unpack.h"

#include <zlib.h>
#include <zstd.h>

#include "formats/perfetto/structure/fields.h"
#include "libtrace/base/limits.h"

enum {
    BLOCK = 256 * KIB
};

static bool has_room(struct buffer *out)
{
    return out->length < LIMIT_RECORD_SIZE && buffer_reserve(out, BLOCK);
}

static bool unpack_zlib(struct bytes packed, struct buffer *out)
{
    enum {
        EITHER_HEADER = 32
    };
    z_stream stream = {.next_in = packed.data, .avail_in = (uInt)packed.length};
    int result = inflateInit2(&stream, MAX_WBITS + EITHER_HEADER);
    while (result == Z_OK && has_room(out)) {
        stream.next_out = out->data + out->length;
        stream.avail_out = BLOCK;
        result = inflate(&stream, Z_NO_FLUSH);
        out->length += BLOCK - stream.avail_out;
    }
    inflateEnd(&stream);
    out->failed |= result == Z_MEM_ERROR;
    return result == Z_STREAM_END;
}

static bool unpack_zstd(struct bytes packed, struct buffer *out)
{
    ZSTD_DStream *stream = ZSTD_createDStream();
    out->failed |= !stream;
    ZSTD_inBuffer in = {packed.data, packed.length, 0};
    size_t result = 1;
    for (bool is_full = true;
         stream && (in.pos < in.size || (is_full && result)) && has_room(out);) {
        ZSTD_outBuffer block = {out->data + out->length, BLOCK, 0};
        result = ZSTD_decompressStream(stream, &block, &in);
        if (ZSTD_isError(result))
            break;
        out->length += block.pos;
        is_full = block.pos == block.size;
    }
    ZSTD_freeDStream(stream);
    return result == 0 && in.pos == in.size;
}

bool packets_unpack(unsigned field, struct bytes packed, struct buffer *out)
{
    out->length = 0;
    return field == PACKET_ZLIB ? unpack_zlib(packed, out) : unpack_zstd(packed, out);
}
