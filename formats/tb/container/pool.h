/* The chunks that have been read and not yet used, from one input or from several copies. A sound
 * input passes through it one chunk at a time. After damage it reads far ahead. */
#ifndef FORMATS_TB_CONTAINER_POOL_H
#define FORMATS_TB_CONTAINER_POOL_H

#include "formats/tb/container/scanner.h"

struct chunk_list {
    ARRAY(struct chunk) of;
    size_t size; /* of their bytes */
};

void chunk_list_clear(struct chunk_list *list);
void chunk_list_release(struct chunk_list *list);

/* Takes over the chunk. Lack of memory fails the session. */
void chunk_list_add(struct chunk_list *list, struct chunk *chunk, tbt_session *session);
struct chunk chunk_list_take(struct chunk_list *list, size_t index);

struct chunk_pool {
    tbt_session *session;
    ARRAY(struct scanner) scanners;
    struct chunk_list chunks; /* in the order of their arrival */
};

void chunk_pool_release(struct chunk_pool *pool);

/* Reads one more chunk, from the input that is furthest behind. */
enum scan chunk_pool_read(struct chunk_pool *pool);

/* Reads until the pool holds `size` bytes or is full, or the inputs end or have nothing more for
 * now. */
void chunk_pool_glance_ahead(struct chunk_pool *pool, size_t size);
/* Reads until the pool is full or the inputs end, and waits for an input that is slow. */
void chunk_pool_fill(struct chunk_pool *pool);

bool chunk_pool_is_full(const struct chunk_pool *pool);

/* Rebuilds missing chunks from the parity chunk at `parity_index`, and adds them to the pool. The
 * surviving chunks of its segment are looked for in the pool and in `used`. False if none could be
 * rebuilt. */
bool chunk_pool_repair(struct chunk_pool *pool, size_t parity_index, const struct chunk_list *used);

#endif
