/* Names parts, and removes no file but those that a split wrote. */
#include "libtrace/stages/split/part_directory.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "libtrace/io/guard.h"
#include "libtrace/io/mark.h"
#include "libtrace/model/catalog.h"

#define WAITING DRAFT_ENDING

enum {
    MOST_PARTS = 9999999,
    LONGEST_LABEL = 64,
};

static const char *text_of(const struct part_directory *directory, uint32_t string)
{
    return catalog_text(directory->session->catalog, string);
}

/* Memory may be what has run out, so this takes none. */
static bool name_waiting(const struct part_directory *directory, uint32_t path,
                         char waiting[PATH_MAX])
{
    return snprintf(waiting, PATH_MAX, "%s" WAITING, text_of(directory, path)) < PATH_MAX;
}

/* What a killed split left behind has the names that this one's parts are to wait under. */
static tbt_status remove_earlier(struct part_directory *directory, bool only_waiting)
{
    size_t kept = 0;
    ARRAY_EACH(part, &directory->earlier.of) {
        if (only_waiting && !bytes_end_with(bytes_of_text(part->path), WAITING)) {
            directory->earlier.of.items[kept++] = *part;
        } else if (part->is_ours) {
            TRY(guard_remove_earlier(directory->session, part->path, &part->file));
            mark_forget_part(part->path, &part->file);
        }
    }
    directory->earlier.of.count = kept;
    return TBT_OK;
}

