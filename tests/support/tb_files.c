/* .tb files for tests. */
#include "tests/support/tb_files.h"

struct tb_file tb_file_of(struct recipe recipe)
{
    tbt_session *session = tbt_session_new();
    tbt_session_set_number(session, TBT_OPTION_OVERWRITE, 1);
    tbt_reader *reader = made_up_run(session, &recipe);
    REQUIRE_OK(session, tbt_write(&reader, tbt_format_named("tb"), "original.tb"));
    tbt_reader_free(reader);
    tbt_session_free(session);

    struct tb_file file = {.bytes = read_file("original.tb")};
    for (struct placed_chunk chunk = {0}; chunk.offset < file.bytes.length;
         chunk.offset += chunk.bytes.length) {
        struct bytes rest = bytes_after(buffer_bytes(&file.bytes), chunk.offset);
        REQUIRE(chunk_header_decode(rest, &chunk.header), "no chunk at %zu", chunk.offset);
        chunk.bytes = bytes_head(rest, chunk_size(&chunk.header));
        REQUIRE(ARRAY_PUSH(&file.chunks, chunk), "out of memory");
    }
    file.read = rescue_bytes(buffer_bytes(&file.bytes));
    REQUIRE(file.read.status == TBT_OK && file.read.places == 0, "not sound: %s", file.read.kinds);
    ARRAY_EACH(sample, &file.read.samples.of)
        REQUIRE(ARRAY_PUSH(&file.sorted.of, *sample), "out of memory");
    fingerprints_sort(&file.sorted);
    return file;
}

void tb_file_release(struct tb_file *file)
{
    buffer_release(&file->bytes);
    ARRAY_RELEASE(&file->chunks);
    rescue_release(&file->read);
    ARRAY_RELEASE(&file->sorted.of);
}

uint64_t samples_outside(const struct tb_file *file, size_t start, size_t end)
{
    uint64_t samples = 0;
    ARRAY_EACH(chunk, &file->chunks) {
        if (chunk->offset + chunk->bytes.length <= start || chunk->offset >= end)
            samples += chunk->header.samples;
    }
    return samples;
}
