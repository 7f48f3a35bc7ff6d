/* Refills damaged metadata from the other files of the same result directory. */
#include "formats/registry.h"
#include "formats/xml/metadata.h"
#include "libtrace/io/directory.h"
#include "libtrace/session/scope.h"
#include "libtrace/stages/metadata.h"

/* Reads only until the run is announced. */
static tbt_status read_sample_file(struct input *input, uint32_t *run)
{
    tbt_reader *reader;
    TRY(registry_open_as(input, "tb6", &reader));
    tbt_batch *batch;
    while (!*run && tbt_reader_next(reader, &batch) == TBT_OK && batch) {
        ARRAY_EACH(record, &batch->records) {
            if (record->kind == RECORD_RUN)
                *run = record->run;
        }
        tbt_batch_free(batch);
    }
    tbt_reader_free(reader);
    return session_check(input->session);
}

static size_t facts_of(const struct catalog *catalog, uint32_t run)
{
    return catalog_run(catalog, run)->properties.count + catalog_run(catalog, run)->events.count;
}

/* `kind` is NULL for a sample file. A file whose content is unusable is passed over. */
static tbt_status take_from(tbt_session *session, const char *path,
                            const struct metadata_kind *kind, uint32_t run)
{
    tbt_session *scope;
    TRY(scope_open(session, SCOPE_ATTEMPT, &scope));
    struct input *input;
    tbt_status status = input_open_regular(scope, path, &input);
    if (status != TBT_OK)
        return session_fail(session, status, "%s", tbt_session_error(scope));
    uint32_t donor = 0;
    struct xml_findings findings = {0};
    status =
        kind ? xml_metadata_read(input, kind, &donor, &findings) : read_sample_file(input, &donor);
    ARRAY_RELEASE(&findings.damage);
    input_free(input);
    if (status == TBT_OK) {
        metadata_fill_properties(session->catalog, run, donor, false);
        metadata_take_events(session->catalog, run, donor);
    }
    return session_check(session);
}

static tbt_status take_from_all(tbt_session *session, const char *damaged,
                                const struct listing *listing, const struct metadata_kind *kind,
                                uint32_t run)
{
    ARRAY_EACH(file, &listing->files) {
        if (file->obstacle ||
            !(kind ? kind->way_to_result(file->path) != NULL : path_has_ending(file->path, ".tb6")))
            continue;
        size_t known = facts_of(session->catalog, run);
        TRY(take_from(session, file->path, kind, run));
        if (facts_of(session->catalog, run) > known)
            session_note(session, "%s: refilled from %s", damaged, path_base_name(file->path));
    }
    return TBT_OK;
}

static const char *result_directory(tbt_session *session, const char *path, const char *way)
{
    struct bytes folder = bytes_of(path, (size_t)(path_base_name(path) - path));
    struct catalog *catalog = session->catalog;
    const char *start = folder.length ? catalog_keep(catalog, folder) : ".";
    return directory_join(session, start, way);
}

tbt_status xml_metadata_refill(tbt_session *session, const char *path,
                               const struct metadata_kind *kind, uint32_t run)
{
    const char *way = kind->way_to_result(path);
    if (!way)
        return TBT_OK;
    /* Only VTune's own subdirectories are looked into: a stray file's neighbours may be the files
     * of other runs. */
    const char *result = result_directory(session, path, way);
    if (!directory_has(result, "data.0") && !directory_has(result, "config"))
        return session_check(session);

    const struct metadata_kind *other =
        kind == &descriptor_kind ? &context_values_kind : &descriptor_kind;
    const struct {
        const char *folder;
        const struct metadata_kind *kind;
    } sources[] = {{"data.0", NULL}, {other == &descriptor_kind ? "." : "config", other}};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        struct listing listing = {0};
        tbt_status status = directory_list(
            session, directory_join(session, result, sources[i].folder), 0, &listing);
        if (status == TBT_OK)
            status = take_from_all(session, path, &listing, sources[i].kind, run);
        ARRAY_RELEASE(&listing.files);
        TRY(status);
    }
    return TBT_OK;
}
