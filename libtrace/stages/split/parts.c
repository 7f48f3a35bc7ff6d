/* No format can say in advance how large its output will be, so a part is written to nowhere until
 * a length is found that fits. Writers are deterministic, and the real part has the same size. */
#include "libtrace/stages/split/parts.h"

#include <inttypes.h>

#include "libtrace/pipeline/format.h"
#include "libtrace/session/scope.h"
#include "libtrace/stages/downsample/size_search.h"

enum {
    GUESSED_ITEM_SIZE = 256,
    /* On a stall, a backlog is measured again if it has grown by one part in so many. */
    NOTABLE_GROWTH = 8,
};

/* How soon further items will come. */
enum flow {
    FLOW_RUNNING,
    FLOW_STALLED,
    FLOW_ENDED
};

void parts_release(struct parts *parts)
{
    tbt_writer_free(parts->draft);
    part_directory_release(&parts->directory);
}

static tbt_status write_items(struct series *series, uint64_t items, tbt_writer *writer)
{
    TRY(backlog_write(&series->backlog, 0, items, writer));
    return tbt_writer_finish(writer);
}

static tbt_status measure(struct parts *parts, struct series *series, uint64_t items,
                          uint64_t *size)
{
    struct output *output;
    tbt_writer *writer;
    if (!parts->trials)
        TRY(scope_open(parts->session, SCOPE_TRIAL, &parts->trials));
    TRY(output_open_counting(parts->trials, false, &output));
    tbt_status status = writer_open_on(parts->format, output, &writer);
    if (status == TBT_OK)
        status = write_items(series, items, writer);
    *size = status == TBT_OK ? output_size(writer->output) : 0;
    tbt_writer_free(writer);
    return status;
}

/* Also sets when the series will be full. A patient search gives up as soon as that seems to take
 * more items than there are. */
static tbt_status find_fitting(struct parts *parts, struct series *series, bool is_patient,
                               struct size_search *search)
{
    while (search->amount) {
        uint64_t size;
        TRY(measure(parts, series, search->amount, &size));
        size_search_learn(search, size);
        series->full_at = size_search_extrapolate(search);
        if (is_patient && !search->excessive.amount && series->full_at > search->most)
            break;
    }
    if (search->fitting.amount)
        return TBT_OK;
    return session_fail(
        parts->session, TBT_BAD_REQUEST,
        "%s: a part cannot be as small as %" PRIu64 " bytes, since as %s one sample "
        "or record with its header and names takes %" PRIu64 "; raise --size",
        parts->directory.path, parts->limit, parts->format->name, search->excessive.size);
}

static tbt_status open_part(struct parts *parts, tbt_session *session, const struct series *series,
                            tbt_writer **writer)
{
    const char *path;
    TRY(part_directory_next(&parts->directory,
                            catalog_bytes(parts->session->catalog, series->label), &path));
    return tbt_writer_open(session, parts->format, path, writer);
}

/* The draft stays until the part is whole. */
static tbt_status open_rewrite(struct parts *parts, tbt_writer **writer)
{
    struct output *output;
    TRY(output_open_beside_draft(parts->session, parts->draft->output->name, &output));
    output_disown(output);
    return writer_open_on(parts->format, output, writer);
}

static uint64_t draft_size(const struct parts *parts)
{
    return parts->draft ? output_stored_size(parts->draft->output) : 0;
}

static void discard_draft(struct parts *parts)
{
    if (parts->draft)
        output_disown(parts->draft->output);
    tbt_writer_free(parts->draft);
    parts->draft = NULL;
    parts->drafted = 0;
}

static tbt_status update_draft(struct parts *parts, struct series *series)
{
    struct backlog *backlog = &series->backlog;
    if (backlog->count == parts->drafted)
        return TBT_OK;
    if (!parts->draft) {
        if (!parts->drafts || parts->drafts->status != TBT_OK)
            TRY(scope_open(parts->session, SCOPE_RESCUE, &parts->drafts));
        TRY(open_part(parts, parts->drafts, series, &parts->draft));
    }
    TRY(backlog_seal(backlog));
    TRY(backlog_write(backlog, parts->drafted, backlog->count, parts->draft));
    parts->drafted = backlog->count;

    tbt_batch *flush = tbt_batch_new(parts->session);
    if (!flush)
        return session_out_of_memory(parts->session);
    flush->flags = BATCH_FLUSH | BATCH_DETACHED;
    tbt_status status = tbt_writer_write(parts->draft, flush);
    tbt_batch_free(flush);
    return status;
}

