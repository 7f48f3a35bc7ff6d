/* Passes a collector's batches on, and keeps the account of the result's files. */
#include "formats/vtune/stream.h"

#include "formats/registry.h"
#include "libtrace/model/loss.h"
#include "libtrace/session/scope.h"
#include "libtrace/stages/order/order.h"

tbt_status result_try_format(struct result_stream *result, const char *format, tbt_reader **reader,
                             const char **cause)
{
    tbt_session *scope;
    TRY(scope_open(result->base.session, SCOPE_ATTEMPT, &scope));
    tbt_status status = registry_open_directory_as(scope, result->members.root, format, reader);
    if (status != TBT_UNUSABLE)
        return status;
    *cause = catalog_keep_text(scope->catalog, tbt_session_error(scope));
    return session_check(result->base.session);
}

void result_excuse(struct result_stream *result, tbt_batch *batch, struct record loss,
                   enum member_role role)
{
    tbt_session *session = result->base.session;
    const char *path = catalog_text(session->catalog, loss.loss.file);
    members_mark_faulty(&result->members, path, role);
    loss.run = 0;
    loss.time = loss.loss.end_time = ABSENT;
    loss.loss.samples = 0;
    loss.loss.estimated = false;
    if (session->settings.salvage)
        batch_add_record(batch, loss, bytes_of(NULL, 0));
    else
        session_warn(session, "%s: %s", path, catalog_text(session->catalog, loss.loss.detail));
}

static uint32_t database_path(const struct result_stream *result)
{
    ARRAY_EACH(member, &result->members.all) {
        if (member->role == ROLE_DATABASE)
            return catalog_intern_text(result->base.session->catalog, member->file.path);
    }
    return 0;
}

static void note_raw_files(struct result_stream *result, const struct record *record)
{
    if (record->kind == RECORD_RUN && result->raw_files.length == 0)
        result->raw_files =
            run_bytes(result->base.session->catalog, record->run, PROPERTY_RAW_FILES);
}

static void take_note(struct result_stream *result, tbt_batch *batch)
{
    const struct catalog *catalog = result->base.session->catalog;
    bool is_database = result->source_roles & ROLE_DATABASE;
    result->samples += batch->samples.count;
    ARRAY_EACH(record, &batch->records) {
        note_raw_files(result, record);
        if (record->kind == RECORD_RUN)
            result_describe(result, record->run);
        if (record->kind != RECORD_LOSS || record->loss.origin != LOSS_FOUND)
            continue;
        if (!record->loss.file && is_database)
            record->loss.file = database_path(result);
        if (record->loss.file)
            members_mark_faulty(&result->members, catalog_text(catalog, record->loss.file),
                                is_database ? ROLE_DATABASE_RECORDS : ROLE_LOST_SAMPLES);
    }
}

/* A database that this build cannot read is unread, and not damaged. */
#ifdef HAVE_SQLITE
#define CAN_CHECK_DATABASE true
#else
#define CAN_CHECK_DATABASE false
#endif

struct database_check {
    struct result_stream *result;
    tbt_batch *losses;
};

static tbt_status check_database_batch(void *context, tbt_batch *batch)
{
    struct database_check *check = context;
    check->result->database_has_samples |= batch->samples.count > 0;
    ARRAY_EACH(record, &batch->records) {
        note_raw_files(check->result, record);
        if (record->kind != RECORD_LOSS || record->loss.origin != LOSS_FOUND)
            continue;
        if (!record->loss.file)
            record->loss.file = database_path(check->result);
        result_excuse(check->result, check->losses, *record, ROLE_DATABASE_RECORDS);
    }
    return TBT_OK;
}

