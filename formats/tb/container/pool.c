/* The pool of chunks. */
#include "formats/tb/container/pool.h"

#include "formats/tb/container/parity.h"

/* More than a segment, so that a damaged chunk meets its parity, and a displaced one is found. */
enum {
    POOL_SIZE = 64 * MIB,
    POOL_CHUNKS = 4096,
};

void chunk_list_clear(struct chunk_list *list)
{
    ARRAY_EACH(chunk, &list->of)
        buffer_release(&chunk->bytes);
    list->of.count = list->size = 0;
}

void chunk_list_release(struct chunk_list *list)
{
    chunk_list_clear(list);
    ARRAY_RELEASE(&list->of);
}

void chunk_list_add(struct chunk_list *list, struct chunk *chunk, tbt_session *session)
{
    if (ARRAY_PUSH(&list->of, *chunk)) {
        list->size += chunk->bytes.length;
        return;
    }
    buffer_release(&chunk->bytes);
    session_out_of_memory(session);
}

struct chunk chunk_list_take(struct chunk_list *list, size_t index)
{
    struct chunk chunk = list->of.items[index];
    ARRAY_REMOVE(&list->of, index, 1);
    list->size -= chunk.bytes.length;
    return chunk;
}

void chunk_pool_release(struct chunk_pool *pool)
{
    chunk_list_release(&pool->chunks);
    ARRAY_RELEASE(&pool->scanners);
}

enum scan chunk_pool_read(struct chunk_pool *pool)
{
    while (pool->session->status == TBT_OK) {
        struct scanner *hindmost = NULL;
        ARRAY_EACH(scanner, &pool->scanners) {
            if (!scanner->has_ended && (!hindmost || scanner->progress < hindmost->progress))
                hindmost = scanner;
        }
        if (!hindmost)
            break;
        struct chunk chunk;
        enum scan scan = scanner_next(hindmost, &chunk);
        if (scan == SCAN_CHUNK)
            chunk_list_add(&pool->chunks, &chunk, pool->session);
        if (scan != SCAN_END && pool->session->status == TBT_OK)
            return scan;
    }
    return SCAN_END;
}

bool chunk_pool_is_full(const struct chunk_pool *pool)
{
    return pool->chunks.size >= POOL_SIZE || pool->chunks.of.count >= POOL_CHUNKS;
}

void chunk_pool_glance_ahead(struct chunk_pool *pool, size_t size)
{
    while (pool->chunks.size < size && !chunk_pool_is_full(pool) &&
           chunk_pool_read(pool) == SCAN_CHUNK)
        continue;
}

void chunk_pool_fill(struct chunk_pool *pool)
{
    while (!chunk_pool_is_full(pool) && chunk_pool_read(pool) != SCAN_END)
        continue;
}

/* What is known of a segment: the offsets of its chunks. */
struct pool_survey {
    struct chunk_header parity_header;
    struct parity parity;
    struct map offsets;
};

static bool count_in(struct pool_survey *survey, const struct chunk *chunk)
{
    const struct chunk_header *header = &chunk->header;
    if (header->file_id != survey->parity_header.file_id ||
        header->segment != survey->parity_header.segment ||
        header->offset >= survey->parity.covered || map_find(&survey->offsets, header->offset, 0))
        return true;
    parity_take_out(&survey->parity, header->offset, buffer_bytes(&chunk->bytes));
    return map_set(&survey->offsets, header->offset, 0, 1);
}

static bool rebuild_at(struct chunk_pool *pool, struct pool_survey *survey, size_t place)
{
    struct chunk chunk = {0};
    if (!parity_rebuild(&survey->parity, place, &chunk.header, &chunk.bytes) ||
        chunk.header.file_id != survey->parity_header.file_id ||
        chunk.header.segment != survey->parity_header.segment ||
        map_find(&survey->offsets, chunk.header.offset, 0)) {
        if (chunk.bytes.failed)
            session_out_of_memory(pool->session);
        buffer_release(&chunk.bytes);
        return false;
    }
    if (!count_in(survey, &chunk))
        session_out_of_memory(pool->session);
    chunk_list_add(&pool->chunks, &chunk, pool->session);
    return pool->session->status == TBT_OK;
}

/* In a hole that is wider than the parity, chunks in the middle may still come back. */
static bool rebuild_some(struct chunk_pool *pool, struct pool_survey *survey)
{
    bool has_rebuilt = false;
    struct bytes residue = buffer_bytes(&survey->parity.residue);
    for (size_t place = 0; place < residue.length && pool->session->status == TBT_OK; place++) {
        if (residue.data[place] == (uint8_t)CHUNK_MARKER[0])
            has_rebuilt |= rebuild_at(pool, survey, place);
    }
    return has_rebuilt;
}

bool chunk_pool_repair(struct chunk_pool *pool, size_t parity_index, const struct chunk_list *used)
{
    const struct chunk *parity = &pool->chunks.of.items[parity_index];
    struct pool_survey survey = {.parity_header = parity->header};
    struct buffer scratch = {0};
    bool is_usable =
        parity_decode(chunk_copy_payload(buffer_bytes(&parity->bytes), &parity->header, &scratch),
                      &survey.parity) &&
        survey.parity.covered <= parity->header.offset;
    bool has_memory = !scratch.failed && !survey.parity.residue.failed;
    buffer_release(&scratch);

    const struct chunk_list *lists[] = {used, &pool->chunks};
    for (size_t i = 0; is_usable && i < COUNT_OF(lists); i++) {
        ARRAY_EACH(chunk, &lists[i]->of)
            has_memory &= count_in(&survey, chunk);
    }
    if (!has_memory)
        session_out_of_memory(pool->session);
    bool has_rebuilt = false;
    while (is_usable && rebuild_some(pool, &survey))
        has_rebuilt = true;
    buffer_release(&survey.parity.residue);
    map_release(&survey.offsets);
    return has_rebuilt;
}
