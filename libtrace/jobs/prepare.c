/* From the traits that are needed to the stages that give them. */
#include "libtrace/jobs/prepare.h"

#include "libtrace/model/timeline.h"
#include "libtrace/session/columns.h"
#include "libtrace/stages/bind/bind.h"
#include "libtrace/stages/embedded/embedded.h"
#include "libtrace/stages/lines/lines.h"
#include "libtrace/stages/matching/stacks.h"
#include "libtrace/stages/matching/tasks.h"
#include "libtrace/stages/order/order.h"
#include "libtrace/stages/origin.h"
#include "libtrace/stages/select.h"
#include "libtrace/stages/symbols/name.h"
#include "libtrace/stages/symbols/unwind.h"
#include "libtrace/stages/timeline/detour.h"
#include "libtrace/stages/timeline/endless.h"
#include "libtrace/stages/timeline/flatten.h"
#include "libtrace/stages/timeline/nest.h"
#include "libtrace/stages/timeline/pare.h"
#include "libtrace/stages/timeline/span_filter.h"

static tbt_status add_timeline_selection(tbt_reader **reader)
{
    TRY(stage_order(reader));
    return selection_judges_spans(&(*reader)->session->settings.selection)
               ? stage_filter_spans(reader)
               : TBT_OK;
}

static tbt_status add_foresight(tbt_reader **reader)
{
    TRY(stage_order(reader));
    return stage_find_endless(reader);
}

tbt_status prepare_for_cutting(tbt_reader **reader)
{
    return stage_detour_by_origin(reader, true, add_foresight, 0);
}

static bool selects_more_than_spans(const tbt_session *session)
{
    ARRAY_EACH(name, &session->settings.selection.events) {
        if (strcmp(catalog_text(session->catalog, *name), SPAN_EVENT) != 0)
            return true;
    }
    return false;
}

static tbt_status add_selection_by_names(tbt_reader **reader)
{
    const struct selection *selection = &(*reader)->session->settings.selection;
    if (selection->task_names.count) {
        TRY(stage_bind(reader));
        TRY(stage_match_tasks(reader));
    }
    if (!selection_judges_stacks(selection))
        return TBT_OK;
    TRY(tbt_reader_resolve(reader));
    TRY(stage_detour(reader, stage_order, 0));
    return stage_match_stacks(reader);
}

/* The samples inside a trace are made before a selection of events, which has to see them. Without
 * one they are made only for flatten, so that other jobs count and copy just what the file has. */
tbt_status prepare_selection(tbt_reader **reader)
{
    if (selects_more_than_spans((*reader)->session))
        TRY(stage_detour(reader, stage_embedded_samples, 0));
    TRY(stage_note_origin(reader));
    const struct selection *selection = &(*reader)->session->settings.selection;
    if (selection_judges_spans(selection) ||
        ((selection_has_window(selection) || selection->tids.count) &&
         !((*reader)->traits & STREAM_ORDERED)))
        TRY(stage_detour(reader, add_timeline_selection, 0));
    if (selection_has_window(selection))
        TRY(prepare_for_cutting(reader));
    TRY(stage_select(reader));
    return add_selection_by_names(reader);
}

static tbt_status add_flatten_stages(tbt_reader **reader, enum flat_count count)
{
    if (!(*reader)->session->settings.selection.events.count)
        TRY(stage_embedded_samples(reader));
    TRY(stage_pare(reader));
    TRY(stage_order(reader));
    if (!selection_judges_stacks(&(*reader)->session->settings.selection))
        return stage_flatten(reader, count);
    TRY(stage_flatten(reader, count == COUNT_SPANS ? COUNT_SPANS_IN_PLACE : count));
    return stage_match_stacks(reader);
}

static tbt_status flatten_by(tbt_reader **reader, detour_builder *build)
{
    if ((*reader)->traits & STREAM_FLAT)
        return TBT_OK;
    match_stacks_spare_timelines(*reader);
    return stage_detour(reader, build, STREAM_FLAT);
}