/* Reads a database whose samples are not needed, only to say what state it is in. */
static tbt_status check_database(struct result_stream *result, tbt_batch *losses)
{
    tbt_session *scope;
    TRY(scope_open(result->base.session, SCOPE_ATTEMPT, &scope));
    tbt_reader *reader;
    tbt_status status =
        registry_open_directory_as(scope, result->members.root, "vtune-database", &reader);
    if (status == TBT_OK)
        status =
            reader_drain(reader, check_database_batch, &(struct database_check){result, losses});
    tbt_reader_free(reader);
    if (status == TBT_UNUSABLE) {
        struct record loss = loss_found(LOSS_CORRUPT, ABSENT, ABSENT);
        loss.loss.file = database_path(result);
        loss.loss.detail = catalog_intern_text(
            scope->catalog, result_cause(scope, catalog_text(scope->catalog, loss.loss.file)));
        result_excuse(result, losses, loss, ROLE_DATABASE);
    }
    members_mark_read(&result->members, ROLES_DATABASE);
    return session_check(result->base.session);
}

/* A result that was kept without any folder of raw files is not damaged by that. */
static void report_gone(struct result_stream *result, const char *path, tbt_batch *losses)
{
    struct catalog *catalog = result->base.session->catalog;
    struct record loss = loss_found(LOSS_MISSING, ABSENT, ABSENT);
    loss.loss.file = catalog_intern_text(catalog, path);
    members_mark_faulty(&result->members, path, ROLE_LOST_SAMPLES);
    if (!(result->source_roles & ROLE_DATABASE)) {
        batch_add_loss(losses, loss, "the database was made from this file, which is gone");
    } else if (directory_has(result->members.root, "data.0")) {
        loss.loss.detail = catalog_intern_text(catalog, "it is gone, and the database stands in");
        result_excuse(result, losses, loss, ROLE_LOST_SAMPLES);
    }
}

/* Holds the raw files against those that the database remembers. */
static void miss_raw_files(struct result_stream *result, tbt_batch *losses)
{
    tbt_session *session = result->base.session;
    const struct result_members *members = &result->members;
    bool is_database = result->source_roles & ROLE_DATABASE;
    unsigned wanted = is_database ? ROLES_RAW : result->source_roles & ROLES_RAW;
    if (members->is_partial || (is_database && result->samples == 0))
        return;
    const char *folder = directory_join(session, members->root, "data.0");
    const uint8_t *end;
    for (struct bytes rest = result->raw_files;
         rest.length && (end = memchr(rest.data, '/', rest.length));) {
        size_t length = (size_t)(end - rest.data);
        const char *name = catalog_keep(session->catalog, bytes_head(rest, length));
        if (member_role_of_data(name) & wanted && !members_have_name(members, name))
            report_gone(result, directory_join(session, folder, name), losses);
        rest = bytes_after(rest, length + 1);
    }
    if (is_database && !(members->roles & ROLES_RAW) && !members_have_fault(members, ROLES_RAW))
        report_gone(result, members_lost_raw_files(members), losses);
}

static const char *usable_part(const struct result_stream *result)
{
    const struct result_members *members = &result->members;
    bool database_is_faulty = members_have_fault(members, ROLES_DATABASE);
    if (result->samples == 0)
        return result->donors.count ? "only the metadata" : "nothing";
    if (result->source_roles & ROLE_DATABASE)
        return database_is_faulty ? "the whole samples of the database"
                                  : "the database, with the processes that VTune reported";
    if (!members_have_fault(members, ROLES_RAW))
        return "all samples of the raw files";
    return result->database_has_samples && !database_is_faulty
               ? "the whole samples of the raw files, or the database with --from vtune-database"
               : "the whole samples of the raw files";
}

static void report_account(struct result_stream *result)
{
    tbt_session *session = result->base.session;
    members_mark_read(&result->members, result->source_roles);
    members_report(&result->members);
    const char *contents = "samples";
    if (!result->samples && !members_have_fault(&result->members, ROLES_RAW | ROLES_DATABASE)) {
        bool has_counts = result->members.roles & ROLE_COUNTS;
        const char *cause = has_counts ? "the result has counts only, which are not read"
                                       : "the result has no data: nothing was sampled, or no "
                                         "sample file was kept";
        contents = has_counts ? "counts only" : "no data";
        session_note(session, "%s: %s", result->members.root, cause);
        session->totals.last_cause = catalog_intern_text(session->catalog, cause);
    }
    report_text(session->summary, "contents", contents);
    report_text(session->summary, "usable", usable_part(result));
}

