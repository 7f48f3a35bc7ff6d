/* Reads a flight recording, or the repository in which a JVM keeps the chunks of one. */
#ifndef FORMATS_JFR_READING_READER_H
#define FORMATS_JFR_READING_READER_H

#include "libtrace/pipeline/format.h"

enum bid jfr_bid(struct bytes head, const char *name);
TBT_MUST_CHECK tbt_status jfr_open(struct input *input, tbt_reader **reader);

bool jfr_is_chunk_name(const char *name);
enum bid jfr_bid_directory(const char *path);
TBT_MUST_CHECK tbt_status jfr_open_directory(tbt_session *session, const char *path,
                                             tbt_reader **reader);

#endif
