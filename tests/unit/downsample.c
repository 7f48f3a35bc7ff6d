/* Downsampling by a factor, to a rate and to a size. */
#include <math.h>

#include "libtrace/jobs/fit.h"
#include "libtrace/stages/downsample/downsample.h"
#include "tests/support/made_up.h"

static struct outcome thinned(const struct recipe *recipe, double factor, uint64_t seed)
{
    tbt_session *session = tbt_session_new();
    tbt_session_set_number(session, TBT_OPTION_SEED, seed);
    tbt_reader *reader = made_up_run(session, recipe);
    REQUIRE_OK(session, tbt_reader_downsample(&reader, factor));
    struct outcome outcome = outcome_of(reader);
    tbt_session_free(session);
    return outcome;
}

static void require_same_totals(const struct outcome *before, const struct outcome *after)
{
    ck_assert_uint_eq(after->event_weights.entries.count, before->event_weights.entries.count);
    ARRAY_EACH(event, &before->event_weights.entries)
        ck_assert_uint_eq(map_get(&after->event_weights, event->first, 0), event->value);
}

static void require_real_samples(struct outcome *before, const struct outcome *after)
{
    fingerprints_sort(&before->samples);
    ARRAY_EACH(kept, &after->samples.of) {
        const struct fingerprint *original = fingerprints_find(&before->samples, kept->identity);
        REQUIRE(original && original->names == kept->names && original->weight <= kept->weight,
                "a kept sample is not one of the input");
    }
}

TEST(any_run_keeps_its_totals_its_records_and_its_share_of_samples)
{
    struct random random = random_seeded("totals under downsampling");
    for (int round = 0; round < 80; round++) {
        struct recipe recipe = {
            .seed = random_below(&random, 1000),
            .samples = random_below(&random, (uint64_t)2 << random_below(&random, 12)),
            .batch_rows = 1 + random_below(&random, 900),
            .processes = (uint32_t)random_below(&random, 30),
            .rare_every = random_below(&random, 2) * (2 + random_below(&random, 500)),
            .record_every = 1 + random_below(&random, 50),
            .varies_periods = random_below(&random, 2),
            .has_member = random_below(&random, 2),
            .is_histogram = round % 4 == 0,
        };
        double factor = 1 + (double)random_below(&random, (uint64_t)10 << round % 10) / 10;
        struct outcome before = outcome_of_recipe(&recipe);
        struct outcome after = thinned(&recipe, factor, (uint64_t)round);
        require_same_totals(&before, &after);
        ck_assert_mem_eq(before.records, after.records, sizeof before.records);
        ck_assert(after.is_ordered);
        double due = (double)before.count / factor;
        ck_assert_double_le(fabs((double)after.count - due), 3 + due / 50);
        if (!recipe.is_histogram)
            require_real_samples(&before, &after);
        outcome_release(&before);
        outcome_release(&after);
    }
}

/* The root-mean-square error, as a part of what picking at random would be expected to make. */
static double relative_error(const struct map *before, const struct map *after, double total,
                             double factor)
{
    double error = 0;
    double expected = 0;
    ARRAY_EACH(function, &before->entries) {
        double weight = (double)function->value;
        error += pow((double)map_get(after, function->first, 0) - weight, 2);
        expected += (factor - 1) * MADE_UP_PERIOD * weight * (1 - weight / total);
    }
    return sqrt(error / expected);
}

TEST(functions_and_their_callers_keep_their_shares_over_several_windows)
{
    struct recipe recipe = {.samples = 300000, .processes = 500};
    struct outcome before = outcome_of_recipe(&recipe);
    struct outcome after = thinned(&recipe, 10, 0);
    double total = (double)outcome_weight(&before, "cycles");
    ck_assert_uint_eq(after.count, 30000);
    require_same_totals(&before, &after);
    ck_assert_double_lt(relative_error(&before.self_weights, &after.self_weights, total, 10), 0.1);
    ck_assert_double_lt(
        relative_error(&before.inclusive_weights, &after.inclusive_weights, total, 10), 0.1);
    ARRAY_EACH(sample, &after.samples.of)
        REQUIRE(sample->weight >= 9 * MADE_UP_PERIOD && sample->weight <= 11 * MADE_UP_PERIOD,
                "the weights are not those of a larger period");
    outcome_release(&before);
    outcome_release(&after);
}

