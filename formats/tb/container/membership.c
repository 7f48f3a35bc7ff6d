/* Judges the chunks at the border between two files.
 *
 * Files in a row meet end to start, and damage may take one of the two. A piece of a foreign file
 * has no such border, or lies just where the real file's beginning should be. */
#include "formats/tb/container/membership.h"

enum {
    GLANCE_SIZE = 2 * MIB
};

struct stretch {
    const struct chunk *first;
    const struct chunk *next_file; /* the first chunk of another */
    uint64_t size;
    bool has_first_chunk;
    bool has_start; /* that chunk, or debris in its place */
    bool has_end;
};

static struct stretch survey(const struct chunk_pool *pool, const struct chunk *first)
{
    struct stretch stretch = {.first = first};
    stretch.has_start = first->before.length &&
                        chunk_file_offset(&first->header) <= first->before.length + SPOT_SIZE;
    ARRAY_EACH(chunk, &pool->chunks.of) {
        if (chunk->header.file_id != first->header.file_id) {
            stretch.next_file = stretch.next_file || chunk < first ? stretch.next_file : chunk;
            continue;
        }
        stretch.size += chunk->bytes.length;
        stretch.has_first_chunk |= chunk->header.sequence == 0;
        stretch.has_start |= stretch.has_first_chunk;
        stretch.has_end |= (chunk->header.flags & CHUNK_CLOSING) != 0;
    }
    return stretch;
}

static bool has_strayed_into_next(const struct chunk_pool *pool, const struct stretch *stretch)
{
    const struct chunk *next = stretch->next_file;
    if (!next)
        return false;
    struct stretch following = survey(pool, next);
    if (stretch->size >= following.size)
        return false;
    if (following.has_first_chunk)
        return !stretch->has_first_chunk && !stretch->has_end && stretch->size < GLANCE_SIZE;
    uint64_t start = stretch->first->input_offset - stretch->first->before.length;
    uint64_t implied_start = next->input_offset - chunk_file_offset(&next->header);
    return implied_start - start + SPOT_SIZE <= 2 * SPOT_SIZE;
}

bool first_chunk_starts_member(struct chunk_pool *pool, const struct member *previous)
{
    chunk_pool_glance_ahead(pool, GLANCE_SIZE);
    struct stretch stretch = survey(pool, pool->chunks.of.items);
    bool repeats = previous && previous->id == stretch.first->header.file_id;
    if (stretch.has_start && !stretch.next_file && !repeats)
        return true;

    chunk_pool_fill(pool);
    stretch = survey(pool, pool->chunks.of.items);
    if (repeats)
        return pool->scanners.count == 1 && stretch.has_start &&
               (stretch.has_end || chunk_pool_is_full(pool));
    if (has_strayed_into_next(pool, &stretch))
        return false;
    return !previous || stretch.has_start || (stretch.has_end && previous->is_closing) ||
           stretch.size > previous->size || (chunk_pool_is_full(pool) && !stretch.next_file);
}
