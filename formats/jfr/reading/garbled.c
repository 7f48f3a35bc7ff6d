/* Drops the stacks that damage has garbled. A pool of stacks is all integers, so a reading that is
 * out of step may fall back into it, and the pool then looks whole. */
#include "formats/jfr/reading/chunk.h"

enum {
    FEWEST_FRAME_TYPES = 4 /* that a recorder writes */
};

struct stack_check {
    const struct jfr_pools *pools;
    const struct jfr_type *method;
    const struct jfr_type *frame_type; /* NULL if some of those are lost */
    bool is_garbled;
};

static void check_frame_key(void *context, const struct jfr_field *field, uint64_t key)
{
    struct stack_check *check = context;
    if (field && field->type == check->method)
        check->is_garbled |= !key;
    else if (field && field->type == check->frame_type)
        check->is_garbled |= !jfr_constant_of(check->pools, field->type, key);
}

static bool is_garbled(struct stack_check check, const struct jfr_constant *stack)
{
    struct cursor value = cursor_over(stack->value, ORDER_BIG);
    jfr_walk_value(&value, stack->type, &(struct jfr_visitor){check_frame_key, &check});
    return check.is_garbled;
}

void jfr_drop_garbled_stacks(struct jfr_chunk *chunk)
{
    struct jfr_pools *pools = &chunk->pools;
    const struct jfr_type *stack = jfr_type_named(&chunk->schema, "jdk.types.StackTrace");
    const struct jfr_type *frame_type = jfr_type_named(&chunk->schema, "jdk.types.FrameType");
    struct stack_check check = {pools,
                                .method = jfr_type_named(&chunk->schema, "jdk.types.Method")};
    size_t frame_types = 0;
    ARRAY_EACH(constant, &pools->constants)
        frame_types += constant->type == frame_type;
    check.frame_type = frame_types >= FEWEST_FRAME_TYPES ? frame_type : NULL;
    /* Nothing moves while constants are still looked up. */
    ARRAY_EACH(constant, &pools->constants) {
        if (constant->type == stack && is_garbled(check, constant))
            constant->type = NULL;
    }
    size_t kept = 0;
    ARRAY_EACH(constant, &pools->constants) {
        if (constant->type)
            pools->constants.items[kept++] = *constant;
    }
    pools->constants.count = kept;
    table_clear(&pools->table);
    jfr_pools_index(pools, 0);
}
