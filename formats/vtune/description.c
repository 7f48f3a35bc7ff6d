/* Reads single files of a result, each of which may fail alone; and the XML that describes its run.
 */
#include "formats/registry.h"
#include "formats/vtune/stream.h"
#include "libtrace/model/loss.h"
#include "libtrace/session/scope.h"
#include "libtrace/stages/metadata.h"

const char *result_cause(tbt_session *scope, const char *path)
{
    struct bytes cause = bytes_of_text(tbt_session_error(scope));
    if (bytes_start_with(cause, path) && bytes_start_with(bytes_after(cause, strlen(path)), ": "))
        cause = bytes_after(cause, strlen(path) + strlen(": "));
    return catalog_keep(scope->catalog, cause);
}

static void report_unusable(struct result_stream *result, const struct result_member *member,
                            const char *cause)
{
    tbt_session *session = result->base.session;
    struct record loss = loss_found(LOSS_CORRUPT, ABSENT, ABSENT);
    loss.loss.file = catalog_intern_text(session->catalog, member->file.path);
    if (member->role & ROLES_RAW) {
        session_note(session, "%s: unusable", member->file.path);
    } else {
        loss.loss.kind = LOSS_HEADER;
        loss.loss.samples = 0;
    }
    batch_add_loss(result->findings, loss, "%s", cause);
}

tbt_status result_read_members(struct result_stream *result, unsigned roles, member_reader *read,
                               void *context)
{
    ARRAY_EACH(member, &result->members.all) {
        if (!(member->role & roles))
            continue;
        if (member->file.obstacle) {
            report_unusable(result, member, member->file.obstacle);
            continue;
        }
        tbt_session *scope;
        TRY(scope_open(result->base.session, SCOPE_ATTEMPT, &scope));
        tbt_status status = read(result, scope, member->file.path, context);
        if (status == TBT_UNUSABLE)
            report_unusable(result, member, result_cause(scope, member->file.path));
        else if (status != TBT_OK)
            return status;
        else
            member->state = MEMBER_SOUND;
    }
    return session_check(result->base.session);
}

struct metadata_file {
    struct result_stream *result;
    const char *path;
    uint32_t run;
};

static tbt_status take_metadata_batch(void *context, tbt_batch *batch)
{
    struct metadata_file *file = context;
    ARRAY_EACH(record, &batch->records) {
        if (record->kind == RECORD_RUN) {
            file->run = record->run;
        } else if (record->kind == RECORD_LOSS) {
            record->loss.file = catalog_intern_text(batch->session->catalog, file->path);
            batch_add_record(file->result->findings, *record, bytes_of(NULL, 0));
        }
    }
    return TBT_OK;
}

static tbt_status read_metadata_file(struct result_stream *result, tbt_session *scope,
                                     const char *path, void *format)
{
    /* Only a salvage refills damaged XML from its neighbours, which are all read here anyway. */
    scope->settings.salvage = false;
    struct input *input;
    TRY(input_open_regular(scope, path, &input));
    struct metadata_file file = {result, path, 0};
    tbt_reader *reader;
    tbt_status status = registry_open_as(input, format, &reader);
    if (status == TBT_OK)
        status = reader_drain(reader, take_metadata_batch, &file);
    tbt_reader_free(reader);
    input_free(input);
    TRY(status);
    return ARRAY_PUSH(&result->donors, file.run) ? TBT_OK : session_out_of_memory(scope);
}

tbt_status result_read_metadata(struct result_stream *result)
{
    TRY(result_read_members(result, ROLE_DESCRIPTOR, read_metadata_file, (char[]){"amplxe"}));
    return result_read_members(result, ROLE_CONTEXT_VALUES, read_metadata_file, (char[]){"xml"});
}

void result_describe(const struct result_stream *result, uint32_t run)
{
    struct catalog *catalog = result->base.session->catalog;
    ARRAY_EACH(donor, &result->donors) {
        metadata_fill_properties(catalog, run, *donor, true);
        /* A perf header has the collector's command, and not the user's. */
        struct bytes command = run_bytes(catalog, *donor, PROPERTY_COMMAND);
        if (result->source_roles & ROLE_DRIVERLESS && command.length)
            run_set(catalog, run, PROPERTY_COMMAND, command);
    }
}
