/* Timelines, made and read through the public functions: flattening, cutting and rejoining. */
#include <glob.h>
#include <stdio.h>

#include <tbtrace/tbtrace.h>

#include "libtrace/base/hash.h"
#include "libtrace/stages/order/sorter.h"
#include "tests/support/harness.h"

enum {
    THREADS = 3,
    NAMES = 7,
    LENGTH = 200000, /* of the run, in nanoseconds */
    ORIGIN = 1000,
    DEEPEST = 6,
};

/* A random timeline as it is being written, with the name that each nanosecond belongs to. */
struct made_timeline {
    tbt_session *session;
    tbt_writer *writer;
    tbt_batch *batch;
    struct random random;
    uint8_t owner[THREADS][LENGTH]; /* plus 1 */
};

static const char *const names[NAMES] = {"a", "b", "c", "d", "e", "f", "g"};

static void finish_row(struct made_timeline *made, int thread)
{
    tbt_batch_set_number(made->batch, TBT_FIELD_PID, 1);
    tbt_batch_set_number(made->batch, TBT_FIELD_TID, 10 + (uint64_t)thread);
    if (tbt_batch_rows(made->batch) < 1000)
        return;
    REQUIRE_OK(made->session, tbt_writer_write(made->writer, made->batch));
    tbt_batch_free(made->batch);
    made->batch = tbt_batch_new(made->session);
}

static void add_row(struct made_timeline *made, const char *event, tbt_shape shape, int name,
                    uint64_t time)
{
    tbt_batch_add_sample(made->batch, event, 0);
    tbt_batch_set_number(made->batch, TBT_FIELD_SHAPE, shape);
    tbt_batch_set_number(made->batch, TBT_FIELD_TIME, time == TBT_ABSENT ? time : ORIGIN + time);
    tbt_batch_push_frame(made->batch, names[name], NULL, TBT_ABSENT, TBT_ABSENT);
}

/* Thread 0 has begins and ends. The others have whole spans, which come when they end. */
static void add_spans(struct made_timeline *made, int thread, uint64_t start, uint64_t end,
                      int depth)
{
    int name = (int)random_below(&made->random, NAMES);
    memset(&made->owner[thread][start], name + 1, end - start);
    if (thread == 0) {
        add_row(made, "span", TBT_SHAPE_BEGIN, name, start);
        finish_row(made, thread);
    }
    for (uint64_t time = start + random_below(&made->random, 2);
         depth < DEEPEST && time + 2 < end;) {
        uint64_t length = 1 + random_below(&made->random, (end - start) / 2);
        uint64_t until = MIN(time + length, end - 1);
        add_spans(made, thread, time, until, depth + 1);
        time = until + random_below(&made->random, 40);
    }
    if (thread == 0)
        add_row(made, "span", TBT_SHAPE_END, name, end);
    else
        tbt_batch_add_span(made->batch, names[name], ORIGIN + start, ORIGIN + end);
    tbt_batch_add_label(made->batch, "depth", depth % 2 ? "odd" : NULL, -depth);
    finish_row(made, thread);
}

static void add_others(struct made_timeline *made)
{
    add_row(made, "state", TBT_SHAPE_STATE, 0, TBT_ABSENT);
    tbt_batch_set_text(made->batch, TBT_FIELD_THREAD, "worker");
    finish_row(made, 1);
    for (uint64_t time = 0; time < LENGTH - 30000; time += 9000) {
        add_row(made, "counter", TBT_SHAPE_COUNTER, (int)(time % 7 % 2), time);
        tbt_batch_set_value(made->batch, (double)time / 8);
        finish_row(made, 0);
        for (int is_end = 0; is_end < 2; is_end++) {
            add_row(made, "async", is_end ? TBT_SHAPE_ASYNC_END : TBT_SHAPE_ASYNC_BEGIN, 2,
                    time + (is_end ? 30000 : 0));
            tbt_batch_set_number(made->batch, TBT_FIELD_ID, time);
            finish_row(made, is_end);
        }
    }
}

