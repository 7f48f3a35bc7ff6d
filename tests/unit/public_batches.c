/* What a program can put into a batch, and get out of one. */
#include "tests/support/harness.h"

#include <tbtrace/tbtrace.h>

static void collect(const char *format)
{
    tbt_session *session = tbt_session_new();
    tbt_batch *batch = tbt_batch_new(session);
    tbt_batch_add_sample(batch, "cycles", 700);
    const tbt_field numbers[] = {TBT_FIELD_TIME, TBT_FIELD_PID, TBT_FIELD_TID, TBT_FIELD_CPU,
                                 TBT_FIELD_PERIOD};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        tbt_batch_set_number(batch, numbers[i], 100 + numbers[i]);
    tbt_batch_set_text(batch, TBT_FIELD_THREAD, "worker");
    tbt_batch_set_text(batch, TBT_FIELD_PROCESS, "server");
    tbt_batch_set_text(batch, TBT_FIELD_HOST, "example");
    tbt_batch_set_text(batch, TBT_FIELD_COMMAND, "server -v");
    tbt_batch_set_text(batch, TBT_FIELD_UNIT, "ticks");
    tbt_batch_push_frame(batch, "main", "/opt/server", TBT_ABSENT, 0x50);
    REQUIRE_OK(session, tbt_batch_push_frame(batch, "parse", "/opt/server", 0x7001234, 0x1234));
    tbt_batch_add_sample(batch, "faults", 6);
    tbt_batch_set_number(batch, TBT_FIELD_COUNT, 3);

    tbt_writer *writer;
    REQUIRE_OK(session, tbt_writer_open(session, tbt_format_named(format), "run", &writer));
    REQUIRE_OK(session, tbt_writer_write(writer, batch));
    REQUIRE_OK(session, tbt_writer_finish(writer));
    tbt_writer_free(writer);
    tbt_batch_free(batch);
    tbt_session_free(session);
}

static tbt_batch *first_batch(tbt_session *session, const char *path)
{
    tbt_reader *reader;
    tbt_batch *batch;
    REQUIRE_OK(session, tbt_reader_open(session, path, &reader));
    REQUIRE_OK(session, tbt_reader_resolve(&reader));
    REQUIRE_OK(session, tbt_reader_next(reader, &batch));
    tbt_reader_free(reader);
    return batch;
}

static void require_first_row(const tbt_batch *batch)
{
    for (tbt_field field = TBT_FIELD_PID; field <= TBT_FIELD_PERIOD; field++)
        ck_assert_uint_eq(tbt_sample_number(batch, 0, field), 100 + field);
    ck_assert_uint_eq(tbt_sample_number(batch, 0, TBT_FIELD_TIME), 100);
    ck_assert_uint_eq(tbt_sample_number(batch, 0, TBT_FIELD_WEIGHT), 700);
    ck_assert_str_eq(tbt_sample_text(batch, 0, TBT_FIELD_EVENT), "cycles");
    ck_assert_str_eq(tbt_sample_text(batch, 0, TBT_FIELD_THREAD), "worker");
    ck_assert_str_eq(tbt_sample_text(batch, 0, TBT_FIELD_PROCESS), "server");
    ck_assert_str_eq(tbt_sample_text(batch, 0, TBT_FIELD_HOST), "example");
    ck_assert_str_eq(tbt_sample_text(batch, 0, TBT_FIELD_COMMAND), "server -v");
    tbt_frame leaf = tbt_sample_stack(batch, 0);
    tbt_frame caller = tbt_frame_caller(batch, leaf);
    ck_assert_uint_eq(tbt_frame_number(batch, leaf, 0, TBT_FIELD_ADDRESS), 0x7001234);
    ck_assert_uint_eq(tbt_frame_number(batch, leaf, 0, TBT_FIELD_OFFSET), 0x1234);
    ck_assert_uint_eq(tbt_frame_number(batch, caller, 0, TBT_FIELD_OFFSET), 0x50);
    ck_assert_str_eq(tbt_frame_text(batch, caller, 0, TBT_FIELD_MODULE), "/opt/server");
    ck_assert_uint_eq(tbt_frame_caller(batch, caller), 0);
}

