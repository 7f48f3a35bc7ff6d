/* Not built yet: passes its input on. */
#include "libtrace/symbols/name.h"

tbt_status stage_name(tbt_reader **reader)
{
    (void)reader;
    return TBT_OK;
}
