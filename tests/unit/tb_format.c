/* Reading and writing sound .tb files, and files from a later tbtool. */
#include <fcntl.h>
#include <unistd.h>

#include "formats/tb/content/columns.h"
#include "libtrace/io/file.h"
#include "libtrace/model/tally.h"
#include "tests/support/tb_files.h"

static struct buffer written_with(const struct recipe *recipe, uint64_t threads, const char *codec)
{
    tbt_session *session = tbt_session_new();
    tbt_session_set_number(session, TBT_OPTION_OVERWRITE, 1);
    tbt_session_set_number(session, TBT_OPTION_THREADS, threads);
    tbt_session_set_text(session, TBT_OPTION_CODEC, codec);
    tbt_reader *reader = made_up_run(session, recipe);
    REQUIRE_OK(session, tbt_write(&reader, tbt_format_named("tb"), "run.tb"));
    tbt_reader_free(reader);
    tbt_session_free(session);
    return read_file("run.tb");
}

TEST(any_run_comes_back_from_either_codec)
{
    struct random random = random_seeded("round trips");
    for (int round = 0; round < 40; round++) {
        uint64_t traits = random_below(&random, 64);
        struct recipe recipe = {.seed = random_below(&random, 1000),
                                .samples = random_below(&random, 20000),
                                .batch_rows = random_below(&random, 3) * 1500,
                                .processes = 1 + round % 5,
                                .disorder = round % 7,
                                .rare_every = round % 3 * 10,
                                .record_every = round % 4 * 100,
                                .has_watermarks = traits & 1,
                                .stalls = traits & 2,
                                .varies_periods = traits & 4,
                                .has_member = traits & 8,
                                .is_histogram = traits & 16,
                                .is_untimed = traits & 32};
        struct buffer file = written_with(&recipe, 2, round % 2 ? "zlib" : "zstd");
        tbt_session *session = tbt_session_new();
        tbt_reader *reader;
        REQUIRE_OK(session, tbt_reader_open(session, "run.tb", &reader));
        struct outcome back = outcome_of(reader);
        struct outcome original = outcome_of_recipe(&recipe);
        require_same_samples(&original, &back);
        ck_assert_uint_eq(outcome_weight(&back, "instructions"),
                          outcome_weight(&original, "instructions"));
        for (enum record_kind kind = RECORD_NATIVE; kind < RECORD_KIND_COUNT; kind++)
            ck_assert_uint_eq(back.records[kind], original.records[kind]);
        outcome_release(&original);
        outcome_release(&back);
        tbt_session_free(session);
        buffer_release(&file);
    }
}

TEST(the_bytes_do_not_depend_on_the_threads)
{
    struct recipe recipe = {.samples = 100000, .processes = 4, .record_every = 500};
    struct buffer alone = written_with(&recipe, 1, "zstd");
    for (uint64_t threads = 2; threads <= 8; threads *= 2) {
        struct buffer together = written_with(&recipe, threads, "zstd");
        ck_assert(bytes_equal(buffer_bytes(&alone), buffer_bytes(&together)));
        buffer_release(&together);
    }
    buffer_release(&alone);
}

TEST(the_index_gives_the_totals_and_finds_a_window)
{
    struct tb_file file = tb_file_of(
        (struct recipe){.samples = 31000, .batch_rows = 10, .stalls = true, .processes = 3});
    tbt_session *session = tbt_session_new();
    tbt_reader *reader;
    REQUIRE_OK(session, tbt_reader_open(session, "original.tb", &reader));
    struct tally tally;
    tally_init(&tally);
    bool recalled;
    REQUIRE_OK(session, reader_recall_tally(reader, &tally, &recalled));
    ck_assert(recalled && tally.samples == 31000 && tally.process_count == 3 &&
              tally.time.first == MADE_UP_START);
    ck_assert_uint_lt(session->inputs.done, file.bytes.length / 10);

    uint64_t middle = MADE_UP_START + 15000ULL * MADE_UP_GAP;
    reader_narrow(reader, (struct time_range){middle, middle});
    struct outcome window = outcome_of(reader);
    ck_assert_uint_eq(window.count, 10240);
    ck_assert(window.samples.of.items[0].time <= middle &&
              middle <= ARRAY_LAST(&window.samples.of)->time);
    ck_assert_mem_eq(window.samples.of.items, file.read.samples.of.items + 10240,
                     10240 * sizeof(struct fingerprint));
    outcome_release(&window);
    tally_release(&tally);
    tbt_session_free(session);
    tb_file_release(&file);
}

TEST(a_chunk_inside_a_payload_is_not_taken_for_one)
{
    struct tb_file inner = tb_file_of((struct recipe){.samples = 50});
    struct chunk_header header = {.version = TB_VERSION, .kind = 99, .flags = CHUNK_OPTIONAL};
    struct buffer outer = {0};
    chunk_encode(&header, buffer_bytes(&inner.bytes), &outer);
    struct buffer scratch = {0};
    ck_assert(bytes_equal(chunk_copy_payload(buffer_bytes(&outer), &header, &scratch),
                          buffer_bytes(&inner.bytes)));

    outer.data[MARKER_SIZE + 10] ^= 1;
    struct rescue rescue = rescue_bytes(buffer_bytes(&outer));
    ck_assert(rescue.places > 0 && rescue.samples.of.count == 0);
    buffer_release(&scratch);
    buffer_release(&outer);
    tb_file_release(&inner);
}

