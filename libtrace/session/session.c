/* A session's errors, messages and progress. */
#include "libtrace/session/session.h"

#include <stdio.h>

void tbt_session_on_message(tbt_session *session, tbt_message_handler *handler, void *context)
{
    session->on_message = handler;
    session->message_context = context;
}

void tbt_session_on_progress(tbt_session *session, tbt_progress_handler *handler, void *context)
{
    session->on_progress = handler;
    session->progress_context = context;
}

void tbt_session_interrupt(tbt_session *session)
{
    atomic_store(&session->interrupted, true);
}

const char *tbt_session_error(const tbt_session *session)
{
    return session->error;
}

const tbt_report *tbt_session_summary(const tbt_session *session)
{
    return session->summary;
}

static bool passes_failure_on(const tbt_session *session)
{
    return session->parent &&
           !(session->scope_kind == SCOPE_ATTEMPT && session->status == TBT_UNUSABLE);
}

void session_record_failure(tbt_session *session, tbt_status status, const char *format, ...)
{
    if (session->status != TBT_OK)
        return;
    /* Whatever went wrong after memory ran out is only a symptom. */
    if (*session->lacks_memory) {
        session->status = TBT_SYSTEM;
        (void)snprintf(session->error, sizeof session->error, "out of memory");
    } else {
        session->status = status;
        va_list arguments;
        va_start(arguments, format);
        (void)vsnprintf(session->error, sizeof session->error, format, arguments);
        va_end(arguments);
    }
    if (passes_failure_on(session))
        session_record_failure(session->parent, session->status, "%s", session->error);
}

tbt_status session_check(tbt_session *session)
{
    if (*session->lacks_memory || report_failed(session_root(session)->summary))
        return session_out_of_memory(session);
    tbt_session *parent = session->parent;
    if (parent && session->scope_kind != SCOPE_RESCUE && session_check(parent) != TBT_OK)
        return session_fail(session, parent->status, "%s", parent->error);
    if (!parent && !session->defers_interrupt && atomic_load(&session->interrupted))
        return session_fail(session, TBT_INTERRUPTED, "interrupted");
    return session->status;
}

__attribute__((format(printf, 3, 0))) static void say(tbt_session *session, tbt_severity severity,
                                                      const char *format, va_list arguments)
{
    for (; session->parent; session = session->parent) {
        if (session->scope_kind == SCOPE_TRIAL)
            return;
    }
    char message[sizeof session->error];
    (void)vsnprintf(message, sizeof message, format, arguments);
    if (strings_find(&session->said, bytes_of_text(message)))
        return;
    strings_intern(&session->said, bytes_of_text(message));
    report_text(report_list(session->summary, severity == TBT_WARNING ? "warnings" : "notes"), NULL,
                message);
    if (session->on_message)
        session->on_message(session->message_context, severity, message);
}

void session_warn(tbt_session *session, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(session, TBT_WARNING, format, arguments);
    va_end(arguments);
}

void session_note(tbt_session *session, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(session, TBT_NOTE, format, arguments);
    va_end(arguments);
}

tbt_status session_add_input(tbt_session *session, const struct stat *file)
{
    struct input_facts *inputs = &session_root(session)->inputs;
    /* A private directory guards its files, whatever they grant by themselves. */
    if (S_ISDIR(file->st_mode)) {
        inputs->permissions &= file->st_mode | S_IRWXU;
        return TBT_OK;
    }
    if (S_ISREG(file->st_mode)) {
        inputs->permissions &= file->st_mode | S_IRWXU;
        if (!map_find(&inputs->files, file->st_dev, file->st_ino))
            inputs->total += (uint64_t)file->st_size;
    } else {
        inputs->permissions &= S_IRWXU;
        inputs->has_pipe = true;
    }
    return map_set(&inputs->files, file->st_dev, file->st_ino, 1) ? TBT_OK
                                                                  : session_out_of_memory(session);
}

bool session_has_input(const tbt_session *session, const struct stat *file)
{
    return map_find(&session_root(session)->inputs.files, file->st_dev, file->st_ino) != NULL;
}

void session_advance(tbt_session *session, uint64_t bytes)
{
    session = session_root(session);
    struct input_facts *inputs = &session->inputs;
    inputs->done += bytes;
    if (!session->on_progress)
        return;
    uint64_t total = inputs->has_pipe ? 0 : MAX(inputs->total, inputs->done);
    session->on_progress(session->progress_context, inputs->done, total);
}
