/* Every reader, writer, stage and report, while each allocation, read and write fails in turn. */
#include <glob.h>
#include <unistd.h>

#include "libtrace/io/output.h"
#include "tests/failures/faults.h"
#include "tests/failures/trial.h"

#define PERF "fixtures/perf/"
#define LEGACY "fixtures/legacy/"
#define CHAINS "fixtures/text/good-chains.perf.txt"
#define TRY_JOB(...) try_every_failure((struct job){__VA_ARGS__})

/* A recording's first milliseconds take the same paths as all of it, in far less time. */
static void shorten(const char *input, const char *format, const char *path)
{
    make_input(
        (struct job){input, .settings = {{TBT_OPTION_END, .number = 8000000}}, .format = format},
        path);
}

static void damage(const char *input, size_t offset, size_t length, const char *path)
{
    struct buffer file = read_file(input);
    REQUIRE(offset + length < file.length, "%s is too short", input);
    memset(file.data + offset, 0xa5, length);
    write_file(path, buffer_bytes(&file));
    buffer_release(&file);
}

TEST(reading_perf_fails_cleanly)
{
    TRY_JOB(PERF "good-directory.data");
    TRY_JOB(PERF "bad-killed-compressed.data");
    TRY_JOB(PERF "good-pipe.data");
}

TEST(salvaging_perf_fails_cleanly)
{
    shorten(PERF "good-callchains.data", "perf", "sound.data");
    damage("sound.data", 0, 400, "headless.data");
    damage("sound.data", 1500, 100, "holed.data");
    TRY_JOB("holed.data", .format = "perf");
    TRY_JOB("headless.data", .settings = {{TBT_OPTION_LIKE, "sound.data"}}, .format = "perf");
    damage(PERF "good-fixed-period.data", 0, 400, "headless.data");
    TRY_JOB("headless.data", .format = "perf");
}

TEST(writing_tb_fails_cleanly)
{
    shorten(PERF "good-group.data", "perf", "group.data");
    TRY_JOB("group.data", .format = "tb");
    TRY_JOB(CHAINS, .settings = {{TBT_OPTION_CODEC, "zlib"}, {TBT_OPTION_THREADS, .number = 2}},
            .format = "tb");
}

TEST(reading_tb_fails_cleanly)
{
    shorten(PERF "good-group.data", "tb", "sound.tb");
    damage("sound.tb", 200, 100, "repairable.tb");
    damage("sound.tb", 100, 6000, "ruined.tb");
    TRY_JOB("repairable.tb", .format = "perf");
    TRY_JOB("ruined.tb", "repairable.tb", .are_copies = true);
    TRY_JOB("sound.tb", .report = tbt_info);
}

TEST(reading_vtune_fails_cleanly)
{
    TRY_JOB(LEGACY "good-multiplexed.tb6", .format = "perf");
    TRY_JOB(LEGACY "good-result");
}

TEST(xml_metadata_fails_cleanly)
{
    TRY_JOB(LEGACY "good-result/config/context_values.cfg", .format = "xml");
    TRY_JOB(LEGACY "good-result/r000.amplxe", .format = "amplxe");
    TRY_JOB(CHAINS, .settings = {{TBT_OPTION_METADATA, LEGACY "good-result/r000.amplxe"}},
            .format = "xml");
}

TEST(reading_oprofile_fails_cleanly)
{
    TRY_JOB(LEGACY "good-oprofile", .format = "csv");
    TRY_JOB(LEGACY "good-report.xml", .format = "csv");
}

TEST(reading_text_and_pprof_fails_cleanly)
{
    TRY_JOB("fixtures/text/bad-cut.perf.txt", .format = "csv");
    TRY_JOB("fixtures/text/good-hostile-names.folded", .format = "folded");
    TRY_JOB("fixtures/pprof/good-64-bit.cpu", .format = "csv");
    make_input((struct job){"fixtures/pprof/good-heap.pprof", .format = "pprof"}, "heap.pb.gz");
    TRY_JOB("heap.pb.gz", .format = "csv");
}

TEST(cpuprofile_and_speedscope_fail_cleanly)
{
    TRY_JOB("fixtures/v8/good-nodes.cpuprofile", .format = "cpuprofile");
    TRY_JOB("fixtures/v8/good-head.cpuprofile", .format = "csv");
    TRY_JOB("fixtures/speedscope/good-sampled.speedscope.json", .format = "cpuprofile");
    TRY_JOB("fixtures/speedscope/good-evented.speedscope.json", .format = "csv");
}

TEST(writing_for_viewers_fails_cleanly)
{
    static const char *const formats[] = {"perf-script", "pprof", "speedscope", "firefox", "svg"};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        TRY_JOB(CHAINS, .format = formats[i]);
}

