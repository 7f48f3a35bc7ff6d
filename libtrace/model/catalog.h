/* The catalog holds what batches refer to by number: strings, modules, symbols, runs and events.
 *
 * A session has one, so batches from different inputs mix without translation. Numbers count from
 * 1, and 0 is "none", which reads as a zeroed entry. Pointers to entries last until the next
 * addition; strings never move. Running out of memory gives 0 and sets `failed`, which the pipeline
 * checks after each batch. Only the session's own thread may touch the catalog. */
#ifndef LIBTRACE_MODEL_CATALOG_H
#define LIBTRACE_MODEL_CATALOG_H

#include "libtrace/base/buffer.h"
#include "libtrace/base/string_table.h"

/* A binary, the kernel, or a region such as [vdso]. */
struct module {
    uint32_t path;     /* string */
    uint32_t build_id; /* string of raw bytes */
};

enum symbol_flag {
    SYMBOL_FOLDED = 1 << 0,           /* the linker gave several functions this one's code */
    SYMBOL_ONLY_SYSTEM_NAME = 1 << 1, /* the source has no other, so `name` repeats it */
    SYMBOL_FROM_DWARF = 1 << 2,       /* tbtool has looked up its file, its lines and `outer` */
    SYMBOL_HIDDEN = 1 << 3,           /* its runtime leaves it out of the stacks that it shows */
};

/* What an address resolves to. Inlined calls form a list through `outer`, innermost first. */
struct symbol {
    uint64_t start; /* the function's offset in its module, as frame_offset counts; or ABSENT */
    uint32_t name;  /* string */
    uint32_t file;  /* string */
    uint32_t line;
    uint32_t outer; /* symbol */

    /* Few formats give the rest. */
    uint32_t system_name; /* string: the name as the linker knows it */
    uint32_t start_line;  /* of the function */
    uint32_t column;
    uint32_t flags;
};

enum event_flag {
    EVENT_TRACE = 1 << 0,           /* each sample means something of its own: never thinned */
    EVENT_SNAPSHOTS = 1 << 1,       /* samples may carry registers and stack memory */
    EVENT_UNWOUND = 1 << 2,         /* call chains have replaced the snapshots */
    EVENT_OTHER_ADDRESSES = 1 << 3, /* source bytes hold addresses, such as branches */
    EVENT_NAME_GUESSED = 1 << 4,
    EVENT_AUXILIARY = 1 << 5,   /* its data is a hardware trace, in native records */
    EVENT_LATE_TOTALS = 1 << 6, /* the run ends in totals without a time, also of ended threads */
    EVENT_TIMELINE = 1 << 7,    /* its rows have other shapes than that of a sample */
    EVENT_SIGNED = 1 << 8,      /* its weights are in two's complement */
};

/* What the input's samples of an event weigh: see weighing.h. */
struct weighing {
    uint64_t each;   /* the first one's weight, before any thinning */
    uint64_t stated; /* the same, as an input that was thinned gives it; 0 if it does not */
    bool has_samples;
    bool is_uneven;
    bool is_of_input; /* or else a program hands the samples straight to a writer */
};

/* Events of different runs are the same event to the user when their names are equal. */
struct event {
    uint32_t run;
    uint32_t name; /* string */
    uint32_t unit; /* string: "nanoseconds", or none for a count */
    uint32_t flags;
    uint64_t period;        /* the Sample After Value as recorded; 0 if there is none */
    uint64_t frequency;     /* samples a second, where the recorder varied the period */
    uint64_t register_mask; /* which registers a snapshot holds, in Linux perf's numbering */
    double earlier_factor;  /* by how much the input had been thinned; 0 if not */
    double factor;          /* by how much this session thins it; 0 if not */
    uint32_t source;        /* string: the source format's own description */
    uint32_t decimals;      /* its weights count in units of 10 to the minus this */
    struct weighing weighing;
};

enum {
    MOST_DECIMALS = 18
};

/* Keys of the run's properties that all formats share. Numbers are decimal text. A format keeps
 * what only it understands under keys that start with its name and a dot. */
