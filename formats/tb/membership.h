/* Tells a file that follows another, as after `cat`, from a piece of one that has strayed in. */
#ifndef FORMATS_TB_MEMBERSHIP_H
#define FORMATS_TB_MEMBERSHIP_H

#include "formats/tb/sequencer.h"

/* Whether the file of the pool's first chunk is to be read. `previous` is NULL at the start. */
bool first_chunk_starts_member(struct chunk_pool *pool, const struct member *previous);

#endif
