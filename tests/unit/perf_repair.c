/* Damage to a perf.data that leaves its records well formed: perf would give up on it, or count it
 * wrongly. */
#include "tests/support/injury.h"
#include "tests/support/perf_maker.h"

#define GROUP_MAKER                                                                                \
    ((struct perf_maker){.fields = SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_READ | SAMPLE_ID, \
                         .read_format = READ_GROUP | READ_ID,                                      \
                         .event_count = 2})

enum {
    GROUP_SAMPLE_SIZE = 80
};

static struct buffer busy_recording(struct perf_maker maker, size_t samples)
{
    struct random random = random_seeded("the original");
    maker_start(&maker);
    maker_busy_run(&maker, samples, &random);
    return maker_finish(&maker);
}

static size_t count_in(struct bytes file)
{
    struct rescue rescue = rescue_bytes(file);
    rescue_release(&rescue);
    return rescue.read_count;
}

/* The file is damaged, and what salvage writes is sound and has so many samples. Releases it. */
static void require_repair(struct buffer file, const char *kind, size_t samples)
{
    struct rescue rescue = rescue_bytes(buffer_bytes(&file));
    REQUIRE(strstr(rescue.kinds, kind), "the damage is '%s', not '%s'", rescue.kinds, kind);
    const char *path = "salvaged.data";
    REQUIRE(convert_file("injured", "perf", path) == TBT_OK, "salvage failed");
    struct rescue again = rescue_files(&path, 1);
    REQUIRE(again.places == 0, "the output has: %s", again.kinds);
    ck_assert_uint_eq(again.read_count, samples);
    rescue_release(&again);
    rescue_release(&rescue);
    buffer_release(&file);
}

static size_t offset_of(const struct buffer *file, struct bytes part)
{
    const uint8_t *found = memmem(file->data, file->length, part.data, part.length);
    REQUIRE(found, "the file lacks what was looked for");
    return (size_t)(found - file->data);
}

TEST(a_record_with_an_unknown_id_in_its_trailer_is_mended)
{
    const uint64_t ids[] = {SAMPLE_ID, SAMPLE_ID | SAMPLE_CPU, SAMPLE_IDENTIFIER};
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        struct perf_maker maker = {.fields = USUAL_FIELDS | ids[i], .event_count = 2};
        maker_start(&maker);
        maker.first_id ^= 1 << 20;
        maker_name(&maker, 9, 9, "survivor", true);
        maker.first_id ^= 1 << 20;
        maker_sample(&maker, (struct made_sample){.pid = 9, .ip = 0x1000});
        require_repair(maker_finish(&maker), "corrupt", 1);
        struct buffer salvaged = read_file("salvaged.data");
        offset_of(&salvaged, bytes_of_text("survivor"));
        buffer_release(&salvaged);
    }
}

