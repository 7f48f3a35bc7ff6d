/* The two halves of speedscope's format. */
#ifndef FORMATS_SPEEDSCOPE_SPEEDSCOPE_H
#define FORMATS_SPEEDSCOPE_SPEEDSCOPE_H

#include "libtrace/pipeline/format.h"

#define SPEEDSCOPE_FORMAT "speedscope"

TBT_MUST_CHECK tbt_status speedscope_open(struct input *input, tbt_reader **reader);

extern const struct writer_ops speedscope_writer_ops;

#endif
