/* Takes the place of the stages for lines in a build without libdw. */
#include "libtrace/stages/lines/lines.h"

tbt_status stage_lines(tbt_reader **reader)
{
    return session_fail((*reader)->session, TBT_BAD_REQUEST,
                        "this build cannot find inlined calls and lines; configure it with libdw");
}

tbt_status stage_lines_hint(tbt_reader **reader)
{
    (void)reader;
    return TBT_OK;
}
