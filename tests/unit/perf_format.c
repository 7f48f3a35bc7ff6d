/* Reading and writing sound perf.data files. */
#include "tests/support/injury.h"
#include "tests/support/perf_maker.h"

static struct buffer busy_file(struct perf_maker maker, size_t samples)
{
    struct random random = random_seeded("a busy run");
    maker_start(&maker);
    maker_busy_run(&maker, samples, &random);
    return maker_finish(&maker);
}

/* Releases the file. */
static void require_exact_round_trip(struct buffer file, size_t samples)
{
    struct rescue read = rescue_bytes(buffer_bytes(&file));
    REQUIRE(read.status == TBT_OK && read.places == 0, "not sound: %s", read.kinds);
    ck_assert_uint_eq(read.samples.of.count, samples);
    ck_assert_int_eq(convert_file("injured", "tb", "run.tb"), TBT_OK);
    ck_assert_int_eq(convert_file("run.tb", "perf", "back.data"), TBT_OK);
    struct buffer back = read_file("back.data");
    ck_assert(bytes_equal(buffer_bytes(&file), buffer_bytes(&back)));
    buffer_release(&back);
    buffer_release(&file);
    rescue_release(&read);
}

TEST(every_sample_field_survives_a_tb_in_either_byte_order)
{
    for (enum byte_order order = ORDER_LITTLE; order <= ORDER_BIG; order++) {
        struct perf_maker maker = {.order = order,
                                   .fields = SAMPLE_KNOWN & ~SAMPLE_WEIGHT_STRUCT,
                                   .event_count = 3,
                                   .read_format = READ_GROUP | READ_ID | READ_TIME_ENABLED,
                                   .branch_type = BRANCH_HARDWARE_INDEX | BRANCH_COUNTERS};
        require_exact_round_trip(busy_file(maker, 1200), 1200);
    }
}

TEST(any_choice_of_fields_survives_a_tb)
{
    struct random random = random_seeded("fields");
    for (int round = 0; round < 150; round++) {
        struct perf_maker maker = {.order = (enum byte_order)random_below(&random, 2),
                                   .fields = 1 + random_below(&random, SAMPLE_KNOWN),
                                   .read_format = READ_GROUP | READ_ID};
        require_exact_round_trip(busy_file(maker, 20), 20);
    }
}

TEST(attrs_of_any_size_are_kept)
{
    const uint32_t sizes[] = {64, 72, 96, 136, 144, 256};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        require_exact_round_trip(busy_file((struct perf_maker){.attr_size = sizes[i]}, 10), 10);
}

TEST(both_byte_orders_and_both_modes_give_the_same_samples)
{
    struct buffer file = busy_file((struct perf_maker){0}, 600);
    struct rescue usual = rescue_bytes(buffer_bytes(&file));
    for (int variant = 1; variant < 4; variant++) {
        buffer_release(&file);
        file = busy_file(
            (struct perf_maker){.order = (enum byte_order)(variant & 1), .is_pipe = variant & 2},
            600);
        struct rescue other = rescue_bytes(buffer_bytes(&file));
        ck_assert(other.places == 0 && is_whole(&other, &usual));
        rescue_release(&other);
    }
    rescue_release(&usual);
    buffer_release(&file);
}

TEST(odd_call_chains_come_back_as_they_were)
{
    const uint64_t ip = 0x401000;
    static const uint64_t chains[][6] = {
        {0},
        {3, CONTEXT_USER, 0x401008, 0x402000},
        {3, CONTEXT_KERNEL, KERNEL_TEXT, CONTEXT_USER},
        {4, CONTEXT_KERNEL, KERNEL_TEXT, CONTEXT_USER, 0x401000},
        {4, CONTEXT_KERNEL, KERNEL_TEXT, CONTEXT_USER_DEFERRED, 12345},
        {4, CONTEXT_USER, 0x401000, CONTEXT_USER, 0x402000},
        {2, 0x401000, 0x402000},
        {1, CONTEXT_USER},
        {3, CONTEXT_KERNEL, CONTEXT_USER, 0x401000},
        {4, CONTEXT_HYPERVISOR, 0x77, CONTEXT_GUEST_USER, 0x401000},
    };
    const uint16_t miscs[] = {IN_USER, IN_KERNEL, IN_USER | 1 << 14, 5, 7};
    struct perf_maker maker = {0};
    maker_start(&maker);
    for (size_t i = 0; i < COUNT_OF(chains) * COUNT_OF(miscs); i++) {
        const uint64_t *chain = chains[i / COUNT_OF(miscs)];
        uint16_t misc = miscs[i % COUNT_OF(miscs)];
        maker_sample(&maker, (struct made_sample){0, 9, misc, misc == IN_KERNEL ? KERNEL_TEXT : ip,
                                                  0, chain + 1, chain[0]});
    }
    require_exact_round_trip(maker_finish(&maker), COUNT_OF(chains) * COUNT_OF(miscs));
}

