/* The source bytes of runs that came from trace-event JSON. Stages may look into them, since an
 * event's arguments and a trace's tables are JSON that no column holds. */
#ifndef LIBTRACE_MODEL_TRACE_SOURCE_H
#define LIBTRACE_MODEL_TRACE_SOURCE_H

#include "libtrace/model/batch.h"

#define TRACE_JSON_FORMAT "trace-json"
#define PERFETTO_FORMAT "perfetto"
#define CATEGORY_LABEL "cat"
#define STACK_FRAMES_KEY "stackFrames"
#define FRAGMENTS_KEY "tbtool.fragments" /* see stages/timeline/fragments.h */

/* The members that an event has, and that the row's columns hold. */
enum trace_member {
    TRACE_PID = 1 << 0,
    TRACE_TID = 1 << 1,
    TRACE_TIME = 1 << 2,
    TRACE_DURATION = 1 << 3,
    TRACE_NAME = 1 << 4,
    /* One of the first four stands in `members` too, since its column cannot spell it. That
     * spelling is written for as long as it still means what the column says. */
    TRACE_SPELLINGS = 1 << 5,
};

/* An event, apart from the row's columns and labels. The JSON is without white space. */
struct trace_source {
    uint8_t phase; /* 0 for a row of another origin, whose shape then decides */
    uint8_t flags;
    struct bytes members;   /* all others, each after a comma: ,"id":7,"s":"t" */
    struct bytes arguments; /* the value of `args`; empty if there is none */
};

enum row_shape shape_of_phase(uint8_t phase);

/* The phase to write for a row that was read with `phase`, which may be 0. They differ for an end
 * that tbtool made from its begin. */
uint8_t phase_of_row(const struct sample *row, uint8_t phase);

/* Zeroed for a row of another origin. It points into the batch. */
struct trace_source trace_source_of(const tbt_batch *batch, const struct sample *row);

/* Appends source bytes to the batch. They must not point into it. */
struct span trace_source_add(tbt_batch *batch, const struct trace_source *source);

/* Whether the run came from a trace, in JSON or from Perfetto. Both have the pieces below. */
static inline bool run_is_trace(const struct catalog *catalog, uint32_t run)
{
    return run_is_of(catalog, run, TRACE_JSON_FORMAT) || run_is_of(catalog, run, PERFETTO_FORMAT);
}

/* All else in a trace is native records. A value at the top level comes in pieces that make sense
 * alone. The elements of `samples` have a piece each, with their time; the other records have none.
 */
enum piece_kind {
    PIECE_NONE = 0,
    PIECE_STRAY = 'e',      /* an element of the event array that is no event, such as {} */
    PIECE_VALUE = 'v',      /* a whole value */
    PIECE_MEMBERS = '{',    /* some members of an object, with commas between them */
    PIECE_ELEMENTS = '[',   /* likewise of an array */
    PIECE_ORIGINAL = 'o',   /* no JSON: see packet_source.h */
    PIECE_CHARACTERS = '"', /* some of a string, still escaped */
};

struct trace_piece {
    enum piece_kind kind;
    uint64_t document; /* counts the files that were joined with cat, from 0 */
    uint64_t number;   /* among the pieces of its value */
    struct bytes key;  /* still escaped */
    struct bytes text;
};

/* Of the kind PIECE_NONE for any other record. It points into the batch. */
struct trace_piece trace_piece_of(const tbt_batch *batch, const struct record *record);
void trace_piece_add(tbt_batch *batch, uint32_t run, uint64_t time,
                     const struct trace_piece *piece);

/* A piece from the source bytes of such a record. Where a file gives those, the second function
 * says whether the piece is one value or one element, and is JSON. */
struct trace_piece trace_piece_unpack(struct bytes all);
bool trace_piece_is_sound(const struct trace_piece *piece);

/* Only the source bytes of such a record. The piece may point into the batch. */
struct span trace_piece_add_bytes(tbt_batch *batch, const struct trace_piece *piece);

/* Makes a whole object or array a piece of the kind PIECE_MEMBERS or PIECE_ELEMENTS. Gives whether
 * the piece is now of that kind. */
bool trace_piece_unwrap(struct trace_piece *piece, enum piece_kind kind);

/* Appends the frames that a piece of `stackFrames` holds, as an object; nothing for other pieces.
 */
void trace_piece_put_frames(struct trace_piece piece, struct buffer *out);

#endif