/* Reads a file whose first chunk has been changed, and whose checksums have been made good. */
static struct rescue rescue_changed(uint8_t version, uint8_t kind, uint16_t flags,
                                    struct bytes addition)
{
    struct tb_file file = tb_file_of((struct recipe){.samples = 50});
    struct buffer changed = {0};
    uint32_t previous = 0;
    ARRAY_EACH(chunk, &file.chunks) {
        struct buffer scratch = {0};
        struct buffer payload = copy_of(chunk_copy_payload(chunk->bytes, &chunk->header, &scratch));
        struct chunk_header header = chunk->header;
        if (header.sequence == 0) {
            header.version = version;
            header.kind = kind;
            header.flags = flags;
            buffer_put(&payload, addition);
        }
        header.segment += header.segment ? addition.length : 0;
        header.offset = (uint32_t)(changed.length - header.segment);
        header.previous_checksum = previous;
        chunk_encode(&header, buffer_bytes(&payload), &changed);
        previous = header.checksum;
        buffer_release(&payload);
        buffer_release(&scratch);
    }
    struct rescue rescue = rescue_bytes(buffer_bytes(&changed));
    rescue_release(&rescue);
    buffer_release(&changed);
    tb_file_release(&file);
    return rescue;
}

TEST(what_a_later_tbtool_adds_is_skipped_if_optional_and_refused_if_not)
{
    const uint8_t optional_column[] = {60 << 1 | 1, CODEC_NONE, 2, 2, 'h', 'i'};
    const uint8_t required_column[] = {60 << 1, CODEC_NONE, 2, 2, 'h', 'i'};
    struct bytes nothing = bytes_of(NULL, 0);
    struct rescue rescue = rescue_changed(TB_VERSION, CHUNK_DATA, 0,
                                          bytes_of(optional_column, sizeof optional_column));
    ck_assert(rescue.status == TBT_OK && rescue.places == 0 && rescue.read_count == 50);
    ck_assert_int_eq(
        rescue_changed(TB_VERSION, CHUNK_DATA, 0, bytes_of(required_column, sizeof required_column))
            .status,
        TBT_UNUSABLE);
    ck_assert_int_eq(rescue_changed(TB_VERSION, 99, CHUNK_OPTIONAL, nothing).status, TBT_OK);
    ck_assert_int_eq(rescue_changed(TB_VERSION, 99, 0, nothing).status, TBT_UNUSABLE);
    ck_assert_int_eq(rescue_changed(TB_VERSION + 1, CHUNK_DATA, 0, nothing).status, TBT_UNUSABLE);
}

TEST(a_column_that_is_malformed_is_a_loss_and_one_that_is_huge_is_refused)
{
    const uint8_t malformed[] = {COLUMN_COUNTERS << 1, CODEC_ZSTD, 9, 2, 'h', 'i'};
    const uint8_t huge[] = {
        COLUMN_COUNTERS << 1, CODEC_ZSTD, 0xff, 0xff, 0xff, 0xff, 0x7f, 2, 'h', 'i'};
    struct rescue rescue =
        rescue_changed(TB_VERSION, CHUNK_DATA, 0, bytes_of(malformed, sizeof malformed));
    ck_assert(rescue.status == TBT_OK && rescue.lost == 50 && rescue.read_count == 0);
    ck_assert_int_eq(rescue_changed(TB_VERSION, CHUNK_DATA, 0, bytes_of(huge, sizeof huge)).status,
                     TBT_UNUSABLE);
}

static tbt_status count_samples(void *count, tbt_batch *batch)
{
    *(uint64_t *)count += batch_sample_count(batch);
    return TBT_OK;
}

TEST(a_pipe_gives_every_chunk_before_one_that_is_too_new)
{
    /* The reader looks over the first 2 MiB before it gives anything. */
    struct tb_file file = tb_file_of((struct recipe){.samples = 1000000, .varies_periods = true});
    struct buffer stream = {0};
    struct chunk_header header = {0};
    ARRAY_EACH(chunk, &file.chunks) {
        header = chunk->header;
        if (stream.length > 2 * MIB + 256 * KIB && header.kind == CHUNK_DATA)
            break;
        buffer_put(&stream, chunk->bytes);
    }
    ck_assert_int_eq(header.kind, CHUNK_DATA);
    header.version = TB_VERSION + 1;
    chunk_encode(&header, bytes_of(NULL, 0), &stream);
    ck_assert_int_eq(mkfifo("pipe", S_IRWXU), 0);
    if (fork() == 0)
        _exit(!file_write(open("pipe", O_WRONLY), buffer_bytes(&stream)));

    tbt_session *session = tbt_session_new();
    tbt_reader *reader;
    REQUIRE_OK(session, tbt_reader_open(session, "pipe", &reader));
    uint64_t count = 0;
    ck_assert_int_eq(reader_drain(reader, count_samples, &count), TBT_UNUSABLE);
    ck_assert_uint_eq(count, header.ordinal);
    tbt_reader_free(reader);
    tbt_session_free(session);
    buffer_release(&stream);
    tb_file_release(&file);
}