TEST(a_loop_as_long_as_the_factor_does_not_alias)
{
    struct outcome after = thinned(&(struct recipe){.samples = 10000, .loop = 10}, 10, 0);
    ck_assert_uint_eq(after.self_weights.entries.count, 10);
    ARRAY_EACH(function, &after.self_weights.entries)
        ck_assert_uint_eq(function->value, 1000 * MADE_UP_PERIOD);
    outcome_release(&after);
}

TEST(the_seed_alone_decides_which_samples_are_kept)
{
    struct recipe recipe = {.samples = 2000};
    struct outcome outcomes[] = {thinned(&recipe, 10, 1), thinned(&recipe, 10, 1),
                                 thinned(&recipe, 10, 2)};
    size_t size = 200 * sizeof(struct fingerprint);
    ck_assert_mem_eq(outcomes[0].samples.of.items, outcomes[1].samples.of.items, size);
    ck_assert_mem_ne(outcomes[0].samples.of.items, outcomes[2].samples.of.items, size);
    for (size_t i = 0; i < COUNT_OF(outcomes); i++)
        outcome_release(&outcomes[i]);
}

TEST(a_stream_that_stalls_often_keeps_its_ratio)
{
    struct recipe recipe = {.samples = 3000, .batch_rows = 3, .stalls = true};
    struct outcome after = thinned(&recipe, 30, 0);
    ck_assert_uint_le(after.count, 101);
    ck_assert_uint_ge(after.count, 99);
    ck_assert_uint_eq(after.flushes, 1000);
    ck_assert_uint_eq(outcome_weight(&after, "cycles"), 3000 * MADE_UP_PERIOD);
    outcome_release(&after);
}

static const tbt_report *reported(const tbt_session *session, size_t event, const char *key)
{
    const tbt_report *events = tbt_report_get(tbt_session_summary(session), "downsampled");
    return tbt_report_get(tbt_report_at(events, event), key);
}

TEST(the_summary_has_the_new_period_and_the_true_largest_change)
{
    struct recipe recipe = {.samples = 5003};
    tbt_session *session = tbt_session_new();
    tbt_reader *reader = made_up_run(session, &recipe);
    REQUIRE_OK(session, tbt_reader_downsample(&reader, 25));
    struct outcome before = outcome_of_recipe(&recipe);
    struct outcome after = outcome_of(reader);
    double largest = 0;
    ARRAY_EACH(function, &before.self_weights.entries)
        largest = fmax(largest, fabs((double)map_get(&after.self_weights, function->first, 0) -
                                     (double)function->value));
    ck_assert_double_gt(largest, 0);
    ck_assert_double_eq(tbt_report_real(reported(session, 0, "largest_share_change")),
                        largest / (5003 * MADE_UP_PERIOD));
    ck_assert_uint_eq(tbt_report_integer(reported(session, 0, "period")), 25 * MADE_UP_PERIOD);
    outcome_release(&before);
    outcome_release(&after);
    tbt_session_free(session);
}

TEST(trace_data_is_kept_whole_with_a_warning)
{
    tbt_session *session = tbt_session_new();
    tbt_reader *reader = made_up_run(
        session, &(struct recipe){.samples = 1000, .rare_every = 2, .rare_flags = EVENT_TRACE});
    REQUIRE_OK(session, tbt_reader_downsample(&reader, 10));
    struct outcome after = outcome_of(reader);
    ck_assert_uint_eq(after.count, 500 + 50);
    ck_assert(has_warning(session, "faults is trace data"));
    outcome_release(&after);
    tbt_session_free(session);
}

TEST(a_rate_thins_the_fast_event_and_leaves_the_slow_one_whole)
{
    /* Twelve seconds, so that a stream that stalls is judged by its start. */
    for (int stalls = 0; stalls <= 1; stalls++) {
        tbt_session *session = tbt_session_new();
        tbt_reader *reader = made_up_run(
            session, &(struct recipe){.samples = 120000, .rare_every = 200, .stalls = stalls});
        REQUIRE_OK(session, tbt_reader_downsample_to_rate(&reader, 100));
        ck_assert_int_eq(failure_of(reader), TBT_OK);
        ck_assert_double_eq_tol(tbt_report_real(reported(session, 0, "kept")), 1200, 2);
        ck_assert_uint_eq(tbt_report_integer(reported(session, 1, "kept")), 600);
        ck_assert_uint_eq(tbt_report_count(tbt_report_get(session->summary, "notes")), stalls);
        tbt_session_free(session);
    }
}

