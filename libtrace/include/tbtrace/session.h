/* A session holds one job's options, its first error and its summary. Use one for each job. */
#ifndef TBTRACE_SESSION_H
#define TBTRACE_SESSION_H

#include <stdint.h>

#include <tbtrace/report.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A session keeps its first failure, so a program may check only the last of a row of calls. One
 * that defines TBT_CHECK_STATUS before it includes this header is warned of every status that it
 * drops. */
#if defined(TBT_CHECK_STATUS) && defined(__GNUC__)
#define TBT_MUST_CHECK __attribute__((warn_unused_result))
#else
#define TBT_MUST_CHECK
#endif

/* The first five values are also tbtool's exit codes. */
typedef enum tbt_status {
    TBT_OK = 0,
    TBT_DAMAGED = 1,     /* the input is damaged, and TBT_OPTION_SALVAGE is off */
    TBT_BAD_REQUEST = 2, /* the options or arguments cannot be honoured */
    TBT_UNUSABLE = 3,    /* unknown or too new a format, over a limit, or nothing recoverable */
    TBT_SYSTEM = 4,      /* cannot open, read, write or allocate */
    TBT_INTERRUPTED = 5  /* tbt_session_interrupt was called */
} tbt_status;

/* Options are numbers unless marked as text, and are 0 or unset by default. */
typedef enum tbt_option {
    /* Reading. */
    TBT_OPTION_SALVAGE = 0,  /* 1: go on past damage, which the summary lists */
    TBT_OPTION_FROM = 1,     /* text: the input's format, in place of detection */
    TBT_OPTION_LIKE = 2,     /* text: a sound file, to stand in for a destroyed header */
    TBT_OPTION_METADATA = 3, /* text: a file that supplies the run's metadata */
    TBT_OPTION_THREADS = 4,  /* 0: one for each processor */
    /* Naming. */
    TBT_OPTION_NO_SYMBOLS = 10, /* 1: open no binary */
    TBT_OPTION_SYMFS = 11,      /* text: the directory under which binaries are looked up */
    TBT_OPTION_KALLSYMS = 12,   /* text: the recorded kernel's symbol list */
    TBT_OPTION_UNWIND = 13,     /* 1: replace stack memory with call chains in every format */
    TBT_OPTION_INLINE = 14,     /* 1: look up inlined calls, files and lines with the names */
    /* Selection. Each call adds to the list of events, pids, tids, CPUs or labels. */
    TBT_OPTION_START = 20, /* nanoseconds from the first sample, inclusive */
    TBT_OPTION_END = 21,   /* exclusive */
    TBT_OPTION_EVENT = 22, /* text */
    TBT_OPTION_PID = 23,
    TBT_OPTION_TID = 24,
    TBT_OPTION_CPU = 25,
    TBT_OPTION_LABEL = 26,        /* text: KEY=VALUE; a row needs one of the values of each key */
    TBT_OPTION_MIN_DURATION = 27, /* nanoseconds: a timeline loses its shorter spans */
    TBT_OPTION_COMM = 70,         /* text: the name of a thread or process; may be repeated */
    TBT_OPTION_FOCUS = 71,  /* text: a stack needs a function that matches one such expression */
    TBT_OPTION_IGNORE = 72, /* text: and none that matches one of these */
    TBT_OPTION_LAST = 90,   /* nanoseconds before the end of the run */
    TBT_OPTION_SINCE = 91,  /* text: 14:05 or 2026-03-01T14:05:00Z, inclusive */
    TBT_OPTION_UNTIL = 92,  /* text: the same, exclusive */
    /* Splitting. Any of these makes the directory a ring, which TBT_OPTION_OVERWRITE spares. */
    TBT_OPTION_APPEND = 93,    /* 1: go on after the parts that are there */
    TBT_OPTION_KEEP_SIZE = 94, /* bytes: delete the oldest parts while all take more */
    TBT_OPTION_KEEP_TIME = 95, /* nanoseconds: delete parts that end so long before the newest */
    /* Downsampling. */
    TBT_OPTION_SEED = 30,
    /* Writing. */
    TBT_OPTION_OVERWRITE = 40, /* 1: replace an existing output */
    TBT_OPTION_COMPAT = 41,    /* 1: leave out what older viewers refuse */
    TBT_OPTION_CODEC = 42,     /* text: "zstd" (the default) or "zlib" */
    TBT_OPTION_VALUES = 43,    /* text: "samples" or "weight", where a format holds only one */
    TBT_OPTION_TITLE = 73,     /* text: the heading of an SVG */
    TBT_OPTION_COLUMNS = 44    /* text: further columns of a CSV, separated by commas */
} tbt_option;

typedef enum tbt_severity {
    TBT_NOTE = 0,
    TBT_WARNING = 1
} tbt_severity;

typedef struct tbt_session tbt_session;

/* `message` may quote names from the input, so it can hold any byte. */
typedef void tbt_message_handler(void *context, tbt_severity severity, const char *message);

/* Counts are in bytes of input. `total` is 0 where it is unknown. */
typedef void tbt_progress_handler(void *context, uint64_t done, uint64_t total);

/* The library's release, such as "1.0.0". */
const char *tbt_version(void);

/* Returns NULL when out of memory. */
tbt_session *tbt_session_new(void);
void tbt_session_free(tbt_session *session);

/* Set options before opening a reader or writer. Text is copied. */
TBT_MUST_CHECK tbt_status tbt_session_set_number(tbt_session *session, tbt_option option,
                                                 uint64_t value);
TBT_MUST_CHECK tbt_status tbt_session_set_text(tbt_session *session, tbt_option option,
                                               const char *value);

/* No output ever replaces a file that its session has opened. This extends that to a file, or to
 * all that is in a directory, which is read later or by another session. "-" is standard input. */
TBT_MUST_CHECK tbt_status tbt_session_protect(tbt_session *session, const char *path);

/* For jobs that make up one command: `session` then spares what `owner` protects, its report, and
 * the outputs of the other sessions that share its files. Call this first. `owner` must outlive
 * `session`, and only one of those that share may be at work at a time. */
void tbt_session_share_files(tbt_session *session, tbt_session *owner);

/* Fails now if an output at `path` would later be refused for being an input or the report. */
TBT_MUST_CHECK tbt_status tbt_session_check_output(tbt_session *session, const char *path);

/* The first names a file for summaries, which must be absent, empty or an earlier such file, and no
 * input; "-" is standard output. The second adds a summary as a line of JSON, and empties the file
 * the first time. It writes nothing without a file, or if an output was refused for having its
 * name. Use an owner's session for both, so that a job that has failed can still be reported. */
TBT_MUST_CHECK tbt_status tbt_session_set_report(tbt_session *session, const char *path);
TBT_MUST_CHECK tbt_status tbt_session_write_report(tbt_session *session, const tbt_report *summary);

/* Handlers are called on the thread that drives the session. */
void tbt_session_on_message(tbt_session *session, tbt_message_handler *handler, void *context);
void tbt_session_on_progress(tbt_session *session, tbt_progress_handler *handler, void *context);

/* Makes the running call return TBT_INTERRUPTED soon. Safe in a signal handler. */
void tbt_session_interrupt(tbt_session *session);

/* The first failure, as one line, or "". After a failure, handles are good only for freeing. */
const char *tbt_session_error(const tbt_session *session);

/* What has been read, found and written so far; tbtool(1) lists the keys under REPORT.
 * The session owns it. */
const tbt_report *tbt_session_summary(const tbt_session *session);

#ifdef __cplusplus
}
#endif

#endif
