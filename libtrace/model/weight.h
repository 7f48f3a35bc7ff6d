/* Weights that are signed, or have decimals. Either is a property of the event, so sums stay plain
 * additions, and only comparing and printing need to know. */
#ifndef LIBTRACE_MODEL_WEIGHT_H
#define LIBTRACE_MODEL_WEIGHT_H

#include "libtrace/model/batch.h"

struct notation {
    bool is_signed;
    uint32_t decimals;
};

static inline struct notation event_notation(const struct event *event)
{
    return (struct notation){event->flags & EVENT_SIGNED, event->decimals};
}

static inline bool weight_is_negative(struct notation notation, uint64_t weight)
{
    return notation.is_signed && weight > INT64_MAX;
}

static inline uint64_t weight_magnitude(struct notation notation, uint64_t weight)
{
    return weight_is_negative(notation, weight) ? 0 - weight : weight;
}

/* Whether no event at all is signed or has decimals. */
bool weights_are_plain(const struct catalog *catalog);

/* Appends the exact value, such as -12.5, without needless zeros. */
void weight_put(struct buffer *out, struct notation notation, uint64_t weight);

/* Reports the weight as an integer, which still counts in the event's decimals. */
void weight_report(tbt_report *parent, const char *key, struct notation notation, uint64_t weight);

/* By event: what its weights are to be multiplied with. Empty where no event needs that. */
struct weight_scales {
    ARRAY(uint64_t) of;
};

/* Gives all events of one name one notation, so that their weights can be added. False when out of
 * memory. */
bool weight_scales_unify(struct weight_scales *scales, struct catalog *catalog);

/* False if a weight no longer fits in 64 bits. */
bool weight_scales_apply(const struct weight_scales *scales, tbt_batch *batch);

/* For people to read: four digits, in a unit that suits them. */
void weight_put_time(struct buffer *out, double nanoseconds);

#endif
