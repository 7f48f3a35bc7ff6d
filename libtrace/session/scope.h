/* A scope is a session inside a session, for a nested reader or a trial run, which then need not
 * change and restore anything of the job's.
 *
 * It has settings and a first error of its own, and shares the catalog, the guard, the inputs, the
 * interruption, the messages and the summary. A failure of either fails the other. Each
 * enum scope_kind makes one exception to that. */
#ifndef LIBTRACE_SESSION_SCOPE_H
#define LIBTRACE_SESSION_SCOPE_H

#include "libtrace/session/session.h"

/* The scope starts with the parent's settings, which the caller may change before using it. The
 * parent owns it, so inputs and batches that were made in it can outlive the caller. */
TBT_MUST_CHECK tbt_status scope_open(tbt_session *parent, enum scope_kind kind,
                                     tbt_session **scope);

/* Frees the scopes that were opened in a session. */
void scopes_release(tbt_session *session);

#endif
