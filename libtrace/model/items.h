/* The items of a run: rows with their stacks, and the records that stand among them. A row is a
 * sample, or an event of a timeline. A .tb stores the enums' values, so those never change.
 * Nothing here holds a pointer, so a batch can be spooled or handed to a thread as it is. */
#ifndef LIBTRACE_MODEL_ITEMS_H
#define LIBTRACE_MODEL_ITEMS_H

#include <stdbool.h>
#include <stdint.h>

#define ABSENT UINT64_MAX    /* a time, offset or amount that the source does not give */
#define ABSENT_ID UINT32_MAX /* likewise a pid, tid or CPU */

/* A stretch of one of the batch's arrays. */
struct span {
    uint32_t offset;
    uint32_t length;
};

enum mapping_flag {
    MAPPING_KERNEL = 1 << 0, /* shared by all processes of the run */
    MAPPING_DATA = 1 << 1,   /* not executable */
};

/* Where part of a module lay in a process. With a length of 0, only the module is known.
 * The kernel's own mapping has the path [kernel.kallsyms] followed by a symbol's name, and that
 * symbol's address as its offset. */
struct mapping {
    uint64_t start;
    uint64_t length;
    uint64_t offset; /* in the module, of `start` */
    uint64_t since;  /* when it was made; 0 if before the run or unknown */
    uint32_t module;
    uint32_t run;
    uint32_t pid;
    uint32_t flags;
};

enum frame_form {
    FRAME_ADDRESS = 0, /* `address` is one */
    FRAME_OFFSET = 1,  /* `address` is an offset in the mapping's module */
    FRAME_NAME = 2,    /* there is only a symbol, and perhaps a module */
    FRAME_FORM_COUNT,
};

enum frame_mode {
    MODE_UNKNOWN = 0,
    MODE_KERNEL = 1,
    MODE_USER = 2,
    MODE_HYPERVISOR = 3,
    MODE_GUEST_KERNEL = 4,
    MODE_GUEST_USER = 5,
    MODE_COUNT,
};

struct frame {
    uint64_t address;
    uint32_t mapping; /* in the batch */
    uint32_t symbol;  /* in the catalog */
    uint8_t form;
    uint8_t mode;
};

/* Stacks form a tree. A stack is its innermost node, and callers have lower numbers. */
struct stack_node {
    uint32_t caller; /* node */
    uint32_t frame;
};

/* A further value of a row: what another member of a counter group counted since the previous
 * sample, or another of pprof's sample types. The event says if it is signed or scaled. */
struct counter {
    uint64_t weight;
    uint32_t event;
};

/* A key with text, or with a number. */
struct label {
    int64_t number;
    uint32_t key;  /* string */
    uint32_t text; /* string; 0 for a number */
    uint32_t unit; /* string, of the number */
};

/* What a row is. All but a sample belong to a timeline, and have their name as their stack. */
enum row_shape {
    SHAPE_SAMPLE = 0,
    SHAPE_SPAN = 1,  /* on its thread; its weight is its length */
    SHAPE_BEGIN = 2, /* of a span on its thread */
    SHAPE_END = 3,   /* of the innermost one that has begun there */
    SHAPE_INSTANT = 4,
    SHAPE_COUNTER = 5, /* a value, which holds until the next row of its chain */
    SHAPE_ASYNC_BEGIN = 6,
    SHAPE_ASYNC_STEP = 7,
    SHAPE_ASYNC_END = 8,
    SHAPE_FLOW_START = 9,
    SHAPE_FLOW_STEP = 10,
    SHAPE_FLOW_END = 11,
    SHAPE_STATE = 12, /* a fact, such as a thread's name, which holds likewise; may have no time */
    SHAPE_COUNT,
};

/* What tbtool has done to a row of a timeline. With the first three, its detail has its true times.
 */
enum row_mark {
    MARK_CUT_START = 1 << 0, /* it began in an earlier part, and is restated here */
    MARK_CUT_END = 1 << 1,   /* it goes on in a later part, and this end is supplied */
    MARK_WIDENED = 1 << 2,   /* thinning has made it stand for shorter spans around it */
    MARK_GLOBAL_ID = 1 << 3, /* its id means the same in all processes */
    /* It stands on a track, where an end closes the innermost begin whatever their names, and rows
     * of one time keep their order. */
    MARK_ON_TRACK = 1 << 4,
    MARK_ENDLESS = 1 << 5, /* a begin on a track that never ends: see stages/timeline/endless.h */
    /* A span on a further track of its thread. Its tid is made up, so that ends find their begins,
     * and its detail's id is the thread's. */
    MARK_FURTHER_TRACK = 1 << 6,
    /* It is there only because it overlaps others, and shares the thread's time with them. */
    MARK_SPILLED = 1 << 7,
    MARK_TRUE_TIMES = MARK_CUT_START | MARK_CUT_END | MARK_WIDENED,
};

