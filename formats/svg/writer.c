/* The svg writer: a flame graph that needs no other file, and reads well without its script too. */
#include "formats/registry.h"
#include "formats/svg/changes.h"
#include "formats/svg/drawing.h"
#include "libtrace/reports/summing_writer.h"

struct svg_writer {
    struct summing_writer base;
    struct event_sum event;
    bool counts_samples;
    struct svg_drawing drawing;
    struct buffer about;
    ARRAY(uint64_t) starts; /* by depth: where the next frame goes */
};

struct box {
    struct bytes name;
    const struct call_site *site;
    struct amount amount;
    uint64_t start;
    uint32_t depth; /* 0 for the whole */
};

static tbt_status svg_start(tbt_writer *base)
{
    return summing_writer_start(base, CALL_FUNCTION);
}

static uint64_t value_of(const struct svg_writer *svg, struct amount amount)
{
    return svg->counts_samples ? amount.samples : amount.weight;
}

static void put_grouped(struct buffer *out, uint64_t value)
{
    if (value < 1000) {
        buffer_put_decimal(out, value);
        return;
    }
    put_grouped(out, value / 1000);
    buffer_printf(out, ",%03u", (unsigned)(value % 1000));
}

/* How many nanoseconds a weight of 1 is; 0 if it is no time. */
static double nanoseconds_each(const struct svg_writer *svg)
{
    static const char *const units[] = {"nanoseconds", "microseconds", "milliseconds", "seconds"};
    const char *unit = catalog_text(svg->base.tree.sites.catalog, svg->event.unit);
    double each = 1;
    for (uint32_t i = 0; i < svg->event.notation.decimals; i++)
        each /= 10;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (strcmp(unit, units[i]) == 0)
            return each;
        each *= 1000;
    }
    return 0;
}

static void put_amount(const struct svg_writer *svg, struct buffer *out, struct amount amount)
{
    const struct catalog *catalog = svg->base.tree.sites.catalog;
    if (svg->event.is_of_spans && !svg->counts_samples) {
        weight_put_time(out, (double)amount.weight);
        return;
    }
    put_grouped(out, amount.samples);
    buffer_put_text(out, amount.samples == 1 ? " sample" : " samples");
    if (svg->event.total.weight == svg->event.total.samples && !svg->event.notation.decimals)
        return;
    struct bytes unit = catalog_bytes(catalog, svg->event.unit);
    buffer_put_text(out, ", ");
    double each = nanoseconds_each(svg);
    if (each > 0) {
        weight_put_time(out, (double)amount.weight * each);
        return;
    }
    if (svg->event.notation.decimals)
        weight_put(out, svg->event.notation, amount.weight);
    else
        put_grouped(out, amount.weight);
    buffer_put_u8(out, ' ');

    buffer_put(out, unit.length ? unit : bytes_of_text("events"));
}

static uint32_t mix(unsigned red, unsigned green, unsigned blue)
{
    return red << 16 | green << 8 | blue;
}

/* Warm for user code, blue for the kernel, grey for threads. A name always has the same shade. */
static uint32_t colour_of(const struct box *box)
{
    unsigned shade = (unsigned)(hash_bytes(0, box->name) % 256);
    unsigned light = (unsigned)(hash_bytes(1, box->name) % 32);
    if (box->depth == 0 || box->site->is_thread)
        return mix(176 + shade / 4, 174 + shade / 4, 166 + shade / 4);
    if (box->site->is_kernel)
        return mix(110 + shade / 5, 165 + shade / 5, 224 + light);
    return mix(224 + light, 110 + shade * 2 / 5, 55 + light);
}

static void put_box(struct svg_writer *svg, const struct box *box)
{
    uint64_t value = value_of(svg, box->amount);
    unsigned share = svg_scale(&svg->drawing, value, 10000);
    svg->about.length = 0;
    put_amount(svg, &svg->about, box->amount);
    buffer_printf(&svg->about, ", %u.%02u%%", share / 100, share % 100);
    svg_put_box(&svg->drawing, &(struct svg_box){box->name, buffer_bytes(&svg->about),
                                                 colour_of(box), box->depth, box->start, value});
}

