/* The differential flame graph. */
#ifndef FORMATS_SVG_CHANGES_H
#define FORMATS_SVG_CHANGES_H

#include "libtrace/io/output.h"
#include "libtrace/reports/changes/graph.h"

TBT_MUST_CHECK tbt_status svg_draw_changes(const struct change_graph *graph, struct output *output);

#endif
