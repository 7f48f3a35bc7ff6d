/* The .tb writer. */
#ifndef FORMATS_TB_WRITER_H
#define FORMATS_TB_WRITER_H

#include "libtrace/pipeline/format.h"

extern const struct writer_ops tb_writer_ops;

#endif