/* Two splits would mix their parts, and each remove the other's. */
static tbt_status make_and_lock(struct part_directory *directory)
{
    tbt_session *session = directory->session;
    const char *path = directory->path;
    TRY(guard_check_path(session, path));
    bool is_new = guard_make_directory(session, path);
    if (!is_new && errno != EEXIST)
        return session_fail_errno(session, path, "create");
    directory->was_made = is_new && lstat(path, &directory->made) == 0;
    directory->lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory->lock < 0 && errno == ENOTDIR)
        return session_fail(session, TBT_BAD_REQUEST,
                            "%s: is not a directory; split needs one to put its parts in", path);
    if (directory->lock < 0)
        return session_fail_errno(session, path, "open");
    if (flock(directory->lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return TBT_OK;
    directory->was_made = false;
    return session_fail(session, TBT_BAD_REQUEST,
                        "%s: another split is filling it; wait for that, or choose another "
                        "directory with -o",
                        path);
}

static tbt_status check_replaceable(struct part_directory *directory)
{
    tbt_session *session = directory->session;
    size_t own = 0;
    bool has_ring = false;
    ARRAY_EACH(part, &directory->earlier.of) {
        own += part->is_ours;
        has_ring |= mark_read_facts(part->path, &part->file).is_of_ring;
    }
    if (has_ring)
        return session_fail(session, TBT_BAD_REQUEST,
                            "%s: holds the history of a ring, which even -f does not replace; add "
                            "--append to go on with it, or choose another directory with -o",
                            directory->path);
    if (directory->earlier.of.count && !session->settings.overwrite)
        return session_fail(session, TBT_BAD_REQUEST,
                            "%s: holds parts already; add -f to replace them all, or --append to "
                            "go on after them, or choose another directory with -o",
                            directory->path);
    if (own && directory->is_live)
        session_warn(session, "%s: -f replaces %zu earlier part%s; --append would keep them",
                     directory->path, own, own == 1 ? "" : "s");
    return TBT_OK;
}

static tbt_status check_earlier(struct part_directory *directory)
{
    tbt_session *session = directory->session;
    const char *stranger = NULL;
    size_t strangers = 0;
    ARRAY_EACH(part, &directory->earlier.of) {
        TRY(guard_check_path(session, part->path));
        if (!part->is_ours && strangers++ == 0)
            stranger = part->path;
    }
    if (!session->settings.appends)
        TRY(check_replaceable(directory));
    if (strangers == 1)
        session_warn(session, "%s stays, as it is not known to be a part that tbtool wrote",
                     stranger);
    else if (strangers)
        session_warn(session,
                     "%s and %zu more stay, as they are not known to be parts that tbtool wrote",
                     stranger, strangers - 1);
    return TBT_OK;
}

/* Other files count for the numbers only where no part is known, as in a copy of the directory. */
static size_t last_number(const struct earlier_parts *earlier)
{
    size_t own = 0, any = 0;
    ARRAY_EACH(part, &earlier->of) {
        if (part_name_number(part->path, &any) && part->is_ours)
            own = any;
    }
    return own ? own : any;
}

static tbt_status resume(struct part_directory *directory, draft_salvager *salvage)
{
    directory->number = last_number(&directory->earlier);
    TRY(ring_resume(&directory->ring, directory->session, &directory->earlier, salvage));
    directory->earlier.of.count = 0;
    return part_directory_trim(directory, NULL, 0);
}

tbt_status part_directory_open(struct part_directory *directory, tbt_session *session,
                               const char *path, const char *extension, draft_salvager *salvage)
{
    *directory = (struct part_directory){.session = session,
                                         .path = path,
                                         .extension = extension,
                                         .lock = -1,
                                         .is_ring = settings_ask_for_ring(&session->settings),
                                         .is_live = session->inputs.has_pipe};
    if (strcmp(path, "-") == 0)
        return session_fail(session, TBT_BAD_REQUEST,
                            "parts cannot go to standard output; name a directory with -o");
    TRY(make_and_lock(directory));
    TRY(earlier_parts_find(session, path, &directory->earlier));
    TRY(check_earlier(directory));
    return session->settings.appends ? resume(directory, salvage) : remove_earlier(directory, true);
}

void part_directory_release(struct part_directory *directory)
{
    ARRAY_EACH(part, &directory->waiting) {
        char waiting[PATH_MAX];
        struct stat file;
        if (!name_waiting(directory, part->path, waiting) || lstat(waiting, &file) != 0 ||
            file.st_ino != part->inode)
            continue;
        guard_remove_own(waiting, &file);
        mark_forget_part(waiting, &file);
    }
    /* This fails, as it should, unless the directory is empty. */
    if (directory->was_made)
        guard_remove_own(directory->path, &directory->made);
    if (directory->session && directory->lock >= 0)
        close(directory->lock);
    ARRAY_RELEASE(&directory->earlier.of);
    ARRAY_RELEASE(&directory->ring.parts);
    ARRAY_RELEASE(&directory->waiting);
    buffer_release(&directory->text);
}

static void put_label(struct buffer *text, struct bytes label)
{
    for (size_t i = 0; i < MIN(label.length, (size_t)LONGEST_LABEL); i++) {
        uint8_t byte = label.data[i];
        bool is_plain = (byte >= '0' && byte <= '9') || (byte >= 'a' && byte <= 'z') ||
                        (byte >= 'A' && byte <= 'Z') || byte == '-';
        buffer_put_u8(text, is_plain ? byte : '_');
    }
}

/* Leaves the next part's final path in `text`. */
static tbt_status name_next(struct part_directory *directory, struct bytes label)
{
    if (directory->number == MOST_PARTS)
        return session_fail(directory->session, TBT_BAD_REQUEST,
                            "%s: would hold more than %d parts; make them larger", directory->path,
                            MOST_PARTS);
    directory->text.length = 0;
    buffer_printf(&directory->text, "%s/" PART_PREFIX "%0*zu%s", directory->path, PART_DIGITS,
                  ++directory->number, label.length ? "-" : "");
    put_label(&directory->text, label);
    buffer_put_text(&directory->text, directory->extension);
    buffer_text(&directory->text);
    return directory->text.failed ? session_out_of_memory(directory->session) : TBT_OK;
}

/* Whether a file that is to stay has the path in `text`. */
static bool is_taken(struct part_directory *directory)
{
    struct stat file;
    const char *path = buffer_text(&directory->text);
    return lstat(path, &file) == 0 && !earlier_parts_include(&directory->earlier, path);
}

static tbt_status require_free(struct part_directory *directory)
{
    const char *path = buffer_text(&directory->text);
    if (directory->text.failed)
        return session_out_of_memory(directory->session);
    TRY(guard_check_path(directory->session, path));
    if (!is_taken(directory))
        return TBT_OK;
    return session_fail(directory->session, TBT_BAD_REQUEST,
                        "%s: is in the way, and is not known to be a part that tbtool wrote; move "
                        "or delete it, or choose another directory with -o",
                        path);
}

/* The part in `text` would be written through this name. */
static bool is_taken_with(struct part_directory *directory, const char *ending)
{
    char path[PATH_MAX];
    struct stat file;
    return snprintf(path, sizeof path, "%s%s", buffer_text(&directory->text), ending) < PATH_MAX &&
           lstat(path, &file) == 0;
}

static tbt_status name_next_free(struct part_directory *directory, struct bytes label)
{
    do
        TRY(name_next(directory, label));
    while (is_taken(directory) || is_taken_with(directory, DRAFT_ENDING) ||
           is_taken_with(directory, REWRITE_ENDING));
    return TBT_OK;
}

/* A pipe cannot be read again, so a name that is taken is passed over and ends nothing. */
static tbt_status name_live_part(struct part_directory *directory, struct bytes label)
{
    TRY(remove_earlier(directory, false));
    return name_next_free(directory, label);
}

static tbt_status name_waiting_part(struct part_directory *directory, struct bytes label)
{
    tbt_session *session = directory->session;
    TRY(session->settings.appends ? name_next_free(directory, label) : name_next(directory, label));
    TRY(require_free(directory));
    struct waiting_part part = {
        .path = catalog_intern(session->catalog, buffer_bytes(&directory->text))};
    TRY(session_check(session));
    buffer_put_text(&directory->text, WAITING);
    TRY(require_free(directory));
    return ARRAY_PUSH(&directory->waiting, part) ? TBT_OK : session_out_of_memory(session);
}

tbt_status part_directory_next(struct part_directory *directory, struct bytes label,
                               const char **path)
{
    TRY(directory->is_live ? name_live_part(directory, label)
                           : name_waiting_part(directory, label));
    directory->count++;
    *path = buffer_text(&directory->text);
    return TBT_OK;
}

void part_directory_adopt(struct part_directory *directory, const struct output *output,
                          const struct extent *extent)
{
    struct part_facts facts = part_facts_of(extent, directory->is_ring);
    struct stat file;
    if (!directory->is_live)
        ARRAY_LAST(&directory->waiting)->inode = output->file.st_ino;
    if (lstat(output->name, &file) == 0 && is_same_file(&file, &output->file))
        mark_part(directory->session, output->name, &file, &facts);
}

tbt_status part_directory_trim(struct part_directory *directory, const char *part,
                               uint64_t draft_size)
{
    if (!directory->is_ring || !directory->is_live)
        return TBT_OK;
    if (part)
        TRY(ring_add(&directory->ring, directory->session, part));
    return ring_trim(&directory->ring, directory->session, draft_size);
}

tbt_status part_directory_publish(struct part_directory *directory)
{
    TRY(remove_earlier(directory, false));
    ARRAY_EACH(part, &directory->waiting) {
        const char *path = text_of(directory, part->path);
        char waiting[PATH_MAX];
        struct stat file;
        if (!name_waiting(directory, part->path, waiting) || lstat(waiting, &file) != 0)
            return session_fail_errno(directory->session, path, "create");
        file.st_ino = part->inode;
        TRY(guard_publish(directory->session, waiting, &file, path, false));
        if (directory->is_ring)
            TRY(ring_add(&directory->ring, directory->session, path));
    }
    directory->waiting.count = 0;
    return ring_trim(&directory->ring, directory->session, 0);
}
