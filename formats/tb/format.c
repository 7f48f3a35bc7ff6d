/* The .tb format: how it is recognised, and how copies of one file are. */
#include "formats/registry.h"
#include "formats/tb/container/scanner.h"
#include "formats/tb/reader.h"
#include "formats/tb/writer.h"

static enum bid tb_bid(struct bytes head, const char *name)
{
    (void)name;
    if (bytes_start_with(head, CHUNK_MARKER))
        return BID_CERTAIN;
    for (struct chunk_header header; head.length; head = bytes_after(head, 1)) {
        head = bytes_after(head, chunk_find_marker(head));
        if (chunk_header_decode(head, &header))
            return BID_LIKELY;
    }
    return BID_NONE;
}

static tbt_status tb_open(struct input *input, tbt_reader **reader)
{
    return tb_open_copies(&input, 1, reader);
}

struct comparison {
    struct map checksums; /* by file id and sequence number: the checksum plus 1 */
    struct map files;     /* by file id: a bit for each input that has it */
    bool shares_file;
    bool differs;
};

static void compare_more(struct comparison *comparison, struct scanner *scanner, unsigned input_bit,
                         uint64_t most)
{
    for (struct chunk chunk;
         most > 0 && !comparison->differs && scanner_next(scanner, &chunk) == SCAN_CHUNK; most--) {
        const struct chunk_header *header = &chunk.header;
        buffer_release(&chunk.bytes);
        struct map_entry *file = map_entry(&comparison->files, header->file_id, 0);
        struct map_entry *known =
            map_entry(&comparison->checksums, header->file_id, header->sequence);
        uint64_t checksum = (uint64_t)header->checksum + 1;
        comparison->differs = !file || !known || (known->value && known->value != checksum);
        if (comparison->differs)
            return;
        known->value = checksum;
        file->value |= input_bit;
        comparison->shares_file |= file->value != input_bit;
    }
}

/* Files that begin alike have the same id. But each checksum covers the one before it, so past the
 * point where they part, no two chunks agree. */
static bool tb_are_copies(struct input *one, struct input *other)
{
    struct scanner scanners[] = {{.input = one, .end = ABSENT}, {.input = other, .end = ABSENT}};
    struct comparison comparison = {0};
    for (unsigned i = 0; i < COUNT_OF(scanners); i++)
        compare_more(&comparison, &scanners[i], 1U << i, CHUNKS_COMPARED_FIRST);
    for (unsigned i = 0; i < COUNT_OF(scanners) && comparison.shares_file; i++)
        compare_more(&comparison, &scanners[i], 1U << i, UINT64_MAX);
    map_release(&comparison.checksums);
    map_release(&comparison.files);
    return comparison.shares_file && !comparison.differs;
}

const tbt_format tb_format = {
    .name = "tb",
    .extensions = {".tb"},
    .flags = FORMAT_BINARY | FORMAT_CHECKSUMS | FORMAT_ALL_RECORDS | FORMAT_FRACTIONS |
             FORMAT_NEGATIVES | FORMAT_LABELS,
    .bid = tb_bid,
    .open = tb_open,
    .are_copies = tb_are_copies,
    .open_copies = tb_open_copies,
    .writer = &tb_writer_ops,
    .writer_needs = STREAM_BOUND | STREAM_NAMED,
};