static const struct made_timeline *make_timeline(void)
{
    static struct made_timeline made;
    made.session = tbt_session_new();
    made.batch = tbt_batch_new(made.session);
    made.random = random_seeded("a timeline");
    REQUIRE_OK(made.session,
               tbt_writer_open(made.session, tbt_format_named("tb"), "run.tb", &made.writer));
    for (int thread = 0; thread < THREADS; thread++)
        add_spans(&made, thread, 0, LENGTH - 1000 * (uint64_t)thread, 0);
    add_others(&made);
    REQUIRE_OK(made.session, tbt_writer_write(made.writer, made.batch));
    REQUIRE_OK(made.session, tbt_writer_finish(made.writer));
    tbt_batch_free(made.batch);
    tbt_writer_free(made.writer);
    tbt_session_free(made.session);
    return &made;
}

/* Adds the self time that top gives each name. */
static void add_self_times(const char *path, uint64_t start, uint64_t end, uint64_t *times)
{
    tbt_session *session = tbt_session_new();
    tbt_session_set_number(session, TBT_OPTION_START, start);
    tbt_session_set_number(session, TBT_OPTION_END, end);
    tbt_reader *reader;
    tbt_report *report;
    REQUIRE_OK(session, tbt_reader_open(session, path, &reader));
    REQUIRE_OK(session, tbt_top(&reader, TBT_BY_FUNCTION, 0, &report));
    const tbt_report *rows = tbt_report_get(report, "rows");
    for (size_t i = 0; i < tbt_report_count(rows); i++) {
        const tbt_report *row = tbt_report_at(rows, i);
        times[*tbt_report_text(tbt_report_get(row, "name")) - 'a'] +=
            tbt_report_integer(tbt_report_get(row, "self"));
    }
    tbt_report_free(report);
    tbt_reader_free(reader);
    tbt_session_free(session);
}

static void require_self_times(const struct made_timeline *made, uint64_t start, uint64_t end,
                               const uint64_t *times)
{
    uint64_t expected[NAMES + 1] = {0};
    for (int thread = 0; thread < THREADS; thread++) {
        for (uint64_t time = start; time < MIN(end, LENGTH); time++)
            expected[made->owner[thread][time]]++;
    }
    for (int name = 0; name < NAMES; name++)
        ck_assert_uint_eq(times[name], expected[name + 1]);
}

/* What the rows come to, in any order. */
static uint64_t digest_of(const char *const *paths, size_t count)
{
    static const tbt_field fields[] = {TBT_FIELD_TIME,  TBT_FIELD_WEIGHT, TBT_FIELD_TID,
                                       TBT_FIELD_SHAPE, TBT_FIELD_ID,     TBT_FIELD_TRUE_START};
    tbt_session *session = tbt_session_new();
    tbt_reader *reader;
    REQUIRE_OK(session, tbt_reader_open_merged(session, paths, count, &reader));
    uint64_t digest = 0;
    for (tbt_batch *batch; tbt_reader_next(reader, &batch) == TBT_OK && batch;) {
        for (size_t row = 0; row < tbt_batch_rows(batch); row++) {
            const char *text = NULL;
            int64_t number = 0;
            tbt_sample_label(batch, row, 0, &text, &number);
            const char *name =
                tbt_frame_text(batch, tbt_sample_stack(batch, row), 0, TBT_FIELD_FUNCTION);
            uint64_t hash = hash_bytes((uint64_t)number + (uint64_t)*name, bytes_of_text(text));
            for (size_t i = 0; i < COUNT_OF(fields); i++)
                hash = hash_pair(hash, tbt_sample_number(batch, row, fields[i]));
            digest += hash_pair(hash, (uint64_t)(tbt_sample_value(batch, row) * 8));
        }
        tbt_batch_free(batch);
    }
    ck_assert_str_eq(tbt_session_error(session), "");
    tbt_reader_free(reader);
    tbt_session_free(session);
    return digest;
}

