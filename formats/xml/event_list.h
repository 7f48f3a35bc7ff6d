/* VTune's list of events: NAME:sa=2400000,NAME:cmask=6:sample,... */
#ifndef FORMATS_XML_EVENT_LIST_H
#define FORMATS_XML_EVENT_LIST_H

#include "libtrace/session/session.h"

/* Adds each distinct event to a run that has none. Failures are recorded in the session. */
void event_list_read(tbt_session *session, struct bytes list, uint32_t run);

/* Appends the list as it stands, but with the Sample After Values of thinned events raised, and
 * with the run's further events. */
void event_list_update(const struct catalog *catalog, struct bytes list, uint32_t run,
                       struct buffer *out);

#endif
