/* What the records that are not samples say: of the machine, and of the current process. */
#ifndef FORMATS_VTUNE_TRACE_PROCESS_H
#define FORMATS_VTUNE_TRACE_PROCESS_H

#include "libtrace/model/batch.h"

enum vtune_system {
    SYSTEM_UNKNOWN,
    SYSTEM_LINUX,
    SYSTEM_WINDOWS,
};

/* The processes of a result share this, so one's file makes up for another's. 0 is unknown. */
struct vtune_machine {
    uint64_t tick_hz;
    uint64_t cpu_hz;     /* can be a throttled rate */
    uint64_t interval;   /* between samples, in ns */
    uint64_t wall_time;  /* ns since 1970 */
    uint64_t wall_ticks; /* at that time */
    uint32_t host;       /* string */
    uint32_t cpu;        /* string */
    enum vtune_system system;
};

struct loaded_module {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint64_t ticks;
    uint64_t reach; /* the highest end up to this one */
    uint32_t module;
    uint32_t rank; /* in the file */
};

struct vtune_process {
    uint32_t pid;
    uint32_t name;                       /* string */
    ARRAY(struct loaded_module) modules; /* by address */
};

/* Takes in a block's records. False if a list of modules is damaged or over the limit. */
bool vtune_describe(struct catalog *catalog, struct bytes records, struct vtune_machine *machine,
                    struct vtune_process *process);

/* The module that was last loaded at this address by then; NULL if there is none. */
const struct loaded_module *vtune_find_module(const struct vtune_process *process, uint64_t address,
                                              uint64_t ticks);

/* Nanoseconds, to the nearest; ABSENT without a rate, or if they do not fit. */
uint64_t vtune_nanoseconds(uint64_t ticks, uint64_t hertz);

#endif
