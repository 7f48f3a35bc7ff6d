/* The perf.data reader: file, pipe and directory mode. */
#ifndef FORMATS_PERF_READING_READER_H
#define FORMATS_PERF_READING_READER_H

#include "libtrace/pipeline/format.h"

enum bid perf_bid(struct bytes head, const char *name);
TBT_MUST_CHECK tbt_status perf_open(struct input *input, tbt_reader **reader);

enum bid perf_bid_directory(const char *path);

/* `path` may also be a header's file NAME, beside which the others are NAME.0, NAME.1 and so on. */
TBT_MUST_CHECK tbt_status perf_open_directory(tbt_session *session, const char *path,
                                              tbt_reader **reader);

#endif
