/* Not built yet: passes its input on. */
#include "libtrace/stages/order.h"

tbt_status stage_order(tbt_reader **reader)
{
    (void)reader;
    return TBT_OK;
}
