/* The vtune-database format: what VTune made of a result when it finalized it.
 *
 *     sqlite-db/dicer.db
 *     sqlite-db/pmu_data/container.metadata
 *     sqlite-db/pmu_data/end_tsc/0 */
#include "formats/registry.h"
#include "formats/vtune_database/entry.h"
#include "libtrace/io/directory.h"
#include "libtrace/io/file.h"

/* Where the database is, seen from a result or from its sqlite-db; NULL if there is none. */
static const char *place_in(const char *directory)
{
    static const char *const places[] = {
        "sqlite-db/dicer.db", "sqlite-db/dicer.db.zst", "sqlite-db/dicer.db.gz",
        "dicer.db",           "dicer.db.zst",           "dicer.db.gz",
    };
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (directory_has(directory, places[i]))
            return places[i];
    }
    return NULL;
}

static enum bid database_bid(struct bytes head, const char *name)
{
    static const char table[] = "CREATE TABLE dd_";
    bool is_named = bytes_start_with(bytes_of_text(path_base_name(name)), "dicer.db");
    if (!bytes_start_with(head, "SQLite format 3"))
        return is_named && head.length ? BID_REMAINS : BID_NONE;
    if (is_named)
        return BID_CERTAIN;
    return memmem(head.data, head.length, table, strlen(table)) ? BID_LIKELY : BID_NONE;
}

/* A result's raw files come first. */
static enum bid database_bid_directory(const char *path)
{
    return place_in(path) ? BID_REMAINS : BID_NONE;
}

static tbt_status database_open(struct input *input, tbt_reader **reader)
{
    return dicer_open_samples(input, false, reader);
}

static tbt_status database_open_directory(tbt_session *session, const char *path,
                                          tbt_reader **reader)
{
    errno = 0;
    const char *place = place_in(path);
    TRY(file_fail_if_exhausted(session, path));
    if (!place)
        return session_fail(session, TBT_UNUSABLE,
                            "%s: has no sqlite-db/dicer.db, which VTune writes when it finalizes "
                            "a result",
                            path);
    struct input *input;
    TRY(input_open_regular(session, directory_join(session, path, place), &input));
    return dicer_open_samples(input, true, reader);
}

static tbt_status database_name_samples(const char *path, tbt_reader **reader)
{
    tbt_session *session = (*reader)->session;
    errno = 0;
    const char *place = place_in(path);
    TRY(file_fail_if_exhausted(session, path));
    return place ? dicer_stage_names(directory_join(session, path, place), reader) : TBT_OK;
}

const tbt_format vtune_database_format = {
    .name = "vtune-database",
    .bid = database_bid,
    .open = database_open,
    .bid_directory = database_bid_directory,
    .open_directory = database_open_directory,
    .name_samples = database_name_samples,
};
