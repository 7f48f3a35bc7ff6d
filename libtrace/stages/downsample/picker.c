/* Rows are sorted by their innermost frame and cut into strata of equal weight. One row of each
 * stratum takes the weight of all. A function is a stretch of that order, so its own weight can be
 * wrong only in the two strata at its ends; the balance looks after its callers. */
#include "libtrace/stages/downsample/picker.h"

#include "libtrace/stages/downsample/gains.h"
#include "libtrace/stages/downsample/values.h"

enum {
    /* So many rows of a stratum are drawn in proportion to their weight, and the balance chooses.
     */
    CANDIDATES = 6,
    /* What is owed is spread over several columns, and must still outweigh chance. */
    COLUMN_EMPHASIS = 16,
    OFFSET_BITS = 32,
    SPACE_BITS = 23,
    MOST_STEP_ROUNDS = 32,
    LOOKAHEAD = 16,
};

struct pooled_row {
    uint64_t weight;
    uint64_t count; /* 0 for a heavy row, once it has been kept */
    struct sample *sample;
    tbt_batch *batch;
    struct span features;
    uint32_t function; /* string */
    bool has_absorbed;
};

void pool_shrink(struct pool *pool)
{
    ARRAY_RELEASE(&pool->rows);
    ARRAY_RELEASE(&pool->masses);
    ranking_release(&pool->ranking);
}

void pool_release(struct pool *pool)
{
    pool_shrink(pool);
    map_release(&pool->gains);
    map_release(&pool->totals);
}

void picker_release(struct picker *picker)
{
    balance_release(&picker->balance);
    map_release(&picker->counted);
}

bool picker_begin_batch(struct picker *picker, tbt_batch *batch, const uint32_t *functions)
{
    picker->batch = batch;
    picker->functions = functions;
    return balance_begin_batch(&picker->balance, batch, functions);
}

/* A profile has summed up its samples already, and has few rows for each function. They go by
 * function and then by its nearest callers, so that a row's heir is much like it. */
static uint64_t rank_by_functions(const struct picker *picker, uint32_t node)
{
    static const unsigned widths[] = {22, 14, 14, 14};
    uint64_t key = 0;
    for (size_t i = 0; i < COUNT_OF(widths); i++, node = batch_caller_of(picker->batch, node)) {
        uint32_t function = picker->functions[picker->batch->nodes.items[node].frame];
        key = key << widths[i] | (function & ((1U << widths[i]) - 1));
    }
    return key;
}

bool picker_admit(struct picker *picker, struct pool *pool, struct sample *sample)
{
    tbt_batch *batch = picker->batch;
    const struct frame *leaf = batch_frame_of(batch, sample->stack);
    struct location location = balance_locate(batch, leaf, sample->pid);
    uint64_t space = hash_pair(location.space, location.offset >> OFFSET_BITS) >> (64 - SPACE_BITS);
    struct pooled_row row = {
        .weight = sample->weight,
        .count = sample->count,
        .sample = sample,
        .batch = batch,
        .function = picker->functions[batch->nodes.items[sample->stack].frame],
        .has_absorbed = sample->absorbed > 0,
    };
    uint64_t key = sample->time == ABSENT && row.function
                       ? rank_by_functions(picker, sample->stack)
                       : space << OFFSET_BITS | (uint32_t)location.offset;
    pool->has_counters |= sample->counters.length > 0;
    pool->samples += sample->count;
    pool->weight += sample->weight;
    pool->heaviest = MAX(pool->heaviest, sample->weight);
    sample->count = 0;
    return balance_describe(&picker->balance, batch, sample, location, &row.features) &&
           ranking_add(&pool->ranking, key, pool->rows.count) && ARRAY_PUSH(&pool->rows, row);
}

/* From 0 up to 1. */
static double draw(struct picker *picker)
{
    picker->random += 0x9e3779b97f4a7c15U;
    return (double)(hash_pair(picker->random, 0) >> 11) * 0x1p-53;
}

/* With these masses, a stratum holds little of every column, and a row that is heavy in any one of
 * them stays as it is. */
static bool weigh_columns(struct pool *pool)
{
    map_clear(&pool->totals);
    ARRAY_EACH(row, &pool->rows) {
        if (!values_add(&pool->totals, row->batch, row->sample))
            return false;
    }
    ARRAY_EACH(row, &pool->rows) {
        double mass = values_mass(&pool->totals, row->batch, row->sample);
        pool->mass += mass;
        if (!ARRAY_PUSH(&pool->masses, mass))
            return false;
    }
    return true;
}

