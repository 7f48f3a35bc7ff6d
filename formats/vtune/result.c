/* Chooses where a result's samples come from: the raw files of its collector, or else its database.
 * It is never both, so no sample counts twice. */
#include "formats/vtune/result.h"

#include <inttypes.h>
#include <limits.h>

#include "formats/registry.h"
#include "formats/vtune/driverless.h"
#include "formats/vtune/reader.h"
#include "formats/vtune/stream.h"
#include "libtrace/io/file.h"
#include "libtrace/stages/metadata.h"

bool vtune_is_unsupported(const char *path)
{
    return member_role_of_data(path) == ROLE_UNSUPPORTED;
}

tbt_status vtune_refuse_unsupported(tbt_session *session, const char *path)
{
    return session_fail(session, TBT_UNUSABLE,
                        "%s: VTune's .tb5 and .tb7 files are not supported, as their layout is not "
                        "known; give the result's directory if it has " VTUNE_DATABASE
                        ", or try 'tbtool salvage --from tb6', which is untested",
                        path);
}

static bool is_result_data(const char *name)
{
    return member_role_of_data(name) != ROLE_NONE;
}

/* What no directory of the user's own is likely to hold. */
static bool is_unmistakable_data(const char *name)
{
    return member_role_of_data(name) & (ROLE_TB6 | ROLE_UNSUPPORTED | ROLE_EVENT_MAP);
}

static bool is_descriptor(const char *name)
{
    return path_has_ending(name, ".amplxe") || path_has_ending(name, ".vtune");
}

enum bid vtune_bid_result(const char *path)
{
    if (directory_any(path, "data.0", is_result_data) || directory_any(path, ".", is_descriptor) ||
        directory_has(path, VTUNE_CONTEXT_VALUES) || directory_has(path, VTUNE_DATABASE))
        return BID_LIKELY;
    return directory_any(path, ".", is_unmistakable_data) ? BID_REMAINS : BID_NONE;
}

static bool is_chosen(const tbt_session *session, const char *format)
{
    const tbt_format *chosen =
        session->settings.from ? tbt_format_named(session->settings.from) : NULL;
    return chosen && strcmp(chosen->name, format) == 0;
}

static void take_source(struct result_stream *result, tbt_reader *source, unsigned roles)
{
    result->base.source = source;
    result->source_roles = source ? roles : 0;
}

static tbt_status add_tb6(struct result_stream *result, tbt_session *scope, const char *path,
                          void *context)
{
    (void)result;
    struct tb6_reader *reader = context;
    if (vtune_is_unsupported(path) && !is_chosen(scope, "tb6"))
        return vtune_refuse_unsupported(scope, path);
    struct input *input;
    TRY(input_open_regular(scope, path, &input));
    TRY(tb6_reader_add(reader, input, true));
    const struct tb6_source *source = *ARRAY_LAST(&reader->sources);
    session_note(scope, "%s: %s, %" PRIu64 " sample%s", path,
                 source->is_damaged ? "damaged" : "sound", source->samples,
                 source->samples == 1 ? "" : "s");
    return TBT_OK;
}

static tbt_status open_tb6(struct result_stream *result)
{
    TRY(tb6_reader_new(result->base.session, &result->base.source));
    struct tb6_reader *reader = (struct tb6_reader *)result->base.source;
    reader->base.format = &tb6_format;
    TRY(result_read_members(result, ROLE_TB6 | ROLE_UNSUPPORTED, add_tb6, reader));
    bool has_samples = reader->sources.count > 0;
    if (!has_samples)
        tbt_reader_free(&reader->base);
    take_source(result, has_samples ? &reader->base : NULL, ROLE_TB6);
    return TBT_OK;
}

/* A .tb6 may need the XML for its samples' times and weights, so this cannot wait for the stream.
 */
static tbt_status finish_tb6(struct result_stream *result)
{
    struct catalog *catalog = result->base.session->catalog;
    uint32_t run = ((struct tb6_reader *)result->base.source)->run;
    result_describe(result, run);
    ARRAY_EACH(donor, &result->donors) {
        ARRAY_EACH(event, &catalog_run(catalog, run)->events)
            metadata_fill_event(catalog, *event, *donor);
    }
    return tb6_reader_finish(&result->base.source);
}

