/* Finds repeated records. Remembering one only appends a word. Searching costs more, so in a large
 * file it is done where the order of times breaks, and otherwise only now and then. */
#include "formats/perf/repair/repeats.h"

enum {
    DIGEST_BITS = 24,
    /* Effort counts the ascents that were searched. */
    FREE_EFFORT = 1 << 16,
    RECORDS_FOR_EFFORT = 64,
    EFFORT_AT_BREAKS = 4, /* for each record */
};

#define LONGEST_ASCENT ((UINT64_C(1) << (64 - DIGEST_BITS)) - 1)

void repeats_release(struct repeats *repeats)
{
    buffer_release(&repeats->previous);
    ARRAY_RELEASE(&repeats->marks);
    ARRAY_RELEASE(&repeats->ascents);
}

/* What perf makes up itself has the time 0, or one of the dummy times at the top of the range. */
static inline bool has_real_time(const struct perf_record *record)
{
    return record->time > 0 && record->time <= INT64_MAX;
}

static inline uint64_t mark_of(const struct perf_record *record, uint64_t start_time)
{
    const struct perf_sample *sample = &record->sample;
    uint64_t content = record->type == TYPE_SAMPLE
                           ? sample->ip + ((uint64_t)sample->tid << 32) + record->length +
                                 ((sample->id + sample->identifier + sample->cpu) << 20)
                           : hash_bytes(record->type, record->whole);
    return (record->time - start_time) << DIGEST_BITS |
           content * 0x9e3779b97f4a7c15U >> (64 - DIGEST_BITS);
}

static uint64_t mark_at(const struct repeats *repeats, uint64_t number)
{
    return repeats->marks.items[number % REMEMBERED_RECORDS];
}

/* Gives the number of the mark after the record's own, or 0 if it has none. */
static uint64_t search_ascent(const struct repeats *repeats, const struct ascent *ascent,
                              uint64_t end, const struct perf_record *record)
{
    if (record->time - ascent->start_time > LONGEST_ASCENT)
        return 0;
    uint64_t wanted = mark_of(record, ascent->start_time);
    uint64_t low = MAX(ascent->first, repeats->mark_count - repeats->marks.count);
    for (uint64_t high = end; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if (mark_at(repeats, middle) >> DIGEST_BITS < wanted >> DIGEST_BITS)
            low = middle + 1;
        else
            high = middle;
    }
    enum {
        MOST_AT_ONE_TIME = 64
    };
    for (end = MIN(end, low + MOST_AT_ONE_TIME);
         low < end && mark_at(repeats, low) >> DIGEST_BITS == wanted >> DIGEST_BITS; low++) {
        if (mark_at(repeats, low) == wanted)
            return low + 1;
    }
    return 0;
}

static uint64_t search(struct repeats *repeats, const struct perf_record *record)
{
    uint64_t end = repeats->mark_count;
    for (size_t back = 1; back <= repeats->ascents.count; back++) {
        const struct ascent *ascent =
            &repeats->ascents.items[(repeats->ascent_count - back) % REMEMBERED_ASCENTS];
        uint64_t found = search_ascent(repeats, ascent, end, record);
        repeats->effort++;
        if (found || ascent->latest_before < record->time)
            return found;
        end = ascent->first;
    }
    return 0;
}

/* Whether the next sample with another time has been seen too, and after this one. */
static bool is_confirmed(struct repeats *repeats, const struct perf_layout *layout,
                         const struct perf_record *record, struct bytes following, uint64_t found)
{
    enum {
        MOST_SKIPPED = 8
    };
    struct perf_record next;
    for (int skipped = 0; skipped < MOST_SKIPPED; skipped++) {
        enum verdict verdict = record_parse(layout, following, &next);
        if (verdict != VERDICT_VALID)
            return verdict == VERDICT_INVALID || repeats->surplus > 0;
        if (next.type == TYPE_SAMPLE && next.time != record->time)
            return search(repeats, &next) > found;
        following = bytes_after(following, next.length);
    }
    return false;
}

