/* Stands in for the readers of the database in a build without SQLite. */
#include "formats/vtune_database/entry.h"

#define EXCUSE \
    "%s: cannot be read, as this tbtool was configured --without-sqlite; build it with SQLite"

tbt_status dicer_open_samples(struct input *input, bool takes_over, tbt_reader **reader)
{
    *reader = NULL;
    tbt_status status = session_fail(input->session, TBT_UNUSABLE, EXCUSE, input->name);
    input_free(takes_over ? input : NULL);
    return status;
}

tbt_status dicer_stage_names(const char *path, tbt_reader **reader)
{
    session_note((*reader)->session, EXCUSE " to get VTune's function names", path);
    return TBT_OK;
}
