/* The constants of a chunk, which its checkpoints hold in a pool for each type. */
#ifndef FORMATS_JFR_STRUCTURE_POOLS_H
#define FORMATS_JFR_STRUCTURE_POOLS_H

#include "formats/jfr/structure/values.h"

struct jfr_constant {
    const struct jfr_type *type;
    uint64_t key;
    struct bytes value; /* borrowed */
    uint64_t memo;      /* for the owner of the pools; 0 at first */
};

/* A zeroed one is empty. */
struct jfr_pools {
    ARRAY(struct jfr_constant) constants; /* in the order of the file */
    struct table table;
    bool has_empty_pool; /* on which the JDK's parser throws */
    bool failed;         /* for lack of memory */
};

void jfr_pools_release(struct jfr_pools *pools);
void jfr_pools_clear(struct jfr_pools *pools);

struct jfr_checkpoint {
    uint64_t distance; /* to the one before it: negative, or 0 */
    uint64_t pool_count;
};

/* Takes what a checkpoint has between its type and its pools. */
struct jfr_checkpoint jfr_take_checkpoint_head(struct cursor *cursor);

/* Each adds the constants that are whole, and is false if the rest is not. The second takes all
 * pools of a checkpoint, which must end with the cursor. `pools` may be NULL. */
bool jfr_take_pool(struct jfr_pools *pools, const struct jfr_schema *schema, struct cursor *cursor);
bool jfr_take_checkpoint(struct jfr_pools *pools, const struct jfr_schema *schema,
                         struct cursor *cursor);

/* Makes the constants from `first` on findable. Of those with one key the first counts. */
void jfr_pools_index(struct jfr_pools *pools, size_t first);

static inline uint64_t jfr_constant_hash(const struct jfr_type *type, uint64_t key)
{
    return hash_pair(key, type->id);
}

/* NULL if there is none. */
static inline struct jfr_constant *jfr_constant_of(const struct jfr_pools *pools,
                                                   const struct jfr_type *type, uint64_t key)
{
    if (!type || !pools->constants.items)
        return NULL;
    uint64_t hash = jfr_constant_hash(type, key);
    TABLE_EACH_MATCH(id, &pools->table, hash) {
        struct jfr_constant *constant = &pools->constants.items[id - 1];
        if (constant->key == key && constant->type == type)
            return constant;
    }
    return NULL;
}

/* Appends what a chunk's only checkpoint has between its size and its pools. */
void jfr_put_checkpoint_head(struct buffer *body, uint64_t ticks, size_t pool_count);

/* Appends one checkpoint with all constants, or only with those that have a memo. `shift` is added
 * to the ids of the types. */
void jfr_put_checkpoint(struct buffer *out, const struct jfr_pools *pools, bool only_with_memo,
                        uint64_t ticks, uint64_t shift);

#endif
