/* The kinds of recording whose samples need more than their own fields: branch call stacks,
 * deferred chains, off-CPU time, and what simpleperf and old kernels write. */
#include <stdio.h>

#include "libtrace/base/wire.h"
#include "tests/support/injury.h"
#include "tests/support/perf_maker.h"

enum {
    PID = 300,
    CODE = 0x400000,
};

#define WORDS(...) \
    bytes_of((const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}))
#define TASK(id) ((uint64_t)(id) << 32 | (id))

static uint64_t next_time(struct perf_maker *maker)
{
    return maker->time++;
}

static void start_program(struct perf_maker *maker)
{
    maker_start(maker);
    maker_map(maker, UINT32_MAX, KERNEL_TEXT, 0x1000000, "[kernel.kallsyms]_text");
    maker_name(maker, PID, PID, "app", true);
    maker_map(maker, PID, CODE, 0x10000, "/opt/absent/app");
}

/* A record with just these words, on a little-endian machine. */
static void put_words(struct perf_maker *maker, uint32_t type, uint16_t misc, struct bytes words)
{
    buffer_put_u32(&maker->data, type);
    buffer_put_u16(&maker->data, misc);
    buffer_put_u16(&maker->data, (uint16_t)(RECORD_HEADER_SIZE + words.length));
    for (struct cursor cursor = cursor_over(words, HOST_ORDER); cursor_left(&cursor);)
        buffer_put_u64(&maker->data, cursor_u64(&cursor));
}

static void finish(struct perf_maker *maker)
{
    struct buffer file = maker_finish(maker);
    write_file("run.data", buffer_bytes(&file));
    buffer_release(&file);
}

struct job {
    const char *paths[8];
    const char *event;
    bool is_compatible;
    uint64_t part_duration;
};

static void run_job(struct job job, const char *format, const char *output)
{
    tbt_session *session = tbt_session_new();
    REQUIRE_OK(session, tbt_session_set_number(session, TBT_OPTION_OVERWRITE, 1));
    REQUIRE_OK(session, tbt_session_set_number(session, TBT_OPTION_COMPAT, job.is_compatible));
    REQUIRE_OK(session, tbt_session_set_text(session, TBT_OPTION_VALUES, "weight"));
    if (job.event)
        REQUIRE_OK(session, tbt_session_set_text(session, TBT_OPTION_EVENT, job.event));
    size_t count = 0;
    while (job.paths[count])
        count++;
    tbt_reader *reader;
    REQUIRE_OK(session, count == 1 ? tbt_reader_open(session, job.paths[0], &reader)
                                   : tbt_reader_open_merged(session, job.paths, count, &reader));
    const tbt_format *to = tbt_format_named(format);
    REQUIRE_OK(session, job.part_duration
                            ? tbt_split(&reader, to, output, TBT_BY_NOTHING, 0, job.part_duration)
                            : tbt_write(&reader, to, output));
    tbt_reader_free(reader);
    tbt_session_free(session);
}

static void require_stacks(struct job job, const char *expected)
{
    run_job(job, "folded", "run.folded");
    struct buffer text = read_file("run.folded");
    REQUIRE(strcmp(buffer_text(&text), expected) == 0, "%s gives\n%s", job.paths[0],
            buffer_text(&text));
    buffer_release(&text);
}

/* Also that the recording comes back from a .tb byte for byte. */
static void require_run(const char *event, const char *expected)
{
    require_stacks((struct job){{"run.data"}, event}, expected);
    run_job((struct job){{"run.data"}}, "tb", "run.tb");
    require_stacks((struct job){{"run.tb"}, event}, expected);
    run_job((struct job){{"run.tb"}}, "perf", "back.data");
    struct buffer original = read_file("run.data");
    struct buffer back = read_file("back.data");
    ck_assert(bytes_equal(buffer_bytes(&original), buffer_bytes(&back)));
    buffer_release(&original);
    buffer_release(&back);
}

