/* The numbers that Linux and perf have fixed for perf.data. They are spelt out here because the
 * format is newer than the kernel headers of many machines that have to read it. */
#ifndef FORMATS_PERF_STRUCTURE_ABI_H
#define FORMATS_PERF_STRUCTURE_ABI_H

#include <stdint.h>

#define PERF_MAGIC 0x32454c4946524550U     /* "PERFILE2" in the file's byte order */
#define PERF_OLD_MAGIC 0x454c494646524550U /* "PERFFILE" */

enum {
    PIPE_HEADER_SIZE = 16,
    OLD_FILE_HEADER_SIZE = 72,
    FILE_HEADER_SIZE = 104,
    SECTION_SIZE = 16,
    RECORD_HEADER_SIZE = 8,
    LARGEST_RECORD = 65535,
    LONGEST_BUILD_ID = 20,
    LATE_ID_SIZE = 16, /* an entry of TYPE_SIMPLEPERF_EVENT_IDS */
    WORD = 8,
};

enum record_type {
    TYPE_MMAP = 1,
    TYPE_LOST = 2,
    TYPE_COMM = 3,
    TYPE_EXIT = 4,
    TYPE_THROTTLE = 5,
    TYPE_UNTHROTTLE = 6,
    TYPE_FORK = 7,
    TYPE_READ = 8,
    TYPE_SAMPLE = 9,
    TYPE_MMAP2 = 10,
    TYPE_AUX = 11,
    TYPE_ITRACE_START = 12,
    TYPE_LOST_SAMPLES = 13,
    TYPE_SWITCH_CPU_WIDE = 15,
    TYPE_NAMESPACES = 16,
    TYPE_KSYMBOL = 17,
    TYPE_BPF_EVENT = 18,
    TYPE_CGROUP = 19,
    TYPE_TEXT_POKE = 20,
    TYPE_CALLCHAIN_DEFERRED = 22, /* the first of the kernel's that perf 6.1 refuses */
    TYPE_ATTR = 64,               /* the first that perf itself makes, without a trailer */
    TYPE_EVENT_TYPE = 65,
    TYPE_TRACING_DATA = 66,
    TYPE_BUILD_ID = 67,
    TYPE_FINISHED_ROUND = 68,
    TYPE_ID_INDEX = 69,
    TYPE_AUXTRACE_INFO = 70,
    TYPE_AUXTRACE = 71,
    TYPE_AUXTRACE_ERROR = 72,
    TYPE_THREAD_MAP = 73,
    TYPE_CPU_MAP = 74,
    TYPE_STAT_CONFIG = 75,
    TYPE_STAT = 76,
    TYPE_STAT_ROUND = 77,
    TYPE_EVENT_UPDATE = 78,
    TYPE_TIME_CONV = 79,
    TYPE_FEATURE = 80,
    TYPE_COMPRESSED = 81,
    TYPE_FINISHED_INIT = 82,
    TYPE_COMPRESSED2 = 83, /* the first of perf's own that perf 6.1 refuses */
    TYPE_LAST_KNOWN = 86,
    TYPE_SIMPLEPERF = 32768,
    TYPE_SIMPLEPERF_EVENT_IDS = 32774,
};

enum record_misc {
    MISC_MODE_MASK = 7, /* its values are those of enum frame_mode */
    MISC_MMAP_DATA = 1 << 13,
    MISC_COMM_EXEC = 1 << 13,
    MISC_FORK_EXEC = 1 << 13,
    MISC_MMAP_BUILD_ID = 1 << 14,
    MISC_BUILD_ID_SIZE = 1 << 15,
    MISC_LOST_BY_FILTER = 1 << 15,
};

enum sample_field {
    SAMPLE_IP = 1 << 0,
    SAMPLE_TID = 1 << 1,
    SAMPLE_TIME = 1 << 2,
    SAMPLE_ADDR = 1 << 3,
    SAMPLE_READ = 1 << 4,
    SAMPLE_CALLCHAIN = 1 << 5,
    SAMPLE_ID = 1 << 6,
    SAMPLE_CPU = 1 << 7,
    SAMPLE_PERIOD = 1 << 8,
    SAMPLE_STREAM_ID = 1 << 9,
    SAMPLE_RAW = 1 << 10,
    SAMPLE_BRANCH_STACK = 1 << 11,
    SAMPLE_REGS_USER = 1 << 12,
    SAMPLE_STACK_USER = 1 << 13,
    SAMPLE_WEIGHT = 1 << 14,
    SAMPLE_DATA_SRC = 1 << 15,
    SAMPLE_IDENTIFIER = 1 << 16,
    SAMPLE_TRANSACTION = 1 << 17,
    SAMPLE_REGS_INTR = 1 << 18,
    SAMPLE_PHYS_ADDR = 1 << 19,
    SAMPLE_AUX = 1 << 20,
    SAMPLE_CGROUP = 1 << 21,
    SAMPLE_DATA_PAGE_SIZE = 1 << 22,
    SAMPLE_CODE_PAGE_SIZE = 1 << 23,
    SAMPLE_WEIGHT_STRUCT = 1 << 24,
    SAMPLE_KNOWN = (1 << 25) - 1,