TEST(unknown_records_and_traces_are_carried_along)
{
    struct perf_maker maker = {0};
    maker_start(&maker);
    const uint32_t types[] = {14, 22, 40, 84, 200, 32775};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        maker_sample(&maker, (struct made_sample){.pid = 9, .ip = 0x1000});
        maker_record(&maker, types[i], bytes_of_text("sixteen of bytes"));
    }
    struct buffer trace = {0};
    buffer_put_u64(&trace, 100000);
    buffer_put_zeros(&trace, 4 * WORD);
    maker_record(&maker, TYPE_AUXTRACE, buffer_bytes(&trace));
    buffer_put_zeros(&maker.data, 100000);
    buffer_release(&trace);
    require_exact_round_trip(maker_finish(&maker), COUNT_OF(types));
}

TEST(a_group_gives_each_member_its_difference_even_when_the_counters_are_reset)
{
    struct perf_maker maker = {.fields = USUAL_FIELDS | SAMPLE_READ | SAMPLE_ID,
                               .event_count = 2,
                               .read_format = READ_GROUP | READ_ID};
    maker_start(&maker);
    maker_sample(&maker, (struct made_sample){.pid = 9, .ip = 0x1000, .period = 500});
    maker_sample(&maker, (struct made_sample){.pid = 9, .ip = 0x1000, .period = 300});
    maker.counter = 0;
    maker_sample(&maker, (struct made_sample){.pid = 9, .ip = 0x1000, .period = 100});
    maker_sample(&maker, (struct made_sample){.pid = 9, .ip = 0x1000, .period = 70});
    struct buffer file = maker_finish(&maker);
    write_file("reset.data", buffer_bytes(&file));
    buffer_release(&file);
    ck_assert_int_eq(convert_file("reset.data", "perf", "mended.data"), TBT_OK);
    require_exact_round_trip(read_file("mended.data"), 4);

    ck_assert_int_eq(convert_file("run.tb", "csv", "run.csv"), TBT_OK);
    struct buffer csv = read_file("run.csv");
    const char *rest = buffer_text(&csv);
    const char *const expected[] = {",500,1,", "the-faults=1000", ",300,1,", "the-faults=600",
                                    ",100,1,", "the-faults=200",  ",70,1,",  "the-faults=140"};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        REQUIRE((rest = strstr(rest, expected[i])), "%s is not in %s", expected[i],
                buffer_text(&csv));
    buffer_release(&csv);
}

TEST(recordings_in_a_row_are_each_read_with_their_own_layout)
{
    for (int modes = 0; modes < 4; modes++) {
        struct buffer file = busy_file((struct perf_maker){.is_pipe = modes & 1}, 30);
        struct buffer second = busy_file(
            (struct perf_maker){.is_pipe = modes & 2, .fields = USUAL_FIELDS | SAMPLE_CPU}, 40);
        buffer_put(&file, buffer_bytes(&second));
        struct rescue both = rescue_bytes(buffer_bytes(&file));
        ck_assert(both.status == TBT_OK && both.places == 0 && both.samples.of.count == 70);
        ck_assert_int_eq(convert_file("injured", "perf", "both.data"), TBT_UNUSABLE);
        rescue_release(&both);
        buffer_release(&second);
        buffer_release(&file);
    }
}

TEST(compat_leaves_out_only_what_an_old_perf_refuses)
{
    struct perf_maker maker = {.attr_size = 144,
                               .fields = USUAL_FIELDS | SAMPLE_BRANCH_STACK,
                               .branch_type = BRANCH_COUNTERS};
    struct perf_maker plain = {.fields = maker.fields};
    maker_start(&maker);
    maker_start(&plain);
    maker_record(&maker, 84, bytes_of_text("newer..."));
    maker_sample(&maker, (struct made_sample){.pid = 9, .ip = 0x1000});
    maker_sample(&plain, (struct made_sample){.pid = 9, .ip = 0x1000});
    struct buffer file = maker_finish(&maker);
    write_file("new.data", buffer_bytes(&file));

    tbt_session *session = tbt_session_new();
    tbt_session_set_number(session, TBT_OPTION_COMPAT, 1);
    tbt_reader *reader;
    REQUIRE_OK(session, tbt_reader_open(session, "new.data", &reader));
    REQUIRE_OK(session, tbt_write(&reader, tbt_format_named("perf"), "old.data"));
    struct buffer old = read_file("old.data");
    ck_assert(
        bytes_equal(data_section_of(buffer_bytes(&old), ORDER_LITTLE), buffer_bytes(&plain.data)));
    ck_assert_uint_eq(old.data[2 * WORD], 128 + SECTION_SIZE);
    tbt_reader_free(reader);
    tbt_session_free(session);
    buffer_release(&plain.data);
    buffer_release(&old);
    buffer_release(&file);
}

