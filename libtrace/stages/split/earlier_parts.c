/* A part is known by its mark. Release 1.0 set none, and copying drops them, so in a directory
 * without any, a series numbered from 1 also counts if its content shows who wrote it. */
#include "libtrace/stages/split/earlier_parts.h"

#include <unistd.h>

#include "libtrace/base/limits.h"
#include "libtrace/base/words.h"
#include "libtrace/io/directory.h"
#include "libtrace/io/file.h"
#include "libtrace/io/mark.h"

enum {
    HEAD_SIZE = 4 * KIB,
    /* Where a perf.data's header has the bit of the feature that holds a run's id. */
    PERF_ID_BYTE = 103,
    PERF_ID_BYTE_SWAPPED = 96,
    PERF_ID_BIT = 1 << 3,
};

enum evidence {
    EVIDENCE_NONE,
    EVIDENCE_WEAK, /* a perf.data without a run's id, as the part with the run's first sample is */
    EVIDENCE_SURE,
};

/* What only this library writes near the start of a file. The other formats have no such thing. */
static const struct {
    const char *extension;
    const char *text;
} signatures[] = {
    {".tb", "\x89TBCH\r\n\x1a"},
    {".csv", "time_ns,event,pid,tid,cpu,weight,count,ip,module,function,offset,"},
    {".svg", "<rect id=\"paper\" class=\"paper\""},
    {".speedscope.json", "\"exporter\":\"tbtool\""},
    {".firefox.json", "\"importedFrom\":\"tbtool\""},
};

struct part_name {
    size_t number;
    struct bytes label; /* with its dash, and without the id that may end it */
    const char *extension;
};

static bool read_name(const char *path, struct part_name *name)
{
    if (!part_name_number(path, &name->number))
        return false;
    const char *text = path_base_name(path) + strlen(PART_PREFIX) + PART_DIGITS;
    name->extension = text + strcspn(text, ".");
    name->label = bytes_of(text, MIN(strcspn(text, DIGITS), (size_t)(name->extension - text)));
    return true;
}

static bool names_an_id(struct bytes label)
{
    return bytes_equal(label, bytes_of_text("-pid")) || bytes_equal(label, bytes_of_text("-tid")) ||
           bytes_equal(label, bytes_of_text("-cpu"));
}

/* Labels are absent, ids of one kind, or the names of events. */
static bool are_of_one_split(const struct part_name *one, const struct part_name *other)
{
    if (strcmp(one->extension, other->extension) != 0)
        return false;
    return bytes_equal(one->label, other->label) ||
           (one->label.length && other->label.length && !names_an_id(one->label) &&
            !names_an_id(other->label));
}

static enum evidence judge_head(struct bytes head, const char *extension)
{
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        if (strcmp(extension, signatures[i].extension) == 0)
            return words_contain(head, signatures[i].text) ? EVIDENCE_SURE : EVIDENCE_NONE;
    }
    bool is_swapped = bytes_start_with(head, "2ELIFREP");
    if (strcmp(extension, ".data") != 0 || head.length <= PERF_ID_BYTE ||
        !(is_swapped || bytes_start_with(head, "PERFILE2")))
        return EVIDENCE_NONE;
    return head.data[is_swapped ? PERF_ID_BYTE_SWAPPED : PERF_ID_BYTE] & PERF_ID_BIT
               ? EVIDENCE_SURE
               : EVIDENCE_WEAK;
}

static tbt_status judge(tbt_session *session, const struct earlier_part *part,
                        const char *extension, enum evidence *evidence)
{
    *evidence = EVIDENCE_NONE;
    if (!S_ISREG(part->file.st_mode))
        return TBT_OK;
    int descriptor = file_open_regular(part->path);
    if (descriptor < 0)
        return file_fail_if_exhausted(session, part->path);
    uint8_t head[HEAD_SIZE];
    size_t length = (size_t)MIN(part->file.st_size, (off_t)sizeof head);
    tbt_status status = TBT_OK;
    if (file_read_at(descriptor, head, length, 0))
        *evidence = judge_head(bytes_of(head, length), extension);
    else
        status = session_fail_errno(session, part->path, "read");
    close(descriptor);
    return status;
}

struct series_search {
    tbt_session *session;
    struct earlier_parts *parts;
    size_t next; /* of the files */
    struct part_name first;
};

/* Finds the one file that can be the part with this number. Of two, nobody knows which is a copy.
 */
static tbt_status find_part(struct series_search *search, unsigned long number,
                            struct earlier_part **found, enum evidence *found_evidence)
{
    size_t candidates = 0;
    for (; search->next < search->parts->of.count; search->next++) {
        struct earlier_part *part = &search->parts->of.items[search->next];
        struct part_name name;
        if (!read_name(part->path, &name) || name.number > number)
            break;
        enum evidence evidence = EVIDENCE_NONE;
        if (name.number == number && (number == 1 || are_of_one_split(&search->first, &name)))
            TRY(judge(search->session, part, name.extension, &evidence));
        if (evidence == EVIDENCE_NONE)
            continue;
        candidates++;
        *found = part;
        *found_evidence = evidence;
        if (number == 1)
            search->first = name;
    }
    if (candidates != 1)
        *found = NULL;
    return TBT_OK;
}

static tbt_status recognise_unmarked(tbt_session *session, struct earlier_parts *parts)
{
    struct series_search search = {.session = session, .parts = parts};
    struct earlier_part *weak = NULL;
    for (unsigned long number = 1;; number++) {
        struct earlier_part *part = NULL;
        enum evidence evidence = EVIDENCE_NONE;
        TRY(find_part(&search, number, &part, &evidence));
        if (!part || (evidence == EVIDENCE_WEAK && weak))
            return TBT_OK;
        if (evidence == EVIDENCE_WEAK) {
            weak = part;
            continue;
        }
        part->is_ours = true;
        if (weak)
            weak->is_ours = true;
    }
}

static tbt_status add_if_named_so(tbt_session *session, const char *path,
                                  struct earlier_parts *parts)
{
    struct part_name name;
    struct earlier_part part = {.path = path};
    if (!read_name(path, &name))
        return TBT_OK;
    if (lstat(path, &part.file) != 0)
        return file_fail_if_exhausted(session, path);
    part.is_ours = S_ISREG(part.file.st_mode) &&
                   (mark_says_part(path, &part.file) || mark_says_unfinished(path, &part.file) ||
                    mark_says_just_finished(path, &part.file));
    return ARRAY_PUSH(&parts->of, part) ? TBT_OK : session_out_of_memory(session);
}

tbt_status earlier_parts_find(tbt_session *session, const char *directory,
                              struct earlier_parts *parts)
{
    struct listing listing = {0};
    tbt_status status = directory_list(session, directory, 0, &listing);
    for (size_t i = 0; i < listing.files.count && status == TBT_OK; i++)
        status = add_if_named_so(session, listing.files.items[i].path, parts);
    ARRAY_RELEASE(&listing.files);
    TRY(status);
    ARRAY_EACH(part, &parts->of) {
        if (part->is_ours || mark_is_present(part->path))
            return TBT_OK;
    }
    return recognise_unmarked(session, parts);
}

static int compare_names(const void *name, const void *part)
{
    return strcmp(name, path_base_name(((const struct earlier_part *)part)->path));
}

bool earlier_parts_include(const struct earlier_parts *parts, const char *path)
{
    if (parts->of.count == 0)
        return false;
    const struct earlier_part *part = bsearch(path_base_name(path), parts->of.items,
                                              parts->of.count, sizeof *part, compare_names);
    return part && part->is_ours;
}
