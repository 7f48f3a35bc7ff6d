/* Salvage of perf.data. Each case compares what came back with the original. */
#include "tests/support/injury.h"
#include "tests/support/perf_maker.h"

struct original {
    struct buffer file;
    struct rescue read;
    struct fingerprints sorted;
    size_t data_offset;
    size_t data_size;
};

static struct original original_of(struct buffer file, enum byte_order order)
{
    struct original original = {.file = file, .read = rescue_bytes(buffer_bytes(&file))};
    struct rescue again = rescue_bytes(buffer_bytes(&file));
    original.sorted = again.samples;
    fingerprints_sort(&original.sorted);
    struct bytes data = data_section_of(buffer_bytes(&file), order);
    original.data_offset = data.length ? (size_t)(data.data - file.data) : 0;
    original.data_size = data.length;
    return original;
}

static struct original make_original(struct perf_maker maker, size_t samples)
{
    struct random random = random_seeded("the original");
    maker_start(&maker);
    maker_busy_run(&maker, samples, &random);
    return original_of(maker_finish(&maker), maker.order);
}

static void release_original(struct original *original)
{
    buffer_release(&original->file);
    rescue_release(&original->read);
    ARRAY_RELEASE(&original->sorted.of);
}

static void require_salvaged_file_is_sound(size_t samples)
{
    const char *path = "salvaged.data";
    REQUIRE(convert_file("injured", "perf", path) == TBT_OK, "salvage failed");
    struct rescue again = rescue_files(&path, 1);
    REQUIRE(again.places == 0 && again.samples.of.count == samples, "the output has: %s",
            again.kinds);
    rescue_release(&again);
}

TEST(a_cut_at_any_byte_gives_every_whole_sample)
{
    struct perf_maker maker = {0};
    maker_start(&maker);
    for (uint64_t i = 0; i < 12; i++)
        maker_sample(&maker, (struct made_sample){.pid = 9, .ip = 0x1000 + i});
    struct original original = original_of(maker_finish(&maker), ORDER_LITTLE);
    for (size_t length = original.data_offset; length < original.file.length; length++) {
        struct rescue cut = rescue_bytes(bytes_head(buffer_bytes(&original.file), length));
        size_t whole = MIN((length - original.data_offset) / (original.data_size / 12), 12U);
        REQUIRE(cut.status == TBT_OK && cut.places > 0, "cut at %zu: not seen as damaged", length);
        REQUIRE(cut.samples.of.count == whole && count_invented(&cut, &original.sorted) == 0,
                "cut at %zu: %zu samples, not %zu", length, cut.samples.of.count, whole);
        rescue_release(&cut);
    }
    release_original(&original);
}

TEST(holes_cost_only_the_samples_that_they_touch)
{
    struct random random = random_seeded("holes");
    const struct perf_maker makers[] = {
        {0},
        {.order = ORDER_BIG, .fields = USUAL_FIELDS | SAMPLE_ID | SAMPLE_CPU, .event_count = 3},
        {.fields = SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME}};
    for (size_t i = 0; i < COUNT_OF(makers); i++) {
        struct original original = make_original(makers[i], 4000);
        size_t smallest_sample = i == 2 ? 32 : 64;
        for (int round = 0; round < 100; round++) {
            struct buffer file = copy_of(buffer_bytes(&original.file));
            size_t at_risk = 0;
            size_t splices = 0;
            /* From the end backwards, so that each injury stays in the data and apart from the
             * others. */
            for (size_t third = 3; third-- > 0;) {
                enum injury kind = (enum injury)random_below(&random, INJURY_KINDS);
                size_t length = 200 + random_below(&random, 3897);
                size_t room = original.data_size / 3;
                injure(&file, kind,
                       original.data_offset + third * room + random_below(&random, room - 5000),
                       length, &random);
                at_risk += 3 + (kind == INJURY_INSERTION ? 0 : length / smallest_sample);
                splices += kind == INJURY_DELETION;
            }
            struct rescue rescue = rescue_bytes(buffer_bytes(&file));
            REQUIRE(rescue.status == TBT_OK && rescue.places > 0, "round %d: not seen as damaged",
                    round);
            REQUIRE(rescue.samples.of.count + at_risk >= 4000, "round %d: only %zu samples", round,
                    rescue.samples.of.count);
            REQUIRE(count_invented(&rescue, &original.sorted) <= splices,
                    "round %d: altered samples", round);
            if (round % 10 == 0)
                require_salvaged_file_is_sound(rescue.samples.of.count);
            rescue_release(&rescue);
            buffer_release(&file);
        }
        release_original(&original);
    }
}

