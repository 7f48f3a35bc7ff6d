/* Reads a result directory as one run: every usable sample file, described by the XML beside them.
 *
 *     NAME.amplxe or NAME.vtune
 *     config/context_values.cfg
 *     data.0/tbs123.tb6 */
#include "formats/vtune/result.h"

#include <inttypes.h>

#include "formats/registry.h"
#include "formats/vtune/reader.h"
#include "libtrace/io/directory.h"
#include "libtrace/io/file.h"
#include "libtrace/session/scope.h"
#include "libtrace/stages/metadata.h"

struct result {
    tbt_session *session;
    const char *path;
    struct tb6_reader *reader;
    struct listing listing;
    const char *current; /* the file that is being read */
    uint32_t donor;      /* its run, if it is XML */
};

bool vtune_is_unsupported(const char *path)
{
    return path_has_ending(path, ".tb5") || path_has_ending(path, ".tb7");
}

tbt_status vtune_refuse_unsupported(tbt_session *session, const char *path)
{
    return session_fail(session, TBT_UNUSABLE,
                        "%s: VTune's .tb5 and .tb7 files are not supported, as their layout is not "
                        "known; 'tbtool salvage --from tb6' is an untested attempt at reading one",
                        path);
}

static bool is_sample_file(const char *path)
{
    return path_has_ending(path, ".tb6") || path_has_ending(path, ".tb6.gz") ||
           path_has_ending(path, ".tb6.zst") || vtune_is_unsupported(path);
}

static bool is_descriptor(const char *path)
{
    return path_has_ending(path, ".amplxe") || path_has_ending(path, ".vtune");
}

static bool is_context_values(const char *path)
{
    return strcmp(path_base_name(path), "context_values.cfg") == 0;
}

enum bid vtune_bid_result(const char *path)
{
    if (directory_any(path, "data.0", is_sample_file) || directory_any(path, ".", is_descriptor) ||
        directory_has(path, "config/context_values.cfg"))
        return BID_LIKELY;
    return directory_any(path, ".", is_sample_file) ? BID_REMAINS : BID_NONE;
}

/* Not those of subdirectories that hold other results. */
static bool is_member(const struct result *result, const char *path)
{
    const char *inner = path + strlen(result->path);
    struct bytes rest = bytes_of_text(inner + strspn(inner, "/"));
    if (!memchr(rest.data, '/', rest.length))
        return true;
    return bytes_start_with(rest, is_sample_file(path) ? "data." : "config/");
}

static void report_unusable(struct result *result, const char *cause)
{
    struct record loss = loss_found(LOSS_CORRUPT, ABSENT, ABSENT);
    loss.loss.file = catalog_intern_text(result->session->catalog, result->current);
    if (is_sample_file(result->current)) {
        session_note(result->session, "%s: unusable", result->current);
    } else {
        loss.loss.kind = LOSS_HEADER;
        loss.loss.samples = 0;
    }
    batch_add_loss(result->reader->opening, loss, "%s", cause);
}

/* Reads the current file into the result. `session` is a scope for that file alone. */
typedef tbt_status file_adder(struct result *result, tbt_session *session);

/* Makes a loss of a failure that is the current file's fault. */
static tbt_status attempt(struct result *result, file_adder *add)
{
    tbt_session *scope;
    TRY(scope_open(result->session, SCOPE_ATTEMPT, &scope));
    tbt_status status = add(result, scope);
    if (status != TBT_UNUSABLE)
        return status;
    struct bytes cause = bytes_of_text(tbt_session_error(scope));
    if (bytes_start_with(cause, result->current))
        cause = bytes_after(cause, strlen(result->current) + strlen(": "));
    report_unusable(result, catalog_keep(scope->catalog, cause));
    return session_check(result->session);
}

static tbt_status add_sample_file(struct result *result, tbt_session *session)
{
    if (vtune_is_unsupported(result->current) && !session->settings.from)
        return vtune_refuse_unsupported(session, result->current);
    struct input *input;
    TRY(input_open_regular(session, result->current, &input));
    TRY(tb6_reader_add(result->reader, input, true));
    const struct tb6_source *source = *ARRAY_LAST(&result->reader->sources);
    session_note(session, "%s: %s, %" PRIu64 " sample%s", result->current,
                 source->is_damaged ? "damaged" : "sound", source->samples,
                 source->samples == 1 ? "" : "s");
    return TBT_OK;
}

