/* Makes a row of each event in a bundle of the kernel's. */
#ifndef FORMATS_PERFETTO_READING_FTRACE_H
#define FORMATS_PERFETTO_READING_FTRACE_H

#include "formats/perfetto/reading/rows.h"

/* For the current packet. False if its clock leads nowhere. */
bool take_ftrace(struct perfetto_reader *reader);

#endif
