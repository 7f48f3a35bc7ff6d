/* The reader of Perfetto traces.
 *
 * Limits: a packet, and what a compressed one holds, have at most LIMIT_RECORD_SIZE bytes. Memory
 * grows with the sequences, their entries since the last reset, and the tracks of threads and
 * counters. */
#ifndef FORMATS_PERFETTO_READING_READER_H
#define FORMATS_PERFETTO_READING_READER_H

#include "libtrace/pipeline/format.h"

enum bid perfetto_bid(struct bytes head, const char *name);
TBT_MUST_CHECK tbt_status perfetto_open(struct input *input, tbt_reader **base);

#endif
