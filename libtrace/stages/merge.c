/* Not built yet. */
#include "libtrace/stages/merge.h"

tbt_status merge_open(tbt_session *session, const char *const *paths, size_t count,
                      input_opener *open, tbt_reader **reader)
{
    (void)paths, (void)count, (void)open, (void)reader;
    return session_fail(session, TBT_BAD_REQUEST, "merging is not built yet");
}