TEST(each_moment_goes_to_the_innermost_span_also_in_a_window)
{
    const struct made_timeline *made = make_timeline();
    struct random random = random_seeded("windows");
    for (int round = 0; round < 40; round++) {
        uint64_t start = round ? random_below(&random, LENGTH) : 0;
        uint64_t end =
            round % 8 ? start + 1 + random_below(&random, round % 2 ? 20 : LENGTH) : TBT_ABSENT;
        uint64_t times[NAMES] = {0};
        add_self_times("run.tb", start, end, times);
        require_self_times(made, start, end, times);
    }
}

TEST(parts_add_up_to_the_whole_and_merge_into_it_in_any_order)
{
    const struct made_timeline *made = make_timeline();
    const uint64_t limits[][2] = {{0, 7001}, {9000, 0}, {8000, 60000}};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        tbt_session *session = tbt_session_new();
        tbt_session_set_number(session, TBT_OPTION_OVERWRITE, 1);
        tbt_reader *reader;
        REQUIRE_OK(session, tbt_reader_open(session, "run.tb", &reader));
        REQUIRE_OK(session, tbt_split(&reader, tbt_format_named("tb"), "parts", TBT_BY_NOTHING,
                                      limits[i][0], limits[i][1]));
        tbt_reader_free(reader);
        tbt_session_free(session);

        glob_t parts;
        ck_assert_int_eq(glob("parts/*", 0, NULL, &parts), 0);
        ck_assert_uint_gt(parts.gl_pathc, 4);
        uint64_t times[NAMES] = {0};
        for (size_t part = 0; part < parts.gl_pathc; part++)
            add_self_times(parts.gl_pathv[part], 0, TBT_ABSENT, times);
        require_self_times(made, 0, LENGTH, times);
        char *first = parts.gl_pathv[0];
        parts.gl_pathv[0] = parts.gl_pathv[2];
        parts.gl_pathv[2] = first;
        ck_assert_uint_eq(digest_of((const char *const *)parts.gl_pathv, parts.gl_pathc),
                          digest_of((const char *[]){"run.tb"}, 1));
        globfree(&parts);
    }
}

/* The rows are numbered in their tid, and have only a few different times. */
static void put_tied_rows(struct sorter *sorter, struct random *random, uint32_t first,
                          uint32_t end)
{
    tbt_batch *batch = tbt_batch_new(sorter->session);
    for (uint32_t number = first; number < end; number++) {
        tbt_batch_add_span(batch, "a", 0, random_below(random, 4));
        struct sample *row = ARRAY_LAST(&batch->samples);
        row->shape = (uint16_t)(SHAPE_SPAN + random_below(random, 3));
        row->time = 1 + first % 7 + random_below(random, 9);
        row->tid = number;
    }
    REQUIRE_OK(sorter->session, sorter_put(sorter, batch));
}

static bool follows_in_tie(const struct sample *row, const struct sample *before)
{
    if ((row->shape == SHAPE_SPAN) != (before->shape == SHAPE_SPAN))
        return row->shape == SHAPE_SPAN;
    if (row->shape == SHAPE_SPAN && row->weight != before->weight)
        return row->weight < before->weight;
    return row->tid > before->tid;
}

TEST(ties_have_the_longer_span_first_and_else_their_order_however_small_the_budget)
{
    tbt_session *session = tbt_session_new();
    struct random random = random_seeded("ties");
    struct sorter sorter;
    sorter_init(&sorter, session, 1);
    for (uint32_t first = 0; first < 6000; first += 100)
        put_tied_rows(&sorter, &random, first, first + 100);
    struct sample before = {0};
    size_t count = 0;
    for (tbt_batch *batch; sorter_take(&sorter, ABSENT, &batch) == TBT_OK && batch;) {
        ARRAY_EACH(row, &batch->samples) {
            ck_assert(row->time == before.time ? follows_in_tie(row, &before)
                                               : row->time > before.time);
            before = *row;
            count++;
        }
        tbt_batch_free(batch);
    }
    ck_assert_uint_eq(count, 6000);
    sorter_release(&sorter);
    tbt_session_free(session);
}