static bool is_repeat(struct repeats *repeats, const struct perf_layout *layout,
                      const struct perf_record *record, struct bytes following)
{
    bool is_expected = repeats->awaited || repeats->follows_hole;
    /* Parts that were merged again each state their mappings, so only samples begin a repeat. */
    if (record->type != TYPE_SAMPLE && !is_expected)
        return false;
    /* After the last record that came whole, an equal one is merely equal. */
    if (repeats->awaited == repeats->mark_count && !repeats->follows_hole)
        return false;
    uint64_t found = search(repeats, record);
    if (!found && repeats->has_seam && repeats->awaited + 1 == repeats->mark_count)
        found = repeats->mark_count;
    if (!found || !(is_expected || repeats->surplus == record->length ||
                    is_confirmed(repeats, layout, record, following, found)))
        return false;
    if (!repeats->awaited)
        repeats->has_seam = !repeats->follows_hole;
    /* Of equal records, the search finds only the first. */
    repeats->awaited = MAX(found, repeats->follows_hole ? 0 : repeats->awaited + 1);
    repeats->follows_hole = false;
    return true;
}

static void begin_ascent(struct repeats *repeats, uint64_t time)
{
    repeats->latest_before = MAX(repeats->latest_before, repeats->previous_time);
    repeats->start_time = time;
    repeats->failed |=
        !ARRAY_EXTEND_TO(&repeats->ascents, MIN(repeats->ascent_count + 1, REMEMBERED_ASCENTS));
    if (!repeats->failed)
        repeats->ascents.items[repeats->ascent_count++ % REMEMBERED_ASCENTS] =
            (struct ascent){repeats->mark_count, time, repeats->latest_before};
}

static inline void remember(struct repeats *repeats, const struct perf_record *record)
{
    if (record->time < repeats->previous_time || repeats->mark_count == 0 ||
        record->time - repeats->start_time > LONGEST_ASCENT)
        begin_ascent(repeats, record->time);
    uint64_t mark = mark_of(record, repeats->start_time);
    if (repeats->mark_count >= REMEMBERED_RECORDS)
        repeats->marks.items[repeats->mark_count++ % REMEMBERED_RECORDS] = mark;
    else if (ARRAY_PUSH(&repeats->marks, mark))
        repeats->mark_count++;
    else
        repeats->failed = true;
    repeats->previous_time = record->time;
}

static inline bool is_worth_a_search(const struct repeats *repeats, uint64_t time)
{
    if (time > repeats->previous_time && time > repeats->latest_before)
        return repeats->awaited != 0;
    if (repeats->awaited || repeats->follows_hole ||
        repeats->effort < FREE_EFFORT + repeats->mark_count / RECORDS_FOR_EFFORT)
        return true;
    return (time < repeats->previous_time || repeats->surplus) &&
           repeats->effort < FREE_EFFORT + repeats->mark_count * EFFORT_AT_BREAKS;
}

/* A repeated stretch as long as one sample leaves the start of the next record, joined to the end
 * of the previous. Only a header that has just so many bytes too few makes that certain. */
static bool is_splice(struct repeats *repeats, struct bytes record, struct bytes following)
{
    struct bytes previous = buffer_bytes(&repeats->previous);
    size_t shared = 0;
    while (shared < MIN(record.length, following.length) &&
           record.data[shared] == following.data[shared])
        shared++;
    if (previous.length == record.length &&
        bytes_equal(bytes_after(record, shared), bytes_after(previous, shared))) {
        repeats->surplus = 0;
        return true;
    }
    repeats->previous.length = 0;
    buffer_put(&repeats->previous, record);
    repeats->failed |= repeats->previous.failed;
    return false;
}

bool repeats_judge(struct repeats *repeats, const struct perf_layout *layout,
                   const struct perf_record *record, const struct bytes *following)
{
    if (repeats->failed)
        return false;
    /* Snapshots of a buffer that is written backwards overlap by design. */
    if (!has_real_time(record) || record->event->attr.flags & ATTR_WRITE_BACKWARD)
        return repeats->awaited && record->type == TYPE_FINISHED_ROUND &&
               repeats->awaited < repeats->mark_count;
    if (repeats->surplus == record->length && is_splice(repeats, record->whole, *following))
        return true;
    if (is_worth_a_search(repeats, record->time) && is_repeat(repeats, layout, record, *following))
        return true;
    repeats->awaited = 0;
    repeats->follows_hole = repeats->has_seam = false;
    remember(repeats, record);
    return false;
}
