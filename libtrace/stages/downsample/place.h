/* Stepping through the items of a batch without copying them. */
#ifndef LIBTRACE_STAGES_DOWNSAMPLE_PLACE_H
#define LIBTRACE_STAGES_DOWNSAMPLE_PLACE_H

#include "libtrace/model/copier.h"

static inline struct batch_place batch_place_after(const tbt_batch *batch, struct batch_place place)
{
    if (batch_place_at_record(batch, place))
        place.record++;
    else
        place.sample++;
    return place;
}

#endif
