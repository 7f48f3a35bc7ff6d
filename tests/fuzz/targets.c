/* The table of fuzz targets, and those that read profiles. */
#include "tests/fuzz/targets.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "formats/oprofile/log.h"
#include "formats/oprofile/path.h"
#include "libtrace/io/file.h"
#include "libtrace/stages/symbols/listing.h"

#define OUTPUT "output"

/* What becomes of a format's samples: the reports, and after them each of the writers. */
enum use {
    USE_VERIFY,
    USE_INFO,
    USE_TOP,
    USE_WINDOW,
    USE_DOWNSAMPLE,
    USE_WRITER,
};

static const char *const writers[] = {
    "csv", "folded", "perf-script", "pprof",    "svg",        "speedscope", "firefox",
    "xml", "amplxe", "trace-json",  "perfetto", "cpuprofile", "jfr"};
static const char *const salvaged_formats[] = {"tb", "perf", "trace-json", "perfetto", "jfr"};

enum {
    USES = USE_WRITER + COUNT_OF(writers),
    MOST_SPELT_OUT = 20000,
};

void target_require(bool condition, const tbt_session *session, const char *promise)
{
    if (condition)
        return;
    fprintf(stderr, "broken: %s (%s)\n", promise, session ? tbt_session_error(session) : "");
    abort();
}

tbt_session *target_new_session(void)
{
    tbt_session *session = tbt_session_new();
    target_require(session, NULL, "there is memory for a session");
    tbt_session_set_number(session, TBT_OPTION_SALVAGE, 1);
    tbt_session_set_number(session, TBT_OPTION_NO_SYMBOLS, 1);
    tbt_session_set_number(session, TBT_OPTION_OVERWRITE, 1);
    tbt_session_set_number(session, TBT_OPTION_THREADS, 1);
    return session;
}

static uint64_t number_in(const tbt_report *object, const char *key)
{
    return tbt_report_integer(tbt_report_get(object, key));
}

static void finish(tbt_session *session, tbt_reader *reader, tbt_status status)
{
    target_require(status == TBT_OK || status == TBT_UNUSABLE || status == TBT_BAD_REQUEST, session,
                   "an input is read or refused");
    target_require((status == TBT_OK) == !*tbt_session_error(session), session,
                   "a failure has a message, and a success has none");
    free(tbt_report_json(tbt_session_summary(session)));
    tbt_reader_free(reader);
    tbt_session_free(session);
}

static tbt_status put_to_use(tbt_reader **reader, unsigned use)
{
    if (use >= USE_WRITER)
        return tbt_write(reader, tbt_format_named(writers[use - USE_WRITER]), OUTPUT);
    if (use == USE_DOWNSAMPLE)
        TRY(tbt_reader_downsample(reader, 3));
    if (use != USE_INFO && use != USE_TOP)
        return tbt_verify(*reader);
    tbt_report *report = NULL;
    tbt_status status =
        use == USE_INFO ? tbt_info(reader, &report) : tbt_top(reader, TBT_BY_FUNCTION, 0, &report);
    tbt_report_free(report);
    return status;
}

/* Two formats spell out each sample that a histogram counts, which rightly takes time. */
static bool would_be_vast(const char *from, const char *to)
{
    if (strcmp(to, "perf") != 0 && strcmp(to, "perf-script") != 0)
        return false;
    tbt_session *session = target_new_session();
    if (from)
        tbt_session_set_text(session, TBT_OPTION_FROM, from);
    tbt_reader *reader;
    tbt_status status = tbt_reader_open(session, FUZZ_INPUT, &reader);
    if (status == TBT_OK)
        status = tbt_verify(reader);
    bool is_vast = number_in(tbt_session_summary(session), "samples") > MOST_SPELT_OUT;
    finish(session, reader, status);
    return is_vast || status != TBT_OK;
}

static void read_format(const struct target *target, unsigned use)
{
    if (use >= USE_WRITER && would_be_vast(target->name, writers[use - USE_WRITER]))
        return;
    tbt_session *session = target_new_session();
    tbt_session_set_text(session, TBT_OPTION_FROM, target->name);
    if (use == USE_WINDOW) {
        tbt_session_set_number(session, TBT_OPTION_START, 1000000);
        tbt_session_set_number(session, TBT_OPTION_END, 50000000);
    }
    tbt_reader *reader;
    tbt_status status = tbt_reader_open(session, FUZZ_INPUT, &reader);
    if (status == TBT_OK)
        status = put_to_use(&reader, use);
    finish(session, reader, status);
}

static void require_sound_output(const char *format, bool is_own, uint64_t samples)
{
    tbt_session *session = target_new_session();
    tbt_session_set_text(session, TBT_OPTION_FROM, format);
    tbt_reader *reader;
    tbt_status status = tbt_reader_open(session, OUTPUT, &reader);
    target_require(status == TBT_OK && tbt_verify(reader) == TBT_OK, session,
                   "what was salvaged can be read");
    const tbt_report *summary = tbt_session_summary(session);
    target_require(number_in(summary, "damaged_places") == 0, NULL, "what was salvaged is sound");
    /* perf.data can give each member of a counter group a sample of its own, and a timeline makes
     * spans of samples. */
    uint64_t found = number_in(summary, "samples");
    target_require(found == samples || (strcmp(format, "perf") == 0 && found > samples) ||
                       (strcmp(format, "tb") != 0 && strcmp(format, "perf") != 0 && !is_own),
                   NULL, "what was salvaged holds as many samples as were reported");
    finish(session, reader, status);
}

