/* Has the perf reader read each recording, and weighs its samples. A recording is NAME.perf alone,
 * NAME.perf with NAME.perf.0, NAME.perf.1 and so on, or the directory NAME.perf. */
#include "formats/vtune/driverless.h"

#include "formats/registry.h"
#include "formats/vtune/multiplexing.h"
#include "formats/vtune/stream.h"
#include "libtrace/model/loss.h"
#include "libtrace/session/scope.h"

struct driverless_reader {
    tbt_reader base; /* its source is the perf reader of the current recording, if one is open */
    const char *root;
    ARRAY(const char *) recordings;
    size_t opened;
    tbt_session *scope;
    struct multiplexing multiplexing;
};

static const char *header_of(tbt_session *session, const char *recording)
{
    struct stat file;
    bool is_directory = stat(recording, &file) == 0 && S_ISDIR(file.st_mode);
    return is_directory ? directory_join(session, recording, "data") : recording;
}

const char *driverless_lost_header(const struct result_members *members)
{
    ARRAY_EACH(member, &members->all) {
        if (!member->recording)
            continue;
        const char *header = header_of(members->session, member->recording);
        struct stat file;
        if (stat(header, &file) != 0 || file.st_size == 0)
            return header;
    }
    return NULL;
}

static tbt_status read_recording(struct driverless_reader *reader, tbt_batch **batch)
{
    if (!reader->base.source) {
        const char *path = reader->recordings.items[reader->opened++];
        TRY(scope_open(reader->base.session, SCOPE_ATTEMPT, &reader->scope));
        multiplexing_release(&reader->multiplexing);
        TRY(multiplexing_load(&reader->multiplexing, reader->base.session, path, reader->root));
        TRY(registry_open_directory_as(reader->scope, path, "perf", &reader->base.source));
    }
    return tbt_reader_next(reader->base.source, batch);
}

static tbt_status driverless_next(tbt_reader *base, tbt_batch **batch)
{
    struct driverless_reader *reader = (struct driverless_reader *)base;
    while (!*batch && (base->source || reader->opened < reader->recordings.count)) {
        tbt_status status = read_recording(reader, batch);
        if (status != TBT_OK && status != TBT_UNUSABLE)
            return status;
        if (*batch) {
            multiplexing_apply(&reader->multiplexing, *batch);
        } else {
            tbt_reader_free(base->source);
            base->source = NULL;
        }
        const char *path = reader->recordings.items[reader->opened - 1];
        if (status == TBT_UNUSABLE) {
            TRY(reader_new_batch(base, 0, batch));
            batch_add_loss(*batch, loss_found(LOSS_CORRUPT, ABSENT, ABSENT), "%s",
                           result_cause(reader->scope, path));
        }
        for (size_t i = 0; *batch && i < (*batch)->records.count; i++) {
            struct record *record = &(*batch)->records.items[i];
            if (record->kind == RECORD_LOSS && record->loss.origin == LOSS_FOUND &&
                !record->loss.file)
                record->loss.file =
                    catalog_intern_text(base->session->catalog, header_of(base->session, path));
        }
    }
    return TBT_OK;
}

static void driverless_release(tbt_reader *base)
{
    struct driverless_reader *reader = (struct driverless_reader *)base;
    multiplexing_release(&reader->multiplexing);
    ARRAY_RELEASE(&reader->recordings);
}

static bool is_listed(const struct driverless_reader *reader, const char *recording)
{
    ARRAY_EACH(listed, &reader->recordings) {
        if (strcmp(*listed, recording) == 0)
            return true;
    }
    return false;
}

tbt_status driverless_open(const struct result_members *members, tbt_reader **reader)
{
    static const struct reader_ops ops = {.size = sizeof(struct driverless_reader),
                                          .next = driverless_next,
                                          .release = driverless_release};
    struct driverless_reader *made = reader_new(members->session, &ops, reader);
    if (!made)
        return session_out_of_memory(members->session);
    made->base.format = &vtune_perf_format;
    made->root = members->root;
    ARRAY_EACH(member, &members->all) {
        if (member->recording && !is_listed(made, member->recording) &&
            !ARRAY_PUSH(&made->recordings, member->recording))
            return session_out_of_memory(members->session);
    }
    return TBT_OK;
}
