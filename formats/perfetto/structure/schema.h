/* Which fields of Perfetto's messages hold further messages, and which refer to interned entries.
 */
#ifndef FORMATS_PERFETTO_STRUCTURE_SCHEMA_H
#define FORMATS_PERFETTO_STRUCTURE_SCHEMA_H

#include "formats/perfetto/structure/fields.h"
#include "libtrace/base/wire.h"

/* Whether the field of a packet parses, to the depth that is known. */
bool payload_is_sound(unsigned packet_field, struct bytes payload);

/* Whether the references to this table are known, so that a row can bring the entries it uses. */
bool table_is_followed(unsigned table);

/* Whether its entries refer to further ones. */
static inline bool table_refers_on(unsigned table)
{
    return table == TABLE_STACKS || table == TABLE_FRAMES || table == TABLE_MAPPINGS ||
           table == TABLE_RAW_LOCATIONS;
}

struct reference_visitor {
    void (*visit)(void *context, enum interned_table table, uint64_t id, bool is_of_argument);
    void *context;
};

/* Visit what the field of a packet refers to, and what an entry does. */
void payload_visit_references(unsigned packet_field, struct bytes payload,
                              struct reference_visitor visitor);
void entry_visit_references(enum interned_table table, struct bytes entry,
                            struct reference_visitor visitor);

#endif
