/* The inside of a session: settings, the first error and the summary. */
#ifndef LIBTRACE_SESSION_SESSION_H
#define LIBTRACE_SESSION_SESSION_H

#include <errno.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include <tbtrace/session.h>

#include "libtrace/base/buffer.h"
#include "libtrace/base/map.h"
#include "libtrace/base/report.h"
#include "libtrace/base/string_table.h"
#include "libtrace/session/settings.h"

/* Returns from the function unless the expression gives TBT_OK. */
#define TRY(expression)                   \
    do {                                  \
        tbt_status tried_ = (expression); \
        if (tried_ != TBT_OK)             \
            return tried_;                \
    } while (0)

/* What outputs need to know about the inputs. */
struct input_facts {
    struct map files;   /* by device and inode */
    mode_t permissions; /* those that all inputs grant */
    bool has_pipe;
    uint64_t total; /* bytes, for progress */
    uint64_t done;
};

/* What no output may replace, beside the inputs that have been opened; see io/guard.h. */
struct guarded_files {
    struct map inputs;      /* by device and inode */
    struct buffer unlisted; /* input directories, each with a NUL, whose files are not there yet */
    struct map outputs;     /* the number of the job that wrote each */
    uint64_t jobs;
    mode_t permissions; /* those that all inputs grant */
    const char *report;
    bool has_reported;
};

/* What the audit stages have counted in all inputs. The summary is made from this. */
struct read_totals {
    bool has_input;
    bool has_samples;
    uint64_t samples;
    uint64_t size;
    uint64_t damaged_places;
    uint64_t repaired_places;
    uint64_t estimated_places;
    uint64_t uncounted_places; /* where the number of lost samples is unknown */
    uint64_t counted_lost_samples;
    uint64_t recorder_lost_samples;
    uint64_t earlier_losses;
    uint32_t last_cause;  /* string: that of the last damage that the summary lists */
    bool last_was_killed; /* that damage is a recording which was never finished */
};

/* What a scope keeps apart from the session that it is in; see session/scope.h. */
enum scope_kind {
    SCOPE_NONE,
    /* For reading a file that the job can do without. A TBT_UNUSABLE fails the scope alone. */
    SCOPE_ATTEMPT,
    /* For a trial run. Its messages and summary are dropped, as the real run would repeat them. */
    SCOPE_TRIAL,
    /* For saving what cannot be read again. It works on after the job fails or is interrupted. */
    SCOPE_RESCUE,
};

struct tbt_session {
    enum scope_kind scope_kind;
    tbt_session *parent;         /* NULL unless this is a scope */
    ARRAY(tbt_session *) scopes; /* those that it owns */
    struct settings settings;
    struct catalog *catalog;   /* the model's; this floor only holds it */
    const bool *lacks_memory;  /* the catalog's flag for that */
    struct input_facts inputs; /* only the root's count */
    struct read_totals totals;
    struct guarded_files own_guarded;
    struct guarded_files *guarded; /* those, or another session's */
    uint64_t job_number;           /* from 1 among the sessions that share another's; else 0 */
    uint32_t own_run;              /* that of the samples which the program itself adds */
    uint64_t own_samples;
    tbt_report *summary; /* only ever written; NULL in a trial */
    tbt_status status;
    char error[1024];
    atomic_bool interrupted;
    bool defers_interrupt; /* until what has been read from a pipe is on its way out */
    struct strings said;
    tbt_message_handler *on_message;
    void *message_context;
    tbt_progress_handler *on_progress;
    void *progress_context;
};

/* The session that the program made: this one, unless it is a scope. */
static inline tbt_session *session_root(const tbt_session *session)
{
    return session->parent ? session_root(session->parent) : (tbt_session *)session;
}

void session_record_failure(tbt_session *session, tbt_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The status of a session that has failed, in a form that static analysis knows is never TBT_OK. */
static inline tbt_status session_failure(const tbt_session *session)
{
    return session->status != TBT_OK ? session->status : TBT_SYSTEM;
}

/* Each of these records a failure unless there is one already, and returns the first one's status.
 * A message names the file, the place, the cause and what to try next. */
#define session_fail(session, status, ...) \
    (session_record_failure(session, status, __VA_ARGS__), session_failure(session))

static inline tbt_status session_fail_errno(tbt_session *session, const char *name,
                                            const char *action)
{
    return session_fail(session, TBT_SYSTEM, "%s: cannot %s: %s", name, action, strerror(errno));
}

static inline tbt_status session_out_of_memory(tbt_session *session)
{
    return session_fail(session, TBT_SYSTEM, "out of memory");
}

/* The first failure, counting an interruption and the catalog's or summary's lack of memory. */
TBT_MUST_CHECK tbt_status session_check(tbt_session *session);

/* While this is on, an interruption ends the inputs instead of failing the job, so that what has
 * been read from a pipe still gets out. */
static inline void session_defer_interrupt(tbt_session *session, bool defers)
{
    session_root(session)->defers_interrupt = defers;
}

/* Whether inputs should now end, because of an interruption that has been deferred. */
static inline bool session_is_winding_down(const tbt_session *session)
{
    const tbt_session *root = session_root(session);
    return root->defers_interrupt && atomic_load(&root->interrupted);
}

/* A message is given once, however often it is raised. */
void session_warn(tbt_session *session, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void session_note(tbt_session *session, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Registers a file that is read, so that no output replaces it or is more readable than it. */
TBT_MUST_CHECK tbt_status session_add_input(tbt_session *session, const struct stat *file);
bool session_has_input(const tbt_session *session, const struct stat *file);
void session_advance(tbt_session *session, uint64_t bytes);

#endif