TEST(a_run_without_times_has_a_rate_only_if_its_duration_is_known)
{
    for (int is_known = 0; is_known <= 1; is_known++) {
        tbt_session *session = tbt_session_new();
        tbt_reader *reader =
            made_up_run(session, &(struct recipe){.samples = 900, .is_untimed = true});
        run_set_number(session->catalog, 1, PROPERTY_WALL_START, is_known ? 1000000000 : 0);
        run_set_number(session->catalog, 1, PROPERTY_WALL_END, 4000000000);
        REQUIRE_OK(session, tbt_reader_downsample_to_rate(&reader, 10));
        ck_assert_int_eq(failure_of(reader), is_known ? TBT_OK : TBT_BAD_REQUEST);
        ck_assert_uint_eq(tbt_report_integer(reported(session, 0, "kept")), is_known ? 30 : 0);
        tbt_session_free(session);
    }
}

/* Gives the output's size, or 0 if the limit was refused. */
static size_t fit(const struct recipe *recipe, const char *format, uint64_t limit,
                  const char *warning)
{
    tbt_session *session = tbt_session_new();
    tbt_session_set_number(session, TBT_OPTION_OVERWRITE, 1);
    tbt_reader *reader = made_up_run(session, recipe);
    REQUIRE_OK(session, tbt_reader_downsample_to_size(&reader, tbt_format_named(format), limit));
    tbt_status status = tbt_write(&reader, tbt_format_named(format), "fitted");
    struct buffer content = status == TBT_OK ? read_file("fitted") : (struct buffer){0};
    REQUIRE(status == TBT_OK || strstr(tbt_session_error(session), "does not fit"), "%s",
            tbt_session_error(session));
    ck_assert(!warning || has_warning(session, warning));
    size_t size = content.length;
    buffer_release(&content);
    tbt_reader_free(reader);
    tbt_session_free(session);
    return size;
}

TEST(a_size_is_nearly_filled_and_never_passed_in_any_format)
{
    const char *formats[] = {"csv", "tb", "perf", "folded", "speedscope", "pprof"};
    struct recipe recipe = {.samples = 6000, .disorder = 100};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        size_t whole = fit(&recipe, formats[i], UINT64_MAX, NULL);
        ck_assert_uint_eq(fit(&recipe, formats[i], whole + whole / 50, NULL), whole);
        for (size_t limit = whole - 1; limit > whole / 8; limit /= 2) {
            size_t size = fit(&recipe, formats[i], limit, NULL);
            REQUIRE(size <= limit && size >= limit * 8 / 10, "%s: %zu bytes for a limit of %zu",
                    formats[i], size, limit);
        }
        ck_assert_uint_eq(fit(&recipe, formats[i], 10, NULL), 0);
    }
}

TEST(records_make_way_for_samples_where_they_would_fill_the_size)
{
    struct recipe recipe = {.samples = 40000, .record_every = 1};
    ck_assert_uint_gt(fit(&recipe, "tb", 20000, "other records"), 16000);
}

static uint64_t endless_bulk(const tbt_batch *batch)
{
    (void)batch;
    return UINT32_MAX;
}

static tbt_status halve(tbt_reader **reader)
{
    return stage_downsample_by(reader, 2);
}

static tbt_status keep_all(tbt_reader **reader, double factor)
{
    (void)reader;
    (void)factor;
    return TBT_OK;
}

static const char *own_advice(const struct catalog *catalog)
{
    (void)catalog;
    return "ask for less";
}

TEST(fitting_gives_up_only_what_its_policy_allows)
{
    static const struct concession halving = {
        .bulk = endless_bulk, .convert = halve, .severity = TBT_WARNING, .message = "halved"};
    static const struct fit_policy policy = {&halving, 1, keep_all, own_advice};
    const struct recipe recipe = {.samples = 4000, .batch_rows = 500, .record_every = 50};
    tbt_session *session = tbt_session_new();
    tbt_reader *reader = made_up_run(session, &recipe);
    /* A few samples would fit, but this policy has no way to get there. */
    REQUIRE_OK(session, fit_to_size(&reader, tbt_format_named("csv"), 2000, &policy));
    ck_assert_int_eq(tbt_verify(reader), TBT_BAD_REQUEST);
    ck_assert_ptr_nonnull(strstr(tbt_session_error(session), "; ask for less"));
    const tbt_report *warnings = tbt_report_get(tbt_session_summary(session), "warnings");
    ck_assert_str_eq(tbt_report_text(tbt_report_at(warnings, 0)), "halved");
    tbt_reader_free(reader);
    tbt_session_free(session);
}
