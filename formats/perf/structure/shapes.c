/* The shapes of the features, after perf's own readers. */
#include "formats/perf/structure/shapes.h"

#define TRACING_MAGIC "\027\010Dtracing"

enum {
    DEEPEST_SHAPE = 2,
    MOST_CPUS = INT16_MAX,
};

/* In a shape, s is a string, c one that lists CPUs, 4 and 8 are numbers, v is a u32 that must be 1,
 * b is a u32 length and so many bytes, and [...] is a u32 count of what it encloses. */
static const char *const shapes[] = {
    [FEATURE_HOST] = "s",
    [FEATURE_OS_RELEASE] = "s",
    [FEATURE_VERSION] = "s",
    [FEATURE_ARCHITECTURE] = "s",
    [FEATURE_CPU] = "s",
    [FEATURE_CPU_ID] = "s",
    [FEATURE_MEMORY] = "8",
    [FEATURE_COMMAND] = "[s]",
    [FEATURE_CPU_TOPOLOGY] = "[s][s]",
    [FEATURE_NUMA_TOPOLOGY] = "[488c]",
    [FEATURE_PMU_NAMES] = "[4s]",
    [FEATURE_GROUPS] = "[s44]",
    [FEATURE_CACHES] = "v[4444sss]",
    [FEATURE_SAMPLE_TIME] = "88",
    [FEATURE_CLOCK] = "8",
    [FEATURE_DIRECTORY] = "8",
    [FEATURE_BPF_TYPES] = "[4b]",
    [FEATURE_COMPRESSED] = "44444",
    [FEATURE_CPU_CAPABILITIES] = "[ss]",
    [FEATURE_CLOCK_DATA] = "v488",
    [FEATURE_HYBRID_TOPOLOGY] = "[ss]",
    [FEATURE_PMU_CAPABILITIES] = "[[ss]s]",
};

/* Such as "0-3,8", in ascending order. A node without CPUs has an empty one. */
static bool is_cpu_list(struct bytes text)
{
    long previous = -1;
    long number = -1;
    bool in_range = false;
    for (size_t i = 0; text.length && i <= text.length; i++) {
        int character = i < text.length ? text.data[i] : ',';
        if (character >= '0' && character <= '9' && number < MOST_CPUS) {
            number = MAX(number, 0) * 10 + (character - '0');
            continue;
        }
        if (number < previous + !in_range || number >= MOST_CPUS ||
            (character != ',' && (character != '-' || in_range)))
            return false;
        in_range = character == '-';
        previous = number;
        number = -1;
    }
    return true;
}

static void take_item(struct cursor *cursor, char item)
{
    bool is_good = true;
    if (item == 's')
        feature_take_string(cursor);
    else if (item == 'c')
        is_good = is_cpu_list(feature_take_string(cursor));
    else if (item == 'v')
        is_good = cursor_u32(cursor) == 1;
    else
        cursor_skip(cursor, item == 'b' ? cursor_u32(cursor) : (uint32_t)(item - '0'));
    if (!is_good)
        cursor_fail(cursor);
}

static const char *closing_bracket(const char *shape)
{
    for (int depth = 0; (depth += (*shape == '[') - (*shape == ']')) > 0;)
        shape++;
    return shape;
}

static bool take_shape(struct cursor *cursor, const char *shape)
{
    struct {
        const char *start;
        uint32_t rounds;
    } loops[DEEPEST_SHAPE] = {0};
    for (size_t depth = 0; *shape && !cursor->failed; shape++) {
        if (*shape == '[') {
            loops[depth].start = shape;
            loops[depth].rounds = cursor_u32(cursor);
            if (loops[depth].rounds)
                depth++;
            else
                shape = closing_bracket(shape);
        } else if (*shape != ']' || depth == 0) {
            take_item(cursor, *shape);
        } else if (--loops[depth - 1].rounds) {
            shape = loops[depth - 1].start;
        } else {
            depth--;
        }
    }
    return !cursor->failed;
}

static bool is_cpu_count(struct cursor cursor)
{
    uint32_t available = cursor_u32(&cursor);
    return cursor_u32(&cursor) <= available && available < MOST_CPUS && !cursor.failed;
}

/* A version, a block size, and for each node its number, its size and a bitmap. */
static bool is_memory_topology(struct cursor cursor)
{
    bool is_known = cursor_u64(&cursor) == 1;
    cursor_skip(&cursor, WORD);
    for (uint64_t left = cursor_u64(&cursor); left > 0 && !cursor.failed; left--) {
        cursor_skip(&cursor, 2 * WORD);
        uint64_t bits = cursor_u64(&cursor);
        cursor_items(&cursor, bits / 64 + (bits % 64 != 0), WORD);
    }
    return is_known && !cursor.failed;
}

