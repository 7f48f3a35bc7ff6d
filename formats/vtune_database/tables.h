/* The database's samples, threads and calls in the model's terms. Recent answers are remembered.
 *
 * VTune makes a call of each loop and inlined function too. Here a frame is one real call: the
 * functions that are inlined at its address form its symbol, and loops only lend their lines. */
#ifndef FORMATS_VTUNE_DATABASE_TABLES_H
#define FORMATS_VTUNE_DATABASE_TABLES_H

#include "formats/vtune_database/store.h"

/* A row of dd_sample: what many samples have in common. A counter's reading has no call. */
struct dicer_site {
    int64_t event;
    int64_t cpu;
    int64_t call;
    int64_t instance; /* of a segment, in a process */
    uint64_t address;
};

struct dicer_thread {
    int64_t process;
    uint32_t pid;
    uint32_t tid;
    uint32_t name;
    uint32_t process_name;
};

struct dicer_frame {
    int64_t caller; /* call */
    int64_t segment;
    uint64_t place; /* in the segment */
    uint32_t symbol;
};

struct dicer_tables {
    struct dicer_store store;
    ARRAY(struct dicer_memo) memos;
    struct map loads; /* from segment and process to the address; ABSENT if there are several */
    struct map nodes; /* of the batch in hand, by call and process */
    ARRAY(struct symbol) inlined;
    ARRAY(int64_t) path;
};

/* As store_open. */
TBT_MUST_CHECK tbt_status tables_open(struct dicer_tables *tables, struct input *input);
void tables_release(struct dicer_tables *tables);

/* False if there is no such row. That alone is not taken for damage. */
bool tables_site(struct dicer_tables *tables, int64_t id, struct dicer_site *site);

/* These leave absent what they do not find. */
struct dicer_thread tables_thread(struct dicer_tables *tables, int64_t id);
uint32_t tables_cpu(struct dicer_tables *tables, int64_t id);
struct dicer_frame tables_frame(struct dicer_tables *tables, int64_t call);

/* Without a start, a run or a pid. */
struct mapping tables_segment(struct dicer_tables *tables, int64_t id);

/* Call this before the stacks of each new batch. */
static inline void tables_begin_batch(struct dicer_tables *tables)
{
    map_clear(&tables->nodes);
}

/* The node of the call's callers in a thread of this run; and of the whole stack of a site. */
uint32_t tables_callers(struct dicer_tables *tables, tbt_batch *batch, uint32_t run,
                        const struct dicer_thread *thread, int64_t call);
uint32_t tables_stack(struct dicer_tables *tables, tbt_batch *batch, uint32_t run,
                      const struct dicer_thread *thread, const struct dicer_site *site);

#endif
