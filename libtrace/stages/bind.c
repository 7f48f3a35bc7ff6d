/* Not built yet: passes its input on. */
#include "libtrace/stages/bind.h"

tbt_status stage_bind(tbt_reader **reader)
{
    (void)reader;
    return TBT_OK;
}
