/* Reads checkpoints, and writes one. */
#include "formats/jfr/structure/pools.h"

#include "libtrace/base/ranking.h"

void jfr_pools_release(struct jfr_pools *pools)
{
    ARRAY_RELEASE(&pools->constants);
    table_release(&pools->table);
}

void jfr_pools_clear(struct jfr_pools *pools)
{
    pools->constants.count = 0;
    pools->has_empty_pool = false;
    table_clear(&pools->table);
}

struct jfr_checkpoint jfr_take_checkpoint_head(struct cursor *cursor)
{
    jfr_integer(cursor); /* time */
    jfr_integer(cursor); /* duration */
    struct jfr_checkpoint checkpoint = {.distance = jfr_integer(cursor)};
    cursor_skip(cursor, 1); /* kind */
    checkpoint.pool_count = jfr_integer(cursor);
    return checkpoint;
}

bool jfr_take_pool(struct jfr_pools *pools, const struct jfr_schema *schema, struct cursor *cursor)
{
    const struct jfr_type *type = jfr_type_of(schema, jfr_integer(cursor));
    uint64_t count = jfr_integer(cursor);
    if (!type || type->is_event || cursor->failed)
        return false;
    if (pools)
        pools->has_empty_pool |= count == 0;
    for (; count; count--) {
        struct jfr_constant constant = {.type = type, .key = jfr_integer(cursor)};
        size_t start = cursor->position;
        jfr_walk_value(cursor, type, NULL);
        if (cursor->failed)
            return false;
        constant.value = bytes_of(cursor->data + start, cursor->position - start);
        if (pools)
            pools->failed |= !ARRAY_PUSH(&pools->constants, constant);
    }
    return true;
}

bool jfr_take_checkpoint(struct jfr_pools *pools, const struct jfr_schema *schema,
                         struct cursor *cursor)
{
    for (uint64_t left = jfr_take_checkpoint_head(cursor).pool_count; left; left--) {
        if (!jfr_take_pool(pools, schema, cursor))
            return false;
    }
    return !cursor->failed && !cursor_left(cursor);
}

void jfr_pools_index(struct jfr_pools *pools, size_t first)
{
    pools->failed |= !table_reserve(&pools->table, pools->constants.count);
    for (size_t i = first; i < pools->constants.count; i++) {
        const struct jfr_constant *constant = &pools->constants.items[i];
        if (!jfr_constant_of(pools, constant->type, constant->key))
            pools->failed |= !table_insert(
                &pools->table, jfr_constant_hash(constant->type, constant->key), (uint32_t)i + 1);
    }
}

static size_t end_of_pool(const struct ranking *ranking, size_t first)
{
    size_t end = first;
    while (end < ranking->of.count && ranking->of.items[end].key == ranking->of.items[first].key)
        end++;
    return end;
}

void jfr_put_checkpoint_head(struct buffer *body, uint64_t ticks, size_t pool_count)
{
    jfr_put_integer(body, JFR_CHECKPOINT);
    jfr_put_integer(body, ticks);
    buffer_put_zeros(body, 3); /* duration, distance and kind */
    jfr_put_integer(body, pool_count);
}

void jfr_put_checkpoint(struct buffer *out, const struct jfr_pools *pools, bool only_with_memo,
                        uint64_t ticks, uint64_t shift)
{
    struct ranking ranking = {0};
    for (size_t i = 0; i < pools->constants.count; i++) {
        if (pools->constants.items[i].memo || !only_with_memo)
            out->failed |= !ranking_add(&ranking, pools->constants.items[i].type->id, i);
    }
    out->failed |= !ranking_sort(&ranking);
    size_t pool_count = 0;
    for (size_t first = 0; first < ranking.of.count; first = end_of_pool(&ranking, first))
        pool_count++;

    struct buffer body = {0};
    jfr_put_checkpoint_head(&body, ticks, pool_count);
    for (size_t rank = 0; rank < ranking.of.count;) {
        size_t end = end_of_pool(&ranking, rank);
        jfr_put_integer(&body, ranking.of.items[rank].key + shift);
        jfr_put_integer(&body, end - rank);
        for (; rank < end; rank++) {
            const struct jfr_constant *constant =
                &pools->constants.items[ranking.of.items[rank].item];
            jfr_put_integer(&body, constant->key);
            buffer_put(&body, constant->value);
        }
    }
    jfr_put_record(out, &body);
    buffer_release(&body);
    ranking_release(&ranking);
}
