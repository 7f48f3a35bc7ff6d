/* Each clock keeps its latest ties, in the order of its own values. */
#include "formats/perfetto/reading/clocks.h"

#include "formats/perfetto/structure/fields.h"

enum {
    MOST_SHARED_TIES = 16384,
    MOST_SCOPED_TIES = 8,
    MOST_STEPS = 8,
};

struct clock_tie {
    uint64_t own; /* in nanoseconds, like the next */
    uint64_t other;
    uint32_t other_clock;
};

struct tied_clock {
    uint64_t unit;
    uint64_t now;
    bool is_incremental;
    ARRAY(struct clock_tie) ties;
};

struct clock_reading {
    uint32_t clock;
    uint64_t unit;
    uint64_t value; /* in nanoseconds */
    bool is_incremental;
};

void clocks_release(struct clocks *clocks)
{
    ARRAY_EACH(clock, &clocks->of)
        ARRAY_RELEASE(&clock->ties);
    ARRAY_RELEASE(&clocks->of);
    map_release(&clocks->numbers);
    map_release(&clocks->machines);
}

static bool is_scoped(uint32_t clock)
{
    return clock >= TRACE_CLOCK_FIRST_SCOPED && clock <= TRACE_CLOCK_LAST_SCOPED;
}

static inline uint64_t owner_of(struct clock_scope scope, uint32_t clock)
{
    return (uint64_t)scope.machine << 32 | (is_scoped(clock) ? scope.sequence : 0);
}

static inline struct tied_clock *find(const struct clocks *clocks, struct clock_scope scope,
                                      uint32_t clock)
{
    uint64_t number = map_get(&clocks->numbers, owner_of(scope, clock), clock);
    return number ? &clocks->of.items[number - 1] : NULL;
}

static struct clock_reading reading_of(const struct wire_field *field)
{
    struct clock_reading reading = {.unit = 1};
    WIRE_EACH(part, field->number == SNAPSHOT_READING ? field->bytes : bytes_of(NULL, 0)) {
        if (part->number == READING_CLOCK)
            reading.clock = (uint32_t)part->value;
        else if (part->number == READING_VALUE)
            reading.value = part->value;
        else if (part->number == READING_IS_INCREMENTAL)
            reading.is_incremental = part->value != 0;
        else if (part->number == READING_UNIT)
            reading.unit = MAX(part->value, 1);
    }
    reading.value *= reading.unit;
    return reading;
}

bool clocks_are_settled(const struct clocks *clocks, uint32_t machine)
{
    return map_find(&clocks->machines, machine, 0) != NULL;
}

/* 0 until it is settled. Most traces are of one machine. */
static inline uint32_t settled_clock(const struct clocks *clocks, uint32_t machine)
{
    const struct map_entry *first = clocks->machines.entries.items;
    return (uint32_t)(first && first->first == machine ? first->value
                                                       : map_get(&clocks->machines, machine, 0));
}

uint32_t clocks_trace_clock(const struct clocks *clocks, uint32_t machine)
{
    uint32_t clock = settled_clock(clocks, machine);
    return clock ? clock : TRACE_CLOCK_BOOT;
}

static void settle(struct clocks *clocks, uint32_t machine, uint32_t clock)
{
    if (clock && !is_scoped(clock) && !clocks_are_settled(clocks, machine))
        clocks->failed |= !map_set(&clocks->machines, machine, 0, clock);
}

/* The trace's clock; else one that is tied already; else any that all sequences share. */
static struct clock_reading choose_anchor(const struct clocks *clocks, struct clock_scope scope,
                                          struct bytes snapshot)
{
    struct clock_reading anchor = {0};
    unsigned best = 0;
    WIRE_EACH(field, snapshot) {
        struct clock_reading reading = reading_of(field);
        const struct tied_clock *clock = find(clocks, scope, reading.clock);
        bool is_tied = clock && clock->ties.count;
        unsigned merit = reading.clock == clocks_trace_clock(clocks, scope.machine) ? 4
                         : !is_scoped(reading.clock)                                ? 2 + is_tied
                                                                                    : is_tied;
        if (reading.clock && merit > best) {
            best = merit;
            anchor = reading;
        }
    }
    return anchor;
}

