/* Damage sweeps over VTune's, OProfile's and XML files: what comes back is held against what was
 * there. Also the registry and the scopes, through which these formats open each other's files. */
#include "libtrace/pipeline/format.h"
#include "libtrace/pipeline/writer.h"
#include "libtrace/session/scope.h"
#include "tests/support/streams.h"

#define PLAIN "legacy/good-result/data.0/tbs1.tb6"
#define MULTIPLEXED "legacy/good-multiplexed.tb6"
#define HISTOGRAM "legacy/good-big-endian.oprofile"

struct outcome {
    tbt_status status;
    struct fingerprints samples; /* sorted */
    uint64_t count;
    uint64_t lost;
    bool is_damaged;
    bool is_counted; /* every place says how many samples it cost */
};

static uint64_t summary_number(const tbt_session *session, const char *key)
{
    return tbt_report_integer(tbt_report_get(tbt_session_summary(session), key));
}

static tbt_status open_damaged(tbt_session *session, struct bytes content, const char *format,
                               tbt_reader **reader)
{
    write_file("input", content);
    tbt_session_set_number(session, TBT_OPTION_SALVAGE, 1);
    tbt_session_set_text(session, TBT_OPTION_FROM, format);
    return tbt_reader_open(session, "input", reader);
}

static struct outcome salvage(struct bytes content, const char *format)
{
    tbt_session *session = tbt_session_new();
    tbt_reader *reader;
    struct outcome outcome = {.status = open_damaged(session, content, format, &reader)};
    if (outcome.status == TBT_OK)
        outcome.status = fingerprints_take(&outcome.samples, reader);
    REQUIRE(outcome.status == TBT_OK || outcome.status == TBT_UNUSABLE, "%s",
            tbt_session_error(session));
    fingerprints_sort(&outcome.samples);
    outcome.count = summary_number(session, "samples");
    outcome.lost = summary_number(session, "counted_lost_samples");
    outcome.is_damaged = outcome.status != TBT_OK || summary_number(session, "damaged_places");
    outcome.is_counted = outcome.status == TBT_OK && !summary_number(session, "uncounted_places");
    tbt_reader_free(reader);
    tbt_session_free(session);
    return outcome;
}

static size_t offset_of(const struct buffer *file, const char *text)
{
    const uint8_t *place = memmem(file->data, file->length, text, strlen(text));
    REQUIRE(place, "the fixture lacks '%s'", text);
    return (size_t)(place - file->data);
}

static size_t samples_start(const struct buffer *file)
{
    return offset_of(file, "end tbrw metadata") + 40;
}

/* Frees the outcome's samples. */
static void require_original(struct outcome *got, const struct outcome *original, size_t place)
{
    ARRAY_EACH(sample, &got->samples.of) {
        const struct fingerprint *known = fingerprints_find(&original->samples, sample->identity);
        REQUIRE(known && known->weight == sample->weight && known->event == sample->event,
                "damage at %zu made up a sample", place);
    }
    ARRAY_RELEASE(&got->samples.of);
}

TEST(a_cut_tb6_gives_every_whole_record_and_counts_the_rest)
{
    struct buffer file = read_file(fixture_path(MULTIPLEXED));
    struct outcome original = salvage(buffer_bytes(&file), "tb6");
    size_t start = samples_start(&file);
    for (size_t cut = 0; cut < offset_of(&file, "end new tid"); cut += 13) {
        struct outcome got = salvage(bytes_of(file.data, cut), "tb6");
        size_t whole = cut < start ? 0 : MIN((cut - start) / 88, 120);
        REQUIRE(got.is_damaged && got.count == whole, "cut at %zu", cut);
        REQUIRE(cut < start || (got.is_counted && got.lost == 120 - whole), "cut at %zu", cut);
        require_original(&got, &original, cut);
    }
    ARRAY_RELEASE(&original.samples.of);
    buffer_release(&file);
}

enum harm {
    ZEROED,
    OVERWRITTEN,
    DELETED,
    INSERTED,
    HARM_COUNT
};