TEST(side_records_that_perf_refuses_are_damage)
{
    static const struct {
        uint32_t type;
        uint64_t words[9];
        size_t count;
    } cases[] = {
        {TYPE_ID_INDEX, {2, MAKER_FIRST_ID, 0, 0, 0, 5555}, 9},
        {TYPE_ID_INDEX, {1, 5555}, 5},
        {TYPE_EVENT_UPDATE, {2, 5555, 'x'}, 3},
        {TYPE_THREAD_MAP, {9, 1, 'x'}, 4},
        {TYPE_CPU_MAP, {7}, 1},
        {TYPE_AUXTRACE_INFO, {1}, 1},
        {TYPE_AUXTRACE_ERROR, {1}, 9},
        {TYPE_FINISHED_ROUND | 1 << 8, {0}, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct perf_maker maker = {.fields = USUAL_FIELDS | SAMPLE_ID, .event_count = 2};
        maker_start(&maker);
        struct buffer body = {0};
        buffer_put_u64s(&body, cases[i].words, cases[i].count);
        maker_record(&maker, cases[i].type, buffer_bytes(&body));
        buffer_release(&body);
        maker_sample(&maker, (struct made_sample){.pid = 9, .ip = 0x1000});
        require_repair(maker_finish(&maker), "corrupt", 1);
    }
}

TEST(a_second_event_after_a_sample_with_a_damaged_id_leaves_a_sound_file)
{
    struct perf_maker maker = {.fields = USUAL_FIELDS | SAMPLE_ID, .is_pipe = true};
    maker.first_id = 900;
    struct buffer second = busy_recording(maker, 0);
    maker.first_id = 0;
    maker_start(&maker);
    for (uint32_t i = 0; i < 12; i++)
        maker_sample(&maker, (struct made_sample){.event = i == 5 ? 77 : 0, .pid = 9, .ip = i});
    size_t attr_length = RECORD_HEADER_SIZE + maker.attr_size + WORD;
    buffer_put(&maker.data, bytes_of(second.data + PIPE_HEADER_SIZE, attr_length));
    struct buffer file = maker_finish(&maker);
    write_file("late.data", buffer_bytes(&file));
    const char *path = "salvaged.data";
    ck_assert_int_eq(convert_file("late.data", "perf", path), TBT_OK);
    struct rescue again = rescue_files(&path, 1);
    ck_assert(again.places == 0 && again.read_count == 12);
    rescue_release(&again);
    buffer_release(&file);
    buffer_release(&second);
}

TEST(a_repeated_stretch_comes_back_once)
{
    struct random random = random_seeded("repeats");
    for (int round = 0; round < 200; round++) {
        /* With samples of one size, many a seam leaves a well-formed record. */
        uint64_t fields = round & 2 ? USUAL_FIELDS : USUAL_FIELDS & ~SAMPLE_CALLCHAIN;
        struct buffer file =
            busy_recording((struct perf_maker){.fields = fields, .is_pipe = round & 1}, 1200);
        size_t start = 1000 + random_below(&random, 20000);
        size_t length = WORD * (40 + random_below(&random, 3000)) + (round % 5 == 0);
        struct buffer stretch = copy_of(bytes_of(file.data + start, length));
        splice_bytes(&file, start + length, 0, buffer_bytes(&stretch));
        struct rescue rescue = rescue_bytes(buffer_bytes(&file));
        REQUIRE(rescue.read_count <= 1200 && rescue.read_count >= 1198 &&
                    strstr(rescue.kinds, "duplicate"),
                "round %d: %zu samples; %s", round, rescue.read_count, rescue.kinds);
        rescue_release(&rescue);
        buffer_release(&stretch);
        buffer_release(&file);
    }
}

TEST(a_repeat_as_long_as_one_sample_adds_none_wherever_it_starts)
{
    const size_t sample_size = 5 * WORD;
    for (size_t shift = 0; shift < sample_size; shift++) {
        struct buffer file =
            busy_recording((struct perf_maker){.fields = USUAL_FIELDS & ~SAMPLE_CALLCHAIN}, 400);
        struct buffer stretch = copy_of(bytes_of(file.data + 4000 + shift, sample_size));
        splice_bytes(&file, 4000 + shift, 0, buffer_bytes(&stretch));
        struct rescue rescue = rescue_bytes(buffer_bytes(&file));
        REQUIRE(rescue.read_count == 400, "shift %zu: %zu samples", shift, rescue.read_count);
        rescue_release(&rescue);
        buffer_release(&stretch);
        buffer_release(&file);
    }
}

TEST(equal_samples_in_a_sound_file_stay)
{
    const uint64_t times[] = {1, 1, 1, 2, 2, 3, 1, 4, 4, 2, 5, 5};
    struct perf_maker maker = {0};
    maker_start(&maker);
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        maker.time = 5000000000 + times[i] * 1000;
        maker_sample(&maker, (struct made_sample){.pid = 9, .ip = 0x1000});
    }
    struct buffer file = maker_finish(&maker);
    struct rescue rescue = rescue_bytes(buffer_bytes(&file));
    ck_assert(rescue.places == 0 && rescue.read_count == COUNT_OF(times));
    rescue_release(&rescue);
    buffer_release(&file);
}

