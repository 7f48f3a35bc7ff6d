/* Packs and unpacks columns. */
#include "formats/tb/content/columns.h"

#include <zlib.h>

#include "formats/tb/content/source_numbers.h"
#include "libtrace/base/limits.h"

enum {
    TAG_OPTIONAL = 1,
    SMALLEST_COMPRESSED = 24,
    ZSTD_LEVEL = 1,
    ZLIB_LEVEL = 6,
    SEARCHING_LEVEL = 6,
    LONG_MATCH = 7,
    SMALLEST_HASH_LOG = 6,
};

void columns_release(struct columns *columns)
{
    for (size_t i = 0; i < KNOWN_COLUMNS; i++)
        buffer_release(&columns->of[i]);
    buffer_release(&columns->scratch);
    ZSTD_freeCCtx(columns->compressor);
    ZSTD_freeDCtx(columns->decompressor);
}

void columns_clear(struct columns *columns)
{
    for (size_t i = 0; i < KNOWN_COLUMNS; i++)
        columns->of[i].length = 0;
    columns->sources_are_json = false;
}

size_t columns_size(const struct columns *columns)
{
    size_t size = 0;
    for (size_t i = 0; i < KNOWN_COLUMNS; i++)
        size += columns->of[i].length;
    return size;
}

size_t column_plane_size(struct bytes column)
{
    struct cursor cursor = cursor_over(column, ORDER_LITTLE);
    size_t width = cursor_u8(&cursor);
    bool is_sound = width > 0 && width <= sizeof(uint64_t) && cursor_left(&cursor) % width == 0;
    return is_sound ? cursor_left(&cursor) / width : 0;
}

/* Calls, and so runs of frames and classes, recur; and these columns are short or quickly done. */
static bool repays_search(enum column id)
{
    return id == COLUMN_OLD_FRAMES || id == COLUMN_FRAME_CLASS || id == COLUMN_WEIGHT;
}

/* Each plane ends a block, and so gets a code of its own. Among most numbers a match is chance and
 * costs more than it saves, so only long runs are looked for. */
static bool compress_numbers(struct columns *columns, enum column id)
{
    ZSTD_CCtx *compressor = columns->compressor;
    struct bytes column = buffer_bytes(&columns->of[id]);
    size_t plane = (int)id >= FIRST_PLANAR_COLUMN ? column_plane_size(column) : column.length;
    ZSTD_CCtx_reset(compressor, ZSTD_reset_session_and_parameters);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel,
                           repays_search(id) ? SEARCHING_LEVEL : ZSTD_LEVEL);
    if (!repays_search(id)) {
        ZSTD_CCtx_setParameter(compressor, ZSTD_c_minMatch, LONG_MATCH);
        ZSTD_CCtx_setParameter(compressor, ZSTD_c_hashLog, SMALLEST_HASH_LOG);
    }
    ZSTD_CCtx_setPledgedSrcSize(compressor, column.length);
    ZSTD_outBuffer out = {columns->scratch.data, columns->scratch.capacity, 0};
    for (ZSTD_inBuffer in = {column.data, 1, 0}; in.pos < column.length;) {
        in.size = MIN(in.size + plane, column.length);
        if (ZSTD_compressStream2(compressor, &out, &in,
                                 in.size == column.length ? ZSTD_e_end : ZSTD_e_flush) != 0)
            return false;
    }
    columns->scratch.length = out.pos;
    return true;
}

/* Fills the scratch buffer; false when out of memory. */
static bool compress_column(struct columns *columns, enum codec codec, enum column id)
{
    struct bytes column = buffer_bytes(&columns->of[id]);
    struct buffer *out = &columns->scratch;
    out->length = 0;
    if (!buffer_reserve(out, MAX(ZSTD_compressBound(column.length), compressBound(column.length))))
        return false;
    if (codec == CODEC_ZLIB) {
        uLongf length = out->capacity;
        int result = compress2(out->data, &length, column.data, column.length, ZLIB_LEVEL);
        out->length = length;
        return result == Z_OK;
    }
    if (!columns->compressor && !(columns->compressor = ZSTD_createCCtx()))
        return false;
    if (columns_have_planes(columns) &&
        ((int)id >= FIRST_PLANAR_COLUMN || id == COLUMN_STACK_GROWTH || repays_search(id)))
        return compress_numbers(columns, id);
    size_t length = ZSTD_compressCCtx(columns->compressor, out->data, out->capacity, column.data,
                                      column.length, ZSTD_LEVEL);
    out->length = ZSTD_isError(length) ? 0 : length;
    return !ZSTD_isError(length);
}

static void put_column_header(struct buffer *payload, enum column column, enum codec codec,
                              size_t length)
{
    bool is_optional = column == COLUMN_PADDING || column == COLUMN_LIVES ||
                       column == COLUMN_LABEL_SETS || column == COLUMN_LABELS ||
                       column == COLUMN_SYMBOL_DETAILS;
    buffer_put_varint(payload, (uint64_t)column << 1 | (is_optional ? TAG_OPTIONAL : 0));
    buffer_put_u8(payload, (uint8_t)codec);
    buffer_put_varint(payload, length);
}