static void salvage(const struct target *target, unsigned variant)
{
    (void)target;
    if (would_be_vast(NULL, salvaged_formats[variant]))
        return;
    tbt_session *session = target_new_session();
    tbt_reader *reader;
    tbt_status status = tbt_reader_open(session, FUZZ_INPUT, &reader);
    if (status == TBT_OK)
        status = tbt_write(&reader, tbt_format_named(salvaged_formats[variant]), OUTPUT);
    const tbt_report *output = tbt_report_get(tbt_session_summary(session), "output");
    /* With its checksums ignored, a .tb can store source bytes that no recorder would write, and a
     * copy in the source's format has those as they are. */
    bool may_be_forged = status == TBT_OK && tbt_reader_format(reader) == tbt_format_named("tb") &&
                         strcmp(salvaged_formats[variant], "tb") != 0;
    if (status == TBT_OK && !may_be_forged)
        require_sound_output(salvaged_formats[variant],
                             tbt_reader_format(reader) ==
                                 tbt_format_named(salvaged_formats[variant]),
                             number_in(output, "samples"));
    finish(session, reader, status);
}

/* An OProfile session's directory says much in its paths and its log. The input serves as both. */
static void read_oprofile_text(const struct target *target, unsigned variant)
{
    (void)target;
    (void)variant;
    tbt_session *session = target_new_session();
    struct buffer text = {0};
    target_require(listing_read(file_open_regular(FUZZ_INPUT), &text), NULL, "the input is there");
    struct oprofile_path path = oprofile_path_read(buffer_text(&text));
    catalog_intern(session->catalog, path.event);
    catalog_intern(session->catalog, path.program);
    catalog_intern(session->catalog, path.image);
    buffer_release(&text);
    struct operf_statistics statistics;
    finish(session, NULL, operf_log_read(session, FUZZ_INPUT, &statistics));
}

static void put_file(const char *path, struct bytes content)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    target_require(descriptor >= 0 && file_write(descriptor, content) && close(descriptor) == 0,
                   NULL, "the current directory can be written");
}

/* The input is the driverless collector's map.events, a NUL, and its header or its records. */
static void read_driverless(const struct target *target, unsigned use)
{
    (void)target;
    struct buffer input = {0};
    target_require(listing_read(file_open_regular(FUZZ_INPUT), &input), NULL, "the input is there");
    struct bytes map = bytes_before_nul(buffer_bytes(&input));
    struct bytes recording = bytes_after(buffer_bytes(&input), map.length + 1);
    bool has_header = bytes_start_with(recording, "PERF");
    mkdir("driverless", 0700);
    put_file("driverless/map.events", map);
    put_file("driverless/1.perf", bytes_head(recording, has_header ? recording.length : 0));
    put_file("driverless/1.perf.0", bytes_head(recording, has_header ? 0 : recording.length));
    buffer_release(&input);
    tbt_session *session = target_new_session();
    tbt_reader *reader;
    tbt_status status = tbt_reader_open(session, "driverless", &reader);
    if (status == TBT_OK)
        status = put_to_use(&reader, use);
    finish(session, reader, status);
}

static const struct target targets[] = {
    {"tb", read_format, USES},
    {"perf", read_format, USES},
    {"tb6", read_format, USES},
    {"vtune-perf", read_driverless, USE_WINDOW},
    {"vtune-trace", read_format, USES},
    {"vtune-database", read_format, USES},
    {"oprofile", read_format, USES},
    {"xml", read_format, USES},
    {"amplxe", read_format, USES},
    {"opreport", read_format, USES},
    {"perf-script", read_format, USES},
    {"folded", read_format, USES},
    {"pprof", read_format, USES},
    {"pprof-text", read_format, USES},
    {"gperftools", read_format, USES},
    {"cpuprofile", read_format, USES},
    {"speedscope", read_format, USES},
    {"trace-json", read_format, USES},
    {"perfetto", read_format, USES},
    {"firefox", read_format, USES},
    {"jfr", read_format, USES},
    {"oprofile-text", read_oprofile_text, 1},
    {"elf", target_elf, 1},
    {"kallsyms", target_kallsyms, 1},
    {"jit-map", target_jit_map, 1},
    {"salvage", salvage, COUNT_OF(salvaged_formats)},
};

const struct target *target_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        if (strcmp(targets[i].name, name) == 0)
            return &targets[i];
    }
    return NULL;
}

void target_run(const struct target *target, struct bytes input, unsigned variant)
{
    unlink(FUZZ_INPUT);
    int descriptor = open(FUZZ_INPUT, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    target_require(descriptor >= 0 && file_write(descriptor, input) && close(descriptor) == 0, NULL,
                   "the current directory can be written");
    target->run(target, variant);
}