static bool is_program_list(struct cursor cursor)
{
    for (uint32_t left = cursor_u32(&cursor); left > 0 && !cursor.failed; left--) {
        uint64_t length = cursor_u32(&cursor);
        length += cursor_u32(&cursor);
        cursor_skip(&cursor, WORD + length);
    }
    return !cursor.failed;
}

static enum feature_check check_shape(unsigned feature, struct bytes content, enum byte_order order)
{
    struct cursor cursor = cursor_over(content, order);
    bool is_good;
    if (content.length == 0)
        return FEATURE_OPAQUE;
    if (feature == FEATURE_CPU_COUNT)
        is_good = is_cpu_count(cursor);
    else if (feature == FEATURE_MEMORY_TOPOLOGY)
        is_good = is_memory_topology(cursor);
    else if (feature == FEATURE_BPF_PROGRAMS)
        is_good = is_program_list(cursor);
    else if (feature == FEATURE_BRANCH_STACK || feature == FEATURE_STAT)
        is_good = content.length <= WORD;
    else if (feature < COUNT_OF(shapes) && shapes[feature])
        is_good = take_shape(&cursor, shapes[feature]);
    else
        return FEATURE_OPAQUE;
    return is_good ? FEATURE_WELL_FORMED : FEATURE_MALFORMED;
}

static bool take_siblings(struct cursor *cursor, uint32_t cpus)
{
    struct cursor count = *cursor;
    return cursor_u32(&count) <= cpus && take_shape(cursor, "[s]");
}

/* Later versions have added each CPU's core and socket, and then the dies. A pipe may pad it. */
static bool topology_suits(struct cursor cursor, uint32_t cpus)
{
    bool suits = cpus > 0 && take_siblings(&cursor, cpus);
    if (!suits || !take_siblings(&cursor, cpus))
        return false;
    if (cursor_left(&cursor) >= WORD)
        cursor_items(&cursor, cpus, WORD);
    if (cursor_left(&cursor) >= WORD && take_siblings(&cursor, cpus))
        cursor_items(&cursor, cpus, sizeof(uint32_t));
    return !cursor.failed && cursor_left(&cursor) < WORD;
}

/* Each group is a name, its first event's position, and its size. */
static bool groups_suit(struct cursor cursor, size_t events)
{
    uint64_t end = 0;
    for (uint32_t left = cursor_u32(&cursor); left > 0 && !cursor.failed; left--) {
        feature_take_string(&cursor);
        uint64_t first = cursor_u32(&cursor);
        uint32_t size = cursor_u32(&cursor);
        if (first < end || size == 0)
            return false;
        end = first + size;
    }
    return end <= events;
}

bool feature_agrees(unsigned feature, struct bytes content, const struct feature_set *features,
                    const struct catalog *catalog, const struct perf_layout *layout)
{
    struct cursor cursor = cursor_over(content, layout->order);
    struct cursor cpus =
        cursor_over(feature_get(features, catalog, FEATURE_CPU_COUNT), layout->order);
    if (content.length == 0)
        return true;
    if (feature == FEATURE_CPU_TOPOLOGY)
        return topology_suits(cursor, cursor_u32(&cpus));
    if (feature == FEATURE_CPU_DOMAINS)
        return cursor_u32(&cpus) > 0;
    return feature != FEATURE_GROUPS || groups_suit(cursor, layout->events.count);
}

bool features_reconcile(struct feature_set *features, const struct catalog *catalog,
                        const struct perf_layout *layout)
{
    bool has_removed = false;
    for (unsigned feature = 0; feature <= FEATURE_CPU_DOMAINS; feature++) {
        if (!feature_agrees(feature, feature_get(features, catalog, feature), features, catalog,
                            layout)) {
            features->of[feature] = 0;
            has_removed = true;
        }
    }
    return has_removed;
}

static bool build_ids_are_well_formed(struct cursor cursor)
{
    struct build_id_entry entry;
    while (cursor_left(&cursor) && build_id_take(&cursor, &entry))
        continue;
    return !cursor.failed;
}

enum feature_check feature_check(unsigned feature, struct bytes content, enum byte_order order)
{
    struct cursor cursor = cursor_over(content, order);
    bool is_good;
    if (feature == FEATURE_TRACING_DATA)
        is_good = bytes_start_with(content, TRACING_MAGIC);
    else if (feature == FEATURE_BUILD_ID)
        is_good = build_ids_are_well_formed(cursor);
    else if (feature == FEATURE_EVENTS)
        is_good = events_are_well_formed(cursor);
    else
        return check_shape(feature, content, order);
    return is_good ? FEATURE_WELL_FORMED : FEATURE_MALFORMED;
}
