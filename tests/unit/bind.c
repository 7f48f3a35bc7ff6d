/* Frames and threads get the mappings and names of their own moment. */
#include <stdio.h>

#include "libtrace/model/label.h"
#include "libtrace/stages/bind/bind.h"
#include "tests/support/injury.h"
#include "tests/support/perf_maker.h"

enum {
    CODE = 0x400000
};

static tbt_status describe_samples(void *context, tbt_batch *batch)
{
    struct buffer *text = context;
    ARRAY_EACH(sample, &batch->samples) {
        buffer_printf(text, "%s%s:", text->length ? " " : "",
                      catalog_text(batch->session->catalog, sample->thread_name));
        frame_put_label(batch, batch_frame_of(batch, sample->stack), text);
    }
    return TBT_OK;
}

static struct buffer describe_file(const char *path)
{
    tbt_session *session = tbt_session_new();
    tbt_reader *reader;
    struct buffer text = {0};
    REQUIRE_OK(session, tbt_reader_open(session, path, &reader));
    REQUIRE_OK(session, stage_bind(&reader));
    REQUIRE_OK(session, reader_drain(reader, describe_samples, &text));
    tbt_reader_free(reader);
    tbt_session_free(session);
    return text;
}

static tbt_status write_without_context(void *writer, tbt_batch *batch)
{
    size_t kept = 0;
    ARRAY_EACH(record, &batch->records) {
        if (!record_is_context(record))
            batch->records.items[kept++] = *record;
    }
    batch->records.count = kept;
    batch->flags |= BATCH_DETACHED;
    return tbt_writer_write(writer, batch);
}

static void restate(const char *from, const char *to)
{
    tbt_session *session = tbt_session_new();
    tbt_reader *reader;
    tbt_writer *writer;
    REQUIRE_OK(session, tbt_reader_open(session, from, &reader));
    REQUIRE_OK(session, stage_bind(&reader));
    REQUIRE_OK(session, tbt_writer_open(session, tbt_format_named("perf"), to, &writer));
    REQUIRE_OK(session, reader_drain(reader, write_without_context, writer));
    REQUIRE_OK(session, tbt_writer_finish(writer));
    tbt_writer_free(writer);
    tbt_reader_free(reader);
    tbt_session_free(session);
}

/* The same must hold by way of a .tb, and of a perf.data whose records were made anew. */
static void require_bound_as(struct perf_maker *maker, const char *expected, bool also_restated)
{
    struct buffer file = maker_finish(maker);
    write_file("run.data", buffer_bytes(&file));
    buffer_release(&file);
    ck_assert_int_eq(convert_file("run.data", "tb", "run.tb"), TBT_OK);
    restate("run.data", "restated.data");
    const char *const paths[] = {"run.data", "run.tb", "restated.data"};
    for (size_t i = 0; i < COUNT_OF(paths) - !also_restated; i++) {
        struct buffer text = describe_file(paths[i]);
        REQUIRE(strcmp(buffer_text(&text), expected) == 0, "%s: %.300s", paths[i],
                buffer_text(&text));
        buffer_release(&text);
    }
}

static void sample_at(struct perf_maker *maker, uint32_t pid, uint64_t offset)
{
    maker_sample(maker, (struct made_sample){.pid = pid, .ip = CODE + offset});
}

TEST(a_mapping_that_comes_later_in_the_file_still_applies_from_its_time_on)
{
    struct perf_maker maker = {0};
    maker_start(&maker);
    uint64_t start = maker.time;
    sample_at(&maker, 9, 1);
    sample_at(&maker, 9, 1);
    maker_record(&maker, TYPE_FINISHED_ROUND, bytes_of(NULL, 0));
    maker.time = start + 10;
    maker_name(&maker, 9, 9, "late", false);
    maker_map(&maker, 9, CODE, 0x1000, "/a");
    require_bound_as(&maker, ":[unknown] late:a+0x1", true);
}

