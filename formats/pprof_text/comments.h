/* The "#" lines below a sample, in which Go names its frames and gives its labels. */
#ifndef FORMATS_PPROF_TEXT_COMMENTS_H
#define FORMATS_PPROF_TEXT_COMMENTS_H

#include "libtrace/pipeline/text_reader.h"

/* "0x401235" */
bool pprof_text_address(struct bytes word, uint64_t *address);

/* "0x401234 main.parseRow+0x34 /src/row.go:61", or the address alone. False if it is malformed. */
bool pprof_text_frame(struct text_reader *reader, struct bytes text, struct frame *frame);

/* Takes the first label off `"key":"value", "other":"value"}`. False if it is malformed. */
bool pprof_text_label(struct text_reader *reader, struct bytes *text, struct label *label);

#endif
