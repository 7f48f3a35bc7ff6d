/* Names parts as part-NUMBER[-LABEL].EXTENSION, and touches no file that is named otherwise. */
#include "libtrace/stages/split/part_directory.h"

#include <dirent.h>
#include <stdio.h>
#include <unistd.h>

#define PREFIX "part-"
#define WAITING ".part"

enum {
    NUMBER_DIGITS = 7,
    MOST_PARTS = 9999999,
    LONGEST_LABEL = 64,
};

static bool is_part_name(const char *name)
{
    if (!bytes_start_with(bytes_of_text(name), PREFIX))
        return false;
    name += strlen(PREFIX);
    return strspn(name, "0123456789") == NUMBER_DIGITS &&
           (name[NUMBER_DIGITS] == '.' || name[NUMBER_DIGITS] == '-');
}

static const char *text_of(const struct part_directory *directory, uint32_t string)
{
    return catalog_text(&directory->session->catalog, string);
}

static tbt_status intern_text(struct part_directory *directory, uint32_t *string)
{
    *string = catalog_intern(&directory->session->catalog, buffer_bytes(&directory->text));
    return directory->text.failed ? session_out_of_memory(directory->session)
                                  : session_check(directory->session);
}

static tbt_status note_earlier(struct part_directory *directory, const char *name)
{
    tbt_session *session = directory->session;
    directory->text.length = 0;
    buffer_printf(&directory->text, "%s/%s", directory->path, name);
    uint32_t path;
    TRY(intern_text(directory, &path));
    struct stat file;
    if (stat(text_of(directory, path), &file) == 0 && session_has_input(session, &file))
        return session_fail(session, TBT_BAD_REQUEST,
                            "%s: this is an input, and inputs are never changed; choose another "
                            "directory with -o",
                            text_of(directory, path));
    return ARRAY_PUSH(&directory->earlier, path) ? TBT_OK : session_out_of_memory(session);
}

static tbt_status list_earlier(struct part_directory *directory)
{
    DIR *listing = opendir(directory->path);
    if (!listing && errno == ENOTDIR)
        return session_fail(directory->session, TBT_BAD_REQUEST,
                            "%s: is not a directory; split needs one to put its parts in",
                            directory->path);
    if (!listing)
        return session_fail_errno(directory->session, directory->path, "open");
    tbt_status status = TBT_OK;
    for (const struct dirent *entry; status == TBT_OK && (entry = readdir(listing));) {
        if (is_part_name(entry->d_name))
            status = note_earlier(directory, entry->d_name);
    }
    closedir(listing);
    return status;
}

/* What a killed split left behind has the names that this one's parts are to wait under. */
static tbt_status remove_earlier(struct part_directory *directory, bool only_waiting)
{
    size_t kept = 0;
    ARRAY_EACH(earlier, &directory->earlier) {
        const char *path = text_of(directory, *earlier);
        if (only_waiting && strcmp(path + strlen(path) - strlen(WAITING), WAITING) != 0)
            directory->earlier.items[kept++] = *earlier;
        else if (unlink(path) != 0)
            return session_fail_errno(directory->session, path, "remove");
    }
    directory->earlier.count = kept;
    return TBT_OK;
}

tbt_status part_directory_open(struct part_directory *directory, tbt_session *session,
                               const char *path, const char *extension)
{
    *directory = (struct part_directory){.session = session,
                                         .path = path,
                                         .extension = extension,
                                         .is_live = session->inputs.has_pipe};
    if (strcmp(path, "-") == 0)
        return session_fail(session, TBT_BAD_REQUEST,
                            "parts cannot go to standard output; name a directory with -o");
    /* Whoever may read the parts may enter it. */
    mode_t granted = session->inputs.permissions;
    mode_t entry = (granted & S_IRGRP ? S_IXGRP : 0) | (granted & S_IROTH ? S_IXOTH : 0);
    directory->was_made = mkdir(path, S_IRWXU | granted | entry) == 0;
    if (!directory->was_made && errno != EEXIST)
        return session_fail_errno(session, path, "create");
    TRY(list_earlier(directory));
    if (directory->earlier.count && !session->settings.overwrite)
        return session_fail(session, TBT_BAD_REQUEST,
                            "%s: holds parts already; add -f to replace them all, or choose "
                            "another directory with -o",
                            path);
    return remove_earlier(directory, true);
}

static const char *waiting_path(struct part_directory *directory, uint32_t path)
{
    directory->text.length = 0;
    buffer_printf(&directory->text, "%s" WAITING, text_of(directory, path));
    return buffer_text(&directory->text);
}

void part_directory_release(struct part_directory *directory)
{
    ARRAY_EACH(path, &directory->waiting) {
        /* Memory may be what ran out. */
        char waiting[PATH_MAX];
        if (snprintf(waiting, sizeof waiting, "%s" WAITING, text_of(directory, *path)) < PATH_MAX)
            unlink(waiting);
    }
    /* This fails, as it should, unless the directory is empty. */
    if (directory->was_made)
        rmdir(directory->path);
    ARRAY_RELEASE(&directory->earlier);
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

tbt_status part_directory_next(struct part_directory *directory, struct bytes label,
                               const char **path)
{
    tbt_session *session = directory->session;
    if (directory->count == MOST_PARTS)
        return session_fail(session, TBT_BAD_REQUEST,
                            "%s: would hold more than %d parts; make them larger", directory->path,
                            MOST_PARTS);
    if (directory->is_live)
        TRY(remove_earlier(directory, false));
    directory->text.length = 0;
    buffer_printf(&directory->text, "%s/" PREFIX "%0*zu%s", directory->path, NUMBER_DIGITS,
                  ++directory->count, label.length ? "-" : "");
    put_label(&directory->text, label);
    buffer_put_text(&directory->text, directory->extension);
    uint32_t final;
    TRY(intern_text(directory, &final));
    if (!directory->is_live && !ARRAY_PUSH(&directory->waiting, final))
        return session_out_of_memory(session);
    *path = directory->is_live ? text_of(directory, final) : waiting_path(directory, final);
    return directory->text.failed ? session_out_of_memory(session) : TBT_OK;
}

tbt_status part_directory_publish(struct part_directory *directory)
{
    /* No allocation may fail halfway. */
    if (!buffer_reserve(&directory->text, PATH_MAX))
        return session_out_of_memory(directory->session);
    TRY(remove_earlier(directory, false));
    ARRAY_EACH(path, &directory->waiting) {
        if (rename(waiting_path(directory, *path), text_of(directory, *path)) != 0)
            return session_fail_errno(directory->session, text_of(directory, *path), "create");
    }
    directory->waiting.count = 0;
    return TBT_OK;
}
