/* Not built yet: passes its input on. */
#include "libtrace/symbols/unwind.h"

tbt_status stage_unwind(tbt_reader **reader)
{
    (void)reader;
    return TBT_OK;
}
