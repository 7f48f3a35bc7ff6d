/* Checks options and stores them in a session's settings. */
#include <inttypes.h>
#include <regex.h>
#include <unistd.h>

#include "libtrace/model/catalog.h"
#include "libtrace/model/items.h"
#include "libtrace/session/columns.h"
#include "libtrace/session/session.h"

/* More threads than this only wait for the one that reads. */
enum {
    MOST_THREADS = 8
};

static unsigned thread_count(uint64_t wanted)
{
    if (wanted == 0) {
        long processors = sysconf(_SC_NPROCESSORS_ONLN);
        wanted = processors > 0 ? (uint64_t)processors : 1;
    }
    return (unsigned)MIN(wanted, (uint64_t)MOST_THREADS);
}

static tbt_status set_switch(bool *on, uint64_t value)
{
    *on = value != 0;
    return TBT_OK;
}

static tbt_status select_id(tbt_session *session, tbt_option option, uint64_t id)
{
    struct selection *selection = &session->settings.selection;
    if (id >= ABSENT_ID)
        return session_fail(session, TBT_BAD_REQUEST,
                            "a pid, tid or CPU must be from 0 to %" PRIu32 ", not %" PRIu64,
                            (uint32_t)ABSENT_ID - 1, id);
    bool added = option == TBT_OPTION_PID   ? ARRAY_PUSH(&selection->pids, (uint32_t)id)
                 : option == TBT_OPTION_TID ? ARRAY_PUSH(&selection->tids, (uint32_t)id)
                                            : ARRAY_PUSH(&selection->cpus, (uint32_t)id);
    return added ? TBT_OK : session_out_of_memory(session);
}

tbt_status tbt_session_set_number(tbt_session *session, tbt_option option, uint64_t value)
{
    struct settings *settings = &session->settings;
    switch (option) {
    case TBT_OPTION_SALVAGE:
        return set_switch(&settings->salvage, value);
    case TBT_OPTION_NO_SYMBOLS:
        return set_switch(&settings->no_symbols, value);
    case TBT_OPTION_INLINE:
        return set_switch(&settings->inlined_calls, value);
    case TBT_OPTION_UNWIND:
        return set_switch(&settings->unwind, value);
    case TBT_OPTION_OVERWRITE:
        return set_switch(&settings->overwrite, value);
    case TBT_OPTION_COMPAT:
        return set_switch(&settings->compat, value);
    case TBT_OPTION_THREADS:
        settings->threads = thread_count(value);
        return TBT_OK;
    case TBT_OPTION_SEED:
        settings->seed = value;
        return TBT_OK;
    case TBT_OPTION_START:
        settings->selection.start = value;
        return TBT_OK;
    case TBT_OPTION_END:
        settings->selection.end = value;
        return TBT_OK;
    case TBT_OPTION_LAST:
        settings->selection.last = value;
        return value ? TBT_OK
                     : session_fail(session, TBT_BAD_REQUEST, "--last takes a time above 0");
    case TBT_OPTION_APPEND:
        return set_switch(&settings->appends, value);
    case TBT_OPTION_KEEP_SIZE:
        settings->keep_size = value;
        return TBT_OK;
    case TBT_OPTION_KEEP_TIME:
        settings->keep_time = value;
        return TBT_OK;
    case TBT_OPTION_MIN_DURATION:
        settings->selection.least_duration = value;
        return TBT_OK;
    case TBT_OPTION_PID:
    case TBT_OPTION_TID:
    case TBT_OPTION_CPU:
        return select_id(session, option, value);
    default:
        return session_fail(session, TBT_BAD_REQUEST, "option %d takes no number", (int)option);
    }
}

static tbt_status set_text(tbt_session *session, const char **text, const char *value)
{
    *text = value && *value ? catalog_keep_text(session->catalog, value) : NULL;
    return session_check(session);
}

static tbt_status set_input(tbt_session *session, const char **path, const char *value)
{
    TRY(set_text(session, path, value));
    return *path ? tbt_session_protect(session, *path) : TBT_OK;
}

/* A wrong name is refused here, before a job has made or replaced any file. */
static tbt_status set_columns(tbt_session *session, const char *list)
{
    struct further_columns columns;
    TRY(further_columns_parse(session, list, &columns));
    return set_text(session, &session->settings.columns, list);
}

static tbt_status select_event(tbt_session *session, const char *name)
{
    uint32_t string = catalog_intern_text(session->catalog, name);
    return ARRAY_PUSH(&session->settings.selection.events, string) ? session_check(session)
                                                                   : session_out_of_memory(session);
}

