/* Turns paths into readers: one input, copies of one file, or several inputs merged. */
#include <inttypes.h>

#include "formats/opening/members.h"
#include "formats/opening/recordings.h"
#include "formats/registry.h"
#include "libtrace/io/file.h"
#include "libtrace/jobs/prepare.h"
#include "libtrace/pipeline/foreign.h"
#include "libtrace/stages/audit.h"
#include "libtrace/stages/metadata.h"
#include "libtrace/stages/order/merge.h"

static tbt_status add_input(tbt_session *session, const char *path, struct input_set *inputs)
{
    if (!ARRAY_RESERVE(&inputs->of, 1))
        return session_out_of_memory(session);
    TRY(input_open(session, path, &inputs->of.items[inputs->of.count]));
    inputs->of.count++;
    return TBT_OK;
}

static tbt_status open_directory(tbt_session *session, const char *path, const tbt_format *format,
                                 tbt_reader **reader)
{
    errno = 0;
    if (!format)
        format = registry_detect_directory(path);
    TRY(file_fail_if_exhausted(session, path));
    const struct foreign_format *foreign = format ? NULL : foreign_of_directory(path);
    if (foreign)
        return foreign_refuse(session, path, foreign);
    if (!format || !format->open_directory)
        return session_fail(session, TBT_UNUSABLE,
                            "%s: is a directory, and holds no perf, JFR, VTune or OProfile result, "
                            "and no other recording",
                            path);
    format = registry_whole_of(format, path);
    TRY(format->open_directory(session, path, reader));
    /* A result's reader tells which format its samples come from. */
    if (!(*reader)->format)
        (*reader)->format = format;
    (*reader)->name = catalog_keep_text(session->catalog, path);
    return TBT_OK;
}

static tbt_status open_one(tbt_session *session, const char *path, struct input_set *inputs,
                           tbt_reader **reader)
{
    const tbt_format *format = NULL;
    if (session->settings.from)
        TRY(registry_find(session, session->settings.from, &format));
    struct stat file;
    if (strcmp(path, "-") != 0 && stat(path, &file) == 0 && S_ISDIR(file.st_mode)) {
        TRY(session_add_input(session, &file));
        TRY(tbt_session_protect(session, path));
        return open_directory(session, path, format, reader);
    }
    TRY(add_input(session, path, inputs));
    return registry_open(inputs->of.items[0], format, reader);
}

static tbt_status open_copies(tbt_session *session, const char *const *paths, size_t count,
                              struct input_set *inputs, tbt_reader **reader)
{
    if (count == 0)
        return session_fail(session, TBT_BAD_REQUEST, "no input was given");
    for (size_t i = 0; i < count; i++)
        TRY(add_input(session, paths[i], inputs));
    const tbt_format *format = registry_detect(inputs->of.items[0]);
    if (!format || !format->open_copies)
        return session_fail(session, TBT_BAD_REQUEST,
                            "%s: copies in this format cannot be united; salvage each alone",
                            paths[0]);
    TRY(format->open_copies(inputs->of.items, count, reader));
    (*reader)->format = format;
    (*reader)->name = inputs->of.items[0]->name;
    return TBT_OK;
}

static tbt_status supply_metadata(tbt_session *session, tbt_reader **reader)
{
    struct input *input;
    TRY(input_open(session, session->settings.metadata, &input));
    tbt_reader *metadata;
    tbt_status status = registry_open(input, NULL, &metadata);
    if (status == TBT_OK)
        status = stage_metadata(reader, metadata);
    tbt_reader_free(metadata);
    input_free(input);
    return status;
}

/* Takes over the inputs and the reader, which `status` may say have failed to open. */
static tbt_status complete_opening(tbt_session *session, tbt_status status,
                                   struct input_set *inputs, tbt_reader **reader)
{
    if (status == TBT_OK)
        status = stage_audit(reader, inputs);
    if (status == TBT_OK && session->settings.metadata)
        status = supply_metadata(session, reader);
    if (status != TBT_OK) {
        tbt_reader_free(*reader);
        *reader = NULL;
    }
    input_set_release(inputs);
    return status;
}

static tbt_status open_whole(tbt_session *session, const char *const *paths, size_t count,
                             tbt_reader **reader)
{
    *reader = NULL;
    struct input_set inputs = {0};
    tbt_status status = count == 1 ? open_one(session, paths[0], &inputs, reader)
                                   : open_copies(session, paths, count, &inputs, reader);
    return complete_opening(session, status, &inputs, reader);
}

