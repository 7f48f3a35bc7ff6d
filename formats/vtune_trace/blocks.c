/* Finds and unpacks the blocks of a file, and searches for the next one after damage. */
#include "formats/vtune_trace/blocks.h"

#include <zlib.h>
#include <zstd_errors.h>

#include "formats/vtune_trace/records.h"

enum {
    MAGIC_SIZE = 8,
    BLOCK_MARK = 0x02800000,
    BLOCK_MARK_SIZE = 4,
    BLOCK_HEADER_SIZE = 10,
    CODEC_ZLIB = 50,
    CODEC_ZSTD = 78,
    LARGEST_BLOCK = 16 * MIB, /* packed or not; VTune's reach 1 MiB */
    UNPACKING_STEP = 64 * KIB,
};

enum block_outcome {
    BLOCK_BAD,
    BLOCK_WHOLE,
    BLOCK_CUT, /* nothing is wrong as far as it goes */
};

struct block_header {
    size_t size; /* with the header */
    bool is_zstd;
};

bool vtune_has_magic(struct bytes head)
{
    static const uint8_t magic[MAGIC_SIZE] = {0, 0, 0, 8, 0xfa, 0xde, 0xde, 0xad};
    return bytes_equal(bytes_head(head, MAGIC_SIZE), bytes_of(magic, MAGIC_SIZE));
}

static bool decode_header(struct bytes bytes, struct block_header *header)
{
    struct cursor cursor = cursor_over(bytes, ORDER_LITTLE);
    if (cursor_u32(&cursor) != BLOCK_MARK)
        return false;
    uint64_t size = (uint64_t)cursor_u32(&cursor) + BLOCK_MARK_SIZE;
    uint16_t codec = cursor_u16(&cursor);
    *header = (struct block_header){(size_t)size, codec == CODEC_ZSTD};
    return size > BLOCK_HEADER_SIZE && size <= LARGEST_BLOCK &&
           (codec == CODEC_ZLIB || codec == CODEC_ZSTD);
}

static bool make_room(struct block_walk *walk)
{
    uint64_t allowed = LIMIT_INFLATION_FREE + LIMIT_INFLATION_RATIO * walk->input->offset;
    if (walk->records.length > LARGEST_BLOCK || walk->unpacked + walk->records.length > allowed)
        return false;
    if (buffer_reserve(&walk->records, UNPACKING_STEP))
        return true;
    session_out_of_memory(walk->input->session);
    return false;
}

static enum block_outcome unpack_zlib(struct block_walk *walk, struct bytes packed)
{
    z_stream stream = {.next_in = packed.data, .avail_in = (uInt)packed.length};
    int code = inflateInit(&stream);
    while (code == Z_OK && make_room(walk)) {
        stream.next_out = walk->records.data + walk->records.length;
        stream.avail_out = UNPACKING_STEP;
        code = inflate(&stream, Z_NO_FLUSH);
        walk->records.length += UNPACKING_STEP - stream.avail_out;
    }
    inflateEnd(&stream);
    if (code == Z_MEM_ERROR)
        session_out_of_memory(walk->input->session);
    if (code == Z_STREAM_END && stream.avail_in == 0)
        return BLOCK_WHOLE;
    return code == Z_BUF_ERROR ? BLOCK_CUT : BLOCK_BAD;
}

/* The frames have no checksum, and zeros among their literals would decode. */
static bool has_hole(struct bytes packed)
{
    static const uint8_t zeros[64];
    return packed.length && memmem(packed.data, packed.length, zeros, sizeof zeros);
}

static enum block_outcome unpack_zstd(struct block_walk *walk, struct bytes packed)
{
    if (!walk->zstd && !(walk->zstd = ZSTD_createDCtx())) {
        session_out_of_memory(walk->input->session);
        return BLOCK_BAD;
    }
    ZSTD_DCtx_reset(walk->zstd, ZSTD_reset_session_only);
    ZSTD_inBuffer in = {packed.data, packed.length, 0};
    while (make_room(walk)) {
        ZSTD_outBuffer out = {walk->records.data + walk->records.length, UNPACKING_STEP, 0};
        size_t code = ZSTD_decompressStream(walk->zstd, &out, &in);
        walk->records.length += out.pos;
        if (ZSTD_getErrorCode(code) == ZSTD_error_memory_allocation)
            session_out_of_memory(walk->input->session);
        if (ZSTD_isError(code))
            break;
        if (code != 0 && (in.pos < in.size || out.pos == out.size))
            continue;
        if (in.pos < in.size || has_hole(packed))
            break;
        return code == 0 ? BLOCK_WHOLE : BLOCK_CUT;
    }
    return BLOCK_BAD;
}