static tbt_status select_label(tbt_session *session, const char *pair)
{
    const char *sign = pair ? strchr(pair, '=') : NULL;
    if (!sign || sign == pair || !sign[1])
        return session_fail(session, TBT_BAD_REQUEST, "a label is given as KEY=VALUE, not as '%s'",
                            pair ? pair : "");
    char *end;
    struct wanted_label label = {
        .key = catalog_intern(session->catalog, bytes_of(pair, (size_t)(sign - pair))),
        .text = catalog_intern_text(session->catalog, sign + 1),
        .number = strtoll(sign + 1, &end, 10),
    };
    label.is_number = *end == 0;
    return ARRAY_PUSH(&session->settings.selection.labels, label) ? session_check(session)
                                                                  : session_out_of_memory(session);
}

static tbt_status select_task_name(tbt_session *session, const char *name)
{
    if (!name || !*name)
        return session_fail(session, TBT_BAD_REQUEST, "the name of a thread or process is empty");
    uint32_t string = catalog_intern_text(session->catalog, name);
    return ARRAY_PUSH(&session->settings.selection.task_names, string)
               ? session_check(session)
               : session_out_of_memory(session);
}

static tbt_status add_pattern(tbt_session *session, const char **all, const char *pattern)
{
    regex_t compiled;
    int error =
        pattern && *pattern ? regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) : REG_BADPAT;
    if (error == REG_ESPACE)
        return session_out_of_memory(session);
    if (error) {
        char cause[128];
        regerror(error, NULL, cause, sizeof cause);
        return session_fail(session, TBT_BAD_REQUEST,
                            "'%s' is no regular expression: %s; put \\ before a ( [ { * + or ? "
                            "that is part of a name",
                            pattern ? pattern : "", cause);
    }
    regfree(&compiled);
    struct buffer joined = {0};
    buffer_printf(&joined, "%s%s%s", *all ? *all : "", *all ? "|" : "", pattern);
    *all = catalog_keep(session->catalog, buffer_bytes(&joined));
    session->catalog->failed |= joined.failed;
    buffer_release(&joined);
    return session_check(session);
}

static tbt_status require_either(tbt_session *session, const char *what, const char *value,
                                 const char *one, const char *other)
{
    if (!value || strcmp(value, one) == 0 || strcmp(value, other) == 0)
        return TBT_OK;
    return session_fail(session, TBT_BAD_REQUEST, "the %s must be %s or %s, not '%s'", what, one,
                        other, value);
}

static tbt_status set_wall_time(tbt_session *session, struct wall_time *time, const char *value)
{
    if (value && wall_time_parse(value, time))
        return TBT_OK;
    return session_fail(session, TBT_BAD_REQUEST,
                        "'%s' is no time by the wall clock; write it as 14:05, 2026-03-01T14:05:00 "
                        "or 2026-03-01T14:05:00Z",
                        value ? value : "");
}

tbt_status tbt_session_set_text(tbt_session *session, tbt_option option, const char *value)
{
    struct settings *settings = &session->settings;
    switch (option) {
    case TBT_OPTION_EVENT:
        return select_event(session, value);
    case TBT_OPTION_LABEL:
        return select_label(session, value);
    case TBT_OPTION_COMM:
        return select_task_name(session, value);
    case TBT_OPTION_FOCUS:
        return add_pattern(session, &settings->selection.focus, value);
    case TBT_OPTION_IGNORE:
        return add_pattern(session, &settings->selection.ignore, value);
    case TBT_OPTION_SINCE:
        return set_wall_time(session, &settings->selection.since, value);
    case TBT_OPTION_UNTIL:
        return set_wall_time(session, &settings->selection.until, value);
    case TBT_OPTION_TITLE:
        return set_text(session, &settings->title, value);
    case TBT_OPTION_COLUMNS:
        return set_columns(session, value);
    case TBT_OPTION_FROM:
        return set_text(session, &settings->from, value);
    case TBT_OPTION_LIKE:
        return set_input(session, &settings->like, value);
    case TBT_OPTION_METADATA:
        return set_input(session, &settings->metadata, value);
    case TBT_OPTION_SYMFS:
        return set_text(session, &settings->symfs, value);
    case TBT_OPTION_KALLSYMS:
        return set_input(session, &settings->kallsyms, value);
    case TBT_OPTION_CODEC:
        TRY(require_either(session, "codec", value, "zstd", "zlib"));
        return set_text(session, &settings->codec, value);
    case TBT_OPTION_VALUES:
        TRY(require_either(session, "values", value, "samples", "weight"));
        return set_text(session, &settings->values, value);
    default:
        return session_fail(session, TBT_BAD_REQUEST, "option %d takes no text", (int)option);
    }
}
