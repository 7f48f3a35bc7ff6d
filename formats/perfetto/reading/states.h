/* What holds for the whole run: clocks, tracks, processes and the packets that describe the trace.
 */
#ifndef FORMATS_PERFETTO_READING_STATES_H
#define FORMATS_PERFETTO_READING_STATES_H

#include "formats/perfetto/reading/rows.h"

/* Each takes a message of the current sequence, and adds a state without a time for what is news.
 */
void take_snapshot(struct perfetto_reader *reader, struct bytes snapshot);
void take_descriptor(struct perfetto_reader *reader, struct bytes descriptor);
void take_old_process(struct perfetto_reader *reader, struct bytes descriptor);
void take_old_thread(struct perfetto_reader *reader, struct bytes descriptor);
void take_process_tree(struct perfetto_reader *reader, struct bytes tree, uint64_t time);
void take_interned(struct perfetto_reader *reader, struct bytes interned);

/* Keeps the current packet as a piece if it describes the whole trace, and says whether it does. */
bool take_global(struct perfetto_reader *reader, uint64_t time);

/* Takes what tbtool has noted of the whole trace. */
void take_own(struct perfetto_reader *reader, struct bytes own);

#endif