/* What most rows do without. */
struct row_detail {
    uint64_t id;  /* which tells chains of one name apart: see row_chain in timeline.h */
    double value; /* of a counter */
    uint64_t true_start;
    uint64_t true_end;
    struct span labels;
    /* Bytes in the run's order, laid out as Linux does: a u64 ABI; unless that is 0, a u64 for each
     * bit of the event's register mask; a u64 size; unless that is 0, so many bytes from the stack
     * pointer up, and a u64 that says how many of them are valid. */
    struct span snapshot;
};

/* These keep a sample within 80 bytes. Compilers clear a larger one with an instruction that is
 * slow to start, which readers would feel. Lives wrap around, and `absorbed` stops at its most. */
enum {
    ABSORBED_BITS = 20,
    MOST_ABSORBED = (1 << ABSORBED_BITS) - 1,
    LIFE_BITS = 6,
    LIFE_MASK = (1 << LIFE_BITS) - 1,
};

struct sample {
    uint64_t time;   /* nanoseconds */
    uint64_t weight; /* events that the row stands for: all `count` samples together */
    uint64_t count;  /* identical samples in the row: 1, except from a histogram */
    uint32_t event;  /* which also tells the run */
    uint32_t pid;
    uint32_t tid;
    uint32_t cpu;
    uint32_t stack;                    /* node */
    uint32_t thread_name;              /* string, as of the sample's time */
    uint32_t process_name;             /* string */
    uint32_t absorbed : ABSORBED_BITS; /* further samples that this session's thinning put here */
    uint32_t process_life : LIFE_BITS; /* how many processes of the run had this pid before */
    uint32_t thread_life : LIFE_BITS;  /* likewise threads, and the tid */
    struct span counters;
    struct span source; /* bytes that only the source format understands */
    uint32_t detail;    /* its own entry of the batch's details; 0 if it has none */
    uint16_t shape;
    uint16_t marks;
};

#define BLANK_SAMPLE  \
    ((struct sample){ \
        .time = ABSENT, .count = 1, .pid = ABSENT_ID, .tid = ABSENT_ID, .cpu = ABSENT_ID})

enum loss_origin {
    LOSS_FOUND,    /* now: the input is damaged */
    LOSS_EARLIER,  /* by an earlier salvage */
    LOSS_RECORDER, /* the recorder or the kernel could not keep up */
};

enum loss_kind {
    LOSS_CORRUPT = 0,    /* bytes that do not decode */
    LOSS_ZEROED = 1,     /* the same, where they are zeros */
    LOSS_MISSING = 2,    /* bytes that should be there and are not */
    LOSS_TRUNCATED = 3,  /* the end is cut off */
    LOSS_UNFINISHED = 4, /* the writer never closed the file */
    LOSS_HEADER = 5,     /* metadata, and no samples */
    LOSS_STRAY = 6,      /* bytes that do not belong */
    LOSS_DUPLICATE = 7,
    LOSS_REORDERED = 8,
    LOSS_FOREIGN = 9,      /* parts of another file */
    LOSS_IMPLAUSIBLE = 10, /* a well-formed item with impossible values */
    LOSS_OVERRUN = 11,     /* the recorder's own */
    LOSS_KIND_COUNT,
};

/* The record's time and `end_time` bound the gap. */
struct loss {
    uint64_t offset;
    uint64_t length;
    uint64_t samples; /* ABSENT if unknown */
    uint64_t end_time;
    uint32_t file;   /* string; filled in for a reader that leaves it 0 */
    uint32_t detail; /* string: the cause, as a clause without a full stop */
    uint8_t origin;
    uint8_t kind;
    bool estimated;
    bool repaired; /* nothing at all was lost */
};

struct task_change {
    uint32_t pid;
    uint32_t tid;
    uint32_t parent_pid; /* RECORD_FORK */
    uint32_t parent_tid;
    uint32_t name; /* string; RECORD_NAME and RECORD_EXEC */
};

enum record_kind {
    RECORD_RUN = 0,       /* the run begins, or its description in the catalog has changed */
    RECORD_NATIVE = 1,    /* only source bytes */
    RECORD_WATERMARK = 2, /* nothing of this run that follows is earlier than `time` */
    RECORD_LOSS = 3,
    RECORD_MAPPING = 4,
    RECORD_NAME = 5, /* of a thread */
    RECORD_EXEC = 6,
    RECORD_FORK = 7,
    RECORD_EXIT = 8,
    RECORD_KIND_COUNT,
};

/* Any item that is not a sample. */
struct record {
    uint64_t time;
    uint32_t position; /* how many of the batch's samples come before it */
    uint32_t run;      /* may be 0 for a loss */
    enum record_kind kind;
    struct span source;
    union {
        struct mapping mapping;
        struct task_change task;
        struct loss loss;
    };
};

/* Whether the record changes what later samples resolve to. */
static inline bool record_is_context(const struct record *record)
{
    enum record_kind kind = record->kind;
    return kind == RECORD_MAPPING || kind == RECORD_NAME || kind == RECORD_EXEC ||
           kind == RECORD_FORK || kind == RECORD_EXIT;
}

#endif