static tbt_status write_part(struct parts *parts, struct series *series, uint64_t items)
{
    tbt_writer *writer;
    TRY(parts->draft ? open_rewrite(parts, &writer)
                     : open_part(parts, parts->session, series, &writer));
    const char *path = writer->output->name;
    bool leaves_drafted = parts->drafted > items;
    struct extent extent = NO_EXTENT;
    writer->extent = &extent;
    writer->output->keeps_mark = parts->directory.is_live;
    tbt_status status = write_items(series, items, writer);
    if (status == TBT_OK) {
        part_directory_adopt(&parts->directory, writer->output, &extent);
        discard_draft(parts);
    }
    parts->samples += parts->format->flags & FORMAT_NO_SAMPLES ? 0 : writer->samples;
    parts->size += output_size(writer->output);
    parts->largest_size = MAX(parts->largest_size, output_size(writer->output));
    tbt_writer_free(writer);
    TRY(status);
    series->measured = 0;
    TRY(backlog_drop(&series->backlog, items));
    /* What has been on the disk must not be left in memory alone. */
    if (leaves_drafted)
        TRY(update_draft(parts, series));
    return part_directory_trim(&parts->directory, path, draft_size(parts));
}

/* Fewer items may leave more open, so an earlier cut has to be measured too. */
static tbt_status write_to_clear_cut(struct parts *parts, struct series *series,
                                     struct size_trial fitting)
{
    uint64_t items = fitting.amount, size = fitting.size;
    TRY(backlog_find_clear_cut(&series->backlog, &items));
    if (items < fitting.amount)
        TRY(measure(parts, series, items, &size));
    return write_part(parts, series, size <= parts->limit ? items : fitting.amount);
}

static uint64_t items_thought_full(const struct parts *parts, const struct series *series)
{
    if (series->full_at)
        return series->full_at;
    return parts->usual_items ? parts->usual_items : parts->limit / GUESSED_ITEM_SIZE + 1;
}

/* Writes one part, unless the backlog does not fill it and more may come. */
static tbt_status write_if_full(struct parts *parts, struct series *series, enum flow flow)
{
    struct backlog *backlog = &series->backlog;
    TRY(backlog_seal(backlog));
    struct size_search search =
        size_search_begin(parts->limit, backlog->count, items_thought_full(parts, series));
    TRY(find_fitting(parts, series, flow == FLOW_RUNNING, &search));
    /* Viewers refuse a part without samples, so the newest one stays for the records after it. */
    bool is_last = flow == FLOW_ENDED && search.fitting.amount == backlog->count;
    bool is_full = search.excessive.amount || size_is_near(search.fitting.size, parts->limit);
    if (is_full && !is_last && backlog->last_sample &&
        search.fitting.amount > backlog->last_sample) {
        search = size_search_begin(parts->limit, backlog->last_sample, backlog->last_sample);
        TRY(find_fitting(parts, series, false, &search));
    }

    if (is_full)
        parts->usual_items = series->full_at;
    if (is_full || is_last)
        return write_to_clear_cut(parts, series, search.fitting);
    series->measured = search.fitting.amount;
    series->full_at = MAX(series->full_at, backlog->count + 1);
    return TBT_OK;
}

tbt_status parts_write_full(struct parts *parts, struct series *series)
{
    while (parts->limit && series->backlog.count >= items_thought_full(parts, series))
        TRY(write_if_full(parts, series, FLOW_RUNNING));
    return TBT_OK;
}

tbt_status parts_catch_up(struct parts *parts, struct series *series)
{
    while (parts->limit &&
           series->backlog.count > series->measured + series->measured / NOTABLE_GROWTH)
        TRY(write_if_full(parts, series, FLOW_STALLED));
    return TBT_OK;
}

tbt_status parts_write_all(struct parts *parts, struct series *series)
{
    TRY(backlog_seal(&series->backlog));
    while (series->backlog.count)
        TRY(parts->limit ? write_if_full(parts, series, FLOW_ENDED)
                         : write_part(parts, series, series->backlog.count));
    return TBT_OK;
}

tbt_status parts_draft(struct parts *parts, struct series *series)
{
    TRY(update_draft(parts, series));
    return part_directory_trim(&parts->directory, NULL, draft_size(parts));
}

void parts_rescue(struct parts *parts, struct series *series)
{
    /* The job has failed already, and a second failure would add nothing to that. */
    tbt_status ignored = update_draft(parts, series);
    (void)ignored;
    tbt_writer_free(parts->draft);
    parts->draft = NULL;
    parts->drafted = 0;
}

tbt_status parts_publish(struct parts *parts)
{
    tbt_report *output = report_object(parts->session->summary, "output");
    report_text(output, "file", parts->directory.path);
    report_text(output, "format", parts->format->name);
    report_integer(output, "samples", parts->samples);
    report_integer(output, "size", parts->size);
    report_integer(output, "parts", parts->directory.count);
    report_integer(output, "largest_size", parts->largest_size);
    TRY(session_check(parts->session));
    TRY(part_directory_publish(&parts->directory));
    if (parts->directory.is_ring) {
        report_integer(output, "salvaged_parts", parts->directory.ring.salvaged);
        report_integer(output, "deleted_parts", parts->directory.ring.deleted);
    }
    return TBT_OK;
}
