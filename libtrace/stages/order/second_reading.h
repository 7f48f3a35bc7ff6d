/* Spares a merge its temporary file. A merge must see all inputs before its first row goes out. So
 * where they are files, and in order, it lets go of their batches and has them read again.
 *
 * The second reading goes through the same inputs in the same order, in a scope with runs and
 * events of its own. Those get the numbers that they got the first time, so the batches are the
 * same. */
#ifndef LIBTRACE_STAGES_ORDER_SECOND_READING_H
#define LIBTRACE_STAGES_ORDER_SECOND_READING_H

#include "libtrace/io/spool.h"
#include "libtrace/stages/bind/bind.h"
#include "libtrace/stages/order/input_opener.h"

struct second_reading {
    tbt_session *session;
    input_opener *open;
    bool is_possible;
    ARRAY(struct input_read) inputs;
    ARRAY(struct spared_batch) spared;
    uint64_t batches; /* of the first reading, so far */
    uint64_t rows;    /* in those */
    uint64_t mappings;
    uint64_t latest_start; /* of any of those */
    uint64_t floor;        /* of those of the inputs before the present one */

    tbt_session *scope;
    struct catalog catalog;
    tbt_reader *reader;
    struct bequest bequest;
    struct spool early; /* batches that were read again before they were due */
    size_t next_input;
    size_t next_spared;
    uint64_t batches_again;
};

/* Call it before any input is opened. */
void second_reading_init(struct second_reading *reading, tbt_session *session, input_opener *open);

/* Also takes a zeroed one. */
void second_reading_release(struct second_reading *reading);

/* Takes note of the input that is about to be opened. The path must last. False when out of memory.
 */
bool second_reading_note_input(struct second_reading *reading, const char *path);

/* Takes note of each batch, as it comes from the bind stage. If `wants_ticket` and the batch can be
 * had again, this gives a ticket for it, and otherwise 0. Lack of memory marks the batch. */
size_t second_reading_note_batch(struct second_reading *reading, tbt_batch *batch,
                                 bool wants_ticket);

/* Gives the batch of a ticket, once. After a failure, the caller frees what is left in `*batch`. */
TBT_MUST_CHECK tbt_status second_reading_redeem(struct second_reading *reading, size_t ticket,
                                                tbt_batch **batch);

#endif