static void add_finding(struct result_stream *result, enum loss_kind kind, const char *path,
                        const char *detail)
{
    struct record loss = loss_found(kind, ABSENT, ABSENT);
    loss.loss.file = catalog_intern_text(result->base.session->catalog, path);
    batch_add_loss(result->findings, loss, "%s", detail);
}

static tbt_status open_user_mode(struct result_stream *result)
{
    tbt_reader *source;
    const char *cause;
    TRY(result_try_format(result, "vtune-trace", &source, &cause));
    take_source(result, source, ROLE_USER_MODE);
    if (source)
        return TBT_OK;
    ARRAY_EACH(member, &result->members.all) {
        if (member->role == ROLE_USER_MODE)
            add_finding(result, LOSS_CORRUPT, member->file.path, cause);
    }
    return TBT_OK;
}

static tbt_status open_driverless(struct result_stream *result)
{
    result->source_roles = ROLE_DRIVERLESS | ROLE_EVENT_MAP;
    return driverless_open(&result->members, &result->base.source);
}

/* Leaves no source, and perhaps findings, where the raw files cannot be read. */
static tbt_status open_raw(struct result_stream *result)
{
    unsigned roles = result->members.roles;
    if (is_chosen(result->base.session, "vtune-trace"))
        return open_user_mode(result);
    if (roles & (ROLE_TB6 | ROLE_UNSUPPORTED))
        return open_tb6(result);
    if (!(roles & ROLE_DRIVERLESS))
        return roles & ROLE_USER_MODE ? open_user_mode(result) : TBT_OK;
    /* Without their header, samples lack their events and weights, which the database has. */
    const char *header = roles & ROLE_DATABASE ? driverless_lost_header(&result->members) : NULL;
    if (!header || result->is_forced)
        return open_driverless(result);
    add_finding(result, LOSS_MISSING, header, "the recording's header is gone");
    return TBT_OK;
}

static bool is_visible(const char *entry)
{
    return entry[0] != '.';
}

/* The findings so far are about raw files, for which the database now stands in. */
static void excuse_raw_files(struct result_stream *result)
{
    struct catalog *catalog = result->base.session->catalog;
    size_t count = result->findings->records.count;
    result->findings->records.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct record loss = result->findings->records.items[i];
        if (!vtune_is_unsupported(catalog_text(catalog, loss.loss.file)))
            result_excuse(result, result->findings, loss, ROLE_LOST_SAMPLES);
    }
}

static tbt_status fail_at_first_finding(const struct result_stream *result)
{
    tbt_session *session = result->base.session;
    const struct loss *loss = &result->findings->records.items[0].loss;
    return session_fail(session, TBT_UNUSABLE, "%s: %s", catalog_text(session->catalog, loss->file),
                        catalog_text(session->catalog, loss->detail));
}

static tbt_status open_database(struct result_stream *result)
{
    tbt_session *session = result->base.session;
    tbt_reader *source;
    const char *cause;
    TRY(result_try_format(result, "vtune-database", &source, &cause));
    if (source) {
        take_source(result, source, ROLES_DATABASE);
        excuse_raw_files(result);
        return TBT_OK;
    }
    if (!(result->members.roles & ROLE_DRIVERLESS) || result->is_forced)
        return session_fail(session, TBT_UNUSABLE, "%s", cause);
    result->findings->records.count = 0;
    return open_driverless(result);
}

/* Where there is no data at all, the metadata is still worth showing. */
static tbt_status do_without_samples(struct result_stream *result)
{
    tbt_session *session = result->base.session;
    const struct result_members *members = &result->members;
    if (result->findings->records.count)
        return fail_at_first_finding(result);
    errno = 0;
    bool is_result = vtune_bid_result(members->root) != BID_NONE;
    /* A collector that has made its folder leaves something in it, even when it gets no sample. */
    bool is_emptied = directory_has(members->root, "data.0") &&
                      !directory_any(members->root, "data.0", is_visible);
    TRY(file_fail_if_exhausted(session, members->root));
    if (!is_result)
        return session_fail(session, TBT_UNUSABLE, "%s: holds no VTune result", members->root);
    if (members->roles & ROLE_DATABASE_RECORDS)
        add_finding(result, LOSS_MISSING, directory_join(session, members->root, VTUNE_DATABASE),
                    "the database is gone, and its record files mean nothing without it");
    else if (is_emptied || (members->roles & (ROLE_EVENT_MAP | ROLE_COUNTS)) == ROLE_EVENT_MAP)
        add_finding(result, LOSS_MISSING, members_lost_raw_files(members),
                    "the result has no sample file left, and so no data");
    return TBT_OK;
}