static tbt_batch *through_a_file(tbt_session *session, tbt_batch *batch, bool flattens)
{
    tbt_writer *writer;
    REQUIRE_OK(session, tbt_writer_open(session, tbt_format_named("tb"), "run.tb", &writer));
    REQUIRE_OK(session, tbt_writer_write(writer, batch));
    REQUIRE_OK(session, tbt_writer_finish(writer));
    tbt_writer_free(writer);
    tbt_reader *reader;
    REQUIRE_OK(session, tbt_reader_open(session, "run.tb", &reader));
    if (flattens)
        REQUIRE_OK(session, tbt_reader_flatten(&reader));
    do {
        tbt_batch_free(batch);
        REQUIRE_OK(session, tbt_reader_next(reader, &batch));
    } while (batch && tbt_batch_rows(batch) == 0);
    tbt_reader_free(reader);
    return batch;
}

TEST(of_overlapping_spans_the_later_is_the_inner)
{
    tbt_session *session = tbt_session_new();
    tbt_batch *batch = tbt_batch_new(session);
    tbt_batch_add_span(batch, "late", 5, 15);
    tbt_batch_add_span(batch, "early", 0, 10);
    tbt_batch_add_span(batch, "last", 20, 21);
    batch = through_a_file(session, batch, true);
    struct buffer text = {0};
    for (size_t row = 0; row < 3; row++) {
        for (tbt_frame frame = tbt_sample_stack(batch, row); frame;
             frame = tbt_frame_caller(batch, frame))
            buffer_printf(&text, "%s ", tbt_frame_text(batch, frame, 0, TBT_FIELD_FUNCTION));
        buffer_printf(&text, "%d;", (int)tbt_sample_number(batch, row, TBT_FIELD_WEIGHT));
    }
    ck_assert_str_eq(buffer_text(&text), "early 5;late early 5;late 5;");
    buffer_release(&text);
    tbt_batch_free(batch);
    tbt_session_free(session);
}

TEST(labels_and_signed_scaled_values_survive_a_tb)
{
    tbt_session *session = tbt_session_new();
    tbt_batch *batch = tbt_batch_new(session);
    tbt_batch_add_sample(batch, "change", (uint64_t)-250);
    tbt_batch_set_number(batch, TBT_FIELD_SIGNED, 1);
    tbt_batch_set_number(batch, TBT_FIELD_DECIMALS, 2);
    tbt_batch_add_counter(batch, "objects", 3);
    tbt_batch_add_label(batch, "tenant", "north", 0);
    tbt_batch_add_label(batch, "bytes", NULL, -64);
    batch = through_a_file(session, batch, false);

    const char *text;
    int64_t number;
    uint64_t weight;
    ck_assert_int_eq((int64_t)tbt_sample_number(batch, 0, TBT_FIELD_WEIGHT), -250);
    ck_assert_uint_eq(tbt_sample_number(batch, 0, TBT_FIELD_SIGNED), 1);
    ck_assert_uint_eq(tbt_sample_number(batch, 0, TBT_FIELD_DECIMALS), 2);
    ck_assert_str_eq(tbt_sample_counter(batch, 0, 0, &weight), "objects");
    ck_assert_uint_eq(weight, 3);
    ck_assert_str_eq(tbt_sample_label(batch, 0, 0, &text, &number), "tenant");
    ck_assert_str_eq(text, "north");
    ck_assert_str_eq(tbt_sample_label(batch, 0, 1, &text, &number), "bytes");
    ck_assert(!text && number == -64);
    ck_assert_ptr_null(tbt_sample_label(batch, 0, 2, &text, &number));
    tbt_batch_free(batch);
    tbt_session_free(session);
}
