/* A payload is a list of tagged columns, each compressed on its own. */
#ifndef FORMATS_TB_CONTENT_COLUMNS_H
#define FORMATS_TB_CONTENT_COLUMNS_H

#include <zstd.h>

#include "libtrace/base/buffer.h"

/* These numbers are the format's. */
enum column {
    COLUMN_PADDING = 0,
    COLUMN_RUNS = 1,
    COLUMN_SYMBOLS = 2,
    COLUMN_SYMBOL_NAMES = 3,
    COLUMN_SHAPE = 4,
    COLUMN_STRINGS = 5,
    COLUMN_MAPPINGS = 6,
    COLUMN_TASKS = 7,
    COLUMN_RECORDS = 8,
    COLUMN_RECORD_SOURCES = 9,
    COLUMN_TASK = 10,
    COLUMN_TIME_LOW = 11,
    COLUMN_TIME_HIGH = 12,
    COLUMN_WEIGHT = 13,
    COLUMN_COUNT = 14,
    COLUMN_CPU = 15,
    COLUMN_STACK_GROWTH = 16,
    COLUMN_STACK_LOW = 17,
    COLUMN_STACK_HIGH = 18,
    COLUMN_FRAME_LOW = 19,
    COLUMN_FRAME_HIGH = 20,
    COLUMN_FRAME_CLASS = 21,
    COLUMN_ADDRESS_LOW = 22,
    COLUMN_ADDRESS_HIGH = 23,
    COLUMN_FRAME_SYMBOL = 24,
    COLUMN_COUNTERS = 25,
    COLUMN_SOURCE_LENGTHS = 26,
    COLUMN_SOURCES = 27,
    COLUMN_SNAPSHOT_LENGTHS = 28,
    COLUMN_SNAPSHOTS = 29,
    COLUMN_SEGMENTS = 30,
    COLUMN_SEGMENT_TOTALS = 31,
    COLUMN_TOTALS = 32,
    COLUMN_LIVES = 33,
    COLUMN_NEEDS = 34,
    COLUMN_ROW_SHAPES = 35,
    COLUMN_IDS = 36,
    COLUMN_VALUES = 37,
    COLUMN_TRUE_TIMES = 38,
    COLUMN_LABEL_SETS = 39,
    COLUMN_LABELS = 40,
    COLUMN_SYMBOL_DETAILS = 41,
    COLUMN_SOURCE_NUMBERS = 42,
    COLUMN_STEPS = 43,
    COLUMN_NEW_FRAMES = 44,
    /* These are planes: see planes.h. */
    COLUMN_STEP_NUMBERS = 45,
    COLUMN_WHOLE_STACKS = 46,
    COLUMN_GROWN_STACKS = 47,
    COLUMN_OLD_FRAMES = 48,
    COLUMN_MAPPED_VALUES = 49,
    COLUMN_UNMAPPED_VALUES = 50,
    KNOWN_COLUMNS,
};

/* The flags of COLUMN_NEEDS: what a reader must know of, since it cannot tell from the columns. */
enum column_need {
    NEEDS_TIMELINES = 1 << 0,
    NEEDS_SIGNS_AND_DECIMALS = 1 << 1,
    NEEDS_RELATIVE_OFFSETS = 1 << 2,
    KNOWN_NEEDS = NEEDS_TIMELINES | NEEDS_SIGNS_AND_DECIMALS | NEEDS_RELATIVE_OFFSETS,
};

enum {
    FIRST_PLANAR_COLUMN = COLUMN_STEP_NUMBERS,
    PLANAR_COLUMNS = COLUMN_UNMAPPED_VALUES - COLUMN_STEP_NUMBERS + 1,
};

enum codec {
    CODEC_NONE = 0,
    CODEC_ZSTD = 1,
    CODEC_ZLIB = 2,
};

/* Zero it before first use. An empty column is the same as none. */
struct columns {
    struct buffer of[KNOWN_COLUMNS];
    ZSTD_CCtx *compressor;
    ZSTD_DCtx *decompressor;
    struct buffer scratch;
    bool sources_are_json; /* set it before packing, which then changes that column */
    bool has_unknown;      /* optional ones, which were dropped */
};

void columns_release(struct columns *columns);
void columns_clear(struct columns *columns);
size_t columns_size(const struct columns *columns);

/* Appends a payload of at least `least` bytes. Any lack of memory marks `payload`. */
void columns_pack(struct columns *columns, enum codec codec, size_t least, struct buffer *payload);

enum decoding {
    DECODING_DONE,
    DECODING_MALFORMED,
    DECODING_TOO_NEW,
    DECODING_OVER_LIMIT,
    DECODING_OUT_OF_MEMORY,
};

enum decoding columns_unpack(struct columns *columns, struct bytes payload);

static inline struct cursor column_cursor(const struct columns *columns, enum column column)
{
    return cursor_over(buffer_bytes(&columns->of[column]), ORDER_LITTLE);
}

/* Whether a data chunk has its times and stacks in planes. */
static inline bool columns_have_planes(const struct columns *columns)
{
    return columns->of[COLUMN_STEP_NUMBERS].length > 0;
}

/* How many numbers a column of planes holds; 0 if it is malformed. */
size_t column_plane_size(struct bytes column);

/* A number whose low byte is in one column and whose rest, as a varint, is in the next. The two
 * have little in common, and compress better apart. */
static inline void put_split(struct columns *columns, enum column low, uint64_t value)
{
    buffer_put_u8(&columns->of[low], (uint8_t)value);
    buffer_put_varint(&columns->of[low + 1], value >> 8);
}

static inline uint64_t take_split(struct cursor *low)
{
    uint64_t value = cursor_u8(low);
    return cursor_varint(low + 1) << 8 | value;
}

/* What may be absent is stored plus 1, so that absent is 0. */
static inline void put_optional(struct buffer *out, uint64_t value)
{
    buffer_put_varint(out, value + 1);
}

static inline uint64_t take_optional(struct cursor *cursor)
{
    return cursor_varint(cursor) - 1;
}

static inline void put_optional_id(struct buffer *out, uint32_t id)
{
    buffer_put_varint(out, (uint32_t)(id + 1));
}

static inline uint32_t take_optional_id(struct cursor *cursor)
{
    return (uint32_t)take_optional(cursor);
}

#endif