/* Damaged raw files that gave no sample at all cannot make the database count one twice. */
static tbt_status fall_back(struct result_stream *result, bool *has_fallen_back)
{
    if (result->samples || result->is_forced || result->source_roles & ROLE_DATABASE ||
        !(result->members.roles & ROLE_DATABASE) ||
        !members_have_fault(&result->members, ROLES_RAW))
        return TBT_OK;
    tbt_reader *database;
    const char *cause;
    TRY(result_try_format(result, "vtune-database", &database, &cause));
    if (!database)
        return TBT_OK;
    members_mark_read(&result->members, result->source_roles);
    tbt_reader_free(result->base.source);
    result->base.source = database;
    result->source_roles = ROLES_DATABASE;
    *has_fallen_back = true;
    return result->base.traits & STREAM_ORDERED ? stage_order(&result->base.source) : TBT_OK;
}

static tbt_status finish(struct result_stream *result, tbt_batch **batch)
{
    result->has_ended = true;
    TRY(reader_new_batch(&result->base, 0, batch));
    if (CAN_CHECK_DATABASE && result->is_verified && result->members.roles & ROLE_DATABASE &&
        !(result->source_roles & ROLE_DATABASE) &&
        !members_have_fault(&result->members, ROLE_DATABASE))
        TRY(check_database(result, *batch));
    miss_raw_files(result, *batch);
    report_account(result);
    if (batch_is_empty(*batch) && !batch_failed(*batch)) {
        tbt_batch_free(*batch);
        *batch = NULL;
    }
    return TBT_OK;
}

/* The source has a scope, whose failure is now the job's. */
static tbt_status read_source(struct result_stream *result, tbt_batch **batch)
{
    tbt_reader *source = result->base.source;
    tbt_status status = source ? tbt_reader_next(source, batch) : TBT_OK;
    if (status != TBT_OK)
        return session_fail(result->base.session, status, "%s", tbt_session_error(source->session));
    return TBT_OK;
}

static tbt_status result_next(tbt_reader *reader, tbt_batch **batch)
{
    struct result_stream *result = (struct result_stream *)reader;
    if (result->has_ended)
        return TBT_OK;
    if (result->findings && (!batch_is_empty(result->findings) || batch_failed(result->findings))) {
        *batch = result->findings;
        result->findings = NULL;
    } else {
        TRY(read_source(result, batch));
    }
    if (*batch) {
        take_note(result, *batch);
        return TBT_OK;
    }
    bool has_fallen_back = false;
    TRY(fall_back(result, &has_fallen_back));
    return has_fallen_back ? reader_new_batch(reader, 0, batch) : finish(result, batch);
}

/* No result can be written, so only a job that verifies says this. */
static void result_forgo_stacks(tbt_reader *reader)
{
    ((struct result_stream *)reader)->is_verified = true;
}

static void result_release(tbt_reader *reader)
{
    struct result_stream *result = (struct result_stream *)reader;
    members_forget(&result->members);
    tbt_batch_free(result->findings);
    ARRAY_RELEASE(&result->donors);
}

struct result_stream *result_stream_new(tbt_session *session, const char *root, tbt_reader **reader)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct result_stream),
        .next = result_next,
        .release = result_release,
        .forgo_stacks = result_forgo_stacks,
    };
    struct result_stream *result = reader_new(session, &ops, reader);
    if (!result)
        return NULL;
    result->base.keeps_rows = true;
    result->members.session = session;
    result->members.root = catalog_keep_text(session->catalog, root);
    result->findings = tbt_batch_new(session);
    return result->findings ? result : NULL;
}