/* What a row is picked in proportion to. */
static double mass_of(const struct pool *pool, const struct pooled_row *row)
{
    if (pool->mass > 0)
        return pool->masses.items[row - pool->rows.items];
    return (double)(pool->weight ? row->weight : row->count);
}

static double mass_of_pool(const struct pool *pool)
{
    return pool->mass > 0 ? pool->mass : (double)(pool->weight ? pool->weight : pool->samples);
}

/* The mass that a kept sample should have, given that those which have more stay as they are. */
static double find_step(const struct pool *pool, uint64_t wanted)
{
    double step = mass_of_pool(pool) / (double)wanted;
    for (size_t round = 0; round < MOST_STEP_ROUNDS; round++) {
        double mass = 0;
        double picks = (double)wanted;
        ARRAY_EACH(row, &pool->rows) {
            if (mass_of(pool, row) >= step * (double)row->count)
                picks -= (double)row->count;
            else
                mass += mass_of(pool, row);
        }
        if (picks < 1 || mass <= 0 || mass / picks > step * 0.999)
            break;
        step = mass / picks;
    }
    return step;
}

static void absorb(struct sample *sample, uint64_t samples)
{
    uint64_t absorbed = MIN(samples, (uint64_t)MOST_ABSORBED) + sample->absorbed;
    sample->absorbed = MIN(absorbed, (uint64_t)MOST_ABSORBED) & MOST_ABSORBED;
}

/* A row of a whole step or more keeps its weight, and leaves the ranking. Gives the samples kept.
 */
static uint64_t keep_heavy_rows(struct pool *pool, double step, double *light_mass)
{
    uint64_t kept = 0;
    double due = 0.5;
    *light_mass = 0;
    ARRAY_EACH(row, &pool->rows) {
        double mass = mass_of(pool, row);
        if (mass < step) {
            *light_mass += mass;
            continue;
        }
        due += MIN(mass / step, (double)row->count);
        uint64_t count = due >= (double)row->count ? row->count : (uint64_t)MAX(due, 1.0);
        due -= (double)count;
        row->sample->count = count;
        absorb(row->sample, row->count - count);
        row->count = 0;
        kept += count;
    }
    size_t light = 0;
    ARRAY_EACH(rank, &pool->ranking.of) {
        if (pool->rows.items[rank->item].count)
            pool->ranking.of.items[light++] = *rank;
    }
    pool->ranking.of.count = light;
    return kept;
}

/* Some consecutive ranks. */
struct stratum {
    size_t first;
    size_t end;
    double mass;
};

static struct pooled_row *row_at(const struct pool *pool, size_t rank)
{
    return &pool->rows.items[pool->ranking.of.items[rank].item];
}

static struct pooled_row *choose(struct picker *picker, const struct pool *pool,
                                 struct stratum stratum)
{
    double spacing = stratum.mass / CANDIDATES;
    double point = draw(picker) * spacing;
    struct pooled_row *best = NULL;
    double best_claim = 0;
    for (size_t rank = stratum.first; rank < stratum.end; rank++) {
        struct pooled_row *row = row_at(pool, rank);
        double mass = mass_of(pool, row);
        point -= mass;
        if (point >= 0)
            continue;
        while (point < 0)
            point += spacing;
        /* Where little is owed, the heavier row has the better chance. */
        double owed = pool->mass > 0 ? values_owed(&picker->balance, &pool->totals,
                                                   &picker->counted, row->features) *
                                           COLUMN_EMPHASIS / stratum.mass
                                     : (double)balance_owed(&picker->balance, row->features, 0);
        double claim = owed + mass / stratum.mass + draw(picker);
        if (!best || claim > best_claim) {
            best = row;
            best_claim = claim;
        }
    }
    return best ? best : row_at(pool, stratum.first);
}

static bool sum_values(struct picker *picker, const struct pool *pool, struct stratum stratum)
{
    map_clear(&picker->counted);
    for (size_t rank = stratum.first; rank < stratum.end; rank++) {
        if (!values_add(&picker->counted, row_at(pool, rank)->batch, row_at(pool, rank)->sample))
            return false;
    }
    return true;
}

static void bequeath_values(struct picker *picker, const struct pool *pool, struct stratum stratum,
                            const struct pooled_row *heir, double step)
{
    for (size_t rank = stratum.first; rank < stratum.end; rank++) {
        const struct pooled_row *row = row_at(pool, rank);
        values_owe(&picker->balance, &pool->totals, row->batch, row->sample, row->features,
                   1 / step);
    }
    values_replace(&picker->counted, heir->batch, heir->sample);
    values_owe(&picker->balance, &pool->totals, heir->batch, heir->sample, heir->features,
               -1 / step);
}

