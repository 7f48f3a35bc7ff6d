/* Sorts a batch by time, and then settles the ties among a timeline's rows. */
#include "libtrace/stages/order/turn.h"

static int compare_ranks(const void *left, const void *right)
{
    const struct rank *one = left;
    const struct rank *other = right;
    return one->key != other->key ? COMPARE(one->key, other->key) : COMPARE(one->item, other->item);
}

/* The ranks are sorted by time, and lose their keys. */
static void settle_ties(struct ranking *ranking, const struct sample *rows)
{
    struct rank *ranks = ranking->of.items;
    for (size_t first = 0, end = 0; first < ranking->of.count; first = end) {
        uint64_t time = ranks[first].key;
        bool is_sorted = true;
        for (; end < ranking->of.count && ranks[end].key == time; end++) {
            ranks[end].key = row_precedence(&rows[ranks[end].item]);
            is_sorted &= end == first || ranks[end - 1].key <= ranks[end].key;
        }
        if (!is_sorted)
            qsort(ranks + first, end - first, sizeof *ranks, compare_ranks);
    }
}

/* The items are samples or records, which both start with their time. */
static bool rank_by_time(struct ranking *ranking, const void *items, size_t count, size_t size)
{
    _Static_assert(offsetof(struct sample, time) == 0 && offsetof(struct record, time) == 0,
                   "the time is read at the start");
    ranking->of.count = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t time;
        memcpy(&time, (const char *)items + i * size, sizeof time);
        if (time != ABSENT && !ranking_add(ranking, time, i))
            return false;
    }
    return ranking_sort(ranking);
}

static bool arrange(const struct ranking *ranking, void *items, size_t *count, size_t size)
{
    struct buffer before = {0};
    buffer_put(&before, bytes_of(items, *count * size));
    bool has_room = !before.failed;
    for (*count = 0; before.data && *count < ranking->of.count; ++*count)
        memcpy((char *)items + *count * size, before.data + ranking->of.items[*count].item * size,
               size);
    buffer_release(&before);
    return has_room;
}

static bool sort_rows(struct ranking *ranking, tbt_batch *batch)
{
    if (!rank_by_time(ranking, batch->samples.items, batch->samples.count, sizeof(struct sample)))
        return false;
    if (batch->flags & BATCH_TIMELINE)
        settle_ties(ranking, batch->samples.items);
    return arrange(ranking, batch->samples.items, &batch->samples.count, sizeof(struct sample));
}

void turns_sort_batch(struct ranking *ranking, tbt_batch *batch)
{
    batch->failed |=
        !sort_rows(ranking, batch) ||
        !rank_by_time(ranking, batch->records.items, batch->records.count, sizeof(struct record)) ||
        !arrange(ranking, batch->records.items, &batch->records.count, sizeof(struct record));
    uint32_t position = 0;
    ARRAY_EACH(record, &batch->records) {
        while (position < batch->samples.count &&
               batch->samples.items[position].time < record->time)
            position++;
        record->position = position;
    }
}
