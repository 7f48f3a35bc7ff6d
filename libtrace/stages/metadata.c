/* Not built yet: passes its input on. */
#include "libtrace/stages/metadata.h"

tbt_status stage_metadata(tbt_reader **reader, tbt_reader *metadata)
{
    (void)reader;
    (void)metadata;
    return TBT_OK;
}
