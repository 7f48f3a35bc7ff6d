/* Selection by time, event, process, thread and CPU. */
#include "libtrace/stages/select.h"
#include "tests/support/made_up.h"

static tbt_reader *selected(tbt_session *session, const struct recipe *recipe)
{
    tbt_reader *reader = made_up_run(session, recipe);
    REQUIRE_OK(session, stage_select(&reader));
    return reader;
}

static tbt_session *session_with(tbt_option option, uint64_t value)
{
    tbt_session *session = tbt_session_new();
    REQUIRE_OK(session, tbt_session_set_number(session, option, value));
    return session;
}

TEST(a_window_counts_from_the_earliest_sample_and_keeps_all_records)
{
    for (int has_watermarks = 0; has_watermarks <= 1; has_watermarks++) {
        tbt_session *session = session_with(TBT_OPTION_START, 10 * MADE_UP_GAP);
        tbt_session_set_number(session, TBT_OPTION_END, 700 * MADE_UP_GAP);
        struct recipe recipe = {.samples = 1000,
                                .batch_rows = 50,
                                .disorder = 300,
                                .record_every = 10,
                                .has_watermarks = has_watermarks};
        struct outcome outcome = outcome_of(selected(session, &recipe));
        ck_assert_uint_eq(outcome.count, 690);
        ARRAY_EACH(sample, &outcome.samples.of)
            REQUIRE(sample->time >= MADE_UP_START + 10 * MADE_UP_GAP &&
                        sample->time < MADE_UP_START + 700 * MADE_UP_GAP,
                    "a sample is outside the window");
        ck_assert_uint_eq(outcome.records[RECORD_NAME], 100);
        outcome_release(&outcome);
        tbt_session_free(session);
    }
}

TEST(each_sample_is_in_the_selection_of_one_process_thread_and_cpu)
{
    const struct {
        tbt_option option;
        uint32_t first, count;
    } kinds[] = {{TBT_OPTION_PID, MADE_UP_FIRST_PID, 4},
                 {TBT_OPTION_TID, MADE_UP_FIRST_PID, 4},
                 {TBT_OPTION_CPU, 0, 4}};
    struct recipe recipe = {.samples = 400, .processes = 2};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        uint64_t samples = 0;
        for (uint32_t i = 0; i < kinds[kind].count; i++) {
            tbt_session *session = session_with(kinds[kind].option, kinds[kind].first + i);
            struct outcome outcome = outcome_of(selected(session, &recipe));
            ck_assert_uint_lt(outcome.count, 300);
            ck_assert(has_warning(session, "no sample matches") == (outcome.count == 0));
            samples += outcome.count;
            outcome_release(&outcome);
            tbt_session_free(session);
        }
        ck_assert_uint_eq(samples, 400);
    }
}

TEST(any_event_of_a_group_can_be_selected_alone_or_with_others)
{
    const char *events[] = {"cycles", "instructions", "faults"};
    struct recipe recipe = {.samples = 500, .has_member = true, .rare_every = 7};
    struct outcome whole = outcome_of_recipe(&recipe);
    for (unsigned set = 1; set < 1 << COUNT_OF(events); set++) {
        tbt_session *session = tbt_session_new();
        for (size_t i = 0; i < COUNT_OF(events); i++) {
            if (set >> i & 1)
                tbt_session_set_text(session, TBT_OPTION_EVENT, events[i]);
        }
        struct outcome some = outcome_of(selected(session, &recipe));
        for (size_t i = 0; i < COUNT_OF(events); i++)
            ck_assert_uint_eq(outcome_weight(&some, events[i]),
                              set >> i & 1 ? outcome_weight(&whole, events[i]) : 0);
        outcome_release(&some);
        tbt_session_free(session);
    }
    outcome_release(&whole);
}

TEST(an_unknown_event_is_refused_with_the_known_ones)
{
    tbt_session *session = tbt_session_new();
    tbt_session_set_text(session, TBT_OPTION_EVENT, "cycle");
    struct recipe recipe = {.samples = 5, .rare_every = 2};
    ck_assert_int_eq(failure_of(selected(session, &recipe)), TBT_BAD_REQUEST);
    ck_assert_ptr_nonnull(strstr(tbt_session_error(session), "'cycle'; it has cycles, faults"));
    tbt_session_free(session);
}

TEST(a_window_on_a_run_without_times_is_refused)
{
    tbt_session *session = session_with(TBT_OPTION_END, 1);
    struct recipe recipe = {.samples = 5, .is_untimed = true};
    ck_assert_int_eq(failure_of(selected(session, &recipe)), TBT_BAD_REQUEST);
    ck_assert_ptr_nonnull(strstr(tbt_session_error(session), "no times"));
    tbt_session_free(session);
}

TEST(a_window_keeps_only_the_overruns_of_its_own_time)
{
    tbt_session *session = session_with(TBT_OPTION_START, 5 * MADE_UP_GAP);
    tbt_reader *reader = made_up_run(session, &(struct recipe){.samples = 10});
    tbt_batch *batch;
    REQUIRE_OK(session, tbt_reader_next(reader, &batch));
    tbt_reader_free(reader);
    const uint64_t times[] = {MADE_UP_START, MADE_UP_START + 7 * MADE_UP_GAP, ABSENT};
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        struct record overrun = {
            .kind = RECORD_LOSS, .time = times[i], .loss.origin = LOSS_RECORDER};
        batch_add_record(batch, overrun, bytes_of(NULL, 0));
    }
    reader = reader_of_batches(session, &batch, 1);
    REQUIRE_OK(session, stage_select(&reader));
    struct outcome outcome = outcome_of(reader);
    ck_assert_uint_eq(outcome.records[RECORD_LOSS], 1);
    outcome_release(&outcome);
    tbt_session_free(session);
}
