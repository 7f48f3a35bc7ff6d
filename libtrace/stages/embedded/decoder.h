/* Makes samples of the two kinds of profile that a JSON trace can hold: V8's, and the top-level
 * list `samples` with its `stackFrames`. Items have to come in time order, those without one first.
 *
 * A zeroed decoder is ready. Samples go to the tree's batch, and failures mark that. */
#ifndef LIBTRACE_STAGES_EMBEDDED_DECODER_H
#define LIBTRACE_STAGES_EMBEDDED_DECODER_H

#include "libtrace/stages/embedded/frame_tree.h"

struct embedded_decoder {
    struct frame_tree tree;
    bool has_lost_start; /* a V8 chunk has come without its Profile event */

    /* The rest is private. */
    struct map events; /* by run and name */
    struct map pids;   /* by recording and tid, plus 1 */
    ARRAY(struct v8_profile) profiles;
    struct map profile_numbers; /* from 1 */
    uint64_t trees;             /* how many V8 profiles have begun */
};

void embedded_decoder_release(struct embedded_decoder *decoder);

/* Notes which process the row's thread is in, since a listed sample need not say. False when out of
 * memory. */
bool embedded_decoder_note_thread(struct embedded_decoder *decoder, const tbt_batch *batch,
                                  const struct sample *row);

/* The event, which is added to the run and announced if it is new. `name` and `unit` are strings.
 */
uint32_t embedded_decoder_event(struct embedded_decoder *decoder, uint32_t run, uint32_t name,
                                uint32_t unit);

/* Takes a Profile or ProfileChunk event. */
void decode_v8_row(struct embedded_decoder *decoder, const tbt_batch *batch,
                   const struct sample *row);

/* Whether the record is a piece of `samples` or `stackFrames`; and the call that takes one. */
bool is_listing_record(const tbt_batch *batch, const struct record *record);
void decode_listing_record(struct embedded_decoder *decoder, const tbt_batch *batch,
                           const struct record *record);

#endif
