/* doc/accuracy.md shows the value's layout. */
#include "libtrace/stages/thinning/totals.h"

#include <inttypes.h>

#include "libtrace/base/escape.h"
#include "libtrace/base/ranking.h"

static void put_total(struct buffer *out, const struct name_total *total)
{
    buffer_printf(out, "\"count\":%" PRIu64 ",\"total_ns\":%" PRIu64 "}",
                  total->spans + total->instants, total->time);
}

/* False, with nothing added, if that would take the text past `room`. */
static bool put_name(struct buffer *out, const struct row_survey *survey, uint32_t name,
                     uint64_t room)
{
    size_t before = out->length;
    buffer_put_text(out, bytes_end_with(buffer_bytes(out), "[") ? "{\"name\":" : ",{\"name\":");
    escape_json(out, catalog_bytes(survey->session->catalog, name));
    buffer_put_u8(out, ',');
    put_total(out, &survey->names.items[name]);
    if (out->length <= room)
        return true;
    out->length = before;
    return false;
}

void totals_add_piece(const struct row_survey *survey, uint64_t exact_from, uint64_t room,
                      tbt_batch *batch)
{
    struct ranking ranking = {0};
    for (size_t name = 0; name < survey->names.count; name++) {
        const struct name_total *total = &survey->names.items[name];
        if (total->spans || total->instants)
            batch->failed |= !ranking_add(&ranking, ~total->time, name);
    }
    batch->failed |= !ranking_sort(&ranking);

    struct buffer text = {0};
    struct name_total others = {0};
    buffer_printf(&text,
                  "{\"" TOTALS_EXACT_FROM "\":%" PRIu64 ",\"events\":%" PRIu64 ",\"names\":[",
                  exact_from, survey->rows - survey->sample_rows);
    ARRAY_EACH(rank, &ranking.of) {
        const struct name_total *total = &survey->names.items[rank->item];
        if (put_name(&text, survey, rank->item, room))
            continue;
        others.spans += total->spans + total->instants;
        others.time += MIN(total->time, UINT64_MAX - others.time);
    }
    buffer_put_text(&text, "],\"others\":{");
    put_total(&text, &others);
    buffer_put_u8(&text, '}');
    struct trace_piece piece = {
        .kind = PIECE_VALUE, .key = bytes_of_text(TOTALS_KEY), .text = buffer_bytes(&text)};
    trace_piece_add(batch, survey->json_run, ABSENT, &piece);
    batch->failed |= text.failed;
    buffer_release(&text);
    ranking_release(&ranking);
}
