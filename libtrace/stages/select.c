/* Not built yet: passes its input on. */
#include "libtrace/pipeline/reader.h"

tbt_status tbt_reader_select(tbt_reader **reader)
{
    (void)reader;
    return TBT_OK;
}
