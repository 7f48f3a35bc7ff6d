/* What all rows of a Perfetto trace have in common. Failures mark the batch. */
#ifndef FORMATS_PERFETTO_READING_ROWS_H
#define FORMATS_PERFETTO_READING_ROWS_H

#include "formats/perfetto/reading/state.h"
#include "libtrace/model/packet_source.h"

/* Made if it is new; NULL when out of memory, like the next. */
struct sequence *reader_sequence(struct perfetto_reader *reader, struct clock_scope scope);
struct kernel_thread *reader_thread(struct perfetto_reader *reader, uint32_t tid);

/* Moves the current packet to a copy, so that it stays valid while the input reads on. */
void reader_hold_packet(struct perfetto_reader *reader);

static inline void row_fill(struct perfetto_reader *reader, struct sample *row,
                            enum row_shape shape, enum row_kind kind, uint64_t time)
{
    uint32_t event = timeline_event(&reader->names, kind, reader->batch);
    *row = BLANK_SAMPLE;
    row->time = time;
    row->shape = (uint16_t)shape;
    row->marks = MARK_ON_TRACK;
    row->event = event;
}

static inline struct sample row_begin(struct perfetto_reader *reader, enum row_shape shape,
                                      enum row_kind kind, uint64_t time)
{
    struct sample row;
    row_fill(reader, &row, shape, kind, time);
    return row;
}

/* For a row that is only counted. Filling it where it stays saves a copy, which would have to wait
 * for each of its fields. NULL when out of memory. */
static inline struct sample *row_add_blank(struct perfetto_reader *reader, uint64_t time)
{
    tbt_batch *batch = reader->batch;
    reader->latest = MAX(reader->latest, time);
    if (ARRAY_RESERVE(&batch->samples, 1))
        return &batch->samples.items[batch->samples.count++];
    batch->failed = true;
    return NULL;
}

void row_set_name(struct perfetto_reader *reader, struct sample *row, struct bytes name);
void row_set_category(struct perfetto_reader *reader, struct sample *row, uint32_t category);

/* For a row of a chain, whose id means the same in all processes of a machine. */
void row_set_id(struct perfetto_reader *reader, struct sample *row, uint64_t id);

/* Notes an async span that begins, or gives one that ends what its begin had. It returns the
 * category. */
uint32_t row_pair(struct perfetto_reader *reader, struct sample *row, uint32_t category);

/* Completes the source from the current packet's sequence, and appends it, packed. */
void source_complete(struct perfetto_reader *reader, struct packet_source *source,
                     struct buffer *out);

void row_add(struct perfetto_reader *reader, struct sample *row, struct packet_source *source);

/* Adds a row that is the whole of the current packet, with the entries that it uses. */
void row_add_packet(struct perfetto_reader *reader, struct sample *row,
                    struct packet_source *source);

/* Whether this is news about `subject`, which is any number that tells states apart. */
bool reader_is_news(struct perfetto_reader *reader, uint64_t subject, struct bytes content);

#endif
