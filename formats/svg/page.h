/* The parts of a flame graph that never change, and the measures that both halves agree on. */
#ifndef FORMATS_SVG_PAGE_H
#define FORMATS_SVG_PAGE_H

/* In pixels. The script widens the graph to fill the window. */
enum {
    SVG_NOMINAL_WIDTH = 1200,
    SVG_ROW_HEIGHT = 17,
    SVG_TOP_HEIGHT = 56,
    SVG_BOTTOM_HEIGHT = 32,
};

extern const char svg_style[];

/* It finds the frames in #frames, each a group of a title, a box and a label, with the attribute
 * data-at="depth start width" in the units of the graph's total. */
extern const char svg_script[];

#endif