TEST(a_remapped_range_splits_the_old_mapping)
{
    struct perf_maker maker = {0};
    maker_start(&maker);
    maker_map(&maker, 9, CODE, 0x3000, "/old");
    maker_map(&maker, 9, CODE + 0x1000, 0x1000, "/new");
    sample_at(&maker, 9, 0x1001);
    sample_at(&maker, 9, 0x2001);
    sample_at(&maker, 9, 0x1001);
    maker_map(&maker, 9, CODE + 0x1000, 0x1000, "//anon");
    sample_at(&maker, 9, 0x1001);
    sample_at(&maker, 9, 0x0001);
    sample_at(&maker, 9, 0x1001);
    require_bound_as(
        &maker, ":new+0x1 :old+0x2001 :new+0x1 :perf-9.map+0x401001 :old+0x1 :perf-9.map+0x401001",
        true);
}

TEST(a_child_inherits_until_it_execs_and_a_reused_pid_starts_afresh)
{
    struct perf_maker maker = {0};
    maker_start(&maker);
    maker_name(&maker, 9, 9, "shell", false);
    maker_map(&maker, 9, CODE, 0x2000, "/shell");
    maker_task(&maker, TYPE_FORK, 10, 10, 9);
    maker_map(&maker, 9, CODE, 0x1000, "/plugin");
    sample_at(&maker, 10, 1);
    sample_at(&maker, 9, 1);
    maker_name(&maker, 10, 10, "tool", true);
    maker_map(&maker, 10, CODE, 0x1000, "/tool");
    sample_at(&maker, 10, 1);
    sample_at(&maker, 10, 0x1001);
    maker_task(&maker, TYPE_EXIT, 10, 10, 9);
    maker_task(&maker, TYPE_FORK, 10, 10, 9);
    sample_at(&maker, 10, 1);
    require_bound_as(
        &maker, "shell:shell+0x1 shell:plugin+0x1 tool:tool+0x1 tool:[unknown] shell:plugin+0x1",
        false);
}

TEST(short_lived_processes_are_all_bound_with_and_without_rounds)
{
    for (int has_rounds = 0; has_rounds < 2; has_rounds++) {
        struct perf_maker maker = {0};
        struct buffer expected = {0};
        maker_start(&maker);
        maker_name(&maker, 9, 9, "make", false);
        maker_map(&maker, 9, CODE, 0x1000, "/make");
        for (uint32_t child = 0; child < 20000; child++) {
            uint32_t pid = 100 + child % 3000;
            maker_task(&maker, TYPE_FORK, pid, pid, 9);
            maker_name(&maker, pid, pid, child % 2 ? "cc" : "ld", true);
            maker_map(&maker, pid, CODE, 0x1000, child % 2 ? "/cc" : "/ld");
            sample_at(&maker, pid, 2);
            sample_at(&maker, 9, 1);
            maker_task(&maker, TYPE_EXIT, pid, pid, 9);
            buffer_printf(&expected, "%s%s make:make+0x1", child ? " " : "",
                          child % 2 ? "cc:cc+0x2" : "ld:ld+0x2");
            if (has_rounds && child % 100 == 0)
                maker_record(&maker, TYPE_FINISHED_ROUND, bytes_of(NULL, 0));
        }
        require_bound_as(&maker, buffer_text(&expected), true);
        buffer_release(&expected);
        remove("restated.data");
    }
}

static void save(struct perf_maker *maker, const char *path)
{
    struct buffer file = maker_finish(maker);
    write_file(path, buffer_bytes(&file));
    buffer_release(&file);
}

/* The rows of `top`, or with TBT_BY_NOTHING the processes of `info`. */
static void require_owners(const char *path, tbt_grouping grouping, const char *expected)
{
    tbt_session *session = tbt_session_new();
    tbt_reader *reader;
    tbt_report *report;
    REQUIRE_OK(session, tbt_reader_open(session, path, &reader));
    REQUIRE_OK(session,
               grouping ? tbt_top(&reader, grouping, 0, &report) : tbt_info(&reader, &report));
    const tbt_report *rows = tbt_report_get(report, grouping ? "rows" : "processes");
    struct buffer text = {0};
    for (size_t i = 0; i < tbt_report_count(rows); i++) {
        const char *name = tbt_report_text(tbt_report_get(tbt_report_at(rows, i), "name"));
        buffer_printf(
            &text, "%.*s:%u ", (int)strcspn(name, " "), name,
            (unsigned)tbt_report_integer(tbt_report_get(tbt_report_at(rows, i), "samples")));
    }
    REQUIRE(strcmp(buffer_text(&text), expected) == 0, "%s: %s", path, buffer_text(&text));
    buffer_release(&text);
    tbt_report_free(report);
    tbt_reader_free(reader);
    tbt_session_free(session);
}

