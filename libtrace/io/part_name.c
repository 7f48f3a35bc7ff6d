/* Takes the names of parts apart. */
#include "libtrace/io/part_name.h"

#include <limits.h>
#include <stdio.h>

#include "libtrace/io/directory.h"
#include "libtrace/io/mark.h"

bool part_name_number(const char *path, size_t *number)
{
    const char *text = path_base_name(path);
    if (!bytes_start_with(bytes_of_text(text), PART_PREFIX))
        return false;
    text += strlen(PART_PREFIX);
    if (strspn(text, "0123456789") != PART_DIGITS)
        return false;
    *number = strtoul(text, NULL, 10);
    return text[PART_DIGITS] == '.' || text[PART_DIGITS] == '-';
}

const char *part_name_finished(tbt_session *session, const char *path)
{
    struct bytes name = bytes_of_text(path);
    size_t number;
    if (!part_name_number(path, &number) || !bytes_end_with(name, DRAFT_ENDING))
        return NULL;
    name.length -= strlen(bytes_end_with(name, REWRITE_ENDING) ? REWRITE_ENDING : DRAFT_ENDING);
    return catalog_keep(session->catalog, name);
}

/* The draft is looked at first, as it goes only after the part has come. */
bool part_is_superseded(tbt_session *session, const char *path)
{
    const char *part = part_name_finished(session, path);
    if (!part)
        return false;
    char draft[PATH_MAX];
    struct stat file;
    if (snprintf(draft, sizeof draft, "%s" DRAFT_ENDING, part) < PATH_MAX &&
        strcmp(draft, path) != 0 && lstat(draft, &file) == 0 && mark_says_unfinished(draft, &file))
        return true;
    return lstat(part, &file) == 0 &&
           (mark_says_just_finished(part, &file) || mark_says_part(part, &file));
}
