/* Shares of columns. */
#include "libtrace/stages/downsample/values.h"

static double share_of(const struct map *totals, uint64_t event, uint64_t weight)
{
    return (double)weight / (double)MAX(map_get(totals, event, 0), 1);
}

static uint16_t account_of(uint64_t event)
{
    return (uint16_t)hash_pair(event, 1);
}

bool values_add(struct map *sums, const tbt_batch *batch, const struct sample *row)
{
    for (uint32_t i = 0; i <= row->counters.length; i++) {
        struct counter value = row_value(batch, row, i);
        struct map_entry *sum = map_entry(sums, value.event, 0);
        if (!sum)
            return false;
        sum->value += value.weight;
    }
    return true;
}

double values_mass(const struct map *totals, const tbt_batch *batch, const struct sample *row)
{
    double mass = 0;
    for (uint32_t i = 0; i <= row->counters.length; i++) {
        struct counter value = row_value(batch, row, i);
        mass += share_of(totals, value.event, value.weight);
    }
    return mass;
}

double values_owed(const struct balance *balance, const struct map *totals, const struct map *sums,
                   struct span features)
{
    double owed = 0;
    ARRAY_EACH(sum, &sums->entries)
        owed += share_of(totals, sum->first, sum->value) *
                (double)balance_owed(balance, features, account_of(sum->first));
    return owed;
}

void values_owe(struct balance *balance, const struct map *totals, const tbt_batch *batch,
                const struct sample *row, struct span features, double scale)
{
    for (uint32_t i = 0; i <= row->counters.length; i++) {
        struct counter value = row_value(batch, row, i);
        balance_owe(balance, features, account_of(value.event),
                    (float)(share_of(totals, value.event, value.weight) * scale));
    }
}

void values_replace(const struct map *sums, tbt_batch *batch, struct sample *row)
{
    row->counters = (struct span){0};
    ARRAY_EACH(sum, &sums->entries) {
        if (sum->first == row->event)
            row->weight = sum->value;
        else
            batch_add_counter(batch, row, (struct counter){sum->value, (uint32_t)sum->first});
    }
}
