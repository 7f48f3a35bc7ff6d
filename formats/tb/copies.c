/* Finds the copies among many files. Only a .tb can have any, and only those that share the id of a
 * file in their first chunks are compared. */
#include <tbtrace/copies.h>

#include "formats/registry.h"
#include "formats/tb/container/scanner.h"
#include "formats/tb/reader.h"
#include "libtrace/io/file.h"

struct file_ids {
    uint64_t of[CHUNKS_COMPARED_FIRST];
    size_t count;
};

/* The look is taken in a session of its own, since what cannot be read is merely no copy. */
static tbt_status read_ids(tbt_session *session, const char *path, struct file_ids *ids)
{
    errno = 0;
    tbt_session *look = tbt_session_new();
    if (!look)
        return session_out_of_memory(session);
    struct input *input = NULL;
    if (input_open_regular(look, path, &input) == TBT_OK && registry_detect(input) == &tb_format) {
        struct scanner scanner = {.input = input, .end = ABSENT};
        struct chunk chunk;
        for (size_t i = 0; i < COUNT_OF(ids->of) && scanner_next(&scanner, &chunk) == SCAN_CHUNK;
             i++) {
            buffer_release(&chunk.bytes);
            if (ids->count == 0 || ids->of[ids->count - 1] != chunk.header.file_id)
                ids->of[ids->count++] = chunk.header.file_id;
        }
    }
    tbt_status status = file_fail_if_exhausted(session, path);
    input_free(input);
    tbt_session_free(look);
    return status;
}

/* `holders` has the index of each path that is no copy, by a file id and a count from 0. */
static tbt_status find_first(tbt_session *session, const char *const *paths, size_t index,
                             struct map *holders, size_t *first)
{
    struct file_ids ids = {0};
    TRY(read_ids(session, paths[index], &ids));
    *first = index;
    uint64_t counts[COUNT_OF(ids.of)] = {0};
    for (size_t i = 0; i < ids.count; i++) {
        for (const struct map_entry *holder;
             (holder = map_find(holders, ids.of[i], counts[i])) && holder->value < *first;
             counts[i]++) {
            if (tbt_are_copies(paths[holder->value], paths[index]))
                *first = (size_t)holder->value;
            else if (errno)
                return session_fail_errno(session, paths[index], "open");
        }
    }
    for (size_t i = 0; i < ids.count && *first == index; i++) {
        if (!map_set(holders, ids.of[i], counts[i], index))
            return session_out_of_memory(session);
    }
    return TBT_OK;
}

tbt_status tbt_find_copies(tbt_session *session, const char *const *paths, size_t count,
                           size_t *firsts)
{
    struct map holders = {0};
    tbt_status status = TBT_OK;
    for (size_t i = 0; i < count && status == TBT_OK; i++) {
        firsts[i] = i;
        if (count > 1)
            status = find_first(session, paths, i, &holders, &firsts[i]);
    }
    map_release(&holders);
    return status;
}