TEST(branch_records_replace_the_user_part_of_a_chain)
{
    struct perf_maker maker = {.fields = USUAL_FIELDS | SAMPLE_BRANCH_STACK,
                               .branch_type = BRANCH_CALL_STACK | BRANCH_HARDWARE_INDEX};
    start_program(&maker);
    uint64_t time = maker.time;
    put_words(&maker, TYPE_SAMPLE, IN_USER,
              WORDS(CODE + 0x310, TASK(PID), time, 1, 3, CONTEXT_USER, CODE + 0x310, 0xbad, 2, 7,
                    CODE + 0x250, CODE + 0x300, 0, CODE + 0x150, CODE + 0x200, 0));
    put_words(&maker, TYPE_SAMPLE, IN_KERNEL,
              WORDS(KERNEL_TEXT + 8, TASK(PID), time + 1, 2, 2, CONTEXT_KERNEL, KERNEL_TEXT + 8, 1,
                    7, CODE + 0x150, CODE + 0x200, 0));
    put_words(
        &maker, TYPE_SAMPLE, IN_USER,
        WORDS(CODE + 0x110, TASK(PID), time + 2, 4, 3, CONTEXT_USER, CODE + 0x110, 0xbad, 0, 7));
    finish(&maker);
    require_run(NULL, "app;app+0x110 4\n"
                      "app;app+0x150;app+0x200;[kernel.kallsyms]+0xffffffff81000008 2\n"
                      "app;app+0x150;app+0x250;app+0x310 1\n");
}

static void put_deferred_sample(struct perf_maker *maker, uint32_t tid, uint64_t cookie,
                                uint64_t period)
{
    put_words(maker, TYPE_SAMPLE, IN_KERNEL,
              WORDS(KERNEL_TEXT, (uint64_t)tid << 32 | PID, next_time(maker), period, 4,
                    CONTEXT_KERNEL, KERNEL_TEXT, CONTEXT_USER_DEFERRED, cookie));
}

static void put_user_frames(struct perf_maker *maker, uint32_t tid, uint64_t cookie, uint64_t inner)
{
    put_words(maker, TYPE_CALLCHAIN_DEFERRED, IN_USER,
              WORDS(cookie, 2, inner, CODE + 0x100, (uint64_t)tid << 32 | PID, next_time(maker)));
}

TEST(deferred_frames_join_their_samples_wherever_they_stand)
{
    struct perf_maker maker = {.flags = ATTR_DEFER_CHAIN};
    start_program(&maker);
    maker_name(&maker, PID, PID + 1, "app", false);
    put_deferred_sample(&maker, PID, 1, 1);
    put_deferred_sample(&maker, PID + 1, 1, 2);
    put_user_frames(&maker, PID + 1, 1, CODE + 0x300);
    put_user_frames(&maker, PID + 1, 2, CODE + 0x400);
    put_deferred_sample(&maker, PID + 1, 2, 4);
    put_words(&maker, TYPE_SAMPLE, IN_USER,
              WORDS(CODE + 0x500, TASK(PID) + (UINT64_C(1) << 32), next_time(&maker), 8, 2,
                    CONTEXT_USER_DEFERRED, 3));
    put_user_frames(&maker, PID + 1, 3, CODE + 0x500);
    /* The first thread sleeps for several batches, and the second's last frames never come. */
    for (int i = 0; i < 3 * BATCH_SAMPLES; i++)
        maker_sample(&maker, (struct made_sample){.pid = PID, .ip = CODE + 0x600, .period = 1});
    put_user_frames(&maker, PID, 1, CODE + 0x200);
    put_deferred_sample(&maker, PID + 1, 4, 16);
    finish(&maker);
    const char *stacks = "app;[kernel.kallsyms]+0xffffffff81000000 16\n"
                         "app;app+0x10;app+0x600 24576\n"
                         "app;app+0x100;app+0x200;[kernel.kallsyms]+0xffffffff81000000 1\n"
                         "app;app+0x100;app+0x300;[kernel.kallsyms]+0xffffffff81000000 2\n"
                         "app;app+0x100;app+0x400;[kernel.kallsyms]+0xffffffff81000000 4\n"
                         "app;app+0x100;app+0x500 8\n";
    require_run(NULL, stacks);

    run_job((struct job){{"run.data"}, .is_compatible = true}, "perf", "old.data");
    require_stacks((struct job){{"old.data"}}, stacks);
    run_job((struct job){{"run.data"}, .part_duration = 4000000000}, "perf", "parts");
    require_stacks((struct job){{"parts/part-0000001.data", "parts/part-0000002.data"}}, stacks);
}

/* The RAW field's size stands before its 64-bit values, and puts them half a word off. */
static void put_sleeper(struct perf_maker *maker, uint64_t time, uint64_t period, uint64_t ip)
{
    put_words(maker, TYPE_SAMPLE, IN_KERNEL, WORDS(MAKER_FIRST_ID, KERNEL_TEXT, TASK(0), time, 1));
    size_t start = maker->data.length - 6 * WORD;
    const uint64_t values[] = {TASK(PID), period, 3, CONTEXT_USER, ip, CODE + 0x100, 0};
    buffer_put_u32(&maker->data, sizeof values + sizeof(uint32_t));
    buffer_put_u64s(&maker->data, values, COUNT_OF(values));
    buffer_put_u32(&maker->data, 0);
    buffer_patch_u16(&maker->data, start + 6, (uint16_t)(maker->data.length - start));
}