static bool is_visible(const struct svg_writer *svg, const struct outline_row *row)
{
    return svg_is_visible(&svg->drawing, value_of(svg, row->total));
}

static tbt_status put_boxes(struct svg_writer *svg)
{
    const struct aggregator *tree = &svg->base.tree;
    put_box(svg, &(struct box){bytes_of_text("all"), tree->sites.of.items, svg->event.total, 0, 0});
    ARRAY_EACH(row, &svg->base.outline) {
        if (!ARRAY_EXTEND_TO(&svg->starts, (size_t)row->depth + 2))
            return session_out_of_memory(svg->base.base.session);
        uint64_t *start = &svg->starts.items[row->depth];
        const struct call_site *site = &tree->sites.of.items[row->site];
        if (is_visible(svg, row))
            put_box(svg, &(struct box){catalog_bytes(tree->sites.catalog, site->label), site,
                                       row->total, *start, row->depth + 1});
        start[1] = start[0];
        start[0] += value_of(svg, row->total);
        TRY(output_drain(svg->base.base.output));
    }
    return TBT_OK;
}

static void put_bars(struct svg_writer *svg)
{
    const struct catalog *catalog = svg->base.tree.sites.catalog;
    struct bytes command = run_bytes(catalog, svg->base.run, PROPERTY_COMMAND);
    svg->about.length = 0;
    if (svg->event.name && strcmp(catalog_text(catalog, svg->event.name), "samples") != 0) {
        buffer_put(&svg->about, catalog_bytes(catalog, svg->event.name));
        buffer_put_text(&svg->about, ": ");
    }
    put_amount(svg, &svg->about, svg->event.total);
    const char *title = svg->base.base.session->settings.title;
    svg_end(&svg->drawing,
            title || !command.length ? bytes_of_text(title ? title : "Flame graph") : command,
            buffer_bytes(&svg->about));
}

static tbt_status svg_finish(tbt_writer *base)
{
    struct svg_writer *svg = (struct svg_writer *)base;
    uint32_t event = event_sums_choose(&svg->base.events, base);
    if (svg->base.events.of.count)
        svg->event = svg->base.events.of.items[event];
    svg->counts_samples = values_are_samples(base->session, svg->event.name) ||
                          (svg->event.total.weight == 0 && !base->session->settings.values);
    svg->drawing = (struct svg_drawing){&base->output->pending, value_of(svg, svg->event.total), 1};
    TRY(summing_writer_outline(&svg->base, event));
    ARRAY_EACH(row, &svg->base.outline) {
        if (is_visible(svg, row))
            svg->drawing.rows = MAX(svg->drawing.rows, row->depth + 2);
    }

    svg_begin(&svg->drawing);
    TRY(put_boxes(svg));
    put_bars(svg);
    return svg->about.failed ? session_out_of_memory(base->session) : TBT_OK;
}

static void svg_release(tbt_writer *base)
{
    ARRAY_RELEASE(&((struct svg_writer *)base)->starts);
    buffer_release(&((struct svg_writer *)base)->about);
    summing_writer_release(base);
}

static const struct writer_ops svg_writer_ops = {
    .size = sizeof(struct svg_writer),
    .start = svg_start,
    .write = summing_writer_write,
    .finish = svg_finish,
    .release = svg_release,
};

const tbt_format svg_format = {
    .name = "svg",
    .extensions = {".svg"},
    .flags = FORMAT_FRACTIONS,
    .draw_changes = svg_draw_changes,
    .writer = &svg_writer_ops,
    .writer_needs = STREAM_BOUND | STREAM_UNWOUND | STREAM_NAMED | STREAM_FLAT | STREAM_WEIGHED,
};
