/* Makes the chunks of an output, each of a basis and some of its events. */
#ifndef FORMATS_JFR_WRITING_ASSEMBLER_H
#define FORMATS_JFR_WRITING_ASSEMBLER_H

#include "formats/jfr/structure/basis.h"
#include "formats/jfr/structure/pools.h"
#include "formats/jfr/writing/metadata.h"
#include "libtrace/model/catalog.h"

struct jfr_weight {
    size_t offset; /* of its sample among the events */
    uint64_t weight;
};

/* Events of one basis that wait to be written. */
struct jfr_bundle {
    uint64_t basis;
    struct buffer events;
    uint64_t count;
    uint64_t whole_count; /* if the chunk can be copied: how many events it has; else UINT64_MAX */
    ARRAY(struct jfr_weight) weights;
    ARRAY(uint32_t) thinned; /* events of the catalog */
};

/* Zero it, and set the catalog. */
struct jfr_assembler {
    const struct catalog *catalog;
    struct buffer chunk; /* what the last call has made */
    struct jfr_schema schema;
    struct jfr_pools pools;
    struct jfr_layouts layouts;
    struct buffer body;

    struct jfr_clock clock; /* of the first chunk */
    uint64_t last_id;
    struct jfr_basis last; /* without its tables */
    bool has_begun;
    bool has_rebuilt;
    bool last_was_retimed;
};

void jfr_assembler_release(struct jfr_assembler *assembler);

/* Makes a copy of the original chunk if all of it is there, and else one with only the constants
 * that the events need. `losses` may be empty. False if the basis or an event makes no sense. */
bool jfr_assemble(struct jfr_assembler *assembler, struct bytes basis,
                  const struct jfr_bundle *bundle, struct bytes losses);

/* Makes a chunk that has nothing but the losses. */
void jfr_assemble_empty(struct jfr_assembler *assembler, struct bytes losses);

#endif