TEST(off_cpu_time_goes_to_the_sleeper_and_its_totals_have_no_time)
{
    struct perf_maker maker = {.fields = SAMPLE_IDENTIFIER | SAMPLE_RAW |
                                         (USUAL_FIELDS & ~SAMPLE_CALLCHAIN),
                               .is_off_cpu = true};
    start_program(&maker);
    uint64_t start = maker.time;
    put_sleeper(&maker, start, 600, CODE + 0x200);
    put_sleeper(&maker, start + 50, 3600000000000, CODE + 0x300);
    /* Enough processes come and go for those that have ended to be forgotten. */
    maker.time += 100;
    maker_task(&maker, TYPE_EXIT, PID, PID, 1);
    for (uint32_t pid = 1000; pid < 1000 + 3 * BATCH_RECORDS; pid++) {
        maker.time += 1000000;
        maker_task(&maker, TYPE_FORK, pid, pid, 1);
        maker_task(&maker, TYPE_EXIT, pid, pid, 1);
        if (pid % 1000)
            continue;
        put_sleeper(&maker, maker.time, 0, CODE + 0x200);
        maker_record(&maker, TYPE_FINISHED_ROUND, bytes_of(NULL, 0));
    }
    put_sleeper(&maker, OFF_CPU_TIME, 30, CODE + 0x200);
    put_sleeper(&maker, OFF_CPU_TIME + 1, 7, CODE + 0x400);
    finish(&maker);
    const char *stacks = "app;app+0x100;app+0x200 630\n"
                         "app;app+0x100;app+0x300 3600000000000\n"
                         "app;app+0x100;app+0x400 7\n";
    require_run(NULL, stacks);
    struct buffer file = read_file("run.data");
    struct rescue read = rescue_bytes(buffer_bytes(&file));
    ck_assert_uint_eq(read.samples.of.items[0].time, start);
    ck_assert_uint_eq(ARRAY_LAST(&read.samples.of)->time, ABSENT);
    rescue_release(&read);
    buffer_release(&file);

    run_job((struct job){{"run.data"}, .part_duration = 15000000000}, "perf", "parts");
    require_stacks((struct job){{"parts/part-0000001.data", "parts/part-0000002.data"}}, stacks);
}

TEST(an_old_kernels_short_mmap2_names_its_file)
{
    struct perf_maker maker = {0};
    maker_start(&maker);
    maker_name(&maker, PID, PID, "app", true);
    const char path[2 * WORD] = "/opt/absent/old";
    uint64_t name[2];
    memcpy(name, path, sizeof name);
    put_words(&maker, TYPE_MMAP2, IN_USER,
              WORDS(TASK(PID), CODE, 0x1000, 0, 8, 4120, 7, le64toh(name[0]), le64toh(name[1]),
                    TASK(PID), next_time(&maker)));
    maker_sample(&maker, (struct made_sample){.pid = PID, .ip = CODE + 0x20, .period = 5});
    finish(&maker);
    require_run(NULL, "app;old+0x10;old+0x20 5\n");
}

TEST(ids_that_come_late_reach_every_part)
{
    struct perf_maker maker = {.fields = USUAL_FIELDS | SAMPLE_IDENTIFIER, .event_count = 2};
    start_program(&maker);
    maker_sample(&maker,
                 (struct made_sample){.event = 1, .pid = PID, .ip = CODE + 0x20, .period = 1});
    put_words(&maker, TYPE_SIMPLEPERF_EVENT_IDS, 0,
              WORDS(2, 0, MAKER_FIRST_ID + 10, 1, MAKER_FIRST_ID + 11));
    for (uint32_t i = 0; i < 40; i++)
        maker_sample(&maker, (struct made_sample){10 + i % 2, PID, .ip = CODE + 0x20, .period = 2});
    finish(&maker);
    require_run("the-faults", "app;app+0x10;app+0x20 41\n");

    run_job((struct job){{"run.data"}, .is_compatible = true}, "perf", "old.data");
    require_stacks((struct job){{"old.data"}, "the-faults"}, "app;app+0x10;app+0x20 41\n");
    run_job((struct job){{"run.data"}, .part_duration = 21 * MAKER_PERIOD}, "perf", "parts");
    require_stacks((struct job){{"parts/part-0000002.data"}, "the-faults"},
                   "app;app+0x10;app+0x20 20\n");
}

