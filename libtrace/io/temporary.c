/* Temporary files. */
#include "libtrace/io/temporary.h"

#include "libtrace/io/file.h"
#include "libtrace/io/guard.h"

static const char *temporary_directory(void)
{
    const char *directory = getenv("TMPDIR");
    return directory && *directory ? directory : "/tmp";
}

tbt_status temporary_fail(tbt_session *session)
{
    if (file_is_exhaustion(errno))
        return session_fail_errno(session, temporary_directory(), "use a temporary file");
    return session_fail(session, TBT_SYSTEM,
                        "%s: cannot use a temporary file: %s; set TMPDIR to a directory with room",
                        temporary_directory(), strerror(errno));
}

tbt_status temporary_open(tbt_session *session, int *descriptor)
{
    struct buffer path = {0};
    buffer_printf(&path, "%s/tbtrace-XXXXXX", temporary_directory());
    if (path.failed)
        return session_out_of_memory(session);
    *descriptor = guard_create_nameless((char *)path.data);
    tbt_status status = *descriptor < 0 ? temporary_fail(session) : TBT_OK;
    buffer_release(&path);
    return status;
}