static tbt_status take_metadata_batch(void *context, tbt_batch *batch)
{
    struct result *result = context;
    ARRAY_EACH(record, &batch->records) {
        if (record->kind == RECORD_RUN) {
            result->donor = record->run;
        } else if (record->kind == RECORD_LOSS) {
            record->loss.file = catalog_intern_text(result->session->catalog, result->current);
            batch_add_record(result->reader->opening, *record, bytes_of(NULL, 0));
        }
    }
    return TBT_OK;
}

static tbt_status add_metadata(struct result *result, tbt_session *session)
{
    /* Only a salvage refills damaged XML from its neighbours, which are all read here anyway. */
    session->settings.salvage = false;
    struct input *input;
    TRY(input_open_regular(session, result->current, &input));
    tbt_reader *reader;
    tbt_status status =
        registry_open_as(input, is_descriptor(result->current) ? "amplxe" : "xml", &reader);
    if (status == TBT_OK)
        status = reader_drain(reader, take_metadata_batch, result);
    tbt_reader_free(reader);
    input_free(input);
    TRY(status);

    uint32_t run = result->reader->run;
    metadata_fill_properties(session->catalog, run, result->donor, true);
    if (result->reader->sources.count == 0)
        metadata_take_events(session->catalog, run, result->donor);
    ARRAY_EACH(event, &catalog_run(session->catalog, run)->events)
        metadata_fill_event(session->catalog, *event, result->donor);
    return TBT_OK;
}

static tbt_status add_files(struct result *result, bool (*is_wanted)(const char *path),
                            file_adder *add)
{
    ARRAY_EACH(file, &result->listing.files) {
        if (!is_wanted(file->path) || !is_member(result, file->path))
            continue;
        result->current = file->path;
        if (file->obstacle)
            report_unusable(result, file->obstacle);
        else
            TRY(attempt(result, add));
    }
    return session_check(result->session);
}

static bool is_data(const char *entry)
{
    return entry[0] != '.';
}

/* Where no data is left at all, the metadata is still worth showing. */
static tbt_status do_without_samples(const struct result *result)
{
    tbt_session *session = result->session;
    ARRAY_EACH(record, &result->reader->opening->records) {
        if (record->kind == RECORD_LOSS)
            return session_fail(session, TBT_UNUSABLE, "%s: %s",
                                catalog_text(session->catalog, record->loss.file),
                                catalog_text(session->catalog, record->loss.detail));
    }
    errno = 0;
    bool is_empty =
        vtune_bid_result(result->path) && !directory_any(result->path, "data.0", is_data);
    TRY(file_fail_if_exhausted(session, result->path));
    if (is_empty) {
        batch_add_loss(result->reader->opening, loss_found(LOSS_MISSING, ABSENT, ABSENT),
                       "the result has no sample file");
        return TBT_OK;
    }
    return session_fail(session, TBT_UNUSABLE,
                        "%s: this VTune result has no .tb6 file, and no other kind of sample file "
                        "can be read; its .amplxe and config/context_values.cfg can, one by one",
                        result->path);
}

static tbt_status read_result(struct result *result)
{
    TRY(directory_list(result->session, result->path, 1, &result->listing));
    TRY(add_files(result, is_sample_file, add_sample_file));
    if (result->reader->sources.count == 0)
        TRY(do_without_samples(result));
    TRY(add_files(result, is_descriptor, add_metadata));
    return add_files(result, is_context_values, add_metadata);
}

tbt_status vtune_open_result(tbt_session *session, const char *path, tbt_reader **reader)
{
    TRY(tb6_reader_new(session, reader));
    struct result result = {session, path, .reader = (struct tb6_reader *)*reader};
    tbt_status status = read_result(&result);
    ARRAY_RELEASE(&result.listing.files);
    return status == TBT_OK ? tb6_reader_finish(reader) : status;
}
