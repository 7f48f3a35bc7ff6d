/* Parses headers and numbers. The arithmetic has the order and rounding of pprof's, so that both
 * arrive at the same integers. */
#include "formats/pprof_text/values.h"

#include <math.h>

#include "libtrace/base/array.h"
#include "libtrace/base/words.h"

#define HEAP_START "heap profile:"

enum {
    NANOSECONDS_IN_MILLISECOND = 1000000
};

struct heap_amount {
    uint64_t objects;
    uint64_t bytes;
};

static bool read_number(struct bytes text, uint64_t *number)
{
    return word_as_decimal(words_trim(text), number) && *number <= INT64_MAX;
}

/* "5: 9216" */
static bool read_amount(struct bytes text, struct heap_amount *amount)
{
    return read_number(words_take_until(&text, ':'), &amount->objects) &&
           read_number(text, &amount->bytes);
}

/* "5: 9216 [12: 20480]" */
static bool read_amounts(struct bytes text, struct heap_amount *in_use,
                         struct heap_amount *allocated)
{
    text = words_trim(text);
    return bytes_end_with(text, "]") && read_amount(words_take_until(&text, '['), in_use) &&
           read_amount(words_take_until(&text, ']'), allocated) && text.length == 0;
}

static struct text_profile read_heap_header(struct bytes text)
{
    struct text_profile none = {0};
    struct heap_amount in_use, allocated;
    if (!read_amounts(words_take_until(&text, '@'), &in_use, &allocated))
        return none;
    struct bytes rate = words_take_first(&text);
    struct bytes method = words_take_until(&rate, '/');
    struct text_profile profile = {.kind = TEXT_PROFILE_HEAP,
                                   .period = 1,
                                   .stated_total = MAX(in_use.objects, allocated.objects)};
    if (bytes_start_with(method, "growth") || bytes_start_with(method, "fragmentation"))
        return profile;
    profile.has_allocations = (allocated.objects && allocated.objects != in_use.objects) ||
                              (allocated.bytes && allocated.bytes != in_use.bytes);
    if (words_equal(method, "heapprofile"))
        return profile;
    if (rate.length && !read_number(rate, &profile.period))
        return none;
    if (words_equal(method, "heap")) {
        /* Go states twice the mean distance between its samples. */
        profile.period /= 2;
        return profile;
    }
    return words_equal(method, "heap_v2") || words_equal(method, "heapz_v2") ? profile : none;
}

struct text_profile text_profile_of_header(struct bytes line)
{
    line = words_trim(line);
    if (bytes_start_with(line, "--- contentionz ") || bytes_start_with(line, "--- mutex:") ||
        bytes_start_with(line, "--- contention:"))
        return (struct text_profile){.kind = TEXT_PROFILE_CONTENTION, .period = 1};
    struct bytes rest = line;
    struct text_profile profile = {
        .kind = TEXT_PROFILE_COUNT, .period = 1, .name = words_take_first(&rest)};
    if (words_equal(words_take_first(&rest), "profile:") &&
        words_equal(words_take_first(&rest), "total") && read_number(rest, &profile.stated_total))
        return profile;
    if (bytes_start_with(line, HEAP_START))
        return read_heap_header(bytes_after(line, strlen(HEAP_START)));
    return (struct text_profile){0};
}

bool text_profile_take_setting(struct text_profile *profile, struct bytes line)
{
    struct bytes key = words_trim(words_take_until(&line, '='));
    uint64_t number;
    if (profile->kind != TEXT_PROFILE_CONTENTION || !read_number(line, &number))
        return false;
    if (words_equal(key, "cycles/second"))
        profile->cycles_per_second = number;
    else if (words_equal(key, "sampling period"))
        profile->period = number;
    else if (words_equal(key, "ms since reset") && number <= INT64_MAX / NANOSECONDS_IN_MILLISECOND)
        profile->duration = number * NANOSECONDS_IN_MILLISECOND;
    else
        return words_equal(key, "discarded samples");
    return true;
}

size_t text_profile_types(const struct text_profile *profile, const struct text_value_type **types)
{
    static const struct text_value_type count[] = {{NULL, ""}};
    static const struct text_value_type contention[] = {{"contentions", ""},
                                                        {"delay", "nanoseconds"}};
    static const struct text_value_type heap[] = {{"objects", ""}, {"space", "bytes"}};
    static const struct text_value_type allocations[] = {{"alloc_objects", ""},
                                                         {"alloc_space", "bytes"},
                                                         {"inuse_objects", ""},
                                                         {"inuse_space", "bytes"}};
    if (profile->has_allocations) {
        *types = allocations;
        return COUNT_OF(allocations);
    }
    if (profile->kind == TEXT_PROFILE_COUNT) {
        *types = count;
        return COUNT_OF(count);
    }
    *types = profile->kind == TEXT_PROFILE_HEAP ? heap : contention;
    return COUNT_OF(heap);
}

static bool add_exact(struct text_values *values, uint64_t value)
{
    values->of[values->count++] = value;
    return true;
}

static bool add_scaled(struct text_values *values, double value)
{
    return value < (double)INT64_MAX && add_exact(values, (uint64_t)value);
}

/* The allocator samples bytes at random, so an object of size S is seen with the probability
 * 1 - exp(-S / period). Dividing by that estimates how many there were. */
static bool add_heap_amount(struct text_values *values, struct heap_amount amount, uint64_t period)
{
    if (amount.objects == 0 && amount.bytes)
        return false;
    if (amount.objects)
        values->object_size = amount.bytes / amount.objects;
    if (period <= 1)
        return add_exact(values, amount.objects) && add_exact(values, amount.bytes);
    double scale = 0;
    if (amount.bytes) {
        double mean_size = (double)amount.bytes / (double)amount.objects;
        scale = 1 / (1 - exp(-mean_size / (double)period));
    }
    return add_scaled(values, (double)amount.objects * scale) &&
           add_scaled(values, (double)amount.bytes * scale);
}

/* "8000000 3": the cycles waited, and how often. */
static bool add_contention(const struct text_profile *profile, struct bytes text,
                           struct text_values *values)
{
    uint64_t cycles, count;
    uint64_t period = MAX(profile->period, 1);
    if (!read_number(words_take_first(&text), &cycles) || !read_number(text, &count) ||
        count > INT64_MAX / period)
        return false;
    add_exact(values, count * period);
    if (!profile->period || !profile->cycles_per_second)
        return add_exact(values, cycles);
    double gigahertz = (double)profile->cycles_per_second / 1e9;
    return add_scaled(values, (double)cycles * (double)period / gigahertz);
}

bool text_profile_values(const struct text_profile *profile, struct bytes text,
                         struct text_values *values)
{
    *values = (struct text_values){0};
    if (profile->kind == TEXT_PROFILE_CONTENTION)
        return add_contention(profile, text, values);
    if (profile->kind == TEXT_PROFILE_COUNT) {
        bool is_number = read_number(text, &values->listed);
        values->of[values->count++] = values->listed;
        return is_number;
    }
    struct heap_amount in_use, allocated;
    if (!read_amounts(text, &in_use, &allocated))
        return false;
    values->listed = MAX(in_use.objects, allocated.objects);
    return (!profile->has_allocations || add_heap_amount(values, allocated, profile->period)) &&
           add_heap_amount(values, in_use, profile->period);
}
