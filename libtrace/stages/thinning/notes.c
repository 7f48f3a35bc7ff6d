/* An external merge sort of notes, whose last merge is done anew for each reading. */
#include "libtrace/stages/thinning/notes.h"

#include <unistd.h>

#include "libtrace/base/heap.h"
#include "libtrace/io/file.h"
#include "libtrace/io/temporary.h"

enum {
    RUN_NOTES = 128 * KIB,
    FEWEST_TO_LOAD = 16,
    MOST_TO_LOAD = 2 * KIB,
    MOST_TO_INSERT = 12,
};

void notes_release(struct notes *notes)
{
    ARRAY_RELEASE(&notes->memory);
    ARRAY_RELEASE(&notes->runs);
    ARRAY_RELEASE(&notes->heap);
    if (notes->has_file)
        close(notes->descriptor);
    *notes = (struct notes){.session = notes->session};
}

static inline bool precedes(const struct note *one, const struct note *other)
{
    if (one->track != other->track)
        return one->track < other->track;
    if (one->time != other->time)
        return one->time < other->time;
    return one->end != other->end ? one->end > other->end : one->row < other->row;
}

static void sort_by_insertion(struct note *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct note note = items[i];
        size_t place = i;
        for (; place && precedes(&note, &items[place - 1]); place--)
            items[place] = items[place - 1];
        items[place] = note;
    }
}

/* Traces are nearly in order, so a merge sort that skips what is in place beats qsort by far. */
static void sort(struct note *items, size_t count, struct note *scratch)
{
    if (count <= MOST_TO_INSERT) {
        sort_by_insertion(items, count);
        return;
    }
    struct note *right = items + count / 2;
    sort(items, count / 2, scratch);
    sort(right, count - count / 2, scratch);
    struct note *to = right;
    while (to > items && precedes(right, to - 1))
        to--;
    size_t moved = (size_t)(right - to);
    memcpy(scratch, to, moved * sizeof *to);
    for (const struct note *left = scratch; left < scratch + moved;)
        *to++ = right < items + count && precedes(right, left) ? *right++ : *left++;
}

static tbt_status sort_memory(struct notes *notes)
{
    struct note *scratch = malloc((notes->memory.count / 2 + 1) * sizeof *scratch);
    if (!scratch)
        return session_out_of_memory(notes->session);
    sort(notes->memory.items, notes->memory.count, scratch);
    free(scratch);
    return TBT_OK;
}

static tbt_status write_run(struct notes *notes)
{
    TRY(sort_memory(notes));
    if (!notes->has_file)
        TRY(temporary_open(notes->session, &notes->descriptor));
    notes->has_file = true;
    struct note_run run = {.first = notes->count - notes->memory.count,
                           .count = notes->memory.count};
    struct bytes bytes = bytes_of(notes->memory.items, run.count * sizeof(struct note));
    if (!file_write_at(notes->descriptor, bytes, run.first * sizeof(struct note)))
        return temporary_fail(notes->session);
    notes->memory.count = 0;
    return ARRAY_PUSH(&notes->runs, run) ? TBT_OK : session_out_of_memory(notes->session);
}

void notes_add(struct notes *notes, const struct note *note)
{
    if (notes->session->status != TBT_OK ||
        (notes->memory.count == RUN_NOTES && write_run(notes) != TBT_OK))
        return;
    if (ARRAY_PUSH(&notes->memory, *note))
        notes->count++;
    else
        session_out_of_memory(notes->session);
}

/* From now on, the memory is shared out among the runs. */
static tbt_status seal(struct notes *notes)
{
    notes->is_sealed = true;
    if (!notes->has_file)
        return sort_memory(notes);
    TRY(write_run(notes));
    size_t runs = notes->runs.count;
    size_t share = MIN(MAX(RUN_NOTES / runs, (size_t)FEWEST_TO_LOAD), (size_t)MOST_TO_LOAD);
    ARRAY_RELEASE(&notes->memory);
    bool has_room =
        ARRAY_EXTEND_TO(&notes->memory, share * runs) && ARRAY_RESERVE(&notes->heap, runs);
    return has_room ? TBT_OK : session_out_of_memory(notes->session);
}

/* False at the run's end, or after a failure. */
static bool load(struct notes *notes, struct note_run *run)
{
    size_t share = notes->memory.count / notes->runs.count;
    size_t count = MIN(share, run->count - run->loaded);
    uint64_t offset = (run->first + run->loaded) * sizeof(struct note);
    run->next = notes->memory.items + share * (size_t)(run - notes->runs.items);
    run->end = run->next + count;
    run->loaded += count;
    if (count == 0 || session_check(notes->session) != TBT_OK)
        return false;
    return file_read_at(notes->descriptor, run->next, count * sizeof(struct note), offset) ||
           temporary_fail(notes->session) == TBT_OK;
}

static bool run_precedes(const struct note_run *one, const struct note_run *other)
{
    return precedes(one->next, other->next);
}

static void sink(struct notes *notes, size_t place)
{
    HEAP_SINK(&notes->heap, place, run_precedes);
}

void notes_rewind(struct notes *notes)
{
    notes->given = 0;
    notes->heap.count = 0;
    if (notes->session->status != TBT_OK || (!notes->is_sealed && seal(notes) != TBT_OK))
        return;
    ARRAY_EACH(run, &notes->runs) {
        run->loaded = 0;
        if (load(notes, run))
            notes->heap.items[notes->heap.count++] = run;
    }
    for (size_t place = notes->heap.count / 2; place-- > 0;)
        sink(notes, place);
}

const struct note *notes_next(struct notes *notes)
{
    if (notes->session->status != TBT_OK)
        return NULL;
    if (!notes->has_file)
        return notes->given < notes->memory.count ? &notes->memory.items[notes->given++] : NULL;
    if (notes->heap.count == 0)
        return NULL;
    struct note_run *run = notes->heap.items[0];
    notes->current = *run->next++;
    if (run->next == run->end && !load(notes, run))
        notes->heap.items[0] = notes->heap.items[--notes->heap.count];
    sink(notes, 0);
    return &notes->current;
}