static void live_and_exit(struct perf_maker *maker, const char *name, unsigned samples)
{
    maker_task(maker, TYPE_FORK, 10, 10, 9);
    sample_at(maker, 10, 1);
    maker_name(maker, 10, 10, name, true);
    for (unsigned i = 1; i < samples; i++)
        sample_at(maker, 10, 1);
    maker_task(maker, TYPE_EXIT, 10, 10, 9);
}

TEST(each_owner_of_a_pid_keeps_its_samples_even_after_it_is_forgotten)
{
    struct perf_maker maker = {0};
    maker_start(&maker);
    maker_name(&maker, 9, 9, "shell", false);
    live_and_exit(&maker, "encoder", 5);
    live_and_exit(&maker, "linker", 3);
    maker.time += 1000000000;
    for (unsigned i = 0; i < 5 * BATCH_SAMPLES; i++) {
        maker_name(&maker, 9, 9, "shell", false);
        sample_at(&maker, 9, 1);
        if (i % 1000 == 0)
            maker_record(&maker, TYPE_FINISHED_ROUND, bytes_of(NULL, 0));
    }
    live_and_exit(&maker, "encoder", 2);
    save(&maker, "run.data");
    ck_assert_int_eq(convert_file("run.data", "tb", "run.tb"), TBT_OK);
    static const tbt_grouping groupings[] = {TBT_BY_PROCESS, TBT_BY_THREAD, TBT_BY_NOTHING};
    for (size_t i = 0; i < COUNT_OF(groupings); i++) {
        require_owners("run.data", groupings[i], "shell:40960 encoder:5 linker:3 encoder:2 ");
        require_owners("run.tb", groupings[i], "shell:40960 encoder:5 linker:3 encoder:2 ");
    }
}

static tbt_status next_as_one_run(tbt_reader *reader, tbt_batch **batch)
{
    TRY(tbt_reader_next(reader->source, batch));
    ARRAY_EACH(run, &reader->session->catalog->runs)
        run->id = 1;
    return TBT_OK;
}

static void require_in_turn(const char *first, const char *second, bool is_one_run,
                            const char *expected)
{
    static const struct reader_ops ops = {.size = sizeof(tbt_reader), .next = next_as_one_run};
    tbt_session *session = tbt_session_new();
    struct bequest bequest = {0};
    struct buffer text = {0};
    const char *const paths[] = {first, second};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        tbt_reader *reader;
        REQUIRE_OK(session, tbt_reader_open(session, paths[i], &reader));
        ck_assert(!is_one_run || stage_new(&reader, &ops, 0));
        REQUIRE_OK(session, stage_bind_next_input(&reader, &bequest));
        REQUIRE_OK(session, reader_drain(reader, describe_samples, &text));
        tbt_reader_free(reader);
    }
    ck_assert_str_eq(buffer_text(&text), expected);
    buffer_release(&text);
    bequest_release(&bequest);
    tbt_session_free(session);
}

TEST(a_later_file_of_the_same_run_goes_on_with_the_context_of_the_earlier)
{
    struct perf_maker maker = {0};
    maker_start(&maker);
    maker_name(&maker, 9, 9, "shell", true);
    maker_map(&maker, 9, CODE, 0x1000, "/shell");
    sample_at(&maker, 9, 1);
    maker_task(&maker, TYPE_FORK, 10, 10, 9);
    uint64_t end = maker.time;
    save(&maker, "early.data");

    maker = (struct perf_maker){0};
    maker_start(&maker);
    maker.time = 0;
    maker_name(&maker, 9, 9, "perf-exec", false);
    maker.time = end + 1000;
    sample_at(&maker, 10, 2);
    sample_at(&maker, 9, 3);
    save(&maker, "late.data");
    require_in_turn("early.data", "late.data", true,
                    "shell:shell+0x1 shell:shell+0x2 shell:shell+0x3");
    require_in_turn("early.data", "late.data", false,
                    "shell:shell+0x1 :[unknown] perf-exec:[unknown]");
}
