/* Colours and words the frames of a comparison. */
#include "formats/svg/changes.h"

#include <math.h>

#include "formats/svg/drawing.h"
#include "libtrace/model/weight.h"

enum {
    UNCHANGED_COLOUR = 0xdddbd4,
    ON_THE_WAY_COLOUR = 0xc4c1b8, /* of the callers of a change */
};

/* Red has grown and blue has shrunk; the largest change has the deepest colour. */
static uint32_t colour_of(const struct change_frame *frame, double most_change)
{
    if (fabs(frame->own_change) <= 0 || most_change <= 0)
        return frame->most_change > 0 ? ON_THE_WAY_COLOUR : UNCHANGED_COLOUR;
    uint32_t pale = 205 - (uint32_t)(105 * sqrt(MIN(fabs(frame->own_change) / most_change, 1)));
    return frame->own_change > 0 ? 0xff0000 | pale << 8 | (pale - 10)
                                 : (pale - 10) << 16 | (pale + 100) * 3 / 4 << 8 | 0xff;
}

static void put_weight(struct buffer *out, const struct compared_measure *measure, double weight)
{
    if (strcmp(measure->unit, "nanoseconds") == 0) {
        weight_put_time(out, weight);
        return;
    }
    weight_put(out, (struct notation){.decimals = measure->decimals},
               (uint64_t)MIN(round(weight), 0x1p63));
    buffer_printf(out, "%s%s", *measure->unit ? " " : "", measure->unit);
}

static void put_percent(struct buffer *out, double change, double whole)
{
    buffer_put_u8(out, change < 0 ? '-' : '+');
    buffer_put_fixed(out, (uint64_t)MIN(round(fabs(change) / whole * 10000), 0x1p63), 100);
    buffer_put_u8(out, '%');
}

static void put_change(struct buffer *out, const struct change_graph *graph,
                       const struct change_frame *frame)
{
    put_weight(out, &graph->measure, frame->before);
    buffer_put_text(out, " to ");
    put_weight(out, &graph->measure, frame->after);
    buffer_put_text(out, ", ");
    put_percent(out, frame->after - frame->before, graph->frames.items->before);
}

static tbt_status put_boxes(const struct change_graph *graph, const struct svg_drawing *drawing,
                            struct output *output, struct buffer *about)
{
    const struct change_frame *whole = graph->frames.items;
    ARRAY_EACH(frame, &graph->frames) {
        if (!svg_is_visible(drawing, frame->width))
            continue;
        about->length = 0;
        put_change(about, graph, frame);
        buffer_put_text(about, " of the run");
        if (fabs(frame->own_change) > 0) {
            buffer_put_text(about, "; part of a significant change: ");
            put_percent(about, frame->own_change, whole->before);
            buffer_put_text(about, " in itself");
        }
        svg_put_box(drawing, &(struct svg_box){bytes_of_text(frame->name), buffer_bytes(about),
                                               colour_of(frame, whole->most_change), frame->depth,
                                               frame->start, frame->width});
        TRY(output_drain(output));
    }
    return TBT_OK;
}

tbt_status svg_draw_changes(const struct change_graph *graph, struct output *output)
{
    const struct change_frame *whole = graph->frames.items;
    struct svg_drawing drawing = {&output->pending, whole->width, 1};
    ARRAY_EACH(frame, &graph->frames) {
        if (svg_is_visible(&drawing, frame->width))
            drawing.rows = MAX(drawing.rows, frame->depth + 1);
    }
    svg_begin(&drawing);
    struct buffer text = {0};
    tbt_status status = put_boxes(graph, &drawing, output, &text);

    tbt_session *session = output->session;
    text.length = 0;
    if (session->settings.title)
        buffer_put_text(&text, session->settings.title);
    else
        buffer_printf(&text, "From %s to %s", graph->before, graph->after);
    size_t title_length = text.length;
    buffer_printf(&text, "%s: ", catalog_text(session->catalog, graph->measure.name));
    put_change(&text, graph, whole);
    buffer_put_text(&text, whole->most_change > 0 ? ". Red grew, blue shrank, grey is within noise."
                                                  : ". No change is beyond noise.");
    svg_end(&drawing, bytes_head(buffer_bytes(&text), title_length),
            bytes_after(buffer_bytes(&text), title_length));
    if (text.failed)
        status = session_out_of_memory(session);
    buffer_release(&text);
    return status;
}