/* Releases the file. */
static void require_no_flip_costs_more_than_zeros(struct buffer file, size_t header_size)
{
    struct buffer headless = copy_of(buffer_bytes(&file));
    memset(headless.data, 0, header_size);
    size_t fewest = count_in(buffer_bytes(&headless));
    ck_assert_uint_gt(fewest, 0);
    for (size_t bit = 0; bit < header_size * 8; bit++) {
        file.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        size_t count = count_in(buffer_bytes(&file));
        REQUIRE(count >= fewest, "bit %zu at %zu of %zu: %zu samples, not %zu", bit % 8, bit / 8,
                header_size, count, fewest);
        file.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
    buffer_release(&headless);
    buffer_release(&file);
}

TEST(no_flipped_bit_in_a_files_header_costs_more_than_a_zeroed_header)
{
    for (int is_killed = 0; is_killed < 2; is_killed++) {
        struct buffer file = busy_recording((struct perf_maker){.fields = USUAL_FIELDS | SAMPLE_ID,
                                                                .event_count = 2,
                                                                .frequency = 4000},
                                            30);
        struct bytes data = data_section_of(buffer_bytes(&file), ORDER_LITTLE);
        size_t header_size = (size_t)(data.data - file.data);
        if (is_killed) {
            file.length = header_size + data.length;
            buffer_patch_u64(&file, 6 * WORD, 0);
        }
        require_no_flip_costs_more_than_zeros(file, header_size);
    }
}

TEST(no_flipped_bit_in_a_streams_attrs_costs_more_than_zeroed_ones)
{
    for (uint32_t events = 1; events <= 2; events++) {
        struct perf_maker maker = {
            .fields = USUAL_FIELDS | SAMPLE_ID, .event_count = events, .is_pipe = true};
        require_no_flip_costs_more_than_zeros(busy_recording(maker, 30),
                                              PIPE_HEADER_SIZE +
                                                  events * (RECORD_HEADER_SIZE + 128 + WORD));
    }
}

TEST(a_group_with_swapped_blocks_loses_only_those_and_has_no_absurd_period)
{
    struct random random = random_seeded("swaps");
    for (int round = 0; round < 100; round++) {
        struct buffer file = busy_recording(GROUP_MAKER, 490);
        size_t size = 10 * GROUP_SAMPLE_SIZE;
        uint8_t *one = file.data + 1000 + random_below(&random, 10000);
        uint8_t *other = one + 2 * size + GROUP_SAMPLE_SIZE * random_below(&random, 200) +
                         (round % 2 ? 0 : random_below(&random, GROUP_SAMPLE_SIZE));
        for (size_t i = 0; i < size; i++) {
            uint8_t byte = one[i];
            one[i] = other[i];
            other[i] = byte;
        }
        struct rescue rescue = rescue_bytes(buffer_bytes(&file));
        uint64_t total = 0;
        ARRAY_EACH(sample, &rescue.samples.of)
            total += sample->weight;
        REQUIRE(rescue.read_count >= 490 - 2 * 12 &&
                    total <= (rescue.read_count + 4) * MAKER_PERIOD &&
                    total <= 490 * MAKER_PERIOD && total >= (rescue.read_count - 4) * MAKER_PERIOD,
                "round %d: %zu samples weigh %llu", round, rescue.read_count,
                (unsigned long long)total);
        rescue_release(&rescue);
        require_repair(file, "reordered", rescue.read_count);
    }
}

TEST(added_returns_and_utf8_are_undone)
{
    for (int round = 0; round < 4; round++) {
        struct buffer file = busy_recording((struct perf_maker){.is_pipe = round & 1}, 2000);
        struct buffer text = {0};
        for (size_t i = 0; i < file.length; i++) {
            uint8_t byte = file.data[i];
            bool is_wide = round & 2 && byte >= 0x80;
            if (is_wide || (!(round & 2) && byte == '\n'))
                buffer_put_u8(&text, is_wide ? 0xc0 | byte >> 6 : '\r');
            buffer_put_u8(&text, is_wide ? byte & 0xbf : byte);
        }
        struct rescue original = rescue_bytes(buffer_bytes(&file));
        struct rescue rescue = rescue_bytes(buffer_bytes(&text));
        ck_assert(rescue.places == 1 && is_whole(&rescue, &original));
        rescue_release(&rescue);
        rescue_release(&original);
        buffer_release(&text);
        buffer_release(&file);
    }
}

TEST(attrs_at_a_streams_end_still_describe_its_samples)
{
    struct perf_maker maker = {
        .fields = USUAL_FIELDS | SAMPLE_ID, .event_count = 2, .is_pipe = true};
    struct buffer file = busy_recording(maker, 50);
    struct rescue original = rescue_bytes(buffer_bytes(&file));
    size_t length = maker.event_count * (RECORD_HEADER_SIZE + 128 + WORD);
    struct buffer attrs = copy_of(bytes_of(file.data + PIPE_HEADER_SIZE, length));
    splice_bytes(&file, PIPE_HEADER_SIZE, length, bytes_of(NULL, 0));
    buffer_put(&file, buffer_bytes(&attrs));
    struct rescue rescue = rescue_bytes(buffer_bytes(&file));
    ck_assert(is_whole(&rescue, &original));
    require_repair(file, "header", 50);
    rescue_release(&rescue);
    rescue_release(&original);
    buffer_release(&attrs);
}
