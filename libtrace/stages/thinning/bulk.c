/* Measuring the bulk, and taking it out. */
#include "libtrace/stages/thinning/bulk.h"

#include <inttypes.h>

#include "libtrace/model/packet_source.h"
#include "libtrace/model/timeline.h"

void bulk_release(struct bulk *bulk)
{
    map_release(&bulk->values);
}

/* The arguments of a counter or a state are its meaning. */
static size_t spare_arguments(const tbt_batch *batch, const struct sample *row)
{
    if (shape_holds(row->shape))
        return 0;
    if (!(row->marks & MARK_ON_TRACK))
        return json_spare_arguments(batch, row, BULKY_ARGUMENTS);
    size_t length = row_carried_kind(batch, row) ? 0 : packet_source_of(batch, row).arguments_size;
    return length >= BULKY_ARGUMENTS ? length : 0;
}

/* Lengths are spread a little, so that a threshold can fall among arguments of one length. */
static double spread(size_t length, uint64_t number)
{
    return (double)length * (1 + (double)(hash_pair(number, 0) & UINT16_MAX) * 0x1p-19);
}

void bulk_note_row(struct bulk *bulk, const tbt_batch *batch, const struct sample *row,
                   uint64_t number)
{
    if (json_is_profile(batch, row)) {
        bulk->bytes[CONTENT_PROFILE] += row->source.length;
        return;
    }
    bulk->kind_bytes[row_carried_kind(batch, row)] += row->source.length;
    bulk->spans_use_frames = bulk->spans_use_frames || json_uses_frames(batch, row);
    size_t length = spare_arguments(batch, row);
    if (length)
        histogram_add(&bulk->arguments, spread(length, number), length);
}

void bulk_note_records(struct bulk *bulk, tbt_batch *batch)
{
    ARRAY_EACH(record, &batch->records) {
        uint64_t key;
        enum content content = json_content_of(batch, record, &key);
        bulk->bytes[content] += record->source.length;
        if (content == CONTENT_VALUE || content == CONTENT_TOTALS)
            batch->failed |= !map_set(&bulk->values, key, 0,
                                      map_get(&bulk->values, key, 0) + record->source.length);
    }
}

void bulk_omit_from_row(const struct bulk *bulk, const struct omissions *omissions,
                        tbt_batch *batch, struct sample *row, uint64_t number,
                        struct omitted *omitted)
{
    size_t length = omissions->arguments_from > 0 ? spare_arguments(batch, row) : 0;
    if (length && spread(length, number) >= omissions->arguments_from) {
        if (row->marks & MARK_ON_TRACK)
            packet_source_give_up(batch, row, PACKET_LACKS_ARGUMENTS);
        else
            json_drop_arguments(batch, row);
        omitted->arguments++;
    }
    if (omissions->values_from && row->marks & MARK_ON_TRACK &&
        map_get(&bulk->values, hash_bytes(0, bytes_of_text(PACKET_EXTENSIONS_KEY)), 0) >=
            omissions->values_from)
        packet_source_give_up(batch, row, PACKET_LACKS_EXTENSIONS);
    enum row_kind kind = row->shape == SHAPE_STATE ? KIND_SPAN : row_carried_kind(batch, row);
    if (number < omissions->kind_before[kind]) {
        omitted->kind_rows[kind]++;
        row->count = 0;
    } else {
        omitted->has_kept_some[kind] = true;
    }
    if (omissions->profile && json_is_profile(batch, row)) {
        omitted->of[CONTENT_PROFILE] = true;
        row->count = 0;
    }
}

static bool is_omitted(const struct bulk *bulk, const struct omissions *omissions,
                       enum content content, uint64_t key)
{
    switch (content) {
    case CONTENT_STRAY:
        return omissions->strays;
    case CONTENT_SOURCES:
        return omissions->sources;
    case CONTENT_PROFILE:
        return omissions->profile;
    case CONTENT_FRAMES:
        return omissions->profile && !bulk->spans_use_frames;
    case CONTENT_TOTALS:
    case CONTENT_VALUE:
        return omissions->values_from && map_get(&bulk->values, key, 0) >= omissions->values_from;
    default:
        return false;
    }
}

void bulk_omit_records(const struct bulk *bulk, const struct omissions *omissions, tbt_batch *batch,
                       struct omitted *omitted)
{
    size_t kept = 0;
    ARRAY_EACH(record, &batch->records) {
        uint64_t key;
        enum content content = json_content_of(batch, record, &key);
        if (is_omitted(bulk, omissions, content, key))
            omitted->of[content] = true;
        else if (record->kind != RECORD_WATERMARK)
            batch->records.items[kept++] = *record;
    }
    batch->records.count = kept;
}

static void announce_kinds(const struct omitted *omitted, tbt_session *session, tbt_report *report)
{
    for (enum row_kind kind = KIND_SCHEDULING; kind < KIND_COUNT; kind++) {
        if (!omitted->kind_rows[kind])
            continue;
        report_integer(report, kind_name(kind), omitted->kind_rows[kind]);
        session_note(
            session,
            "to save space, %s %" PRIu64
            " events of the kind '%s' are left out, since thinning the spans was not enough",
            omitted->has_kept_some[kind] ? "the first" : "all", omitted->kind_rows[kind],
            kind_name(kind));
    }
}

void bulk_announce(const struct omitted *omitted, tbt_session *session, tbt_report *report)
{
    const bool *of = omitted->of;
    const struct {
        bool is_omitted;
        const char *key;
        const char *what;
    } kinds[] = {
        {of[CONTENT_SOURCES], "source_files", "the embedded source files (file_info) are"},
        {of[CONTENT_PROFILE] || of[CONTENT_FRAMES], "profile_data",
         "all profile data (P events, such as ProfileChunk, and samples) is"},
        {of[CONTENT_VALUE] || of[CONTENT_TOTALS], "large_values",
         "the large values beside the events are"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        report_boolean(report, kinds[i].key, kinds[i].is_omitted);
        if (kinds[i].is_omitted)
            session_note(session, "to save space, %s left out", kinds[i].what);
    }
    announce_kinds(omitted, session, report);
    report_integer(report, "args", omitted->arguments);
    if (omitted->arguments)
        session_note(session, "to save space, the bulky args of %" PRIu64 " event%s are left out",
                     omitted->arguments, omitted->arguments == 1 ? "" : "s");
}
