/* Judges the counters of a group's sample by those before and after it.
 *
 * A sample from the past shows at once. One from the future looks like the end of a pause, and if
 * it were kept, all that it has overtaken would seem to be from the past. So after a leap, the
 * samples that follow are asked which is the smaller loss. */
#include "formats/perf/repair/counters.h"

#include "formats/perf/structure/sample.h"

enum {
    LEAP = 4,                   /* times the usual gain */
    NEAREST_WITNESSES = 3,      /* enough to expose a lone sample */
    FREE_SEARCH = 64 * MIB,     /* beyond it, searching may take as long as reading */
    IMPOSSIBLE_GROWTH = 12,     /* as a shift of the value so far */
    MOST_IN_A_NANOSECOND = 256, /* more than any hardware counts */
};

struct group_reading {
    const struct perf_layout *layout;
    const struct perf_record *record;
    struct read_value first;
    struct counter_state *state; /* of the first counter */
};

void counter_order_release(struct counter_order *order)
{
    map_release(&order->numbers);
    ARRAY_RELEASE(&order->states);
}

static bool value_at(const struct perf_layout *layout, const struct perf_record *record,
                     size_t index, struct read_value *value)
{
    return read_value_at(&record->event->attr, record->sample.read, layout->order, index, value);
}

/* Until the next call for a new counter; NULL when out of memory. */
static struct counter_state *state_of(struct counter_order *order, const struct perf_record *record,
                                      uint64_t id)
{
    struct map_entry *number =
        running_counter(&order->numbers, &record->event->attr, id, record->sample.tid);
    if (number && !number->value && ARRAY_PUSH(&order->states, (struct counter_state){0}))
        number->value = order->states.count;
    order->failed |= !number || !number->value;
    return order->failed ? NULL : &order->states.items[number->value - 1];
}

static bool has_known_ids(const struct perf_layout *layout, const struct perf_record *record)
{
    uint64_t own = record->sample.id ? record->sample.id : record->sample.identifier;
    bool has_own = own == 0 || layout->events.count == 1;
    struct read_value value;
    for (size_t i = 0; value_at(layout, record, i, &value); i++) {
        if (!layout_find(layout, value.id))
            return false;
        has_own |= value.id == own;
    }
    return has_own;
}

static bool is_of_same_group(const struct group_reading *group, const struct perf_record *other)
{
    struct read_value first;
    return other->type == TYPE_SAMPLE && value_at(group->layout, other, 0, &first) &&
           first.id == group->first.id &&
           (!(other->event->attr.flags & ATTR_INHERIT) ||
            other->sample.tid == group->record->sample.tid);
}

/* Whether the other sample belongs between the last that was kept and this one. */
static bool is_overtaken(const struct group_reading *group, const struct perf_record *other)
{
    struct read_value own;
    struct read_value value;
    bool is_earlier = other->time < group->record->time;
    for (size_t i = 0; value_at(group->layout, other, i, &value) &&
                       value_at(group->layout, group->record, i, &own);
         i++) {
        if (i == 0 && value.value < group->state->value)
            return false;
        is_earlier |= value.value < own.value;
    }
    return is_earlier && other->time >= group->state->time;
}

/* How many samples, from this one on, stand before a greater number that they have overtaken. */
static uint64_t count_displaced(struct counter_order *order, const struct group_reading *group,
                                struct bytes following, uint64_t most_witnesses)
{
    uint64_t ahead = 1;
    uint64_t overtaken = 0;
    following = bytes_head(following, COUNTERS_LOOK_AHEAD);
    for (uint64_t witnesses = 0; following.length && witnesses < most_witnesses &&
                                 order->bytes_searched < FREE_SEARCH + order->bytes_judged;) {
        struct perf_record other;
        bool is_valid = record_parse(group->layout, following, &other) == VERDICT_VALID &&
                        record_is_convincing(&other);
        size_t step = is_valid ? other.length : 1;
        following = bytes_after(following, step);
        order->bytes_searched += step;
        if (!is_valid || !is_of_same_group(group, &other))
            continue;
        witnesses++;
        if (is_overtaken(group, &other))
            overtaken++;
        else if (overtaken == 0)
            ahead++;
        if (overtaken > ahead)
            return ahead;
    }
    return 0;
}