#define PROPERTY_HOST "host"
#define PROPERTY_OS_RELEASE "os_release"
#define PROPERTY_ARCHITECTURE "architecture" /* as uname spells it */
#define PROPERTY_CPU "cpu"
#define PROPERTY_CPU_COUNT "cpu_count"
#define PROPERTY_CPU_HZ "cpu_hz"
#define PROPERTY_COMMAND "command"
#define PROPERTY_RECORDER "recorder"
#define PROPERTY_CLOCK "clock"
#define PROPERTY_WALL_START "wall_start_ns" /* since 1970 */
#define PROPERTY_WALL_END "wall_end_ns"
#define PROPERTY_WALL_OFFSET "wall_offset_ns" /* added to a sample's time, modulo 2^64 */
#define PROPERTY_TIME_BIAS "time_bias_ns"     /* was added to all times, as some were negative */
#define PROPERTY_DURATION "duration_ns"       /* where there is no wall clock to give it */
#define PROPERTY_RECORDED_BY "recorded_by_ns" /* a newer binary is not the recorded one */
#define PROPERTY_LOST_ORIGIN "lost_origin"    /* a conversion has dropped where it was recorded */
#define PROPERTY_SAMPLED_EACH "sampled_each_ns." /* and an event whose samples are mere counts */

struct property {
    uint32_t key;   /* string */
    uint32_t value; /* string, of any bytes */
};

/* One recording, as one input describes it. Parts of a recording are runs with equal ids. */
struct run {
    uint64_t id;           /* a hash of the recording's start, never a random number */
    uint32_t format;       /* string: whose source bytes its events, samples and records carry */
    enum byte_order order; /* of source bytes and snapshots */
    ARRAY(uint32_t) events;
    ARRAY(struct property) properties;

    /* What no output keeps. */
    uint32_t input_name; /* string */
    uint64_t input_date; /* when its file was last written, in ns since 1970; 0 if unknown */
    struct run_stretch {
        uint64_t recorder; /* equal for the files that one recorder wrote in turn; 0 if unknown */
        uint64_t first_time;
        uint64_t last_time;
    } stretch;
};

struct catalog {
    struct strings strings;
    ARRAY(struct module) modules;
    ARRAY(struct symbol) symbols;
    ARRAY(struct event) events;
    ARRAY(struct run) runs;
    struct table module_table;
    struct table symbol_table;
    bool failed;
};

/* False when out of memory; release the catalog either way. */
bool catalog_init(struct catalog *catalog);
void catalog_release(struct catalog *catalog);

/* Equal values get equal numbers. */
uint32_t catalog_intern(struct catalog *catalog, struct bytes bytes);
uint32_t catalog_intern_text(struct catalog *catalog, const char *text);
uint32_t catalog_intern_module(struct catalog *catalog, struct module module);
uint32_t catalog_intern_symbol(struct catalog *catalog, struct symbol symbol);

/* A copy that lives as long as the catalog; "" when out of memory. */
const char *catalog_keep(struct catalog *catalog, struct bytes bytes);
const char *catalog_keep_text(struct catalog *catalog, const char *text);

/* A reader announces each run with a RECORD_RUN before its first use, and after each change. */
uint32_t catalog_add_run(struct catalog *catalog, const char *format);
uint32_t catalog_add_event(struct catalog *catalog, struct event event);

static inline struct bytes catalog_bytes(const struct catalog *catalog, uint32_t string)
{
    return strings_bytes(&catalog->strings, string);
}

static inline const char *catalog_text(const struct catalog *catalog, uint32_t string)
{
    return strings_text(&catalog->strings, string);
}

static inline const struct module *catalog_module(const struct catalog *catalog, uint32_t module)
{
    return &catalog->modules.items[module];
}

static inline const struct symbol *catalog_symbol(const struct catalog *catalog, uint32_t symbol)
{
    return &catalog->symbols.items[symbol];
}

static inline struct event *catalog_event(const struct catalog *catalog, uint32_t event)
{
    return &catalog->events.items[event];
}

static inline struct run *catalog_run(const struct catalog *catalog, uint32_t run)
{
    return &catalog->runs.items[run];
}

static inline bool run_is_of(const struct catalog *catalog, uint32_t run, const char *format)
{
    return bytes_equal(catalog_bytes(catalog, catalog_run(catalog, run)->format),
                       bytes_of_text(format));
}

/* An empty value is the same as none. A number that is absent or malformed reads as 0. */
void run_set(struct catalog *catalog, uint32_t run, const char *key, struct bytes value);
void run_set_number(struct catalog *catalog, uint32_t run, const char *key, uint64_t value);
struct bytes run_bytes(const struct catalog *catalog, uint32_t run, const char *key);
const char *run_text(const struct catalog *catalog, uint32_t run, const char *key);
uint64_t run_number(const struct catalog *catalog, uint32_t run, const char *key);

/* PROPERTY_RECORDED_BY, or else the date of the run's input. */
uint64_t run_recorded_by(const struct catalog *catalog, uint32_t run);

/* Takes the factor that an input states, unless it is not one. */
void event_set_earlier_factor(struct event *event, double factor);

/* All the thinning that the event has had; 1 if none. */
double event_factor(const struct event *event);

/* The Sample After Value after thinning; 0 if there is none. */
uint64_t event_period(const struct event *event);

#endif
