/* Tells repeated runs from the parts of one, by a look at the start of each file. */
#include "libtrace/reports/changes/reruns.h"

#include "libtrace/base/words.h"
#include "libtrace/io/directory.h"
#include "libtrace/pipeline/reader.h"
#include "libtrace/stages/split/earlier_parts.h"

struct rerun_start {
    const char *path;
    uint64_t id;   /* of the run */
    uint64_t time; /* of the first row that has one, or ABSENT */
    size_t leader; /* the first recording of its run */
};

/* Most formats without times cannot name their run, so only the file's name tells. */
static bool is_named_by_split(const char *path)
{
    struct bytes name = bytes_of_text(path_base_name(path));
    struct bytes number = bytes_head(bytes_after(name, strlen(PART_PREFIX)), PART_DIGITS);
    return bytes_start_with(name, PART_PREFIX) && number.length == PART_DIGITS &&
           words_consist_of(number, DIGITS);
}

/* node names each thread's profile CPU.DATE.TIME.PID.THREAD.NUMBER.cpuprofile. Empty for any other
 * name. */
static struct bytes node_pid_in(const char *path, bool *is_main_thread)
{
    struct bytes name = bytes_of_text(path_base_name(path));
    struct bytes fields[6];
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        fields[i] = words_take_until(&name, '.');
        if (i ? !words_consist_of(fields[i], DIGITS) : !words_equal(fields[i], "CPU"))
            return bytes_of_text("");
    }
    *is_main_thread = words_equal(fields[4], "0");
    return fields[3];
}

/* A worker belongs to the last file of its process before it, since a pid may come again. Gives
 * `index` for a file that is no worker's. */
static size_t find_sibling_thread(const struct rerun_start *starts, size_t index)
{
    bool is_main_thread = true;
    struct bytes pid = node_pid_in(starts[index].path, &is_main_thread);
    for (size_t i = is_main_thread ? 0 : index; i > 0; i--) {
        if (bytes_equal(node_pid_in(starts[i - 1].path, &is_main_thread), pid))
            return i - 1;
    }
    return index;
}

static bool find_start(const tbt_batch *batch, struct rerun_start *start)
{
    const struct catalog *catalog = batch->session->catalog;
    ARRAY_EACH(row, &batch->samples) {
        if (row->shape != SHAPE_STATE) {
            start->id = catalog_run(catalog, catalog_event(catalog, row->event)->run)->id;
            start->time = row->time;
            return true;
        }
    }
    return false;
}

/* A failure is left to the real reading, which says it. */
static void look_at(tbt_session *look, struct rerun_start *start)
{
    tbt_reader *reader;
    tbt_status status = tbt_reader_open(look, start->path, &reader);
    for (bool is_done = false; status == TBT_OK && !is_done;) {
        tbt_batch *batch = NULL;
        status = tbt_reader_next(reader, &batch);
        is_done = status != TBT_OK || !batch || find_start(batch, start);
        tbt_batch_free(batch);
    }
    tbt_reader_free(reader);
}

/* An id is a hash of a file's start, which repeated runs may share. They then begin at the same
 * time or at none, and parts do not. */
static bool are_parts(const struct rerun_start *one, const struct rerun_start *other)
{
    if (is_named_by_split(one->path) && is_named_by_split(other->path))
        return true;
    return one->id && one->id == other->id && one->time != other->time && one->time != ABSENT &&
           other->time != ABSENT;
}

/* One session looks at all, since that is how the files of a rotating recorder find each other. */
static tbt_status find_leaders(tbt_session *session, struct rerun_start *starts, size_t count)
{
    tbt_session *look = tbt_session_new();
    if (!look)
        return session_out_of_memory(session);
    look->settings.salvage = true;
    look->settings.threads = 1;
    look->settings.from = session->settings.from;
    for (size_t i = 0; i < count && session_check(session) == TBT_OK; i++) {
        if (count > 1 && !is_named_by_split(starts[i].path))
            look_at(look, &starts[i]);
        while (starts[i].leader < i && !are_parts(&starts[starts[i].leader], &starts[i]))
            starts[i].leader++;
        if (starts[i].leader == i)
            starts[i].leader = find_sibling_thread(starts, i);
        starts[i].leader = starts[starts[i].leader].leader;
    }
    tbt_session_free(look);
    return session_check(session);
}

static bool gather(struct reruns *reruns, const struct rerun_start *starts, size_t count)
{
    for (size_t leader = 0; leader < count; leader++) {
        if (starts[leader].leader != leader)
            continue;
        uint32_t first = (uint32_t)reruns->paths.count;
        for (size_t i = leader; i < count; i++) {
            if (starts[i].leader == leader && !ARRAY_PUSH(&reruns->paths, starts[i].path))
                return false;
        }
        if (!ARRAY_PUSH(&reruns->runs, (struct span){first, (uint32_t)reruns->paths.count - first}))
            return false;
    }
    return true;
}

/* Recording into a directory a second time leaves these, which are usually of another build. */
static void warn_of_backups(tbt_session *session, const struct rerun_start *starts, size_t count)
{
    for (size_t i = 0; count > 1 && i < count; i++) {
        const char *dot = strrchr(starts[i].path, '.');
        if (dot && strcmp(dot, ".old") == 0)
            session_warn(session,
                         "%s counts as one of the runs, but perf gives that name to a recording "
                         "that it has replaced; move it away if it is stale",
                         starts[i].path);
    }
}

tbt_status reruns_find(tbt_session *session, const char *path, struct reruns *reruns)
{
    tbt_report *listing;
    TRY(tbt_list_recordings(session, path, &listing));
    const tbt_report *paths = tbt_report_get(listing, "recordings");
    size_t count = tbt_report_count(paths);
    struct rerun_start *starts = calloc(count, sizeof *starts);
    for (size_t i = 0; starts && i < count; i++) {
        const char *listed = tbt_report_text(tbt_report_at(paths, i));
        starts[i].path = catalog_keep_text(session->catalog, listed ? listed : "");
        starts[i].time = ABSENT;
    }
    reruns->passed_over = tbt_report_integer(tbt_report_get(listing, "passed_over"));
    tbt_report_free(listing);
    if (!starts)
        return session_out_of_memory(session);
    warn_of_backups(session, starts, count);
    tbt_status status = find_leaders(session, starts, count);
    if (status == TBT_OK && !gather(reruns, starts, count))
        status = session_out_of_memory(session);
    free(starts);
    return status;
}

void reruns_release(struct reruns *reruns)
{
    ARRAY_RELEASE(&reruns->paths);
    ARRAY_RELEASE(&reruns->runs);
}
