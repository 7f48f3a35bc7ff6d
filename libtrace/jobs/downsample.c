/* The jobs of downsampling: by a factor, to a rate and to a size. */
#include <math.h>

#include "libtrace/jobs/fit_samples.h"
#include "libtrace/jobs/prepare.h"
#include "libtrace/model/tally.h"
#include "libtrace/stages/bind/bind.h"
#include "libtrace/stages/downsample/downsample.h"
#include "libtrace/stages/downsample/rate.h"
#include "libtrace/stages/symbols/unwind.h"
#include "libtrace/stages/thinning/by_factor.h"
#include "libtrace/stages/thinning/peek.h"

/* Binds the stream, and unwinds it if the session asks for that, so that picking sees the stacks
 * that the user will. */
static tbt_status prepare_for_picking(tbt_reader **reader)
{
    TRY(stage_bind(reader));
    TRY(prepare_tracks_for_thinning(reader));
    return (*reader)->session->settings.unwind ? stage_unwind(reader) : TBT_OK;
}

tbt_status tbt_reader_is_timeline(tbt_reader **reader, bool *is_timeline)
{
    return stage_peek(reader, is_timeline);
}

tbt_status tbt_reader_flatten_for(tbt_reader **reader, const tbt_format *format)
{
    return format && format->writer_needs & STREAM_FLAT ? tbt_reader_flatten(reader) : TBT_OK;
}

tbt_status tbt_reader_downsample(tbt_reader **reader, double factor)
{
    if (!(factor >= 1 && isfinite(factor)))
        return session_fail((*reader)->session, TBT_BAD_REQUEST,
                            "the factor must be at least 1; 10 keeps one sample in ten");
    TRY(prepare_for_picking(reader));
    TRY(stage_thin_timeline(reader, factor, 0));
    return stage_downsample_by(reader, factor);
}

tbt_status tbt_reader_downsample_to_rate(tbt_reader **reader, double per_second)
{
    if (!(per_second > 0 && isfinite(per_second)))
        return session_fail((*reader)->session, TBT_BAD_REQUEST, "the rate must be above 0");
    struct tally tally;
    tally_init(&tally);
    bool recalled;
    tbt_status status = reader_recall_tally(*reader, &tally, &recalled);
    if (!recalled)
        tally.runs.count = 0;
    if (status == TBT_OK)
        status = prepare_for_picking(reader);
    if (status == TBT_OK)
        status = stage_thin_timeline(reader, 0, per_second);
    if (status == TBT_OK)
        status = stage_downsample_to_rate(reader, per_second, &tally);
    tally_release(&tally);
    return status;
}

tbt_status tbt_reader_downsample_to_size(tbt_reader **reader, const tbt_format *format,
                                         uint64_t size)
{
    return fit_to_size(reader, format, size, &fit_samples_policy);
}
