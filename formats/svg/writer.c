/* The svg writer: a flame graph that needs no other file, and reads well without its script too. */
#include <inttypes.h>

#include "formats/registry.h"
#include "formats/svg/page.h"
#include "libtrace/base/escape.h"
#include "libtrace/reports/summing_writer.h"

enum {
    /* Frames of less than one part in so many are left out: a tenth of a pixel on a wide screen. */
    FINEST_PART = 20000,
    /* Horizontal positions, in thousandths of a percent of the page. */
    MARGIN = 1000,
    GRAPH_WIDTH = 98000,
    PAGE_WIDTH = 100000,
    LETTERS_IN_A_PAGE = SVG_NOMINAL_WIDTH * 4 / 29,
    FEWEST_LETTERS = 3,
    TITLE_LETTERS = 90,
};

struct svg_writer {
    struct summing_writer base;
    struct event_sum event;
    bool counts_samples;
    uint64_t total;
    uint32_t rows;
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

static bool is_visible(const struct svg_writer *svg, const struct outline_row *row)
{
    return value_of(svg, row->total) > svg->total / FINEST_PART;
}

static unsigned scale(const struct svg_writer *svg, uint64_t value, unsigned whole)
{
    double share = svg->total ? (double)value / (double)svg->total : 0;
    return (unsigned)(MIN(share, 1) * whole + 0.5);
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
    if (svg->event.notation.decimals)
        weight_put(out, svg->event.notation, amount.weight);
    else
        put_grouped(out, amount.weight);
    buffer_put_u8(out, ' ');
    if (bytes_equal(unit, bytes_of_text("nanoseconds")))
        buffer_put_text(out, "ns");
    else
        escape_xml(out, unit.length ? unit : bytes_of_text("events"));
}

static void put_shortened(struct buffer *out, struct bytes text, size_t letters)
{
    size_t kept = 0;
    size_t length = 0;
    for (size_t count = 0; count < letters && length < text.length; count++) {
        kept = length;
        length += MAX(utf8_character_length(bytes_after(text, length)), 1);
    }
    escape_xml(out, length < text.length ? bytes_head(text, kept) : text);
    buffer_put_text(out, length < text.length ? "&#8230;" : "");
}

/* Warm for user code, blue for the kernel, grey for threads. A name always has the same shade. */
static void put_colour(struct buffer *out, const struct box *box)
{
    unsigned shade = (unsigned)(hash_bytes(0, box->name) % 256);
    unsigned light = (unsigned)(hash_bytes(1, box->name) % 32);
    if (box->depth == 0 || box->site->is_thread)
        buffer_printf(out, "#%02x%02x%02x", 176 + shade / 4, 174 + shade / 4, 166 + shade / 4);
    else if (box->site->is_kernel)
        buffer_printf(out, "#%02x%02x%02x", 110 + shade / 5, 165 + shade / 5, 224 + light);
    else
        buffer_printf(out, "#%02x%02x%02x", 224 + light, 110 + shade * 2 / 5, 55 + light);
}

static void put_box(const struct svg_writer *svg, const struct box *box)
{
    struct buffer *out = &svg->base.base.output->pending;
    uint64_t value = value_of(svg, box->amount);
    unsigned x = MARGIN + scale(svg, box->start, GRAPH_WIDTH);
    unsigned width = box->depth ? scale(svg, value, GRAPH_WIDTH) : GRAPH_WIDTH;
    unsigned y = SVG_TOP_HEIGHT + (svg->rows - 1 - box->depth) * SVG_ROW_HEIGHT;
    unsigned share = scale(svg, value, 10000);
    buffer_printf(out, "<g data-at=\"%" PRIu32 " %" PRIu64 " %" PRIu64 "\"><title>", box->depth,
                  box->start, value);
    escape_xml(out, box->name);
    buffer_put_text(out, " (");
    put_amount(svg, out, box->amount);
    buffer_printf(out,
                  ", %u.%02u%%)</title><rect x=\"%u.%03u%%\" y=\"%u\" width=\"%u.%03u%%\" "
                  "height=\"%d\" fill=\"",
                  share / 100, share % 100, x / 1000, x % 1000, y, width / 1000, width % 1000,
                  SVG_ROW_HEIGHT - 1);
    put_colour(out, box);
    buffer_printf(out, "\"/><text x=\"%u.%03u%%\" y=\"%u\" dx=\"3\">", x / 1000, x % 1000, y + 12);
    size_t letters = (size_t)width * LETTERS_IN_A_PAGE / PAGE_WIDTH;
    if (letters > FEWEST_LETTERS)
        put_shortened(out, box->name, letters - 1);
    buffer_put_text(out, "</text></g>\n");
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

static void put_bars(const struct svg_writer *svg, unsigned height)
{
    const struct catalog *catalog = svg->base.tree.sites.catalog;
    struct buffer *out = &svg->base.base.output->pending;
    struct bytes command = run_bytes(catalog, svg->base.run, PROPERTY_COMMAND);
    buffer_printf(out,
                  "<g id=\"top\"><rect class=\"paper\" width=\"100%%\" height=\"%d\"/>\n"
                  "<text id=\"title\" x=\"50%%\" y=\"22\" text-anchor=\"middle\">",
                  SVG_TOP_HEIGHT - 4);
    put_shortened(out, command.length ? command : bytes_of_text("Flame graph"), TITLE_LETTERS);
    buffer_put_text(out,
                    "</text>\n<text id=\"subtitle\" x=\"50%\" y=\"42\" text-anchor=\"middle\">");
    if (svg->event.name && strcmp(catalog_text(catalog, svg->event.name), "samples") != 0) {
        escape_xml(out, catalog_bytes(catalog, svg->event.name));
        buffer_put_text(out, ": ");
    }
    put_amount(svg, out, svg->event.total);
    buffer_printf(out,
                  "</text>\n<text id=\"reset\" class=\"button hidden\" x=\"1%%\" y=\"42\">Reset "
                  "zoom</text>\n<text id=\"search\" class=\"button hidden\" x=\"99%%\" y=\"42\" "
                  "text-anchor=\"end\">Search</text></g>\n<g id=\"bottom\"><rect class=\"paper\" "
                  "y=\"%u\" width=\"100%%\" height=\"%d\"/><text id=\"details\" x=\"1%%\" "
                  "y=\"%u\"/></g>\n",
                  height - SVG_BOTTOM_HEIGHT + 2, SVG_BOTTOM_HEIGHT, height - 11);
}

static tbt_status svg_finish(tbt_writer *base)
{
    struct svg_writer *svg = (struct svg_writer *)base;
    struct buffer *out = &base->output->pending;
    uint32_t event = event_sums_choose(&svg->base.events, base);
    if (svg->base.events.of.count)
        svg->event = svg->base.events.of.items[event];
    svg->counts_samples = values_are_samples(base->session, svg->event.name) ||
                          (svg->event.total.weight == 0 && !base->session->settings.values);
    svg->total = value_of(svg, svg->event.total);
    TRY(summing_writer_outline(&svg->base, event));
    svg->rows = 1;
    ARRAY_EACH(row, &svg->base.outline) {
        if (is_visible(svg, row))
            svg->rows = MAX(svg->rows, row->depth + 2);
    }

    unsigned height = SVG_TOP_HEIGHT + svg->rows * SVG_ROW_HEIGHT + SVG_BOTTOM_HEIGHT;
    buffer_printf(out,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\">\n%s"
                  "<rect id=\"paper\" class=\"paper\" width=\"100%%\" height=\"100%%\"/>\n"
                  "<g id=\"frames\">\n",
                  SVG_NOMINAL_WIDTH, height, svg_style);
    TRY(put_boxes(svg));
    buffer_put_text(out, "</g>\n");
    put_bars(svg, height);
    buffer_printf(out, "%s</svg>\n", svg_script);
    return TBT_OK;
}

static void svg_release(tbt_writer *base)
{
    ARRAY_RELEASE(&((struct svg_writer *)base)->starts);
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
    .writer = &svg_writer_ops,
    .writer_needs = STREAM_BOUND | STREAM_UNWOUND | STREAM_NAMED | STREAM_FLAT | STREAM_WEIGHED,
};
