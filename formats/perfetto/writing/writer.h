/* The writer of Perfetto traces. */
#ifndef FORMATS_PERFETTO_WRITING_WRITER_H
#define FORMATS_PERFETTO_WRITING_WRITER_H

#include "libtrace/pipeline/writer.h"

extern const struct writer_ops perfetto_writer_ops;

#endif
