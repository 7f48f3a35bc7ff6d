/* The markup of a flame graph. */
#include "formats/svg/drawing.h"

#include <inttypes.h>

#include "formats/svg/page.h"
#include "libtrace/base/array.h"
#include "libtrace/base/escape.h"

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

bool svg_is_visible(const struct svg_drawing *drawing, uint64_t width)
{
    return width > drawing->total / FINEST_PART;
}

unsigned svg_scale(const struct svg_drawing *drawing, uint64_t width, unsigned whole)
{
    double share = drawing->total ? (double)width / (double)drawing->total : 0;
    return (unsigned)(MIN(share, 1) * whole + 0.5);
}

static unsigned height_of(const struct svg_drawing *drawing)
{
    return SVG_TOP_HEIGHT + drawing->rows * SVG_ROW_HEIGHT + SVG_BOTTOM_HEIGHT;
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

void svg_begin(const struct svg_drawing *drawing)
{
    buffer_printf(drawing->out,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\">\n%s"
                  "<rect id=\"paper\" class=\"paper\" width=\"100%%\" height=\"100%%\"/>\n"
                  "<g id=\"frames\">\n",
                  SVG_NOMINAL_WIDTH, height_of(drawing), svg_style);
}

void svg_put_box(const struct svg_drawing *drawing, const struct svg_box *box)
{
    struct buffer *out = drawing->out;
    unsigned x = MARGIN + svg_scale(drawing, box->start, GRAPH_WIDTH);
    unsigned width = box->depth ? svg_scale(drawing, box->width, GRAPH_WIDTH) : GRAPH_WIDTH;
    unsigned y = SVG_TOP_HEIGHT + (drawing->rows - 1 - box->depth) * SVG_ROW_HEIGHT;
    buffer_printf(out, "<g data-at=\"%" PRIu32 " %" PRIu64 " %" PRIu64 "\"><title>", box->depth,
                  box->start, box->width);
    escape_xml(out, box->name);
    buffer_put_text(out, " (");
    escape_xml(out, box->about);
    buffer_printf(out,
                  ")</title><rect x=\"%u.%03u%%\" y=\"%u\" width=\"%u.%03u%%\" height=\"%d\" "
                  "fill=\"#%06" PRIx32 "\"/><text x=\"%u.%03u%%\" y=\"%u\" dx=\"3\">",
                  x / 1000, x % 1000, y, width / 1000, width % 1000, SVG_ROW_HEIGHT - 1,
                  box->colour, x / 1000, x % 1000, y + 12);
    size_t letters = (size_t)width * LETTERS_IN_A_PAGE / PAGE_WIDTH;
    if (letters > FEWEST_LETTERS)
        put_shortened(out, box->name, letters - 1);
    buffer_put_text(out, "</text></g>\n");
}

void svg_end(const struct svg_drawing *drawing, struct bytes title, struct bytes subtitle)
{
    struct buffer *out = drawing->out;
    unsigned height = height_of(drawing);
    buffer_printf(out,
                  "</g>\n<g id=\"top\"><rect class=\"paper\" width=\"100%%\" height=\"%d\"/>\n"
                  "<text id=\"title\" x=\"50%%\" y=\"22\" text-anchor=\"middle\">",
                  SVG_TOP_HEIGHT - 4);
    put_shortened(out, title, TITLE_LETTERS);
    buffer_put_text(out,
                    "</text>\n<text id=\"subtitle\" x=\"50%\" y=\"42\" text-anchor=\"middle\">");
    escape_xml(out, subtitle);
    buffer_printf(out,
                  "</text>\n<text id=\"reset\" class=\"button hidden\" x=\"1%%\" y=\"42\">Reset "
                  "zoom</text>\n<text id=\"search\" class=\"button hidden\" x=\"99%%\" y=\"42\" "
                  "text-anchor=\"end\">Search</text></g>\n<g id=\"bottom\"><rect class=\"paper\" "
                  "y=\"%u\" width=\"100%%\" height=\"%d\"/><text id=\"details\" x=\"1%%\" "
                  "y=\"%u\"/></g>\n%s</svg>\n",
                  height - SVG_BOTTOM_HEIGHT + 2, SVG_BOTTOM_HEIGHT, height - 11, svg_script);
}