static struct buffer harmed(const struct buffer *file, enum harm harm, size_t place, size_t length,
                            struct random *random)
{
    struct buffer copy = {0};
    buffer_put(&copy, bytes_head(buffer_bytes(file), place));
    for (size_t i = 0; i < length && harm != DELETED; i++)
        buffer_put_u8(&copy, harm == ZEROED ? 0 : (uint8_t)random_below(random, 256));
    buffer_put(&copy, bytes_after(buffer_bytes(file), place + (harm == INSERTED ? 0 : length)));
    return copy;
}

TEST(a_spot_among_tb6_samples_costs_only_its_records)
{
    struct random random = random_seeded("spots");
    struct buffer file = read_file(fixture_path(PLAIN));
    struct outcome original = salvage(buffer_bytes(&file), "tb6");
    for (unsigned round = 0; round < 400; round++) {
        /* A deletion of a multiple of 8 bytes can join two halves into a likely whole. */
        size_t length = (100 + random_below(&random, 2000)) | 1;
        size_t place = samples_start(&file) + 48 + random_below(&random, 598 * 48 - length);
        struct buffer copy = harmed(&file, round % HARM_COUNT, place, length, &random);
        struct outcome got = salvage(buffer_bytes(&copy), "tb6");
        REQUIRE(got.is_damaged && got.is_counted && got.count + got.lost == 600 &&
                    got.lost <= length / 48 + 3,
                "harm %u of %zu bytes at %zu", round % HARM_COUNT, length, place);
        require_original(&got, &original, place);
        buffer_release(&copy);
    }
    ARRAY_RELEASE(&original.samples.of);
    buffer_release(&file);
}

TEST(damage_to_tb6_tables_costs_no_sample_and_changes_none_unseen)
{
    struct random random = random_seeded("tables");
    struct buffer file = read_file(fixture_path(MULTIPLEXED));
    struct outcome original = salvage(buffer_bytes(&file), "tb6");
    for (size_t round = 0, place = 0; place + 208 < samples_start(&file);
         place = ++round / HARM_COUNT * 16) {
        /* Damage that ends within a number can leave a likely one, so this covers whole ones. */
        enum harm harm = round % HARM_COUNT;
        struct buffer copy = harmed(&file, harm, place, harm < DELETED ? 208 : 201, &random);
        struct outcome got = salvage(buffer_bytes(&copy), "tb6");
        REQUIRE(got.count == 120, "harm %u at %zu", harm, place);
        /* A directory that loses its last entries, those for names, looks like one that had none.
         */
        bool hits_only_names = place >= 848 && place <= 936;
        REQUIRE(got.is_damaged || hits_only_names ||
                    memcmp(got.samples.of.items, original.samples.of.items,
                           120 * sizeof(struct fingerprint)) == 0,
                "harm %u at %zu went unseen", harm, place);
        ARRAY_RELEASE(&got.samples.of);
        buffer_release(&copy);
    }
    ARRAY_RELEASE(&original.samples.of);
    buffer_release(&file);
}

TEST(either_list_of_modules_makes_up_for_the_other)
{
    struct buffer file = read_file(fixture_path(PLAIN));
    struct outcome original = salvage(buffer_bytes(&file), "tb6");
    size_t between = offset_of(&file, "end new module section");
    const size_t places[] = {offset_of(&file, "/opt/demo/workload"), between - 800, between + 150};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        struct buffer copy = harmed(&file, ZEROED, places[i], 150, NULL);
        struct outcome got = salvage(buffer_bytes(&copy), "tb6");
        ck_assert(got.is_damaged && got.count == 600);
        ck_assert_mem_eq(got.samples.of.items, original.samples.of.items,
                         600 * sizeof(struct fingerprint));
        ARRAY_RELEASE(&got.samples.of);
        buffer_release(&copy);
    }
    ARRAY_RELEASE(&original.samples.of);
    buffer_release(&file);
}

