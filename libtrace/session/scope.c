/* Making and freeing scopes. How failures and messages leave one is in session.c. */
#include "libtrace/session/scope.h"

tbt_status scope_open(tbt_session *parent, enum scope_kind kind, tbt_session **scope)
{
    *scope = ARRAY_RESERVE(&parent->scopes, 1) ? malloc(sizeof **scope) : NULL;
    if (!*scope)
        return session_out_of_memory(parent);
    **scope = (tbt_session){
        .scope_kind = kind,
        .parent = parent,
        .settings = parent->settings,
        .catalog = parent->catalog,
        .lacks_memory = parent->lacks_memory,
        .guarded = parent->guarded,
        .job_number = parent->job_number,
        .summary = kind == SCOPE_TRIAL ? NULL : parent->summary,
    };
    parent->scopes.items[parent->scopes.count++] = *scope;
    return TBT_OK;
}

void scopes_release(tbt_session *session)
{
    ARRAY_EACH(scope, &session->scopes) {
        scopes_release(*scope);
        free(*scope);
    }
    ARRAY_RELEASE(&session->scopes);
}