static tbt_status merge_files(struct perf_maker one, struct perf_maker other, uint64_t other_kernel,
                              const char *format)
{
    struct perf_maker *makers[] = {&one, &other};
    const char *const paths[] = {"one.data", "other.data"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        uint64_t kernel = i ? other_kernel : KERNEL_TEXT;
        makers[i]->first_id = 100 * (i + 1);
        maker_start(makers[i]);
        maker_map(makers[i], UINT32_MAX, kernel, 0x100000, "[kernel.kallsyms]_text");
        maker_name(makers[i], 9, 9, paths[i], true);
        maker_map(makers[i], 9, 0x400000, 0x10000, paths[i]);
        maker_sample(makers[i], (struct made_sample){.pid = 9, .ip = 0x401000});
        maker_sample(makers[i],
                     (struct made_sample){.pid = 9, .misc = IN_KERNEL, .ip = kernel + 0x123});
        struct buffer file = maker_finish(makers[i]);
        write_file(paths[i], buffer_bytes(&file));
        buffer_release(&file);
    }
    tbt_session *session = tbt_session_new();
    tbt_session_set_number(session, TBT_OPTION_OVERWRITE, 1);
    tbt_reader *reader;
    tbt_status status = tbt_reader_open_merged(session, paths, COUNT_OF(paths), &reader);
    if (status == TBT_OK)
        status = tbt_write(&reader, tbt_format_named(format), "merged");
    tbt_reader_free(reader);
    tbt_session_free(session);
    return status;
}

TEST(combined_runs_keep_their_processes_apart_and_share_one_kernel)
{
    struct perf_maker other = {.order = ORDER_BIG,
                               .fields = USUAL_FIELDS | SAMPLE_READ | SAMPLE_ID | SAMPLE_CPU,
                               .event_count = 2,
                               .read_format = READ_GROUP | READ_ID};
    ck_assert_int_eq(merge_files((struct perf_maker){0}, other, KERNEL_TEXT + 0x2000000, "perf"),
                     TBT_OK);
    ck_assert_int_eq(convert_file("merged", "csv", "merged.csv"), TBT_OK);
    struct buffer csv = read_file("merged.csv");
    const char *const expected[] = {
        "the-clock,9,9,,250000,1,0x401000,one.data,,0x1000,one.data",
        "the-clock,4194304,4194304,0,250000,1,0x401000,other.data,,0x1000,other.data",
        "the-faults,4194304,4194304,1,500000,1,0xffffffff81000123,[kernel.kallsyms]",
    };
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        REQUIRE(strstr(buffer_text(&csv), expected[i]), "%s is not in %s", expected[i],
                buffer_text(&csv));
    buffer_release(&csv);
}

TEST(runs_with_very_different_periods_merge_into_a_sound_file)
{
    ck_assert_int_eq(merge_files((struct perf_maker){0}, (struct perf_maker){.frequency = 1},
                                 KERNEL_TEXT, "perf"),
                     TBT_OK);
    const char *path = "merged";
    struct rescue merged = rescue_files(&path, 1);
    ck_assert(merged.places == 0 && merged.read_count == 4);
    rescue_release(&merged);
}

TEST(fields_that_only_one_run_has_are_refused_rather_than_dropped)
{
    const uint64_t fields[] = {SAMPLE_SNAPSHOT, SAMPLE_RAW, SAMPLE_BRANCH_STACK};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        struct perf_maker richer = {.fields = USUAL_FIELDS | fields[i]};
        ck_assert_int_eq(merge_files((struct perf_maker){0}, richer, KERNEL_TEXT, "perf"),
                         TBT_UNUSABLE);
        ck_assert_int_eq(merge_files((struct perf_maker){0}, richer, KERNEL_TEXT, "tb"), TBT_OK);
        ck_assert_int_eq(merge_files(richer, richer, KERNEL_TEXT, "perf"), TBT_OK);
    }
}
