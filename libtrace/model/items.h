/* The items of a run: samples with their stacks, and the records that stand among them.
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
    FRAME_ADDRESS, /* `address` is one */
    FRAME_OFFSET,  /* `address` is an offset in the mapping's module */
    FRAME_NAME,    /* there is only a symbol, and perhaps a module */
};

enum frame_mode {
    MODE_UNKNOWN,
    MODE_KERNEL,
    MODE_USER,
    MODE_HYPERVISOR,
    MODE_GUEST_KERNEL,
    MODE_GUEST_USER,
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

/* What a further member of a counter group counted since the previous sample. */
struct counter {
    uint64_t weight;
    uint32_t event;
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
    /* Bytes in the run's order, laid out as Linux does: a u64 ABI; unless that is 0, a u64 for each
     * bit of the event's register mask; a u64 size; unless that is 0, so many bytes from the stack
     * pointer up, and a u64 that says how many of them are valid. */
    struct span snapshot;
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
    LOSS_CORRUPT,    /* bytes that do not decode */
    LOSS_ZEROED,     /* the same, where they are zeros */
    LOSS_MISSING,    /* bytes that should be there and are not */
    LOSS_TRUNCATED,  /* the end is cut off */
    LOSS_UNFINISHED, /* the writer never closed the file */
    LOSS_HEADER,     /* metadata, and no samples */
    LOSS_STRAY,      /* bytes that do not belong */
    LOSS_DUPLICATE,
    LOSS_REORDERED,
    LOSS_FOREIGN,     /* parts of another file */
    LOSS_IMPLAUSIBLE, /* a well-formed item with impossible values */
    LOSS_OVERRUN,     /* the recorder's own */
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
    RECORD_RUN,       /* the run begins, or its description in the catalog has changed */
    RECORD_NATIVE,    /* only source bytes */
    RECORD_WATERMARK, /* nothing of this run that follows is earlier than `time` */
    RECORD_LOSS,
    RECORD_MAPPING,
    RECORD_NAME, /* of a thread */
    RECORD_EXEC,
    RECORD_FORK,
    RECORD_EXIT,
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
    return record->kind >= RECORD_MAPPING;
}

#endif
