/* Finds intact chunks. */
#include "formats/tb/container/scanner.h"

static void skip(struct scanner *scanner, struct bytes bytes)
{
    struct debris *debris = &scanner->debris;
    for (size_t i = 0; i < bytes.length; i++) {
        debris->zeros = bytes.data[i] ? 0 : debris->zeros + 1;
        if (debris->zeros > debris->longest_zeros) {
            debris->longest_zeros = debris->zeros;
            debris->zeros_end = debris->length + i + 1;
        }
    }
    debris->has_marker |= bytes_start_with(bytes, CHUNK_MARKER);
    debris->length += bytes.length;
    input_take(scanner->input, bytes.length);
}

/* The checksum has been checked by now, so damage is never taken for a version. */
static tbt_status require_readable(const struct input *input, const struct chunk_header *header)
{
    if (header->version != TB_VERSION)
        return session_fail(input->session, TBT_UNUSABLE,
                            "%s: this is .tb version %u, too new for this tbtool, which reads "
                            "version %d; use a newer one",
                            input->name, header->version, TB_VERSION);
    if (header->length > LIMIT_CHUNK_SIZE)
        return session_fail(input->session, TBT_UNUSABLE, "%s: a chunk is over the limit of %d MiB",
                            input->name, LIMIT_CHUNK_SIZE / MIB);
    return TBT_OK;
}

static enum scan take_chunk(struct scanner *scanner, struct chunk *chunk)
{
    struct input *input = scanner->input;
    chunk->input = input;
    chunk->input_offset = input->offset;
    chunk->before = scanner->debris;
    buffer_put(&chunk->bytes, bytes_head(input_buffered(input), chunk_size(&chunk->header)));
    input_take(input, chunk_size(&chunk->header));
    scanner->debris = (struct debris){0};
    scanner->progress = chunk_file_offset(&chunk->header);
    if (!chunk->bytes.failed)
        return SCAN_CHUNK;
    session_out_of_memory(input->session);
    scanner->has_ended = true;
    return SCAN_END;
}

/* No payload holds a marker. Looking for one first keeps a row of headers that each claim the rest
 * of the file from costing a checksum of it apiece; a sound file is spared the search. */
static bool is_cut_short(const struct scanner *scanner, struct bytes chunk)
{
    struct bytes payload = bytes_after(chunk, CHUNK_HEADER_SIZE);
    return scanner->is_wary && chunk_find_marker(payload) + MARKER_SIZE <= payload.length;
}

enum scan scanner_next(struct scanner *scanner, struct chunk *chunk)
{
    struct input *input = scanner->input;
    *chunk = (struct chunk){0};
    while (input->offset < scanner->end) {
        if (input_stalls(input, CHUNK_HEADER_SIZE))
            return SCAN_STALL;
        struct bytes bytes = input_peek(input, CHUNK_HEADER_SIZE);
        if (bytes.length == 0)
            break;
        if (chunk_header_decode(bytes, &chunk->header)) {
            if (require_readable(input, &chunk->header) != TBT_OK)
                break;
            if (input_stalls(input, chunk_size(&chunk->header)))
                return SCAN_STALL;
            bytes = input_peek(input, chunk_size(&chunk->header));
            if (!is_cut_short(scanner, bytes_head(bytes, chunk_size(&chunk->header))) &&
                chunk_is_intact(bytes, &chunk->header))
                return take_chunk(scanner, chunk);
            scanner->is_wary = true;
            scanner->debris.stump = bytes.length < chunk_size(&chunk->header) ? bytes.length : 0;
        }
        /* After a deletion, the next chunk starts before the end that this header claims. */
        skip(scanner, bytes_head(bytes, 1 + chunk_find_marker(bytes_after(bytes, 1))));
    }
    scanner->has_ended = true;
    return SCAN_END;
}