TEST(a_destroyed_header_is_rebuilt_from_the_end_with_the_events_names)
{
    struct random random = random_seeded("headers");
    for (enum byte_order order = ORDER_LITTLE; order <= ORDER_BIG; order++) {
        struct original original = make_original(
            (struct perf_maker){
                .order = order, .fields = USUAL_FIELDS | SAMPLE_ID, .event_count = 2},
            1000);
        const size_t spots[][2] = {{0, 4096}, {0, 8}, {0, 100}, {104, 200}, {40, 16}};
        for (size_t i = 0; i < COUNT_OF(spots) * 3; i++) {
            struct buffer file = copy_of(buffer_bytes(&original.file));
            injure(&file, (enum injury)(i % 3), spots[i / 3][0], spots[i / 3][1], &random);
            struct rescue rescue = rescue_bytes(buffer_bytes(&file));
            REQUIRE(rescue.status == TBT_OK && rescue.places > 0 &&
                        rescue.samples.of.count >= (i < 3 ? 940 : 1000),
                    "case %zu: %zu samples", i, rescue.samples.of.count);
            ARRAY_EACH(sample, &rescue.samples.of) {
                const struct fingerprint *known =
                    fingerprints_find(&original.sorted, sample->identity);
                REQUIRE(known && known->event == sample->event, "case %zu: a wrong sample or event",
                        i);
            }
            require_salvaged_file_is_sound(rescue.samples.of.count);
            rescue_release(&rescue);
            buffer_release(&file);
        }
        release_original(&original);
    }
}

TEST(with_both_ends_gone_the_layout_is_inferred)
{
    const uint64_t base = SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_PERIOD;
    const uint64_t layouts[] = {base,
                                USUAL_FIELDS,
                                USUAL_FIELDS | SAMPLE_CPU,
                                USUAL_FIELDS | SAMPLE_IDENTIFIER,
                                base | SAMPLE_CPU | SAMPLE_RAW,
                                base | SAMPLE_BRANCH_STACK};
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        struct original original = make_original(
            (struct perf_maker){.fields = layouts[i], .order = (enum byte_order)(i % 2)}, 1000);
        struct rescue rescue = rescue_bytes(bytes_after(
            bytes_head(buffer_bytes(&original.file), original.file.length - 2001), 2001));
        REQUIRE(rescue.status == TBT_OK && rescue.samples.of.count >= 900,
                "layout %zu: %zu samples", i, rescue.samples.of.count);
        REQUIRE(count_invented(&rescue, &original.sorted) == 0, "layout %zu was misread", i);
        require_salvaged_file_is_sound(rescue.samples.of.count);
        rescue_release(&rescue);
        release_original(&original);
    }
}

static tbt_status read_like(const char *like, struct fingerprints *samples)
{
    tbt_session *session = tbt_session_new();
    tbt_session_set_number(session, TBT_OPTION_SALVAGE, 1);
    tbt_session_set_text(session, TBT_OPTION_LIKE, like);
    tbt_reader *reader;
    tbt_status status = tbt_reader_open(session, "headless.data", &reader);
    if (status == TBT_OK)
        status = fingerprints_take(samples, reader);
    tbt_reader_free(reader);
    tbt_session_free(session);
    return status;
}

TEST(a_similar_recording_tells_several_events_apart)
{
    struct perf_maker maker = {.fields = USUAL_FIELDS | SAMPLE_ID, .event_count = 3};
    struct original original = make_original(maker, 1000);
    write_file("headless.data", bytes_after(bytes_head(buffer_bytes(&original.file), 80000), 4096));
    maker.first_id = 5000;
    maker.is_pipe = true;
    struct original similar = make_original(maker, 5);
    write_file("similar.data", buffer_bytes(&similar.file));

    struct fingerprints samples = {0};
    ck_assert_int_eq(read_like("similar.data", &samples), TBT_OK);
    ck_assert_uint_gt(samples.of.count, 500);
    /* A pipe's attrs have no names, so the events are compared by how they group the samples. */
    struct map events = {0};
    ARRAY_EACH(sample, &samples.of)
        map_entry(&events, sample->event,
                  fingerprints_find(&original.sorted, sample->identity)->event);
    ck_assert_uint_eq(events.entries.count, 3);
    ck_assert_int_eq(read_like(fixture_path("perf/good-dwarf.data"), &samples), TBT_UNUSABLE);
    map_release(&events);
    ARRAY_RELEASE(&samples.of);
    release_original(&similar);
    release_original(&original);
}