/* A stream that was in time order is so again afterwards. */
static tbt_status add_flattening(tbt_reader **reader)
{
    bool was_ordered = (*reader)->traits & STREAM_ORDERED;
    TRY(add_flatten_stages(reader, COUNT_STRETCHES));
    return was_ordered ? stage_order(reader) : TBT_OK;
}

tbt_status tbt_reader_flatten(tbt_reader **reader)
{
    return flatten_by(reader, add_flattening);
}

static tbt_status add_counting(tbt_reader **reader)
{
    return add_flatten_stages(reader, COUNT_SPANS);
}

tbt_status prepare_for_counting(tbt_reader **reader)
{
    return flatten_by(reader, add_counting);
}

/* Of spans that start together, Perfetto takes the first in the file as the outer one. */
static tbt_status add_nesting(tbt_reader **reader)
{
    TRY(stage_order(reader));
    TRY(stage_nest(reader));
    return stage_order(reader);
}

static tbt_status add_tracking(tbt_reader **reader)
{
    TRY(stage_order(reader));
    return stage_detour_for_samples(reader, add_nesting, STREAM_NESTED);
}

static tbt_status add_naming(tbt_reader **reader)
{
    bool was_named = (*reader)->traits & STREAM_NAMED;
    return (*reader)->session->settings.inlined_calls && !was_named ? stage_lines(reader)
                                                                    : stage_name(reader);
}

static tbt_status add_stages(tbt_reader **reader, unsigned traits)
{
    if (traits & STREAM_BOUND)
        TRY(stage_bind(reader));
    if (traits & STREAM_UNWOUND)
        TRY(stage_unwind(reader));
    if (traits & STREAM_NAMED)
        TRY(add_naming(reader));
    if (traits & STREAM_FLAT)
        TRY(tbt_reader_flatten(reader));
    if (traits & ~(*reader)->traits & STREAM_NESTED)
        TRY(stage_detour_for_samples(reader, add_nesting, STREAM_NESTED));
    if (traits & ~(*reader)->traits & STREAM_TRACKED)
        TRY(stage_detour_by_origin(reader, false, add_tracking, STREAM_TRACKED));
    return traits & STREAM_ORDERED ? stage_order(reader) : TBT_OK;
}

tbt_status tbt_reader_resolve(tbt_reader **reader)
{
    return add_stages(reader, STREAM_BOUND | STREAM_UNWOUND | STREAM_NAMED);
}

static tbt_status add_stages_for(tbt_reader **reader, const tbt_format *format, unsigned except)
{
    tbt_session *session = (*reader)->session;
    TRY(format_require_writable(session, format));
    if (session->settings.inlined_calls && !(format->writer_needs & STREAM_NAMED))
        session_note(session, "%s has no place for inlined calls and lines; a .tb stores them",
                     format->name);
    struct further_columns columns;
    TRY(further_columns_parse(session, session->settings.columns, &columns));
    bool is_csv = strcmp((format->plain ? format->plain : format)->name, CSV_FORMAT) == 0;
    if (columns.count && !is_csv)
        session_note(session, "--columns does nothing for %s; it needs --to csv", format->name);
    bool unwinds =
        session->settings.unwind || (is_csv && further_columns_have(&columns, FURTHER_STACK));
    return add_stages(reader, (format->writer_needs & ~except) | (unwinds ? STREAM_UNWOUND : 0));
}

tbt_status prepare_for_format(tbt_reader **reader, const tbt_format *format)
{
    return add_stages_for(reader, format, 0);
}

tbt_status prepare_for_thinning(tbt_reader **reader, const tbt_format *format)
{
    return add_stages_for(reader, format, STREAM_NESTED | STREAM_TRACKED);
}

/* A thread's atrace spans are scattered over the bundles of all CPUs. */
tbt_status prepare_tracks_for_thinning(tbt_reader **reader)
{
    return stage_detour_by_origin(reader, true, stage_order, 0);
}
