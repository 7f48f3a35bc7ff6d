/* .tb files for tests, and their chunks. */
#ifndef TESTS_SUPPORT_TB_FILES_H
#define TESTS_SUPPORT_TB_FILES_H

#include "formats/tb/container/chunk.h"
#include "tests/support/injury.h"
#include "tests/support/made_up.h"

struct placed_chunk {
    struct chunk_header header;
    size_t offset;
    struct bytes bytes;
};

struct tb_file {
    struct buffer bytes;
    ARRAY(struct placed_chunk) chunks;
    struct rescue read;
    struct fingerprints sorted;
};

/* A recipe that stalls gives a chunk for each batch. */
struct tb_file tb_file_of(struct recipe recipe);
void tb_file_release(struct tb_file *file);

/* The samples of the chunks that lie wholly outside this stretch. */
uint64_t samples_outside(const struct tb_file *file, size_t start, size_t end);

#endif