/* The program's code is linked at 0x2000, and starts at 0 in its file. */
static struct buffer listed_file(bool as_message)
{
    struct buffer file = {0};
    struct buffer part = {0};
    if (as_message) {
        wire_put_bytes(&file, 1, bytes_of_text("/opt/absent/app"));
        wire_put_number(&file, 2, 2);
        wire_put_number(&file, 3, 0x2000);
        wire_put_number(&part, 1, 0x2018);
        wire_put_number(&part, 2, 0x10);
        wire_put_bytes(&part, 3, bytes_of_text("parse_row"));
        wire_put_message(&file, 4, &part);
        wire_put_message(&file, 6, &part);
    } else {
        buffer_put(&file, bytes_of("/opt/absent/app", sizeof "/opt/absent/app"));
        buffer_put_u32(&file, 2);
        buffer_put_u64(&file, 0x2000);
        buffer_put_u32(&file, 1);
        buffer_put_u64(&file, 0x2018);
        buffer_put_u32(&file, 0x10);
        buffer_put(&file, bytes_of("parse_row", sizeof "parse_row"));
        buffer_put_u64(&file, 0);
    }
    buffer_put_u32(&part, (uint32_t)file.length);
    buffer_put(&part, buffer_bytes(&file));
    buffer_release(&file);
    return part;
}

TEST(simpleperfs_own_symbols_name_its_samples)
{
    for (int as_message = 0; as_message < 2; as_message++) {
        struct buffer files = listed_file(as_message);
        struct perf_maker maker = {.last_feature = as_message ? FEATURE_SIMPLEPERF_FILES2
                                                              : FEATURE_SIMPLEPERF_FILES,
                                   .last_feature_content = buffer_bytes(&files)};
        start_program(&maker);
        maker_sample(&maker, (struct made_sample){.pid = PID, .ip = CODE + 0x27, .period = 1});
        maker_sample(&maker, (struct made_sample){.pid = PID, .ip = CODE + 0x28, .period = 2});
        finish(&maker);
        require_run(NULL, "app;app+0x10;app+0x28 2\napp;app+0x10;parse_row 1\n");
        buffer_release(&files);
    }
}

TEST(counters_of_threads_become_one_for_older_perfs)
{
    struct perf_maker maker = {.fields = SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_READ,
                               .read_format = READ_GROUP | READ_ID,
                               .flags = ATTR_INHERIT};
    start_program(&maker);
    maker_name(&maker, PID, PID + 1, "app", false);
    const uint64_t values[] = {100, 7, 200, 14};
    for (uint64_t i = 0; i < COUNT_OF(values); i++)
        put_words(&maker, TYPE_SAMPLE, IN_USER,
                  WORDS(CODE, TASK(PID) + (i % 2 << 32), next_time(&maker), 1, values[i],
                        MAKER_FIRST_ID));
    finish(&maker);
    require_run(NULL, "app;app+0x0 214\n");

    run_job((struct job){{"run.data"}, .is_compatible = true}, "perf", "old.data");
    require_stacks((struct job){{"old.data"}}, "app;app+0x0 214\n");
    struct buffer file = read_file("old.data");
    struct bytes data = data_section_of(buffer_bytes(&file), ORDER_LITTLE);
    struct cursor last = cursor_over(bytes_after(data, data.length - 2 * WORD), ORDER_LITTLE);
    ck_assert_uint_eq(cursor_u64(&last), 214);
    buffer_release(&file);
}

TEST(the_owners_of_a_reused_pid_stay_apart_in_parts_and_beside_another_run)
{
    struct perf_maker other = {.first_id = 900};
    maker_start(&other);
    maker_sample(&other, (struct made_sample){.pid = 7, .ip = CODE});
    finish(&other);
    ck_assert_int_eq(rename("run.data", "other.data"), 0);
    struct perf_maker maker = {0};
    maker_start(&maker);
    for (int owner = 0; owner < 2; owner++) {
        maker_task(&maker, TYPE_FORK, PID, PID, 1);
        maker_name(&maker, PID, PID, "app", true);
        maker_sample(&maker, (struct made_sample){.pid = PID, .ip = CODE});
        maker_task(&maker, TYPE_EXIT, PID, PID, 1);
    }
    finish(&maker);
    run_job((struct job){{"run.data", "other.data"}}, "perf", "both.data");

    tbt_session *session = tbt_session_new();
    tbt_reader *reader;
    REQUIRE_OK(session, tbt_reader_open(session, "both.data", &reader));
    REQUIRE_OK(session,
               tbt_split(&reader, tbt_format_named("perf"), "parts", TBT_BY_PROCESS, 0, 0));
    const tbt_report *output = tbt_report_get(tbt_session_summary(session), "output");
    ck_assert_uint_eq(tbt_report_integer(tbt_report_get(output, "parts")), 3);
    tbt_reader_free(reader);
    tbt_session_free(session);
}
