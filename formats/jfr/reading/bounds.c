/* Finds where a chunk ends, and its header and metadata where they are not in their places. */
#include "formats/jfr/reading/chunk.h"

enum {
    SEARCH_STEP = MIB,
    SMALLEST_METADATA = 64,
    SEARCH_EFFORT = 16, /* for each byte */
};

size_t jfr_find_header(struct bytes bytes, size_t from, struct jfr_header *header)
{
    for (; from < bytes.length; from++) {
        const uint8_t *magic =
            memmem(bytes.data + from, bytes.length - from, JFR_MAGIC.data, JFR_MAGIC.length);
        if (!magic)
            break;
        from = (size_t)(magic - bytes.data);
        if (jfr_header_parse(bytes_after(bytes, from), header))
            return from;
    }
    return bytes.length;
}

/* A copy is the only constant of its pool, has the key 1, and is an array of bytes. */
static bool is_copy(struct bytes bytes, size_t offset)
{
    static const uint8_t before[] = {1, 1, JFR_HEADER_SIZE};
    return offset >= sizeof before &&
           memcmp(bytes.data + offset - sizeof before, before, sizeof before) == 0;
}

/* The next header or copy from `*offset` on. Without one, `*offset` is the end of the input. */
static bool read_to_header(struct input *input, size_t *offset, struct jfr_header *header)
{
    for (;;) {
        size_t wanted = *offset + SEARCH_STEP;
        struct bytes bytes = bytes_head(input_peek(input, wanted), wanted);
        *offset = jfr_find_header(bytes, *offset, header);
        if (*offset < bytes.length || bytes.length < wanted || *offset > LIMIT_JFR_CHUNK)
            return *offset < bytes.length;
        *offset -= JFR_HEADER_SIZE;
    }
}

static bool has_moved(struct bytes bytes, uint64_t offset, size_t distance, uint64_t type)
{
    if (offset >= bytes.length - distance)
        return false;
    struct jfr_record stated = jfr_record_at(bytes, (size_t)offset);
    struct jfr_record moved = jfr_record_at(bytes, (size_t)offset + distance);
    return !(stated.is_whole && stated.type == type) && moved.is_whole && moved.type == type;
}

/* Whether the bytes are longer than the header says because some were put into the chunk. */
static bool has_grown(const struct jfr_header *header, struct bytes bytes)
{
    size_t growth = bytes.length - (size_t)header->size;
    return has_moved(bytes, header->metadata, growth, JFR_METADATA) ||
           has_moved(bytes, header->last_checkpoint, growth, JFR_CHECKPOINT);
}

/* A finished chunk of format 2.1 ends with a copy of its header. */
static size_t search_end(struct jfr_chunk *chunk, struct input *input, size_t stated)
{
    struct jfr_header found;
    size_t offset = 1;
    for (; read_to_header(input, &offset, &found); offset++) {
        if (!is_copy(input_buffered(input), offset))
            break;
        if (chunk->header_source != JFR_HEADER_LOST &&
            found.clock.start != chunk->header.clock.start) {
            /* Two chunks must not share their constants, so the first ends with its last copy. */
            break;
        }
        if (chunk->header_source != JFR_HEADER_OWN) {
            chunk->header = found;
            chunk->header_source = JFR_HEADER_COPY;
        }
        if (found.state == 0)
            return offset + JFR_HEADER_SIZE;
        chunk->bytes.length = offset + JFR_HEADER_SIZE;
    }
    size_t last_copy_end = chunk->bytes.length;
    if (stated && stated < offset && stated >= last_copy_end &&
        !has_grown(&chunk->header, bytes_head(input_buffered(input), offset)))
        return stated;
    bool is_at_other_copy =
        offset < input_buffered(input).length && is_copy(input_buffered(input), offset);
    return is_at_other_copy && last_copy_end ? last_copy_end : offset;
}

static bool ends_at(struct input *input, size_t size)
{
    struct bytes bytes = input_buffered(input);
    while (bytes.length < size + JFR_MAGIC.length) {
        size_t wanted = MIN(bytes.length + SEARCH_STEP, size + JFR_MAGIC.length);
        bytes = input_peek(input, wanted);
        if (bytes.length < wanted)
            return bytes.length == size;
    }
    return bytes_equal(bytes_head(bytes_after(bytes, size), JFR_MAGIC.length), JFR_MAGIC) &&
           !is_copy(bytes, size);
}

tbt_status jfr_find_chunk(struct jfr_chunk *chunk, struct input *input)
{
    struct jfr_header *header = &chunk->header;
    bool has_header = jfr_header_parse(input_peek(input, JFR_HEADER_SIZE), header);
    chunk->header_source = has_header ? JFR_HEADER_OWN : JFR_HEADER_LOST;
    chunk->bytes.length = 0;
    bool is_finished = has_header && header->state == 0 && header->metadata &&
                       header->size > JFR_HEADER_SIZE && header->size <= LIMIT_JFR_CHUNK;
    size_t size = is_finished ? (size_t)header->size : 0;
    if (!size || !ends_at(input, size))
        size = search_end(chunk, input, size);
    if (size > LIMIT_JFR_CHUNK)
        return session_fail(input->session, TBT_UNUSABLE,
                            "%s: has a chunk of over %d MiB, which is the limit; record with a "
                            "smaller chunk size",
                            input->name, LIMIT_JFR_CHUNK / MIB);
    chunk->bytes = bytes_head(input_buffered(input), size);
    return session_check(input->session);
}

bool jfr_find_metadata(struct jfr_schema *schema, struct bytes bytes, size_t *offset)
{
    uint64_t effort = 0;
    for (; *offset < bytes.length && effort / SEARCH_EFFORT <= bytes.length; ++*offset) {
        if (bytes.data[*offset] < 0x80)
            continue;
        struct jfr_record record = jfr_record_at(bytes, *offset);
        if (!record.is_whole || record.type != JFR_METADATA || record.size < SMALLEST_METADATA)
            continue;
        if (jfr_schema_parse(schema, bytes_after(bytes, *offset)) && schema->types.count)
            return true;
        effort += schema->effort;
    }
    return false;
}
