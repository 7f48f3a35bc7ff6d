/* Printing weights, and bringing them to one scale. */
#include "libtrace/model/weight.h"

#include "libtrace/base/map.h"
#include "libtrace/base/report.h"

static uint64_t power_of_ten(uint32_t exponent)
{
    uint64_t power = 1;
    while (exponent--)
        power *= 10;
    return power;
}

bool weights_are_plain(const struct catalog *catalog)
{
    ARRAY_EACH(event, &catalog->events) {
        if (event->decimals || event->flags & EVENT_SIGNED)
            return false;
    }
    return true;
}

void weight_put(struct buffer *out, struct notation notation, uint64_t weight)
{
    if (weight_is_negative(notation, weight))
        buffer_put_u8(out, '-');
    buffer_put_fixed(out, weight_magnitude(notation, weight), power_of_ten(notation.decimals));
}

void weight_report(tbt_report *parent, const char *key, struct notation notation, uint64_t weight)
{
    if (weight_is_negative(notation, weight))
        report_negative(parent, key, weight_magnitude(notation, weight));
    else
        report_integer(parent, key, weight);
}

/* The map holds, for each name, the most decimals under 0 and whether any is signed under 1. */
static bool find_widest(struct map *widest, const struct catalog *catalog)
{
    ARRAY_EACH(event, &catalog->events) {
        if ((event->decimals > map_get(widest, event->name, 0) &&
             !map_set(widest, event->name, 0, event->decimals)) ||
            (event->flags & EVENT_SIGNED && !map_set(widest, event->name, 1, EVENT_SIGNED)))
            return false;
    }
    return true;
}

bool weight_scales_unify(struct weight_scales *scales, struct catalog *catalog)
{
    struct map widest = {0};
    bool has_memory =
        find_widest(&widest, catalog) &&
        (!widest.entries.count || ARRAY_EXTEND_TO(&scales->of, catalog->events.count));
    for (uint32_t id = 0; has_memory && id < scales->of.count; id++) {
        struct event *event = catalog_event(catalog, id);
        uint32_t decimals = (uint32_t)map_get(&widest, event->name, 0);
        scales->of.items[id] = power_of_ten(decimals - event->decimals);
        event->weighing.each *= scales->of.items[id];
        event->period *= scales->of.items[id];
        event->decimals = decimals;
        event->flags |= (uint32_t)map_get(&widest, event->name, 1);
    }
    map_release(&widest);
    return has_memory;
}

static bool rescale(const struct weight_scales *scales, const tbt_batch *batch, uint32_t event,
                    uint64_t *weight)
{
    struct notation notation = event_notation(catalog_event(batch->session->catalog, event));
    uint64_t scale = scales->of.items[event];
    bool fits = scale == 1 || weight_magnitude(notation, *weight) <= INT64_MAX / scale;
    *weight *= scale;
    return fits;
}

bool weight_scales_apply(const struct weight_scales *scales, tbt_batch *batch)
{
    if (scales->of.count == 0)
        return true;
    bool fit = true;
    ARRAY_EACH(row, &batch->samples)
        fit &= rescale(scales, batch, row->event, &row->weight);
    ARRAY_EACH(counter, &batch->counters)
        fit &= rescale(scales, batch, counter->event, &counter->weight);
    return fit;
}

void weight_put_time(struct buffer *out, double nanoseconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    for (; nanoseconds >= 1000 && unit + 1 < COUNT_OF(units); unit++)
        nanoseconds /= 1000;
    buffer_printf(out, nanoseconds < 1000 ? "%.4g %s" : "%.0f %s", nanoseconds, units[unit]);
}