    SAMPLE_SNAPSHOT = SAMPLE_REGS_USER | SAMPLE_STACK_USER,
    SAMPLE_TRAILER =
        SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU | SAMPLE_IDENTIFIER,
};

enum read_field {
    READ_TIME_ENABLED = 1 << 0,
    READ_TIME_RUNNING = 1 << 1,
    READ_ID = 1 << 2,
    READ_GROUP = 1 << 3,
    READ_LOST = 1 << 4,
};

enum branch_field {
    BRANCH_CALL_STACK = 1 << 11,
    BRANCH_HARDWARE_INDEX = 1 << 17,
    BRANCH_COUNTERS = 1 << 19,
    BRANCH_ENTRY_SIZE = 24,
};

/* Call chain entries from this one up say whose addresses follow. */
#define CONTEXT_FIRST ((uint64_t)-4095)
#define CONTEXT_HYPERVISOR ((uint64_t)-32)
#define CONTEXT_KERNEL ((uint64_t)-128)
#define CONTEXT_USER ((uint64_t)-512)
#define CONTEXT_USER_DEFERRED ((uint64_t)-640) /* a cookie follows, not an address */
#define CONTEXT_GUEST_KERNEL ((uint64_t)-2176)
#define CONTEXT_GUEST_USER ((uint64_t)-2560)

enum event_type {
    EVENT_TYPE_HARDWARE = 0,
    EVENT_TYPE_SOFTWARE = 1,
    EVENT_TYPE_TRACEPOINT = 2,
    EVENT_TYPE_CACHE = 3,
    EVENT_TYPE_RAW = 4,
    EVENT_TYPE_BREAKPOINT = 5,
};

enum software_event {
    SOFTWARE_CPU_CLOCK = 0,
    SOFTWARE_TASK_CLOCK = 1,
    SOFTWARE_BPF_OUTPUT = 10,
};

/* Bit-fields of the attr, numbered as on a little-endian machine. */
enum attr_flag {
    ATTR_INHERIT = 1 << 1,
    ATTR_EXCLUDE_USER = 1 << 4,
    ATTR_EXCLUDE_KERNEL = 1 << 5,
    ATTR_MMAP = 1 << 8,
    ATTR_COMM = 1 << 9,
    ATTR_FREQUENCY = 1 << 10,
    ATTR_SAMPLE_ID_ALL = 1 << 18,
    ATTR_EXCLUDE_USER_CHAIN = 1 << 22,
    ATTR_WRITE_BACKWARD = 1 << 27,
    ATTR_COMPATIBLE_FLAG_COUNT = 38, /* those that perf 6.1 knows */
};

#define ATTR_DEFER_CHAIN (UINT64_C(1) << 38)

/* perf dates the off-CPU totals that end a recording from here on, only so that they sort last. */
#define OFF_CPU_TIME (UINT64_MAX << 32)

/* What perf calls a process's anonymous code, and where a JIT lists its names. */
#define JIT_PATH_PREFIX "/tmp/perf-"
#define JIT_PATH_SUFFIX ".map"
/* Code that the kernel made, such as a BPF program; its name follows. */
#define KSYMBOL_PREFIX "[ksymbol]"

enum feature {
    FEATURE_TRACING_DATA = 1,
    FEATURE_BUILD_ID = 2,
    FEATURE_HOST = 3,
    FEATURE_OS_RELEASE = 4,
    FEATURE_VERSION = 5,
    FEATURE_ARCHITECTURE = 6,
    FEATURE_CPU_COUNT = 7,
    FEATURE_CPU = 8,
    FEATURE_CPU_ID = 9,
    FEATURE_MEMORY = 10,
    FEATURE_COMMAND = 11,
    FEATURE_EVENTS = 12,
    FEATURE_CPU_TOPOLOGY = 13,
    FEATURE_NUMA_TOPOLOGY = 14,
    FEATURE_BRANCH_STACK = 15,
    FEATURE_PMU_NAMES = 16,
    FEATURE_GROUPS = 17,
    FEATURE_AUXTRACE_INDEX = 18,
    FEATURE_STAT = 19,
    FEATURE_CACHES = 20,
    FEATURE_SAMPLE_TIME = 21,
    FEATURE_MEMORY_TOPOLOGY = 22,
    FEATURE_CLOCK = 23,
    FEATURE_DIRECTORY = 24,
    FEATURE_BPF_PROGRAMS = 25,
    FEATURE_BPF_TYPES = 26,
    FEATURE_COMPRESSED = 27,
    FEATURE_CPU_CAPABILITIES = 28,
    FEATURE_CLOCK_DATA = 29,
    FEATURE_HYBRID_TOPOLOGY = 30,
    FEATURE_PMU_CAPABILITIES = 31,
    FEATURE_CPU_DOMAINS = 32,
    FEATURE_FIRST_REFUSED = 32, /* by perf 6.1, in a pipe */
    FEATURE_SIMPLEPERF_FILES = 128,
    FEATURE_SIMPLEPERF_META = 129,
    FEATURE_SIMPLEPERF_FILES2 = 132,
    FEATURE_TBTOOL = 251, /* ours: see identity.h, and notes.h for the next two */
    FEATURE_TBTOOL_LOSSES = 252,
    FEATURE_TBTOOL_RECORDED_BY = 253,
    FEATURE_COUNT = 256,
};

#endif
