/* The perf.data writer: file mode, or pipe mode on a stream. It never compresses, since several
 * viewers show no samples for a file that is. */
#ifndef FORMATS_PERF_WRITING_WRITER_H
#define FORMATS_PERF_WRITING_WRITER_H

#include "libtrace/pipeline/format.h"

extern const struct writer_ops perf_writer_ops;

#endif
