/* Salvage of .tb files. Each case compares what came back with the original. */
#include "tests/support/tb_files.h"

static const struct recipe small = {
    .seed = 1, .samples = 120, .batch_rows = 30, .stalls = true, .record_every = 50};
/* Its 1,100 chunks make two segments. */
static const struct recipe large = {
    .seed = 2, .samples = 22000, .batch_rows = 20, .stalls = true, .processes = 3};
static const struct recipe medium = {
    .seed = 3, .samples = 6000, .batch_rows = 200, .stalls = true, .varies_periods = true};

/* Releases the injured file. */
static struct rescue rescue_of(struct buffer injured)
{
    struct rescue rescue = rescue_bytes(buffer_bytes(&injured));
    buffer_release(&injured);
    return rescue;
}

static void require_all_back(struct buffer injured, const struct tb_file *file, const char *kind,
                             size_t place)
{
    bool is_changed = !bytes_equal(buffer_bytes(&injured), buffer_bytes(&file->bytes));
    struct rescue rescue = rescue_of(injured);
    REQUIRE(is_whole(&rescue, &file->read) && rescue.lost == 0, "at %zu: %zu samples; %s", place,
            rescue.samples.of.count, rescue.kinds);
    REQUIRE((rescue.places > 0) == is_changed && strstr(rescue.kinds, kind),
            "at %zu: reported as '%s'", place, rescue.kinds);
    rescue_release(&rescue);
}

static void require_output_is_sound(const struct rescue *rescue)
{
    const char *path = "salvaged.tb";
    REQUIRE(convert_file("injured", "tb", path) ==
                (rescue->samples.of.count ? TBT_OK : TBT_UNUSABLE),
            "salvage failed");
    if (rescue->samples.of.count == 0)
        return;
    struct rescue again = rescue_files(&path, 1);
    REQUIRE(again.places == 0 && is_whole(&again, rescue), "the output has: %s", again.kinds);
    rescue_release(&again);
}

TEST(a_cut_at_any_byte_gives_every_whole_chunk)
{
    struct tb_file file = tb_file_of(small);
    for (size_t length = MARKER_SIZE; length < file.bytes.length; length++) {
        struct rescue cut = rescue_bytes(bytes_head(buffer_bytes(&file.bytes), length));
        uint64_t whole = samples_outside(&file, length, SIZE_MAX);
        REQUIRE(cut.status == TBT_OK && cut.places > 0, "cut at %zu: not seen as damaged", length);
        REQUIRE(cut.samples.of.count == whole && count_invented(&cut, &file.sorted) == 0,
                "cut at %zu: %zu samples", length, cut.samples.of.count);
        REQUIRE(whole == small.samples || !cut.is_loss_known,
                "cut at %zu: the loss cannot be known", length);
        if (length % 97 == 0)
            require_output_is_sound(&cut);
        rescue_release(&cut);
    }
    tb_file_release(&file);
}

TEST(any_changed_byte_is_noticed_and_repaired)
{
    struct random random = random_seeded("bytes");
    struct tb_file file = tb_file_of(small);
    for (size_t offset = 0; offset < file.bytes.length; offset++) {
        struct buffer injured = copy_of(buffer_bytes(&file.bytes));
        injured.data[offset] ^= (uint8_t)(1 + random_below(&random, 255));
        require_all_back(injured, &file, "", offset);
    }
    tb_file_release(&file);
}

TEST(one_spot_of_any_kind_anywhere_costs_nothing)
{
    struct random random = random_seeded("spots");
    const struct recipe recipes[] = {small, medium, large};
    for (size_t i = 0; i < COUNT_OF(recipes); i++) {
        struct tb_file file = tb_file_of(recipes[i]);
        ARRAY_EACH(chunk, &file.chunks) {
            if (i == 2 && chunk->header.kind == CHUNK_DATA && chunk->header.offset &&
                random_below(&random, 200))
                continue;
            /* Spots that just reach a border, just cross it, or start on it are the hard ones. */
            const size_t leads[] = {0, 1, SPOT_SIZE - 1, random_below(&random, SPOT_SIZE)};
            for (size_t j = 0; j < COUNT_OF(leads) * INJURY_KINDS; j++) {
                size_t offset = chunk->offset - MIN(chunk->offset, leads[j / INJURY_KINDS]);
                struct buffer injured = copy_of(buffer_bytes(&file.bytes));
                injure(&injured, (enum injury)(j % INJURY_KINDS), offset, SPOT_SIZE, &random);
                require_all_back(injured, &file, "", offset);
            }
        }
        tb_file_release(&file);
    }
}

