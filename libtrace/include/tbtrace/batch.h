/* A batch is a stretch of a run: some thousands of rows, each a sample with its stack, or an event
 * of a timeline, such as a span, whose stack is its name.
 *
 * Values are asked for by field, so that later releases can add some. What the source does not
 * give, and any field, row or frame that there is not, reads as TBT_ABSENT or NULL. Text lives as
 * long as the session, and may hold any bytes. */
#ifndef TBTRACE_BATCH_H
#define TBTRACE_BATCH_H

#include <stddef.h>
#include <stdint.h>

#include <tbtrace/session.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TBT_ABSENT UINT64_MAX

typedef struct tbt_batch tbt_batch;

/* A frame of a stack in one batch; 0 is none. Samples with equal stacks mostly share theirs. */
typedef uint32_t tbt_frame;

/* What a row is. The spans of a thread nest. Counters, and async and flow events, form chains by
 * their name, labels, id and process. */
typedef enum tbt_shape {
    TBT_SHAPE_SAMPLE = 0,
    TBT_SHAPE_SPAN = 1,  /* its weight is its length in nanoseconds */
    TBT_SHAPE_BEGIN = 2, /* of a span whose end is a later row */
    TBT_SHAPE_END = 3,
    TBT_SHAPE_INSTANT = 4,
    TBT_SHAPE_COUNTER = 5,
    TBT_SHAPE_ASYNC_BEGIN = 6,
    TBT_SHAPE_ASYNC_STEP = 7,
    TBT_SHAPE_ASYNC_END = 8,
    TBT_SHAPE_FLOW_START = 9,
    TBT_SHAPE_FLOW_STEP = 10,
    TBT_SHAPE_FLOW_END = 11,
    TBT_SHAPE_STATE = 12 /* a fact that holds until it is replaced, such as a thread's name */
} tbt_shape;

typedef enum tbt_field {
    /* Numbers of a sample. */
    TBT_FIELD_TIME = 0,   /* nanoseconds, on the recorder's clock */
    TBT_FIELD_WEIGHT = 1, /* how many events the row stands for */
    TBT_FIELD_COUNT = 2,  /* how many samples: 1, except from a histogram */
    TBT_FIELD_PID = 3,
    TBT_FIELD_TID = 4,
    TBT_FIELD_CPU = 5,
    TBT_FIELD_PERIOD = 6, /* its event's Sample After Value */
    TBT_FIELD_RUN = 7,    /* the same for all parts of one recording, and for their processes */
    TBT_FIELD_SHAPE = 8,  /* a tbt_shape */
    TBT_FIELD_END = 9,    /* of a span */
    TBT_FIELD_ID = 10,    /* of a chain */
    TBT_FIELD_TRUE_START = 11, /* of a row that was cut or thinned, as it was recorded */
    TBT_FIELD_TRUE_END = 12,
    TBT_FIELD_SIGNED = 13,   /* 1 if its event's weights are to be read as int64_t */
    TBT_FIELD_DECIMALS = 14, /* its event's weights count in units of 10 to the minus this */
    /* Text of a sample. */
    TBT_FIELD_EVENT = 20,
    TBT_FIELD_UNIT = 21, /* of the weight, such as "nanoseconds" */
    TBT_FIELD_THREAD = 22,
    TBT_FIELD_PROCESS = 23,
    TBT_FIELD_HOST = 24,
    TBT_FIELD_COMMAND = 25,
    /* Numbers of a frame. */
    TBT_FIELD_ADDRESS = 40,
    TBT_FIELD_OFFSET = 41,    /* in its module's file */
    TBT_FIELD_IN_KERNEL = 42, /* 1 or 0 */
    TBT_FIELD_LINE = 43,
    /* Text of a frame. Modules and names are there after tbt_reader_resolve. */
    TBT_FIELD_MODULE = 60,
    TBT_FIELD_FUNCTION = 61,
    TBT_FIELD_FILE = 62
} tbt_field;

