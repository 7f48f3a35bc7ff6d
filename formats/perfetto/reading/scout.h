/* Looks ahead for what the packets at hand lack. Writers repeat their descriptors, defaults and
 * snapshots, so what damage has taken often comes again.
 *
 * A scouting sees SCOUTED_SIZE bytes. All of them together may see a few times what has been read.
 */
#ifndef FORMATS_PERFETTO_READING_SCOUT_H
#define FORMATS_PERFETTO_READING_SCOUT_H

#include "formats/perfetto/reading/state.h"

enum {
    SCOUTED_SIZE = 16 * MIB
};

/* Takes the descriptors of unknown tracks. The current packet moves. */
void scout_for_tracks(struct perfetto_reader *reader);

/* Also takes the trace's clock and defaults that are missing, and forgets the entries of a sequence
 * that was reset within the damage, since their ids now mean something else. */
void scout_after_damage(struct perfetto_reader *reader);

#endif
