/* An OProfile sample file: a header, then a hash table from keys to counts. The table's chains say
 * which key belongs where, and so stand in for a checksum. */
#ifndef FORMATS_OPROFILE_TABLE_H
#define FORMATS_OPROFILE_TABLE_H

#include "libtrace/io/input.h"

#define OPROFILE_MAGIC "DAE\n"

struct oprofile_table {
    struct bytes file;
    enum byte_order order;
    uint32_t version; /* 0 if the header is destroyed */
    uint32_t period;
    uint64_t hertz;
    size_t header_size;
    uint32_t slots;
    uint32_t used;          /* 0 if that is lost; slot 0 is counted, and never holds a node */
    ARRAY(uint8_t) reached; /* for each slot, how the chains lead to it */
    uint32_t next;          /* slot */

    /* What is wrong with it. The counts are complete once the last node has been given. */
    const char *obstacle; /* why nothing can be read, as a clause; or NULL */
    bool is_unknown_version;
    uint32_t broken_nodes;
    uint32_t unchained_nodes;
    uint64_t first_fault; /* offset */
};

/* The version of a file that starts as it should; else 0. */
uint32_t oprofile_version(struct bytes head, enum byte_order *order);

/* Fills a zeroed table, which borrows `file`. False when out of memory. */
bool oprofile_table_open(struct oprofile_table *table, struct bytes file);
void oprofile_table_release(struct oprofile_table *table);

/* Gives the next whole node, or false. */
bool oprofile_table_next(struct oprofile_table *table, uint64_t *key, uint32_t *count);

/* The size that the file should have. */
uint64_t oprofile_table_size(const struct oprofile_table *table);

#endif
