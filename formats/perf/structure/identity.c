/* A run's id and thinning in perf.data. */
#include "formats/perf/structure/identity.h"

uint64_t identity_derive(const struct perf_layout *layout, const tbt_batch *batch,
                         const struct sample *first)
{
    uint64_t hash = 0;
    ARRAY_EACH(event, &layout->events)
        hash = hash_bytes(hash, event->ids);
    if (!first)
        return hash;
    hash = hash_pair(hash_pair(hash, first->time), (uint64_t)first->pid << 32 | first->tid);
    return hash_pair(hash, batch_frame_of(batch, first->stack)->address);
}

void identity_encode(const struct perf_layout *layout, const struct catalog *catalog,
                     uint64_t run_id, struct buffer *out)
{
    buffer_put_u64(out, run_id);
    ARRAY_EACH(written, &layout->events) {
        const struct event *event = catalog_event(catalog, written->event);
        buffer_put_u64(out, event->period);
        buffer_put_u64(out, event->frequency);
        buffer_put_double(out, event_factor(event));
    }
}

bool identity_apply(struct bytes feature, struct catalog *catalog, uint32_t run_number)
{
    struct run *run = catalog_run(catalog, run_number);
    if (feature.length != WORD + run->events.count * 3 * WORD)
        return false;
    struct cursor cursor = cursor_over(feature, run->order);
    run->id = cursor_u64(&cursor);
    ARRAY_EACH(number, &run->events) {
        struct event *event = catalog_event(catalog, *number);
        event->period = cursor_u64(&cursor);
        event->frequency = cursor_u64(&cursor);
        event_set_earlier_factor(event, cursor_double(&cursor));
    }
    return true;
}
