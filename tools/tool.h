/* What the parts of tbtool share. */
#ifndef TOOLS_TOOL_H
#define TOOLS_TOOL_H

#include <stdio.h>

#include <tbtrace/tbtrace.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Returns from the function unless the expression gives TBT_OK. */
#define TRY(expression)                   \
    do {                                  \
        tbt_status tried_ = (expression); \
        if (tried_ != TBT_OK)             \
            return tried_;                \
    } while (0)

/* The exit code of diff --fail-over, beside those that tbt_status has. */
enum {
    EXIT_GROWN = 6
};

/* Each option belongs to a group, and each command lists the groups that it takes. */
enum option_group {
    FOR_ALL = 1 << 0,
    FOR_SELECTING = 1 << 1,
    FOR_NAMING = 1 << 2,
    FOR_WRITING = 1 << 3,
    FOR_STRICT_WRITING = 1 << 4,
    FOR_JSON = 1 << 5,
    FOR_SALVAGE = 1 << 6,
    FOR_DOWNSAMPLE = 1 << 7,
    FOR_SPLIT = 1 << 8,
    FOR_TOP = 1 << 9,
    FOR_ONE_OUTPUT = 1 << 10,
    FOR_REDACT = 1 << 19,
    FOR_CALLS = 1 << 16,
    FOR_TIMELINE = 1 << 14,
    FOR_DIFF = 1 << 15,
};

/* An option that goes to the library as it is. */
struct setting {
    tbt_option option;
    const char *text; /* NULL for a number */
    uint64_t number;
};

/* The values of an option that may be repeated. */
struct texts {
    const char *items[256];
    size_t count;
};

/* A parsed command line. What was not given is 0 or NULL. */
struct request {
    const struct command *command;
    const char *const *inputs; /* at least one; "-" is standard input */
    size_t input_count;
    struct setting *settings;
    size_t setting_count;
    const char *output;
    const tbt_format *to;
    const char *report;
    bool overwrite;
    bool quiet;
    bool json;
    bool strict;
    bool help;
    double factor;
    double rate;
    bool has_fail_over;
    double fail_over; /* percent */
    uint64_t max_size;
    const char *viewer;
    uint64_t size;
    uint64_t duration;
    bool has_step;
    uint64_t step;
    bool coarse;
    tbt_grouping by;
    const char *sort;
    const char *callers;
    const char *callees;
    bool names;
    const char *key;
    struct texts matches;
    bool has_rows;
    uint64_t rows;
    /* While the command runs, this session knows the inputs, outputs and report of all its jobs, so
     * that no job overwrites another's file. */
    tbt_session *files;
};

struct command {
    const char *name;
    const char *purpose;  /* one line */
    const char *examples; /* indented lines */
    unsigned option_groups;
    /* Does the work and prints any error itself. The result is the exit code. */
    tbt_status (*run)(const struct request *request);
};

extern const struct command verify_command;
extern const struct command salvage_command;
extern const struct command downsample_command;
extern const struct command split_command;
extern const struct command merge_command;
extern const struct command convert_command;
extern const struct command redact_command;
extern const struct command diff_command;
extern const struct command info_command;
extern const struct command top_command;
extern const struct command timeline_command;

#endif