TEST(a_sample_with_an_impossible_value_is_dropped_and_counted)
{
    const struct made_sample impossible[] = {{.pid = 9, .period = UINT64_C(1) << 58},
                                             {.pid = 9, .period = UINT64_C(1) << 36},
                                             {.pid = 1U << 30},
                                             {.pid = 9, .event = 77},
                                             {.pid = 9},
                                             {.pid = 9}};
    for (size_t i = 0; i < COUNT_OF(impossible); i++) {
        struct perf_maker maker = {
            .fields = USUAL_FIELDS | SAMPLE_ID, .event_count = 2, .time = UINT64_C(1) << 52};
        maker_start(&maker);
        uint64_t flipped = i == 4 ? UINT64_C(1) << 60 : i == 5 ? UINT64_C(1) << 52 : 0;
        for (int row = 0; row < 21; row++) {
            maker.time ^= row == 10 || row == 11 ? flipped : 0;
            maker_sample(&maker,
                         row == 10 ? impossible[i] : (struct made_sample){.pid = 9, .ip = 0x1000});
        }
        struct buffer file = maker_finish(&maker);
        struct rescue rescue = rescue_bytes(buffer_bytes(&file));
        REQUIRE(rescue.samples.of.count == 20 && rescue.lost == 1, "case %zu: %zu samples", i,
                rescue.samples.of.count);
        rescue_release(&rescue);
        buffer_release(&file);
    }
}

TEST(lone_samples_hours_apart_are_no_damage)
{
    struct perf_maker maker = {0};
    maker_start(&maker);
    const uint64_t hours[] = {1, 9, 2, 2, 30, 3, 31, 50};
    for (size_t i = 0; i < COUNT_OF(hours); i++) {
        maker.time = hours[i] * 3600 * 1000000000;
        maker_sample(&maker, (struct made_sample){.pid = 9, .ip = 0x1000});
    }
    struct buffer file = maker_finish(&maker);
    struct rescue rescue = rescue_bytes(buffer_bytes(&file));
    ck_assert(rescue.places == 0 && rescue.samples.of.count == COUNT_OF(hours));
    rescue_release(&rescue);
    buffer_release(&file);
}

TEST(text_between_the_records_of_a_pipe_costs_no_sample)
{
    struct perf_maker maker = {.is_pipe = true};
    maker_start(&maker);
    for (uint64_t i = 1; i <= 30; i++) {
        maker_sample(&maker, (struct made_sample){.pid = 9, .ip = i});
        if (i % 10 == 0)
            buffer_put_text(&maker.data, "[ perf record: Woken up 1 times to write data ]\n");
    }
    struct buffer file = maker_finish(&maker);
    struct rescue rescue = rescue_bytes(buffer_bytes(&file));
    ck_assert_uint_eq(rescue.samples.of.count, 30);
    ck_assert_str_eq(rescue.kinds, "stray stray stray");
    rescue_release(&rescue);

    memset(file.data, 0, PIPE_HEADER_SIZE);
    rescue = rescue_bytes(buffer_bytes(&file));
    ck_assert_uint_eq(rescue.samples.of.count, 30);
    rescue_release(&rescue);
    buffer_release(&file);
}

TEST(a_compressed_recording_gives_only_what_precedes_a_hole)
{
    struct random random = random_seeded("compressed");
    struct original original =
        original_of(read_file(fixture_path("perf/good-compressed.data")), ORDER_LITTLE);
    size_t most = 0;
    for (int round = 0; round < 60; round++) {
        struct buffer file = copy_of(buffer_bytes(&original.file));
        size_t offset = original.data_offset + random_below(&random, original.data_size - 4096);
        injure(&file, (enum injury)(round % 3), offset, 4096, &random);
        struct rescue rescue = rescue_bytes(buffer_bytes(&file));
        REQUIRE(rescue.places > 0 && !rescue.is_loss_known, "round %d: no loss reported", round);
        REQUIRE(count_invented(&rescue, &original.sorted) == 0, "round %d: altered samples", round);
        most = MAX(most, rescue.samples.of.count);
        rescue_release(&rescue);
        buffer_release(&file);
    }
    ck_assert_uint_gt(most, original.sorted.of.count / 4);
    release_original(&original);
}

TEST(damage_to_the_features_costs_no_sample)
{
    struct random random = random_seeded("features");
    struct original original =
        original_of(read_file(fixture_path("perf/good-callchains.data")), ORDER_LITTLE);
    size_t data_end = original.data_offset + original.data_size;
    for (int round = 0; round < 100; round++) {
        struct buffer file = copy_of(buffer_bytes(&original.file));
        injure(&file, (enum injury)(round % INJURY_KINDS),
               data_end + random_below(&random, file.length - data_end), 300, &random);
        struct rescue rescue = rescue_bytes(buffer_bytes(&file));
        REQUIRE(rescue.samples.of.count == original.sorted.of.count &&
                    count_invented(&rescue, &original.sorted) == 0,
                "round %d: %zu samples", round, rescue.samples.of.count);
        require_salvaged_file_is_sound(rescue.samples.of.count);
        rescue_release(&rescue);
        buffer_release(&file);
    }
    release_original(&original);
}