TEST(a_tb6_record_may_have_32_bits_and_an_index_for_a_pid)
{
    struct buffer file = read_file(fixture_path(PLAIN));
    struct outcome original = salvage(buffer_bytes(&file), "tb6");
    size_t record = samples_start(&file);
    buffer_patch_u32(&file, record + 12, 0x202);
    buffer_patch_u32(&file, record + 32, 1);
    buffer_patch_u32(&file, record + 36, 0);
    struct outcome got = salvage(buffer_bytes(&file), "tb6");
    ck_assert(!got.is_damaged && got.count == 600);
    require_original(&got, &original, record);
    ARRAY_RELEASE(&original.samples.of);
    buffer_release(&file);
}

TEST(a_cut_sample_file_gives_every_whole_node)
{
    struct buffer file = read_file(fixture_path(HISTOGRAM));
    struct outcome original = salvage(buffer_bytes(&file), "oprofile");
    for (size_t cut = 0; cut < file.length; cut += cut < 300 ? 1 : 37) {
        struct outcome got = salvage(bytes_of(file.data, cut), "oprofile");
        size_t whole = cut < 120 ? 0 : MIN((cut - 120) / 16, 8);
        REQUIRE(got.is_damaged && got.samples.of.count == whole, "cut at %zu", cut);
        require_original(&got, &original, cut);
    }
    ARRAY_RELEASE(&original.samples.of);
    buffer_release(&file);
}

TEST(the_chains_of_a_sample_file_expose_a_damaged_spot)
{
    struct random random = random_seeded("chains");
    struct buffer file = read_file(fixture_path(HISTOGRAM));
    struct outcome original = salvage(buffer_bytes(&file), "oprofile");
    for (size_t place = 8; place + 32 <= file.length; place += 16) {
        for (enum harm harm = ZEROED; harm <= OVERWRITTEN; harm++) {
            struct buffer copy = harmed(&file, harm, place + 16, 16, &random);
            struct outcome got = salvage(buffer_bytes(&copy), "oprofile");
            REQUIRE(got.samples.of.count >= 7 && (got.is_damaged || got.count == original.count),
                    "harm %u at %zu", harm, place);
            require_original(&got, &original, place);
            buffer_release(&copy);
        }
    }
    ARRAY_RELEASE(&original.samples.of);
    buffer_release(&file);
}

TEST(a_cut_report_never_gives_more_than_it_had_or_less_than_a_shorter_one)
{
    struct buffer file = read_file(fixture_path("legacy/good-report.xml"));
    uint64_t before = 0;
    for (size_t cut = 0; cut < file.length - 1; cut += 3) {
        struct outcome got = salvage(bytes_of(file.data, cut), "opreport");
        REQUIRE(got.is_damaged && got.count >= before && got.count <= 100, "cut at %zu", cut);
        REQUIRE(!got.is_counted || got.count == 100, "cut at %zu", cut);
        before = got.count;
        ARRAY_RELEASE(&got.samples.of);
    }
    ck_assert_uint_eq(before, 100);
    buffer_release(&file);
}

static struct buffer repaired(struct bytes content, const char *format)
{
    tbt_session *session = tbt_session_new();
    tbt_reader *reader;
    tbt_writer *writer;
    struct output *output;
    REQUIRE_OK(session, open_damaged(session, content, format, &reader));
    REQUIRE_OK(session, output_open_counting(session, false, &output));
    REQUIRE_OK(session, writer_open_on(tbt_format_named(format), output, &writer));
    tbt_batch *batch;
    REQUIRE_OK(session, tbt_reader_next(reader, &batch));
    REQUIRE_OK(session, tbt_writer_write(writer, batch));
    REQUIRE_OK(session, writer->ops->finish(writer));
    struct buffer text = {0};
    buffer_put(&text, buffer_bytes(&output->pending));
    tbt_batch_free(batch);
    tbt_writer_free(writer);
    tbt_reader_free(reader);
    tbt_session_free(session);
    return text;
}

