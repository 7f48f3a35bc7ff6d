/* Writes a flight recording from the events of flight recordings. */
#ifndef FORMATS_JFR_WRITING_WRITER_H
#define FORMATS_JFR_WRITING_WRITER_H

#include "libtrace/pipeline/writer.h"

extern const struct writer_ops jfr_writer_ops;

#endif