TEST(a_collectors_fields_come_back_from_a_tb_and_nothing_else_does)
{
    collect("tb");
    tbt_session *session = tbt_session_new();
    tbt_batch *batch = first_batch(session, "run");
    require_first_row(batch);
    tbt_frame leaf = tbt_sample_stack(batch, 0);
    ck_assert_str_eq(tbt_sample_text(batch, 0, TBT_FIELD_UNIT), "ticks");
    ck_assert_str_eq(tbt_frame_text(batch, leaf, 0, TBT_FIELD_FUNCTION), "parse");
    ck_assert_uint_eq(tbt_sample_number(batch, 1, TBT_FIELD_COUNT), 3);
    ck_assert_uint_eq(tbt_sample_number(batch, 1, TBT_FIELD_RUN),
                      tbt_sample_number(batch, 0, TBT_FIELD_RUN));

    ck_assert(!tbt_frame_text(batch, leaf, 1, TBT_FIELD_FUNCTION) &&
              !tbt_frame_text(batch, leaf, 0, TBT_FIELD_FILE));
    ck_assert(!tbt_sample_text(batch, 1, TBT_FIELD_THREAD) &&
              !tbt_sample_text(batch, 2, TBT_FIELD_EVENT));
    ck_assert_uint_eq(tbt_frame_number(batch, leaf, 0, TBT_FIELD_LINE), TBT_ABSENT);
    ck_assert_uint_eq(tbt_sample_number(batch, 1, TBT_FIELD_PID), TBT_ABSENT);
    ck_assert_uint_eq(tbt_sample_number(batch, 0, TBT_FIELD_MODULE), TBT_ABSENT);
    tbt_batch_free(batch);
    tbt_session_free(session);
}

TEST(a_collectors_run_can_be_a_perf_data)
{
    collect("perf");
    tbt_session *session = tbt_session_new();
    tbt_batch *batch = first_batch(session, "run");
    require_first_row(batch);
    ck_assert_uint_eq(tbt_frame_number(batch, tbt_sample_stack(batch, 0), 0, TBT_FIELD_IN_KERNEL),
                      0);
    ck_assert_uint_eq(tbt_batch_rows(batch), 1 + 3);
    ck_assert_uint_eq(tbt_sample_number(batch, 3, TBT_FIELD_WEIGHT), 2);
    tbt_batch_free(batch);
    tbt_session_free(session);
}

TEST(a_groups_members_can_be_listed)
{
    tbt_session *session = tbt_session_new();
    tbt_batch *batch = first_batch(session, fixture_path("perf/good-group.data"));
    uint64_t weight = TBT_ABSENT;
    ck_assert_str_eq(tbt_sample_counter(batch, 0, 0, &weight), "page-faults");
    ck_assert(weight != TBT_ABSENT && !tbt_sample_counter(batch, 0, 1, &weight));
    tbt_batch_free(batch);
    tbt_session_free(session);
}

TEST(misuse_is_a_bad_request)
{
    for (int misuse = 0; misuse < 8; misuse++) {
        tbt_session *session = tbt_session_new();
        tbt_batch *batch = tbt_batch_new(session);
        tbt_writer *writer;
        if (misuse > 1)
            tbt_batch_add_sample(batch, "cycles", 1);
        tbt_status status =
            misuse == 0   ? tbt_batch_set_number(batch, TBT_FIELD_PID, 1)
            : misuse == 1 ? tbt_batch_add_sample(batch, NULL, 1)
            : misuse == 2 ? tbt_batch_set_number(batch, TBT_FIELD_COUNT, 0)
            : misuse == 3 ? tbt_batch_set_text(batch, TBT_FIELD_MODULE, "")
            : misuse == 4 ? tbt_batch_push_frame(batch, NULL, "a", TBT_ABSENT, TBT_ABSENT)
            : misuse == 5 ? tbt_session_set_text(session, TBT_OPTION_SEED, "1")
            : misuse == 6 ? tbt_session_set_number(session, TBT_OPTION_SYMFS, 1)
                          : tbt_writer_open(session, tbt_format_named("tb6"), "run", &writer);
        REQUIRE(status == TBT_BAD_REQUEST && *tbt_session_error(session), "misuse %d", misuse);
        tbt_batch_free(batch);
        tbt_session_free(session);
    }
}