static tbt_status read_member(struct input *input, struct input_set *inputs, tbt_reader **reader)
{
    tbt_session *session = input->session;
    if (!ARRAY_PUSH(&inputs->of, input)) {
        input_free(input);
        return session_out_of_memory(session);
    }
    const tbt_format *format = NULL;
    if (session->settings.from)
        TRY(registry_find(session, session->settings.from, &format));
    TRY(registry_open(input, format, reader));
    return member_excuse_growth(input, reader);
}

/* Leaves NULL for a file that has been deleted since its directory was listed. */
static tbt_status open_member(tbt_session *session, const char *path, tbt_reader **reader)
{
    *reader = NULL;
    struct stat file;
    if (strcmp(path, "-") == 0 || (stat(path, &file) == 0 && !S_ISREG(file.st_mode)))
        return open_whole(session, &path, 1, reader);
    struct input *input;
    TRY(member_open(session, path, &input));
    if (!input) {
        session_note(session, "%s was deleted before it could be read, and is left out", path);
        return TBT_OK;
    }
    struct input_set inputs = {0};
    return complete_opening(session, read_member(input, &inputs, reader), &inputs, reader);
}

static tbt_status open_whole_input(tbt_session *session, const char *path, tbt_reader **reader)
{
    return open_whole(session, &path, 1, reader);
}

static tbt_status select_from(tbt_reader **reader)
{
    tbt_status status = prepare_selection(reader);
    if (status != TBT_OK) {
        tbt_reader_free(*reader);
        *reader = NULL;
    }
    return status;
}

/* The summary speaks of the directory, and not of the first recording in it. */
static void sum_up_directory(tbt_reader *reader, const char *name, const struct recordings *found)
{
    tbt_session *session = reader->session;
    report_integer(session->summary, "inputs", found->paths.count);
    report_integer(session->summary, "passed_over", found->passed_over);
    if (name)
        report_text(session->summary, "file", name);
    if (name && found->paths.count > 1)
        reader->name = catalog_keep_text(session->catalog, name);
    if (found->passed_over)
        session_note(session, "%s: %zu recording%s; passed over %" PRIu64 " other file%s",
                     name ? name : reader->name, found->paths.count,
                     found->paths.count == 1 ? "" : "s", found->passed_over,
                     found->passed_over == 1 ? "" : "s");
}

/* A lone recording is merged only where its rows have to be in time order. */
static tbt_status open_recordings(tbt_session *session, const char *const *paths, size_t count,
                                  bool needs_order, tbt_reader **reader)
{
    *reader = NULL;
    struct recordings found = {0};
    tbt_status status = TBT_OK;
    for (size_t i = 0; i < count && status == TBT_OK; i++)
        status = recordings_add(session, paths[i], FLIGHTS_TOGETHER, &found);
    input_opener *open = found.has_directory ? open_member : open_whole_input;
    if (status == TBT_OK && found.paths.count == 1 && !needs_order)
        status = open(session, found.paths.items[0], reader);
    if (status == TBT_OK && !*reader)
        status = merge_open(session, found.paths.items, found.paths.count, open, reader);
    if (status == TBT_OK && found.has_directory)
        sum_up_directory(*reader, count == 1 ? paths[0] : NULL, &found);
    ARRAY_RELEASE(&found.paths);
    return status;
}

tbt_status tbt_reader_open_copies(tbt_session *session, const char *const *paths, size_t count,
                                  tbt_reader **reader)
{
    TRY(count == 1 ? open_recordings(session, paths, 1, false, reader)
                   : open_whole(session, paths, count, reader));
    return select_from(reader);
}

tbt_status tbt_reader_open(tbt_session *session, const char *path, tbt_reader **reader)
{
    return tbt_reader_open_copies(session, &path, 1, reader);
}

tbt_status tbt_reader_open_merged(tbt_session *session, const char *const *paths, size_t count,
                                  tbt_reader **reader)
{
    *reader = NULL;
    for (size_t i = 0; i < count; i++)
        TRY(tbt_session_protect(session, paths[i]));
    TRY(open_recordings(session, paths, count, true, reader));
    return select_from(reader);
}

bool tbt_are_copies(const char *path, const char *other_path)
{
    errno = 0;
    tbt_session *session = tbt_session_new();
    struct input *one = NULL;
    struct input *other = NULL;
    const tbt_format *format = NULL;
    if (session && input_open_regular(session, path, &one) == TBT_OK &&
        input_open_regular(session, other_path, &other) == TBT_OK)
        format = registry_detect(one);
    bool are_copies = format && format->are_copies && format->are_copies(one, other);
    int shortage = !are_copies && file_is_exhaustion(errno) ? errno : 0;
    input_free(one);
    input_free(other);
    tbt_session_free(session);
    errno = shortage;
    return are_copies;
}