static void tie(struct clocks *clocks, struct clock_scope scope, struct clock_reading reading,
                struct clock_reading anchor)
{
    struct map_entry *number =
        map_entry(&clocks->numbers, owner_of(scope, reading.clock), reading.clock);
    if (!number || (!number->value && !ARRAY_EXTEND_TO(&clocks->of, clocks->of.count + 1))) {
        clocks->failed = true;
        return;
    }
    number->value = number->value ? number->value : clocks->of.count;
    struct tied_clock *clock = &clocks->of.items[number->value - 1];
    clock->unit = reading.unit;
    clock->now = reading.value;
    clock->is_incremental = reading.is_incremental && is_scoped(reading.clock);
    if (!anchor.clock || anchor.clock == reading.clock)
        return;
    while (clock->ties.count && ARRAY_LAST(&clock->ties)->own >= reading.value)
        clock->ties.count--;
    if (clock->ties.count >= (is_scoped(reading.clock) ? MOST_SCOPED_TIES : MOST_SHARED_TIES))
        ARRAY_REMOVE(&clock->ties, 0, clock->ties.count / 2);
    clocks->failed |=
        !ARRAY_PUSH(&clock->ties, (struct clock_tie){reading.value, anchor.value, anchor.clock});
}

void clocks_take_snapshot(struct clocks *clocks, struct clock_scope scope, struct bytes snapshot)
{
    settle(clocks, scope.machine, (uint32_t)wire_find(snapshot, SNAPSHOT_TRACE_CLOCK).value);
    struct clock_reading anchor = choose_anchor(clocks, scope, snapshot);
    if (anchor.clock == TRACE_CLOCK_BOOT)
        settle(clocks, scope.machine, anchor.clock);
    WIRE_EACH(field, snapshot) {
        struct clock_reading reading = reading_of(field);
        if (reading.clock)
            tie(clocks, scope, reading, anchor);
    }
}

bool snapshot_put_shared(struct bytes snapshot, struct buffer *out)
{
    size_t readings = 0;
    WIRE_EACH(field, snapshot) {
        uint32_t clock = reading_of(field).clock;
        readings += clock && !is_scoped(clock);
        if (!is_scoped(clock))
            buffer_put(out, field->whole);
    }
    return readings > 1;
}

uint64_t snapshot_reading(struct bytes snapshot, uint32_t clock)
{
    WIRE_EACH(field, snapshot) {
        if (reading_of(field).clock == clock)
            return reading_of(field).value;
    }
    return 0;
}

bool clocks_is_incremental(const struct clocks *clocks, struct clock_scope scope, uint32_t clock)
{
    const struct tied_clock *found = find(clocks, scope, clock);
    return found && found->is_incremental;
}

static inline const struct clock_tie *tie_before(const struct tied_clock *clock, uint64_t time)
{
    if (ARRAY_LAST(&clock->ties)->own <= time)
        return ARRAY_LAST(&clock->ties);
    size_t earlier = ARRAY_COUNT_WHILE(tie, &clock->ties, tie->own <= time);
    return &clock->ties.items[earlier ? earlier - 1 : 0];
}

static bool counts_from_boot(uint32_t clock)
{
    return clock >= TRACE_CLOCK_MONOTONIC && clock <= TRACE_CLOCK_BOOT;
}

uint64_t clocks_convert(struct clocks *clocks, struct clock_scope scope, uint32_t clock,
                        uint64_t timestamp)
{
    uint32_t goal = settled_clock(clocks, scope.machine);
    for (unsigned step = 0; clock != goal && step < MOST_STEPS; step++) {
        struct tied_clock *from = find(clocks, scope, clock);
        if (!from || !from->ties.count) {
            /* Where nothing has named the trace's clock, the first that is used becomes it. */
            settle(clocks, scope.machine, clock);
            goal = settled_clock(clocks, scope.machine);
            if (clock != goal && clocks->may_guess && counts_from_boot(clock) &&
                counts_from_boot(goal)) {
                clocks->guessed = clock;
                clock = goal;
            }
            break;
        }
        if (step == 0)
            timestamp = from->now = timestamp * from->unit + (from->is_incremental ? from->now : 0);
        const struct clock_tie *tie = tie_before(from, timestamp);
        timestamp += tie->other - tie->own;
        clock = tie->other_clock;
    }
    return clock == goal && timestamp <= INT64_MAX ? timestamp : UINT64_MAX;
}
