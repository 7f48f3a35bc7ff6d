/* The packets that are carried along whole, each as one row. */
#ifndef FORMATS_PERFETTO_READING_CARRIED_H
#define FORMATS_PERFETTO_READING_CARRIED_H

#include "formats/perfetto/reading/rows.h"

/* For the current packet. One that has no time is put at the latest so far. */
void take_carried(struct perfetto_reader *reader, uint64_t time);

/* The frames of Android's display are async spans. */
void take_frame_timeline(struct perfetto_reader *reader, uint64_t time);

#endif
