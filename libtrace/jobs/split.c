/* The job of splitting a run. */
#include "libtrace/stages/split/split.h"

#include "libtrace/jobs/prepare.h"
#include "libtrace/jobs/salvage_draft.h"
#include "libtrace/stages/order/order.h"
#include "libtrace/stages/timeline/periods.h"
#include "libtrace/stages/weigh.h"

tbt_status tbt_split(tbt_reader **reader, const tbt_format *format, const char *directory,
                     tbt_grouping grouping, uint64_t size, uint64_t duration_ns)
{
    tbt_session *session = (*reader)->session;
    if (grouping != TBT_BY_NOTHING && grouping != TBT_BY_EVENT && grouping != TBT_BY_PROCESS &&
        grouping != TBT_BY_THREAD && grouping != TBT_BY_CPU)
        return session_fail(session, TBT_BAD_REQUEST,
                            "parts can be made only by event, process, thread or cpu");
    if (session->settings.keep_size && session->settings.keep_size < size)
        return session_fail(session, TBT_BAD_REQUEST,
                            "--keep has no room for one part; raise it, or lower --size");
    if ((session->settings.keep_size || session->settings.keep_time) && !size && !duration_ns)
        return session_fail(session, TBT_BAD_REQUEST,
                            "--keep deletes the oldest parts, so it needs --size or --duration");
    TRY(stage_order_promptly(reader));
    if (size || duration_ns)
        TRY(prepare_for_cutting(reader));
    bool makes_timeline = format && format->writer_needs & (STREAM_NESTED | STREAM_TRACKED);
    const struct settings *settings = &session->settings;
    if (makes_timeline && session_root(session)->inputs.has_pipe &&
        (settings->appends || settings->keep_size || settings->keep_time))
        session_warn(session,
                     "%s is sorted as a whole, so no part is written before the input ends; "
                     "a ring needs --to tb",
                     format->name);
    /* Spans that are made of samples have to be cut like any others. */
    if (makes_timeline)
        TRY(prepare_for_format(reader, format));
    if (duration_ns)
        TRY(stage_cut_periods(reader, duration_ns, split_room(format, size)));
    TRY(prepare_for_format(reader, format));
    TRY(stage_weigh(reader, format));
    return split_stream(*reader, format, directory, grouping, size, duration_ns, salvage_draft);
}
