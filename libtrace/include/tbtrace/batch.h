/* A batch is a stretch of a run: some thousands of rows, each a sample with its stack.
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

/* What the further members of a counter group counted, from index 0: gives the event and stores
 * its weight, or gives NULL past the last. */
const char *tbt_sample_counter(const tbt_batch *batch, size_t row, size_t index, uint64_t *weight);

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

/* Adds a row. For perf.data, every event must occur in the first batch. The next three functions
 * change the last row. */
TBT_MUST_CHECK tbt_status tbt_batch_add_sample(tbt_batch *batch, const char *event,
                                               uint64_t weight);

/* Any field of a sample but its event, weight and run. The period and unit are set for the row's
 * event, and the host and command for the whole run. */
TBT_MUST_CHECK tbt_status tbt_batch_set_number(tbt_batch *batch, tbt_field field, uint64_t value);
TBT_MUST_CHECK tbt_status tbt_batch_set_text(tbt_batch *batch, tbt_field field, const char *value);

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
