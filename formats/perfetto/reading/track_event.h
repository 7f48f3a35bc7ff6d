/* Makes a row of a track event. */
#ifndef FORMATS_PERFETTO_READING_TRACK_EVENT_H
#define FORMATS_PERFETTO_READING_TRACK_EVENT_H

#include "formats/perfetto/reading/rows.h"

/* For the current packet, whose time may be absent. False if the event has none of its own either.
 */
bool take_track_event(struct perfetto_reader *reader, uint64_t time);

#endif
