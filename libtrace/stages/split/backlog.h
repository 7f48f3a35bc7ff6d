/* The samples and records of one group that split has not yet written. They are numbered together,
 * as items, from the oldest. Many backlogs share one spool. */
#ifndef LIBTRACE_STAGES_SPLIT_BACKLOG_H
#define LIBTRACE_STAGES_SPLIT_BACKLOG_H

#include "libtrace/io/basis_store.h"
#include "libtrace/io/spool.h"
#include "libtrace/pipeline/writer.h"
#include "libtrace/stages/split/heritage.h"
#include "libtrace/stages/timeline/cutter.h"

struct backlog {
    struct spool *spool;
    struct basis_store *bases;
    const struct heritage *heritage;
    uint64_t count;
    uint64_t last_sample; /* how many items come before it; 0 if there is none */

    /* The rest is private. */
    ARRAY(struct backlog_piece) pieces;
    tbt_batch *open;
    uint64_t dropped;
    ARRAY(struct backlog_run) runs;
    bool has_timeline;
    struct cutter cutter; /* what is open before the oldest item */
    uint64_t cut_time;    /* and since when the part before has left it open */
};

struct backlog backlog_new(struct spool *spool, const struct heritage *heritage,
                           struct basis_store *bases);
void backlog_release(struct backlog *backlog);

/* The batch that takes new items: pass it to copier_begin before backlog_copy. */
TBT_MUST_CHECK tbt_status backlog_open(struct backlog *backlog, tbt_batch **batch);

/* Adds the copier's item at `place`. A failure shows when the backlog is sealed. */
void backlog_copy(struct backlog *backlog, struct copier *copier, struct batch_place place);

/* Moves the open batch, if there is one, to the spool. The next two functions need this first. */
TBT_MUST_CHECK tbt_status backlog_seal(struct backlog *backlog);

/* Writes the items from `first` up to `end`, detached, after announcing their runs. A timeline is
 * cut at the last of those rows if further items follow, and restated, with its heritage, before
 * the oldest item. */
TBT_MUST_CHECK tbt_status backlog_write(struct backlog *backlog, uint64_t first, uint64_t end,
                                        tbt_writer *writer);

/* Lowers `*end`, by half at most, if a timeline is better cut there: see overlaps.h. */
TBT_MUST_CHECK tbt_status backlog_find_clear_cut(struct backlog *backlog, uint64_t *end);

/* Forgets the oldest items. */
TBT_MUST_CHECK tbt_status backlog_drop(struct backlog *backlog, uint64_t count);

#endif
