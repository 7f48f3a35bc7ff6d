/* The writer of the Firefox Profiler's processed format. */
#ifndef FORMATS_FIREFOX_WRITING_WRITER_H
#define FORMATS_FIREFOX_WRITING_WRITER_H

#include "libtrace/pipeline/writer.h"

extern const struct writer_ops firefox_writer_ops;

#endif
