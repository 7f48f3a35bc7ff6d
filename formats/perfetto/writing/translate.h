/* Writes rows of other origins as track events. They must come in the order of their times. */
#ifndef FORMATS_PERFETTO_WRITING_TRANSLATE_H
#define FORMATS_PERFETTO_WRITING_TRANSLATE_H

#include "formats/perfetto/writing/lanes.h"

struct translator {
    struct composer composer;
    struct lanes lanes;
    uint64_t left_out; /* rows that Perfetto has no place for */
};

void translator_release(struct translator *translator);
void translate_row(struct translator *translator, const tbt_batch *batch, const struct sample *row);

/* Writes the ends that are still due. */
void translator_finish(struct translator *translator);

#endif
