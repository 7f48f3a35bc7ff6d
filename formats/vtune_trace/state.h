/* The reader of user-mode sampling, as its files share it. */
#ifndef FORMATS_VTUNE_TRACE_STATE_H
#define FORMATS_VTUNE_TRACE_STATE_H

#include "formats/vtune_trace/blocks.h"
#include "formats/vtune_trace/files.h"
#include "formats/vtune_trace/process.h"
#include "formats/vtune_trace/records.h"
#include "libtrace/pipeline/reader.h"

#define VTUNE_TRACE_NAME "vtune-trace"

/* What a thread's CPU time counts. No field says so. */
enum cpu_time_unit {
    CPU_TIME_UNDECIDED,
    CPU_TIME_100_NS,
    CPU_TIME_CYCLES,
};

struct vtune_trace_reader {
    tbt_reader base;
    const char *directory; /* NULL for a file that is read alone */
    struct vtune_members members;
    size_t next_member;
    struct input *owned_input;
    struct block_walk walk; /* has no input between files */
    struct cursor records;  /* what is left of its block */

    struct vtune_machine machine;
    struct vtune_process process;
    struct vtune_record previous; /* the file's latest sample record, if any */
    bool has_gap;                 /* records were lost since then */
    bool has_samples_in_threads;  /* as in the oldest releases, which have no .th.aux */
    bool has_begun;
    bool is_done;

    uint32_t run;
    uint32_t event;
    enum cpu_time_unit unit;
    uint64_t cycle_hz; /* 0 if cycles cannot be turned into time */
};

/* reader.c. The first borrows its input. */
TBT_MUST_CHECK tbt_status vtune_trace_open_alone(struct input *input, tbt_reader **reader);
TBT_MUST_CHECK tbt_status vtune_trace_open_directory(tbt_session *session, const char *path,
                                                     tbt_reader **reader);

/* run.c: describes the run from what is known of the machine, and announces it. */
void vtune_trace_announce(struct vtune_trace_reader *reader, tbt_batch *batch);

/* Decides the unit by a record that has CPU time, and adds the event. */
TBT_MUST_CHECK tbt_status vtune_trace_add_event(struct vtune_trace_reader *reader,
                                                uint64_t cpu_time, tbt_batch *batch);

/* samples.c: takes the next record of the block. */
TBT_MUST_CHECK tbt_status vtune_trace_take_record(struct vtune_trace_reader *reader,
                                                  tbt_batch *batch);

#endif