/* Unpacks the block at the input's position, if there is one, and gives the size that it claims. */
static enum block_outcome unpack(struct block_walk *walk, size_t *size)
{
    struct block_header header;
    if (!decode_header(input_peek(walk->input, BLOCK_HEADER_SIZE), &header))
        return BLOCK_BAD;
    struct bytes block = bytes_head(input_peek(walk->input, header.size), header.size);
    struct bytes packed = bytes_after(block, BLOCK_HEADER_SIZE);
    walk->records.length = 0;
    enum block_outcome outcome = (header.is_zstd ? unpack_zstd : unpack_zlib)(walk, packed);
    walk->unpacked += walk->records.length;
    if (outcome == BLOCK_BAD || (outcome == BLOCK_CUT && block.length == header.size))
        return BLOCK_BAD;

    /* Where no checksum has spoken for the block, its records must. */
    struct records_check check = vtune_check_records(buffer_bytes(&walk->records));
    bool is_checked = outcome == BLOCK_WHOLE && !header.is_zstd;
    bool is_complete = check.length == walk->records.length;
    if (!is_checked && (!check.is_consistent || (outcome == BLOCK_WHOLE && !is_complete)))
        return BLOCK_BAD;
    walk->lost_its_end = outcome == BLOCK_CUT || !is_complete;
    walk->is_zstd = header.is_zstd;
    *size = header.size;
    return outcome;
}

struct record block_walk_loss(const struct block_walk *walk, enum loss_kind kind, uint64_t offset,
                              uint64_t length)
{
    struct record loss = loss_found(kind, offset, length);
    loss.loss.file = catalog_intern_text(walk->input->session->catalog, walk->input->name);
    return loss;
}

static void report_gap(struct block_walk *walk, uint64_t start, bool is_zeroed, bool is_last,
                       tbt_batch *batch)
{
    uint64_t length = walk->input->offset - start;
    struct record loss =
        block_walk_loss(walk, is_zeroed ? LOSS_ZEROED : LOSS_CORRUPT, start, length);
    if (is_last && length < (start ? BLOCK_HEADER_SIZE : MAGIC_SIZE)) {
        loss.loss.kind = LOSS_TRUNCATED;
        batch_add_loss(batch, loss, "the file ends within a header");
    } else if (start == 0 && length == MAGIC_SIZE) {
        loss.loss.kind = LOSS_HEADER;
        loss.loss.samples = 0;
        batch_add_loss(batch, loss, "the magic number is damaged");
    } else {
        walk->follows_loss = true;
        batch_add_loss(batch, loss, "no whole block is there");
    }
}

bool block_walk_next(struct block_walk *walk, tbt_batch *batch)
{
    struct input *input = walk->input;
    walk->follows_loss = walk->lost_its_end;
    /* Files that were joined in a pipe each bring their own. */
    while (vtune_has_magic(input_peek(input, MAGIC_SIZE)))
        input_take(input, MAGIC_SIZE);

    uint64_t start = input->offset;
    enum block_outcome outcome = BLOCK_BAD;
    bool is_zeroed = true;
    size_t size = 0;
    while (input_peek(input, 1).length && (outcome = unpack(walk, &size)) == BLOCK_BAD) {
        is_zeroed &= bytes_are_zero(bytes_head(input_buffered(input), 1));
        input_take(input, 1);
    }
    if (input->offset > start)
        report_gap(walk, start, is_zeroed, outcome == BLOCK_BAD, batch);
    if (outcome == BLOCK_BAD)
        return false;
    walk->offset = input->offset;
    size_t present = MIN(size, input_buffered(input).length);
    input_take(input, present);
    if (present < size)
        batch_add_loss(batch, block_walk_loss(walk, LOSS_TRUNCATED, input->offset, ABSENT),
                       "the file ends within a block");
    else if (walk->lost_its_end)
        batch_add_loss(batch, block_walk_loss(walk, LOSS_CORRUPT, walk->offset, size),
                       "a record of unknown layout hides the rest of this block");
    return true;
}

void block_walk_restart(struct block_walk *walk, struct input *input)
{
    *walk = (struct block_walk){.input = input, .zstd = walk->zstd, .records = walk->records};
    walk->records.length = 0;
}

void block_walk_release(struct block_walk *walk)
{
    ZSTD_freeDCtx(walk->zstd);
    buffer_release(&walk->records);
    *walk = (struct block_walk){0};
}
