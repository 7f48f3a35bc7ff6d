/* What the path of an OProfile sample file says, which is more than the file does:
 *
 *     PROGRAM/{dep}/IMAGE/EVENT.COUNT.MASK.TGID.TID.CPU
 *     PROGRAM/{dep}/IMAGE/{cg}/CALLEE/EVENT.COUNT.MASK.TGID.TID.CPU */
#ifndef FORMATS_OPROFILE_PATH_H
#define FORMATS_OPROFILE_PATH_H

#include "libtrace/model/batch.h"

struct oprofile_path {
    struct bytes event; /* no bytes unless the file's name has the form above */
    uint64_t period;
    uint64_t unit_mask;
    uint32_t pid;
    uint32_t tid;
    uint32_t cpu;
    struct bytes program;
    struct bytes image;
    uint64_t start; /* of an anonymous mapping */
    uint64_t length;
    bool is_kernel;
    bool has_addresses; /* its keys count from `start` in memory, and not in the image's file */
    bool has_arcs;      /* pairs of caller and callee, which are no samples */
};

/* The result points into `path`. What that does not say is absent. */
struct oprofile_path oprofile_path_read(const char *path);

#endif