void tbt_batch_free(tbt_batch *batch);

size_t tbt_batch_rows(const tbt_batch *batch);
uint64_t tbt_sample_number(const tbt_batch *batch, size_t row, tbt_field field);
const char *tbt_sample_text(const tbt_batch *batch, size_t row, tbt_field field);

/* A row's further values, such as those of a counter group's members, from index 0: gives the event
 * and stores its weight, or gives NULL past the last. */
const char *tbt_sample_counter(const tbt_batch *batch, size_t row, size_t index, uint64_t *weight);

/* A row's labels, from index 0: gives the key, or NULL past the last. It stores the text, or else
 * NULL and the number. */
const char *tbt_sample_label(const tbt_batch *batch, size_t row, size_t index, const char **text,
                             int64_t *number);

/* The value of a row of TBT_SHAPE_COUNTER; 0 for any other. */
double tbt_sample_value(const tbt_batch *batch, size_t row);

/* The innermost frame, and the way out from it. */
tbt_frame tbt_sample_stack(const tbt_batch *batch, size_t row);
tbt_frame tbt_frame_caller(const tbt_batch *batch, tbt_frame frame);

/* Level 0 is the innermost function at the frame, 1 the one that it is inlined into, and so on. */
uint64_t tbt_frame_number(const tbt_batch *batch, tbt_frame frame, size_t level, tbt_field field);
const char *tbt_frame_text(const tbt_batch *batch, tbt_frame frame, size_t level, tbt_field field);

/* The rest is for a collector. All batches of a session make one run. Add samples in time order,
 * hand the batch to tbt_writer_write every few thousand rows, free it, and begin another. */

/* Returns NULL when out of memory. */
tbt_batch *tbt_batch_new(tbt_session *session);

/* Adds a row. For perf.data, every event must occur in the first batch. Functions that add no row
 * change the last one. */
TBT_MUST_CHECK tbt_status tbt_batch_add_sample(tbt_batch *batch, const char *event,
                                               uint64_t weight);

/* Adds a row of the event "span", with this name, that lasts from `start` up to `end`. Spans may
 * come in any order. */
TBT_MUST_CHECK tbt_status tbt_batch_add_span(tbt_batch *batch, const char *name, uint64_t start,
                                             uint64_t end);

/* Any field of a sample but its event, weight, run and true times. The end makes a row that has a
 * time a span. The period, unit, sign and decimals are set for the row's event, and the host and
 * command for the whole run. */
TBT_MUST_CHECK tbt_status tbt_batch_set_number(tbt_batch *batch, tbt_field field, uint64_t value);
TBT_MUST_CHECK tbt_status tbt_batch_set_text(tbt_batch *batch, tbt_field field, const char *value);

/* Adds a label: with the text, or with the number if that is NULL. */
TBT_MUST_CHECK tbt_status tbt_batch_add_label(tbt_batch *batch, const char *key, const char *text,
                                              int64_t number);

/* Adds a further value, of another event. */
TBT_MUST_CHECK tbt_status tbt_batch_add_counter(tbt_batch *batch, const char *event,
                                                uint64_t weight);

/* Makes the row one of TBT_SHAPE_COUNTER, with this value. */
TBT_MUST_CHECK tbt_status tbt_batch_set_value(tbt_batch *batch, double value);

/* Makes the stack one call deeper, so the outermost frame comes first. Any argument may be NULL or
 * TBT_ABSENT, but not the function, address and offset together. */
TBT_MUST_CHECK tbt_status tbt_batch_push_frame(tbt_batch *batch, const char *function,
                                               const char *module, uint64_t address,
                                               uint64_t offset);

/* Has a writer put this batch, and all before it, out at once, so that it survives a crash. */
void tbt_batch_mark_flush(tbt_batch *batch);

#ifdef __cplusplus
}
#endif

#endif