static tbt_status top_functions(tbt_reader **reader, tbt_report **report)
{
    return tbt_top(reader, TBT_BY_FUNCTION, 0, report);
}

TEST(naming_and_reports_fail_cleanly)
{
    write_file("kallsyms", bytes_of_text("ffffffff81000000 T _text\n"));
    shorten(PERF "good-dwarf.data", "perf", "dwarf.data");
    TRY_JOB("dwarf.data", .settings = {{TBT_OPTION_KALLSYMS, "kallsyms"}}, .report = top_functions);
    TRY_JOB(CHAINS, .report = tbt_info);
}

static tbt_status halve(tbt_reader **reader)
{
    return tbt_reader_downsample(reader, 2);
}

static tbt_status thin_to_rate(tbt_reader **reader)
{
    return tbt_reader_downsample_to_rate(reader, 500);
}

static tbt_status thin_to_size(tbt_reader **reader)
{
    return tbt_reader_downsample_to_size(reader, tbt_format_named("csv"), 600);
}

TEST(downsampling_fails_cleanly)
{
    shorten(PERF "good-callchains.data", "perf", "short.data");
    TRY_JOB("short.data", .stage = halve, .format = "perf");
    TRY_JOB("short.data", .stage = thin_to_rate);
    TRY_JOB(CHAINS, .stage = thin_to_size, .format = "csv");
}

static tbt_status split_by_event(tbt_reader **reader, tbt_report **report)
{
    (void)report;
    return tbt_split(reader, tbt_format_named("perf"), OUTPUTS, TBT_BY_EVENT, 0, 4000000);
}

static tbt_status split_by_size(tbt_reader **reader, tbt_report **report)
{
    (void)report;
    return tbt_split(reader, tbt_format_named("csv"), OUTPUTS, TBT_BY_NOTHING, 600, 0);
}

TEST(selecting_splitting_and_merging_fail_cleanly)
{
    shorten(PERF "good-two-events.data", "perf", "two.data");
    shorten(PERF "good-fixed-period.data", "perf", "one.data");
    TRY_JOB("two.data", .report = split_by_event);
    TRY_JOB(CHAINS, .report = split_by_size);
    TRY_JOB("one.data", "two.data", .settings = {{TBT_OPTION_START, .number = 1000000}},
            .format = "perf");
}

static tbt_status split_again(uint64_t duration_ns)
{
    tbt_session *session = tbt_session_new();
    tbt_reader *reader;
    REQUIRE_OK(session, tbt_session_set_number(session, TBT_OPTION_OVERWRITE, 1));
    REQUIRE_OK(session,
               tbt_reader_open(session, fixture_path("text/good-chains.perf.txt"), &reader));
    tbt_status status =
        tbt_split(&reader, tbt_format_named("folded"), "parts", TBT_BY_NOTHING, 0, duration_ns);
    tbt_reader_free(reader);
    tbt_session_free(session);
    return status;
}

static size_t count_files(const char *pattern)
{
    glob_t found;
    size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

TEST(parts_are_replaced_on_a_file_system_without_attributes)
{
    fault_refuse_attributes(true);
    REQUIRE(split_again(1000000) == TBT_OK, "the first split failed");
    REQUIRE(count_files("parts/*") > 1, "too few parts");
    write_file("parts/part-0009999.folded", bytes_of_text("mine 1\n"));
    REQUIRE(split_again(0) == TBT_OK, "the second split failed");
    fault_refuse_attributes(false);
    REQUIRE(count_files("parts/*") == 2 && count_files("parts/*9999*") == 1,
            "the wrong files are left");
    REQUIRE(count_files("parts/.tbtrace-*") == 1, "there is not one mark for the one part");
}

static tbt_status write_large_file(void)
{
    tbt_session *session = tbt_session_new();
    struct output *output = NULL;
    tbt_status status = tbt_session_set_number(session, TBT_OPTION_THREADS, 2);
    status = status ? status : output_open(session, "large", true, &output);
    for (int i = 0; i < 12 && status == TBT_OK; i++) {
        buffer_put_zeros(&output->pending, MIB);
        status = output_drain(output);
    }
    status = status ? status : output_commit(output);
    output_free(output);
    tbt_session_free(session);
    return status;
}

TEST(no_failure_of_a_write_or_sync_in_the_background_is_lost)
{
    for (long number = 1;; number++) {
        fault_arm(FAULT_WRITE, number);
        tbt_status status = write_large_file();
        bool has_failed = fault_disarm();
        REQUIRE(status == (has_failed ? TBT_SYSTEM : TBT_OK), "call %ld gave status %d", number,
                (int)status);
        REQUIRE((access("large", F_OK) != 0) == has_failed, "call %ld left the wrong files",
                number);
        if (!has_failed) {
            REQUIRE(number > 14, "only %ld calls were made, so none synced early", number - 1);
            return;
        }
        unlink("large.part");
    }
}