TEST(worse_damage_gives_every_whole_chunk_with_its_names_and_counts_the_rest)
{
    struct random random = random_seeded("holes");
    struct tb_file file = tb_file_of(large);
    for (int round = 0; round < 40; round++) {
        size_t length = 20000 + random_below(&random, 60000);
        size_t offset = round < 3 ? 0 : random_below(&random, file.bytes.length - length - 20000);
        struct buffer injured = copy_of(buffer_bytes(&file.bytes));
        injure(&injured, (enum injury)(round % 3), offset, length, &random);
        struct rescue rescue = rescue_of(injured);
        REQUIRE(rescue.samples.of.count >= samples_outside(&file, offset, offset + length),
                "round %d: whole chunks were lost", round);
        REQUIRE(rescue.is_loss_known && rescue.samples.of.count + rescue.lost == large.samples,
                "round %d: miscounted", round);
        ARRAY_EACH(sample, &rescue.samples.of) {
            const struct fingerprint *known = fingerprints_find(&file.sorted, sample->identity);
            REQUIRE(known && known->names == sample->names, "round %d: a wrong sample or name",
                    round);
        }
        rescue_release(&rescue);
    }
    tb_file_release(&file);
}

TEST(mixed_injuries_never_invent_or_repeat_a_sample)
{
    struct random random = random_seeded("mixed");
    struct tb_file file = tb_file_of(medium);
    for (int round = 0; round < 300; round++) {
        struct buffer injured = copy_of(buffer_bytes(&file.bytes));
        for (uint64_t left = 2 + random_below(&random, 5); left > 0; left--) {
            size_t offset = random_below(&random, injured.length);
            size_t length = 1 + random_below(&random, 6000);
            uint64_t kind = random_below(&random, INJURY_KINDS + 2);
            struct bytes elsewhere = bytes_head(
                bytes_after(buffer_bytes(&file.bytes), random_below(&random, file.bytes.length)),
                length);
            if (kind < INJURY_KINDS)
                injure(&injured, (enum injury)kind, offset, length, &random);
            else
                splice_bytes(&injured, offset, kind == INJURY_KINDS ? 0 : length, elsewhere);
        }
        struct rescue rescue = rescue_of(injured);
        REQUIRE(rescue.status == TBT_OK && rescue.places > 0, "round %d: not seen as damaged",
                round);
        REQUIRE(count_invented(&rescue, &file.sorted) == 0, "round %d: an invented sample", round);
        for (size_t i = 1; i < rescue.samples.of.count; i++)
            REQUIRE(rescue.samples.of.items[i - 1].time < rescue.samples.of.items[i].time,
                    "round %d: out of order", round);
        REQUIRE(!rescue.is_loss_known || rescue.samples.of.count + rescue.lost == medium.samples,
                "round %d: miscounted", round);
        if (round % 5 == 0)
            require_output_is_sound(&rescue);
        rescue_release(&rescue);
    }
    tb_file_release(&file);
}

TEST(duplicated_and_reordered_chunks_are_put_right)
{
    struct random random = random_seeded("order");
    struct tb_file file = tb_file_of(medium);
    for (int round = 0; round < 100; round++) {
        const struct placed_chunk *chunk =
            &file.chunks.items[random_below(&random, file.chunks.count)];
        size_t place = random_below(&random, file.chunks.count + 1);
        size_t offset =
            place < file.chunks.count ? file.chunks.items[place].offset : file.bytes.length;
        struct buffer injured = copy_of(buffer_bytes(&file.bytes));
        splice_bytes(&injured, offset, 0, chunk->bytes);
        require_all_back(copy_of(buffer_bytes(&injured)), &file, "duplicate", offset);

        splice_bytes(&injured, chunk->offset + (offset <= chunk->offset ? chunk->bytes.length : 0),
                     chunk->bytes.length, bytes_of(NULL, 0));
        require_all_back(injured, &file, "", offset);
    }
    tb_file_release(&file);
}

TEST(pieces_of_another_file_are_left_out)
{
    struct random random = random_seeded("foreign");
    struct tb_file file = tb_file_of(medium);
    struct tb_file other = tb_file_of(large);
    for (int round = 0; round < 60; round++) {
        const size_t edges[] = {0, file.bytes.length - SPOT_SIZE, 0};
        size_t offset =
            round < 3 ? edges[round] : random_below(&random, file.bytes.length - SPOT_SIZE);
        size_t from = round == 2 ? 0 : 1000 + random_below(&random, 100000);
        struct buffer injured = copy_of(buffer_bytes(&file.bytes));
        splice_bytes(&injured, offset, round < 3 || round % 2 ? SPOT_SIZE : 0,
                     bytes_head(bytes_after(buffer_bytes(&other.bytes), from), SPOT_SIZE));
        require_all_back(injured, &file, "foreign", offset);
    }
    tb_file_release(&other);
    tb_file_release(&file);
}