void columns_pack(struct columns *columns, enum codec codec, size_t least, struct buffer *payload)
{
    if (columns->sources_are_json)
        source_numbers_extract(&columns->of[COLUMN_SOURCES], &columns->of[COLUMN_SOURCE_NUMBERS]);
    for (enum column column = COLUMN_RUNS; column < KNOWN_COLUMNS; column++) {
        struct bytes raw = buffer_bytes(&columns->of[column]);
        bool is_worth_trying = raw.length >= SMALLEST_COMPRESSED;
        payload->failed |= columns->of[column].failed ||
                           (is_worth_trying && !compress_column(columns, codec, column));
        if (raw.length == 0 || payload->failed)
            continue;
        bool has_shrunk = is_worth_trying && columns->scratch.length < raw.length;
        put_column_header(payload, column, has_shrunk ? codec : CODEC_NONE, raw.length);
        buffer_put_blob(payload, has_shrunk ? buffer_bytes(&columns->scratch) : raw);
    }
    if (payload->length >= least)
        return;
    size_t padding = least - payload->length;
    put_column_header(payload, COLUMN_PADDING, CODEC_NONE, padding);
    buffer_put_varint(payload, padding);
    buffer_put_zeros(payload, padding);
}

static enum decoding decompress_column(struct columns *columns, uint8_t codec, struct bytes stored,
                                       size_t length, struct buffer *out)
{
    if (!buffer_reserve(out, length + 1))
        return DECODING_OUT_OF_MEMORY;
    if (codec == CODEC_NONE) {
        buffer_put(out, stored);
    } else if (codec == CODEC_ZLIB) {
        uLongf produced = length;
        int result = uncompress(out->data, &produced, stored.data, stored.length);
        if (result != Z_OK)
            return result == Z_MEM_ERROR ? DECODING_OUT_OF_MEMORY : DECODING_MALFORMED;
        out->length = produced;
    } else {
        if (!columns->decompressor && !(columns->decompressor = ZSTD_createDCtx()))
            return DECODING_OUT_OF_MEMORY;
        size_t produced = ZSTD_decompressDCtx(columns->decompressor, out->data, length, stored.data,
                                              stored.length);
        if (ZSTD_isError(produced))
            return DECODING_MALFORMED;
        out->length = produced;
    }
    return out->length == length ? DECODING_DONE : DECODING_MALFORMED;
}

static enum decoding restore_sources(struct columns *columns)
{
    struct buffer reduced = columns->of[COLUMN_SOURCES];
    struct buffer *numbers = &columns->of[COLUMN_SOURCE_NUMBERS];
    if (numbers->length == 0)
        return DECODING_DONE;
    columns->of[COLUMN_SOURCES] = columns->scratch;
    columns->of[COLUMN_SOURCES].length = 0;
    columns->scratch = reduced;
    bool fits = source_numbers_restore(buffer_bytes(&reduced), buffer_bytes(numbers),
                                       LIMIT_CHUNK_SIZE, &columns->of[COLUMN_SOURCES]);
    numbers->length = 0;
    if (columns->of[COLUMN_SOURCES].failed)
        return DECODING_OUT_OF_MEMORY;
    return fits ? DECODING_DONE : DECODING_MALFORMED;
}

enum decoding columns_unpack(struct columns *columns, struct bytes payload)
{
    columns_clear(columns);
    uint64_t room = LIMIT_CHUNK_SIZE;
    for (struct cursor cursor = cursor_over(payload, ORDER_LITTLE); cursor_left(&cursor);) {
        uint64_t tag = cursor_varint(&cursor);
        uint8_t codec = cursor_u8(&cursor);
        uint64_t length = cursor_varint(&cursor);
        struct bytes stored = cursor_blob(&cursor);
        uint64_t column = tag >> 1;
        if (cursor.failed || (column < KNOWN_COLUMNS && columns->of[column].length))
            return DECODING_MALFORMED;
        if (column == COLUMN_PADDING)
            continue;
        if (column >= KNOWN_COLUMNS || codec > CODEC_ZLIB) {
            if (!(tag & TAG_OPTIONAL))
                return DECODING_TOO_NEW;
            columns->has_unknown = true;
            continue;
        }
        if (length > room)
            return DECODING_OVER_LIMIT;
        room -= length;
        enum decoding result =
            decompress_column(columns, codec, stored, (size_t)length, &columns->of[column]);
        if (result != DECODING_DONE)
            return result;
    }
    struct cursor needs = column_cursor(columns, COLUMN_NEEDS);
    return cursor_varint(&needs) & ~(uint64_t)KNOWN_NEEDS ? DECODING_TOO_NEW
                                                          : restore_sources(columns);
}
