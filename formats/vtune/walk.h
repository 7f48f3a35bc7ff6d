/* Steps through the sample records of a .tb6, and over the damage among them. */
#ifndef FORMATS_VTUNE_WALK_H
#define FORMATS_VTUNE_WALK_H

#include "formats/vtune/file.h"

/* Zero it, and give it its file. */
struct tb6_walk {
    struct tb6_file *file;
    uint64_t offset;
    uint64_t last_tsc; /* 0 before the first record */
};

/* Bytes that held no whole record. */
struct tb6_gap {
    uint64_t offset;
    uint64_t length;
    bool is_zeroed;
};

/* Gives the next record and the gap before it; or false, and the gap before the end. */
bool tb6_walk_next(struct tb6_walk *walk, struct tb6_record *record, struct tb6_gap *gap);

#endif
