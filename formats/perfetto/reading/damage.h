/* Getting past damage, and saying what it has cost. */
#ifndef FORMATS_PERFETTO_READING_DAMAGE_H
#define FORMATS_PERFETTO_READING_DAMAGE_H

#include "formats/perfetto/reading/state.h"

/* Whether zeros have overwritten part of a packet that still parses. `after` is what follows it. */
bool packet_is_zeroed(const struct packet *packet, struct bytes after);

/* Moves on from where the input has no sound packet to where it has again, and adds the loss. */
void pass_damage(struct perfetto_reader *reader);

/* Likewise for the rest of a compressed packet. */
void pass_inner_damage(struct perfetto_reader *reader);

/* For a packet that leans on a reset which the file does not have. */
void note_missing_start(struct perfetto_reader *reader);

/* At the end: adds the losses that were only counted. */
void note_counted_losses(struct perfetto_reader *reader);

#endif
