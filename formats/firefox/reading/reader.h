/* The reader of the Firefox Profiler's processed and Gecko formats. */
#ifndef FORMATS_FIREFOX_READING_READER_H
#define FORMATS_FIREFOX_READING_READER_H

#include "libtrace/pipeline/format.h"

enum bid firefox_bid(struct bytes head, const char *name);
TBT_MUST_CHECK tbt_status firefox_open(struct input *input, tbt_reader **reader);

#endif
