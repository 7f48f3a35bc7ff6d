/* The records in a block: a word of flags, and the fields that it announces. */
#ifndef FORMATS_VTUNE_TRACE_RECORDS_H
#define FORMATS_VTUNE_TRACE_RECORDS_H

#include "libtrace/base/cursor.h"

enum vtune_payload {
    PAYLOAD_PROCESS_NAME = 0,
    PAYLOAD_MODULES_32 = 3,
    PAYLOAD_MODULES_64 = 4,
    PAYLOAD_INTERVAL = 17,
    PAYLOAD_CLOCK = 18,
    PAYLOAD_SYSTEM = 45,
    PAYLOAD_NONE = 0x10000,
};

struct vtune_record {
    uint64_t ticks;
    uint64_t cpu_time; /* of the thread so far */
    uint64_t address;
    uint64_t wall_time; /* in 100 ns, at `ticks`; 0 in all records but one */
    uint32_t tid;
    bool is_sample; /* also those without an address */
    enum vtune_payload type;
    struct bytes payload;
};

/* False at the end, and where the record is not whole or its layout is unknown. A payload
 * that is cut off is then given as far as it goes. */
bool vtune_record_decode(struct cursor *cursor, struct vtune_record *record);

struct records_check {
    size_t length;      /* of the records that decode */
    bool is_consistent; /* their samples are of one thread, whose CPU time never falls */
};

struct records_check vtune_check_records(struct bytes records);

#endif