static bool is_impossible_gain(const struct group_reading *group, uint64_t from, uint64_t gain)
{
    if (group->state->time == 0)
        return gain > INT64_MAX >> 7;
    return gain > UINT32_MAX && gain >> IMPOSSIBLE_GROWTH > MAX(from, group->state->value) &&
           gain / MOST_IN_A_NANOSECOND > group->record->time - group->state->time;
}

/* The states of all the group's counters must exist. */
static enum counter_verdict judge_gains(struct counter_order *order,
                                        const struct group_reading *group, struct bytes following)
{
    const struct perf_record *record = group->record;
    struct counter_state *state = group->state;
    enum counter_verdict verdict = COUNTERS_GOOD;
    bool leaps = (record->time - state->time) / LEAP > state->interval;
    struct read_value value;
    for (size_t i = 0; value_at(group->layout, record, i, &value); i++) {
        const struct counter_state *member = state_of(order, record, value.id);
        if (value.value < member->value)
            verdict = COUNTERS_FELL;
        else if (is_impossible_gain(group, member->value, value.value - member->value))
            return COUNTERS_IMPOSSIBLE;
        else
            leaps |= value.value - member->value > member->gain;
    }
    uint64_t usual = state->gain ? state->gain : record->sample.period;
    if ((group->first.value - state->value) / LEAP > usual)
        state->displaced = count_displaced(order, group, following, UINT64_MAX);
    else if (leaps)
        state->displaced = count_displaced(order, group, following, NEAREST_WITNESSES) == 1;
    return verdict;
}

static void advance(struct counter_order *order, const struct group_reading *group, bool restarts)
{
    struct read_value value;
    for (size_t i = 0; value_at(group->layout, group->record, i, &value); i++) {
        struct counter_state *state = state_of(order, group->record, value.id);
        state->value = restarts ? 0 : state->value;
        uint64_t gain = value.value - MIN(value.value, state->value);
        state->gain = i == 0 ? MIN(gain, MAX(state->gain, group->record->sample.period) * LEAP)
                             : MAX(state->gain, gain);
        state->value += gain;
    }
    group->state->interval = group->state->time ? group->record->time - group->state->time : 0;
    group->state->time = group->record->time;
}

/* Whether the counters have begun again from 0, as inherited ones do with a thread that has the id
 * of an earlier one. A damaged value differs in that the next goes on from the one before it. */
static bool has_restarted(const struct group_reading *group, struct bytes following)
{
    if (group->record->time <= group->state->time || group->first.value >= group->state->value ||
        group->first.value / 2 >= group->record->sample.period)
        return false;
    struct perf_record next;
    for (following = bytes_head(following, LARGEST_RECORD);
         record_parse(group->layout, following, &next) == VERDICT_VALID;
         following = bytes_after(following, next.length)) {
        struct read_value first;
        if (is_of_same_group(group, &next) && value_at(group->layout, &next, 0, &first))
            return first.value <= group->state->value + group->record->sample.period;
    }
    return true;
}

enum counter_verdict counters_judge(struct counter_order *order, const struct perf_layout *layout,
                                    const struct perf_record *record, struct bytes following)
{
    struct group_reading group = {.layout = layout, .record = record};
    if (!value_at(layout, record, 0, &group.first) ||
        record->event->attr.flags & ATTR_WRITE_BACKWARD)
        return COUNTERS_GOOD;
    if (!has_known_ids(layout, record))
        return COUNTERS_IMPOSSIBLE;
    struct read_value value;
    for (size_t i = 1; value_at(layout, record, i, &value); i++)
        state_of(order, record, value.id);
    group.state = state_of(order, record, group.first.id);
    if (!group.state)
        return COUNTERS_GOOD;
    order->bytes_judged += record->length;

    bool restarts = has_restarted(&group, following);
    bool is_past = record->time < group.state->time || group.first.value < group.state->value;
    enum counter_verdict verdict =
        restarts && !(record->event->attr.flags & ATTR_INHERIT) ? COUNTERS_FELL : COUNTERS_GOOD;
    if (!is_past && !group.state->displaced)
        verdict = judge_gains(order, &group, following);
    if (group.state->displaced || (is_past && !restarts)) {
        group.state->displaced -= group.state->displaced > 0;
        return COUNTERS_OUT_OF_ORDER;
    }
    if (verdict != COUNTERS_IMPOSSIBLE)
        advance(order, &group, restarts);
    return verdict;
}
