/* Writes a chunk's metadata anew, with tbtool's own types, and perhaps with other ids. */
#ifndef FORMATS_JFR_WRITING_METADATA_H
#define FORMATS_JFR_WRITING_METADATA_H

#include "formats/jfr/structure/schema.h"

/* The ids of the types that may be added. No shift moves them. */
enum {
    JFR_ID_LONG = 16376,
    JFR_ID_DOUBLE,
    JFR_ID_STRING,
    JFR_ID_TIMESTAMP,
    JFR_ID_WEIGHT,
    JFR_ID_THINNING,
    JFR_ID_LOSSES,
};

/* What the output's chunks so far mean by each id. A zeroed one is empty. */
struct jfr_layouts {
    struct map of_id;
    bool failed;
};

/* What has to be added to the schema's ids so that none changes its meaning: the JDK's parser goes
 * on using what it has learnt of an id in earlier chunks. */
uint64_t jfr_layouts_admit(struct jfr_layouts *layouts, const struct jfr_schema *schema);

/* The schema may be empty. */
void jfr_put_metadata(struct buffer *out, const struct jfr_schema *schema, uint64_t shift,
                      bool adds_own_types, uint64_t ticks);

#endif
