/* The clocks of a trace. Each snapshot ties its clocks to the trace's own, or to one that leads
 * there, and a timestamp is converted by the latest snapshot before it. */
#ifndef FORMATS_PERFETTO_READING_CLOCKS_H
#define FORMATS_PERFETTO_READING_CLOCKS_H

#include "libtrace/base/map.h"
#include "libtrace/base/wire.h"

/* A zeroed one has seen no snapshot. */
struct clocks {
    struct map numbers;  /* by machine and sequence, and id: the index in `of`, plus 1 */
    struct map machines; /* its trace clock, once that is settled */
    ARRAY(struct tied_clock) of;
    /* Set once snapshots may have been lost. The kernel's clocks then count as equal, unless one
     * says otherwise: they differ only by suspends and by drift. */
    bool may_guess;
    uint32_t guessed; /* the last clock for which that was done */
    bool failed;
};

/* Whose timestamp it is. */
struct clock_scope {
    uint32_t machine;
    uint32_t sequence;
};

void clocks_release(struct clocks *clocks);

void clocks_take_snapshot(struct clocks *clocks, struct clock_scope scope, struct bytes snapshot);

/* Appends the snapshot without the clocks of its sequence. False if that leaves nothing to tie. */
bool snapshot_put_shared(struct bytes snapshot, struct buffer *out);

/* The value of a clock in the snapshot, or 0. */
uint64_t snapshot_reading(struct bytes snapshot, uint32_t clock);

bool clocks_are_settled(const struct clocks *clocks, uint32_t machine);
uint32_t clocks_trace_clock(const struct clocks *clocks, uint32_t machine);
bool clocks_is_incremental(const struct clocks *clocks, struct clock_scope scope, uint32_t clock);

/* The time on the trace's clock, or UINT64_MAX if nothing leads there. An incremental clock moves
 * on. */
uint64_t clocks_convert(struct clocks *clocks, struct clock_scope scope, uint32_t clock,
                        uint64_t timestamp);

#endif
