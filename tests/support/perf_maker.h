/* Makes perf.data files record by record, with none of the library's own code for the format. */
#ifndef TESTS_SUPPORT_PERF_MAKER_H
#define TESTS_SUPPORT_PERF_MAKER_H

#include "formats/perf/structure/abi.h"
#include "tests/support/harness.h"

#define USUAL_FIELDS (SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_PERIOD | SAMPLE_CALLCHAIN)
#define KERNEL_TEXT 0xffffffff81000000U

enum {
    MAKER_PERIOD = 250000,
    MAKER_FIRST_ID = 700, /* each event has one */
    IN_KERNEL = 1,
    IN_USER = 2,
};

/* Set what differs from one little-endian cpu-clock event with USUAL_FIELDS, then call maker_start.
 */
struct perf_maker {
    enum byte_order order;
    uint64_t fields;
    uint64_t read_format;
    uint64_t branch_type;
    uint32_t attr_size;
    uint32_t event_count;
    uint64_t first_id;
    uint64_t frequency;    /* asked for in place of MAKER_PERIOD */
    uint64_t flags;        /* further ones of the attr, in a little-endian file */
    unsigned last_feature; /* one more in file mode, from 128 to 191 */
    struct bytes last_feature_content;
    bool is_off_cpu; /* the first event */
    bool is_pipe;
    struct buffer data;
    uint64_t time; /* of the next record */
    uint64_t counter;
};

struct made_sample {
    uint32_t event;
    uint32_t pid;
    uint16_t misc; /* 0: in user mode */
    uint64_t ip;
    uint64_t period;       /* 0: MAKER_PERIOD */
    const uint64_t *chain; /* NULL: the ip, and one caller */
    size_t chain_length;
};

void maker_start(struct perf_maker *maker);
void maker_sample(struct perf_maker *maker, struct made_sample sample);
void maker_map(struct perf_maker *maker, uint32_t pid, uint64_t start, uint64_t length,
               const char *path);
void maker_name(struct perf_maker *maker, uint32_t pid, uint32_t tid, const char *name,
                bool by_exec);
void maker_task(struct perf_maker *maker, enum record_type type, uint32_t pid, uint32_t tid,
                uint32_t parent);

/* A record with just this body, and a trailer if it is the kernel's. */
void maker_record(struct perf_maker *maker, uint32_t type, struct bytes body);

/* A program and the kernel, busy for so many samples, with a round now and then. */
void maker_busy_run(struct perf_maker *maker, size_t samples, struct random *random);

/* The whole file, with features. It releases the maker. */
struct buffer maker_finish(struct perf_maker *maker);

/* The records of a file-mode perf.data. */
struct bytes data_section_of(struct bytes file, enum byte_order order);

#endif