/* Afterwards each row's weight is what it has gained, modulo 2^64. */
static bool settle(struct picker *picker, struct pool *pool, struct stratum stratum, double step)
{
    if (pool->has_counters && !sum_values(picker, pool, stratum))
        return false;
    struct pooled_row *heir = choose(picker, pool, stratum);
    if (pool->has_counters)
        bequeath_values(picker, pool, stratum, heir, step);
    uint64_t weight = 0;
    uint64_t samples = 0;
    for (size_t rank = stratum.first; rank < stratum.end; rank++) {
        struct pooled_row *row = row_at(pool, rank);
        double loss = mass_of(pool, row) - (row == heir ? stratum.mass : 0);
        if (!pool->has_counters)
            balance_owe(&picker->balance, row->features, 0, (float)(loss / step));
        samples +=
            row->count + (row->has_absorbed && row != heir ? (uint64_t)row->sample->absorbed : 0);
        weight += row->weight;
        row->weight = 0 - row->weight;
    }
    heir->weight += weight;
    heir->sample->weight = weight;
    heir->sample->count = 1;
    absorb(heir->sample, samples - 1);
    return true;
}

static uint64_t subject_at(const struct pool *pool, size_t rank)
{
    uint32_t function = row_at(pool, rank)->function;
    return function ? ~(uint64_t)function : pool->ranking.of.items[rank].key;
}

static bool note_gains(struct pool *pool, struct stratum stratum)
{
    uint64_t gain = 0;
    for (size_t rank = stratum.first; rank < stratum.end; rank++) {
        gain += row_at(pool, rank)->weight;
        uint64_t subject = subject_at(pool, rank);
        if (gain == 0 || (rank + 1 < stratum.end && subject_at(pool, rank + 1) == subject))
            continue;
        struct map_entry *entry = map_entry(&pool->gains, subject, 0);
        if (!entry)
            return false;
        entry->value += gain;
        gain = 0;
    }
    return true;
}

/* gcc drops the call of a function that only prefetches, so this one must not be called. */
static inline __attribute__((always_inline)) void fetch_ahead(const struct picker *picker,
                                                              const struct pool *pool, size_t rank)
{
    if (rank + 2 * LOOKAHEAD >= pool->ranking.of.count)
        return;
    __builtin_prefetch(row_at(pool, rank + 2 * LOOKAHEAD));
    __builtin_prefetch(&row_at(pool, rank + 2 * LOOKAHEAD)->features);
    const uint16_t *features =
        picker->balance.features.items + row_at(pool, rank + LOOKAHEAD)->features.offset;
    __builtin_prefetch(features);
    __builtin_prefetch(features + row_at(pool, rank + LOOKAHEAD)->features.length);
}

/* A row belongs to the stratum in which its middle lies, as long as none is left empty. */
static bool pick_light_rows(struct picker *picker, struct pool *pool, double mass, size_t strata)
{
    size_t rows = pool->ranking.of.count;
    double step = mass > 0 ? mass / (double)strata : 1;
    double passed = 0;
    struct stratum stratum = {0};
    for (size_t number = 1; number <= strata; number++) {
        stratum = (struct stratum){stratum.end, stratum.end, 0};
        for (; stratum.end < rows - (strata - number); stratum.end++) {
            fetch_ahead(picker, pool, stratum.end);
            double next = mass_of(pool, row_at(pool, stratum.end));
            if (stratum.end > stratum.first && number < strata &&
                passed + next / 2 > step * (double)number)
                break;
            passed += next;
            stratum.mass += next;
        }
        if (!settle(picker, pool, stratum, step) || !note_gains(pool, stratum))
            return false;
    }
    return true;
}

bool picker_pick(struct picker *picker, struct pool *pool, uint64_t *wanted)
{
    if (pool->has_counters && !weigh_columns(pool))
        return false;
    double light_mass = mass_of_pool(pool);
    bool all_are_light = !pool->has_counters && pool->heaviest < pool->weight / *wanted;
    uint64_t heavy =
        all_are_light ? 0 : keep_heavy_rows(pool, find_step(pool, *wanted), &light_mass);
    size_t strata = MIN(*wanted > heavy ? *wanted - heavy : 1, pool->ranking.of.count);
    *wanted = heavy + strata;
    bool picked = ranking_sort(&pool->ranking) && pick_light_rows(picker, pool, light_mass, strata);
    gains_forget_small(&pool->gains);
    pool->rows.count = pool->masses.count = pool->ranking.of.count = 0;
    pool->mass = 0;
    pool->has_counters = false;
    pool->samples = pool->weight = pool->heaviest = 0;
    return picked;
}
