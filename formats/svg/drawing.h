/* Draws a flame graph's page and boxes, whatever they stand for. */
#ifndef FORMATS_SVG_DRAWING_H
#define FORMATS_SVG_DRAWING_H

#include "libtrace/base/buffer.h"

struct svg_drawing {
    struct buffer *out;
    uint64_t total; /* the width of the whole */
    uint32_t rows;  /* of boxes, with that of the whole */
};

struct svg_box {
    struct bytes name;
    struct bytes about; /* shown in brackets after the name; it must hold no " (" */
    uint32_t colour;    /* 0xRRGGBB */
    uint32_t depth;     /* 0 for the whole */
    uint64_t start;
    uint64_t width;
};

/* Whether a box is wide enough to be drawn. */
bool svg_is_visible(const struct svg_drawing *drawing, uint64_t width);

/* The width as so many parts of `whole`. */
unsigned svg_scale(const struct svg_drawing *drawing, uint64_t width, unsigned whole);

/* Call these in this order, with the whole as the first box, and each box before its callees. All
 * text is escaped here. */
void svg_begin(const struct svg_drawing *drawing);
void svg_put_box(const struct svg_drawing *drawing, const struct svg_box *box);
void svg_end(const struct svg_drawing *drawing, struct bytes title, struct bytes subtitle);

#endif