TEST(files_in_a_row_are_all_read_whatever_happens_at_their_border)
{
    struct random random = random_seeded("borders");
    struct tb_file first = tb_file_of(medium);
    struct tb_file second = tb_file_of(small);
    const struct tb_file *seconds[] = {&second, &first};
    for (size_t i = 0; i < COUNT_OF(seconds); i++) {
        struct buffer both = copy_of(buffer_bytes(&first.bytes));
        buffer_put(&both, buffer_bytes(&seconds[i]->bytes));
        struct rescue sound = rescue_bytes(buffer_bytes(&both));
        ck_assert(sound.places == 0 &&
                  sound.samples.of.count == medium.samples + seconds[i]->sorted.of.count);
        for (size_t lead = 0; i == 0 && lead <= SPOT_SIZE; lead += 512) {
            struct buffer injured = copy_of(buffer_bytes(&both));
            injure(&injured, (enum injury)random_below(&random, INJURY_KINDS),
                   first.bytes.length - lead, SPOT_SIZE, &random);
            struct rescue rescue = rescue_of(injured);
            REQUIRE(rescue.places > 0 && is_whole(&rescue, &sound), "lead %zu: %zu samples", lead,
                    rescue.samples.of.count);
            rescue_release(&rescue);
        }
        rescue_release(&sound);
        buffer_release(&both);
    }

    size_t half = first.bytes.length / 2;
    struct buffer after_cut = copy_of(bytes_head(buffer_bytes(&first.bytes), half));
    buffer_put(&after_cut, buffer_bytes(&second.bytes));
    struct rescue rescue = rescue_of(after_cut);
    ck_assert_uint_eq(rescue.samples.of.count,
                      samples_outside(&first, half, SIZE_MAX) + small.samples);
    ck_assert_str_eq(rescue.kinds, "truncated");
    rescue_release(&rescue);
    tb_file_release(&second);
    tb_file_release(&first);
}

TEST(copies_give_the_union_of_what_they_have)
{
    struct random random = random_seeded("copies");
    struct tb_file file = tb_file_of(large);
    const char *const paths[] = {"one.tb", "other.tb"};
    size_t fifth = file.bytes.length / 5;
    /* The holes in one copy and in the other, in fifths. The last two overlap. */
    const size_t holes[][4] = {{1, 2, 3, 4}, {0, 2, 3, 6}, {3, 6, 0, 1}, {1, 3, 2, 4}};
    for (size_t i = 0; i < COUNT_OF(holes); i++) {
        for (size_t copy = 0; copy < COUNT_OF(paths); copy++) {
            const size_t *hole = &holes[i][2 * copy];
            struct buffer injured = copy_of(buffer_bytes(&file.bytes));
            injure(&injured, (enum injury)random_below(&random, 3), hole[0] * fifth,
                   (hole[1] - hole[0]) * fifth, &random);
            write_file(paths[copy], buffer_bytes(&injured));
            buffer_release(&injured);
        }
        REQUIRE(tbt_are_copies(paths[0], paths[1]), "case %zu: not seen as copies", i);
        struct rescue united = rescue_files(paths, COUNT_OF(paths));
        if (i + 1 < COUNT_OF(holes))
            REQUIRE(is_whole(&united, &file.read) && united.is_loss_known && united.lost == 0,
                    "case %zu: %s", i, united.kinds);
        ck_assert_uint_ge(united.samples.of.count, samples_outside(&file, 2 * fifth, 3 * fifth));
        ck_assert_uint_eq(united.samples.of.count + united.lost, large.samples);
        rescue_release(&united);
    }
    tb_file_release(&file);
}

TEST(files_that_only_begin_alike_are_no_copies)
{
    struct recipe shorter = medium;
    shorter.samples = medium.samples - 500;
    struct tb_file whole = tb_file_of(medium);
    struct tb_file beginning = tb_file_of(shorter);
    write_file("whole.tb", buffer_bytes(&whole.bytes));
    ck_assert_uint_eq(whole.chunks.items[0].header.file_id,
                      beginning.chunks.items[0].header.file_id);
    ck_assert(!tbt_are_copies("whole.tb", "original.tb"));
    ck_assert(!tbt_are_copies("whole.tb", fixture_path("perf/good-pipe.data")));
    tb_file_release(&beginning);
    tb_file_release(&whole);
}