/* Each entry of the fixture is one line, and has `sign` in it. */
static void sweep_metadata(const char *fixture, const char *format, const char *sign)
{
    struct buffer file = read_file(fixture_path(fixture));
    for (size_t cut = 0; cut < file.length; cut++) {
        struct buffer text = repaired(bytes_of(file.data, cut), format);
        struct outcome again = salvage(buffer_bytes(&text), format);
        REQUIRE(!again.is_damaged, "cut at %zu: %s", cut, buffer_text(&text));
        for (size_t start = 0, length; start < file.length; start += length + 1) {
            const uint8_t *line = file.data + start;
            length = (size_t)((const uint8_t *)memchr(line, '\n', file.length - start) - line);
            bool is_kept = memmem(buffer_text(&text), text.length, line, length);
            /* The time of the start stands twice, so one can refill the other. */
            if (memmem(line, length, sign, strlen(sign)) && !memmem(line, length, "Begin", 5))
                REQUIRE(is_kept == (start + length <= cut), "cut at %zu: %s", cut,
                        buffer_text(&text));
        }
        buffer_release(&text);
    }
    buffer_release(&file);
}

TEST(metadata_that_is_cut_anywhere_keeps_just_its_whole_entries)
{
    sweep_metadata("legacy/good-result/config/context_values.cfg", "xml", " id=");
    sweep_metadata("legacy/good-result/r000.amplxe", "amplxe", " type=");
}

TEST(the_longest_extension_decides_the_format_whatever_the_order)
{
    static const tbt_format json = {.extensions = {".json"}};
    static const tbt_format trace = {.extensions = {".ctf", ".trace.json"}};
    const tbt_format *const orders[][2] = {{&json, &trace}, {&trace, &json}};
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        ck_assert_ptr_eq(format_by_extension(orders[i], 2, bytes_of_text("run.trace.json")),
                         &trace);
        ck_assert_ptr_eq(format_by_extension(orders[i], 2, bytes_of_text("trace.json")), &json);
        ck_assert_ptr_null(format_by_extension(orders[i], 2, bytes_of_text("run.json.txt")));
    }
    ck_assert_ptr_eq(tbt_format_of_path("run.tb.perf.txt"), tbt_format_named("perf-script"));
}

TEST(an_attempt_keeps_only_an_unusable_file_from_the_job)
{
    tbt_session *session = tbt_session_new();
    tbt_session *scope;
    REQUIRE_OK(session, scope_open(session, SCOPE_ATTEMPT, &scope));
    ck_assert_int_eq(session_fail(scope, TBT_UNUSABLE, "bad file"), TBT_UNUSABLE);
    ck_assert_int_eq(session_check(session), TBT_OK);
    REQUIRE_OK(session, scope_open(session, SCOPE_ATTEMPT, &scope));
    ck_assert_int_eq(session_fail(scope, TBT_SYSTEM, "bad disk"), TBT_SYSTEM);
    ck_assert_str_eq(tbt_session_error(session), "bad disk");
    tbt_session_free(session);
}

TEST(a_trial_is_silent_and_only_a_rescue_outlasts_an_interruption)
{
    tbt_session *session = tbt_session_new();
    tbt_session *trial;
    tbt_session *rescue;
    REQUIRE_OK(session, scope_open(session, SCOPE_TRIAL, &trial));
    REQUIRE_OK(session, scope_open(session, SCOPE_RESCUE, &rescue));
    session_note(trial, "dropped");
    session_note(rescue, "given");
    const tbt_report *notes = tbt_report_get(tbt_session_summary(session), "notes");
    ck_assert_uint_eq(tbt_report_count(notes), 1);
    ck_assert_str_eq(tbt_report_text(tbt_report_at(notes, 0)), "given");

    tbt_session_interrupt(session);
    ck_assert_int_eq(session_check(trial), TBT_INTERRUPTED);
    ck_assert_int_eq(session_check(rescue), TBT_OK);
    ck_assert_int_eq(session_fail(rescue, TBT_SYSTEM, "bad disk"), TBT_SYSTEM);
    ck_assert_str_eq(tbt_session_error(session), "interrupted");
    tbt_session_free(session);
}
