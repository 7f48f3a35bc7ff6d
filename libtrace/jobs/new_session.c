/* Making and freeing a session, with the catalog that it holds. */
#include "libtrace/model/catalog.h"
#include "libtrace/model/items.h"
#include "libtrace/session/scope.h"

const char *tbt_version(void)
{
    return PACKAGE_VERSION;
}

tbt_session *tbt_session_new(void)
{
    tbt_session *session = calloc(1, sizeof *session);
    if (!session)
        return NULL;
    session->settings.selection.end = ABSENT;
    session->inputs.permissions = DEFFILEMODE;
    session->guarded = &session->own_guarded;
    session->guarded->permissions = DEFFILEMODE;
    session->summary = report_new();
    session->catalog = calloc(1, sizeof *session->catalog);
    session->lacks_memory = session->catalog ? &session->catalog->failed : NULL;
    if (!session->summary || !session->catalog || !catalog_init(session->catalog) ||
        tbt_session_set_number(session, TBT_OPTION_THREADS, 0) != TBT_OK) {
        tbt_session_free(session);
        return NULL;
    }
    return session;
}

void tbt_session_free(tbt_session *session)
{
    if (!session)
        return;
    scopes_release(session);
    struct selection *selection = &session->settings.selection;
    ARRAY_RELEASE(&selection->events);
    ARRAY_RELEASE(&selection->pids);
    ARRAY_RELEASE(&selection->tids);
    ARRAY_RELEASE(&selection->cpus);
    ARRAY_RELEASE(&selection->labels);
    ARRAY_RELEASE(&selection->task_names);
    if (session->catalog)
        catalog_release(session->catalog);
    free(session->catalog);
    map_release(&session->inputs.files);
    map_release(&session->own_guarded.inputs);
    map_release(&session->own_guarded.outputs);
    buffer_release(&session->own_guarded.unlisted);
    strings_release(&session->said);
    tbt_report_free(session->summary);
    free(session);
}
