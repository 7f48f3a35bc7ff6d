/* Takes constants from what is left of a checkpoint. They have no lengths, so after damage a key
 * could be paired with another's value. Two stretches are safe as they are: that before damage
 * whose start is known, and whole pools that end exactly where the next record starts. */
#include "formats/jfr/reading/chunk.h"

enum {
    SHORTEST_HOLE = 16,
    SMALLEST_TAIL = 24, /* fewer bytes may look like a pool by chance */
    LONGEST_USUAL_CONSTANT = 256,
    DOUBTED_AT_JOINT = 2,
};

size_t jfr_find_hole(struct bytes bytes, size_t from)
{
    static const uint8_t zeros[SHORTEST_HOLE];
    struct bytes rest = bytes_after(bytes, from);
    const uint8_t *hole = rest.length ? memmem(rest.data, rest.length, zeros, sizeof zeros) : NULL;
    return hole ? (size_t)(hole - bytes.data) : bytes.length;
}

void jfr_drop_constants_after(struct jfr_chunk *chunk, size_t offset)
{
    while (chunk->pools.constants.count) {
        struct bytes value = ARRAY_LAST(&chunk->pools.constants)->value;
        if ((size_t)(value.data - chunk->bytes.data) + value.length <= offset)
            break;
        chunk->pools.constants.count--;
    }
}

/* A reading that fails long before the end has met other damage, which may be in its last
 * constants. */
static void doubt_early_failure(struct jfr_chunk *chunk, size_t first, size_t end)
{
    struct jfr_pools *pools = &chunk->pools;
    if (pools->constants.count == first)
        return;
    struct bytes last = ARRAY_LAST(&pools->constants)->value;
    if ((size_t)(last.data - chunk->bytes.data) + last.length + LONGEST_USUAL_CONSTANT < end)
        pools->constants.count -= MIN(pools->constants.count - first, (size_t)DOUBTED_AT_JOINT);
}

/* Gives the offset up to which the gap has been used. */
static size_t rescue_head(struct jfr_chunk *chunk, struct jfr_gap *gap)
{
    struct bytes bytes = bytes_head(chunk->bytes, gap->offset + gap->length);
    size_t hole = jfr_find_hole(bytes, gap->offset);
    struct jfr_record record = jfr_record_at(bytes_head(bytes, hole), gap->offset);
    if (!record.size || record.type != JFR_CHECKPOINT)
        return gap->offset;
    bool knows_start = hole < bytes.length || gap->kind == LOSS_TRUNCATED;
    /* Otherwise a pool is vouched for by a whole one after it, which is not empty. */
    size_t vouched = gap->offset;
    size_t first = chunk->pools.constants.count;
    uint64_t left = jfr_take_checkpoint_head(&record.fields).pool_count;
    size_t taken = gap->offset + record.fields.position;
    for (size_t known = first; left && jfr_take_pool(&chunk->pools, &chunk->schema, &record.fields);
         left--) {
        vouched = chunk->pools.constants.count > known ? taken : vouched;
        known = chunk->pools.constants.count;
        taken = gap->offset + record.fields.position;
    }
    if (left && record.size == gap->length) {
        struct cursor pool = cursor_over(bytes_after(bytes, taken), ORDER_BIG);
        gap->broken_pool = jfr_type_of(&chunk->schema, jfr_integer(&pool));
    }
    if (knows_start && left && record.fields.failed) {
        doubt_early_failure(chunk, first, hole);
        return hole;
    }
    jfr_drop_constants_after(chunk, vouched);
    return vouched;
}

/* async-profiler writes empty and unused pools, but as the first, one of those proves nothing. */
static bool are_pools(const struct jfr_schema *schema, struct cursor cursor, int64_t *effort)
{
    for (bool is_first = true; cursor_left(&cursor); is_first = false) {
        const struct jfr_type *type = jfr_type_of(schema, jfr_integer(&cursor));
        size_t count = jfr_count(&cursor);
        if (!type || type->is_event || cursor.failed || (is_first && !(count && type->is_pooled)))
            return false;
        for (; count; count--) {
            size_t start = cursor.position;
            jfr_integer(&cursor);
            jfr_walk_value(&cursor, type, NULL);
            if (cursor.failed)
                return false;
            *effort -= (int64_t)(cursor.position - start);
        }
    }
    return true;
}

/* Gives the offset from which the gap has been used. */
static size_t rescue_tail(struct jfr_chunk *chunk, size_t from, size_t end, int64_t *effort)
{
    struct bytes bytes = bytes_head(chunk->bytes, end);
    for (size_t hole; (hole = jfr_find_hole(bytes, from)) < end;)
        from = hole + SHORTEST_HOLE;
    for (; from + SMALLEST_TAIL <= end && *effort > 0; from++) {
        struct cursor cursor = cursor_over(bytes_after(bytes, from), ORDER_BIG);
        if (!are_pools(&chunk->schema, cursor, effort))
            continue;
        /* A false first pool can fall in step with the true ones. An id of one byte is too easily
         * met. */
        size_t before = chunk->pools.constants.count;
        struct cursor head = cursor;
        bool has_long_id = jfr_integer(&head) >= 0x80;
        size_t used = from;
        if (jfr_take_pool(&chunk->pools, &chunk->schema, &cursor) && !has_long_id) {
            chunk->pools.constants.count = before;
            used += cursor.position;
        }
        while (cursor_left(&cursor) && jfr_take_pool(&chunk->pools, &chunk->schema, &cursor))
            continue;
        return used;
    }
    return end;
}

void jfr_rescue_constants(struct jfr_chunk *chunk, struct jfr_gap *gap, int64_t *effort)
{
    size_t start = rescue_head(chunk, gap);
    size_t end = gap->offset + gap->length;
    if (gap->kind != LOSS_TRUNCATED)
        end = rescue_tail(chunk, start, end, effort);
    gap->unread = (struct span){(uint32_t)start, (uint32_t)(end - start)};
}