static void announce_metadata(struct result_stream *result)
{
    struct catalog *catalog = result->base.session->catalog;
    uint32_t run = catalog_add_run(catalog, "vtune");
    if (!run)
        return;
    ARRAY_EACH(donor, &result->donors)
        metadata_take_events(catalog, run, *donor);
    /* Ahead of the losses, at which a strict job stops. */
    batch_announce_run(result->findings, run);
    struct record *records = result->findings->records.items;
    for (size_t i = result->findings->records.count; i > 1; i--) {
        struct record later = records[i - 1];
        records[i - 1] = records[i - 2];
        records[i - 2] = later;
    }
}

static tbt_status open_source(struct result_stream *result)
{
    tbt_session *session = result->base.session;
    bool wants_database = is_chosen(session, "vtune-database");
    result->is_forced = session->settings.from && !is_chosen(session, "vtune");
    if (!wants_database)
        TRY(open_raw(result));
    if (result->base.source)
        return TBT_OK;
    if (wants_database || (result->members.roles & ROLE_DATABASE && !result->is_forced))
        return open_database(result);
    return do_without_samples(result);
}

static tbt_status open_members(tbt_session *session, const char *root, const char *only,
                               bool is_loose, tbt_reader **reader)
{
    struct result_stream *result = result_stream_new(session, root, reader);
    if (!result)
        return session_out_of_memory(session);
    TRY(members_survey(&result->members, only, is_loose));
    TRY(open_source(result));
    TRY(result_read_metadata(result));
    if (!result->base.source) {
        announce_metadata(result);
        return session_check(session);
    }
    if (result->source_roles & ROLE_TB6)
        TRY(finish_tb6(result));
    if (result->members.roles & ROLE_DATABASE && !(result->source_roles & ROLE_DATABASE))
        TRY(tbt_format_named("vtune-database")->name_samples(root, &result->base.source));
    result->base.format = result->base.source->format;
    result->base.traits = result->base.source->traits & STREAM_ORDERED;
    return session_check(session);
}

tbt_status vtune_open_result(tbt_session *session, const char *path, tbt_reader **reader)
{
    return open_members(session, path, NULL, false, reader);
}

const char *vtune_parent(tbt_session *session, const char *path)
{
    struct bytes parent = bytes_of(path, (size_t)(path_base_name(path) - path));
    while (parent.length > 1 && bytes_end_with(parent, "/"))
        parent.length--;
    return parent.length ? catalog_keep(session->catalog, parent) : ".";
}

/* The same place, by a path that ends in its name. */
static const char *spelled_out(tbt_session *session, const char *path)
{
    struct bytes text = bytes_of_text(path);
    while (text.length > 1 && bytes_end_with(text, "/"))
        text.length--;
    path = catalog_keep(session->catalog, text);
    const char *name = path_base_name(path);
    char resolved[PATH_MAX];
    bool is_relative = strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
    return is_relative && realpath(path, resolved) ? catalog_keep_text(session->catalog, resolved)
                                                   : path;
}

tbt_status vtune_open_recording(tbt_session *session, const char *path, tbt_reader **reader)
{
    path = spelled_out(session, path);
    const char *name = path_base_name(path);
    const char *folder = spelled_out(session, vtune_parent(session, path));
    const char *root = vtune_parent(session, folder);
    bool is_in_result = bytes_start_with(bytes_of_text(path_base_name(folder)), "data.") &&
                        member_is_numbered_data(path_base_name(folder));
    if (strcmp(name, VTUNE_EVENT_MAP) == 0) {
        root = is_in_result ? root : vtune_parent(session, path);
        TRY(tbt_session_protect(session, root));
        return vtune_open_result(session, root, reader);
    }
    if (!is_in_result)
        return open_members(session, vtune_parent(session, path), name, true, reader);
    return open_members(session, root, directory_join(session, path_base_name(folder), name), false,
                        reader);
}
