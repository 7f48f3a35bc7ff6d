/* The .tb reader. */
#ifndef FORMATS_TB_READER_H
#define FORMATS_TB_READER_H

#include "libtrace/pipeline/format.h"

TBT_MUST_CHECK tbt_status tb_open_copies(struct input *const *inputs, size_t count,
                                         tbt_reader **reader);

/* A file may start with some chunks of another. */
enum {
    CHUNKS_COMPARED_FIRST = 16
};

#endif
