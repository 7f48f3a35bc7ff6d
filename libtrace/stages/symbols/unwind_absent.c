/* Takes the place of the unwinder in a build without libdw: snapshots stay as they are. */
#include "libtrace/stages/bind/bind.h"
#include "libtrace/stages/symbols/unwind.h"

static tbt_status warn_of_snapshots(tbt_reader *reader, tbt_batch **batch)
{
    TRY(tbt_reader_next(reader->source, batch));
    for (size_t i = 0; *batch && i < (*batch)->samples.count; i++) {
        if (row_snapshot(*batch, &(*batch)->samples.items[i]).length) {
            session_warn(reader->session, "stacks are not unwound, as this build has no libdw");
            break;
        }
    }
    return TBT_OK;
}

tbt_status stage_unwind(tbt_reader **reader)
{
    static const struct reader_ops ops = {.size = sizeof(tbt_reader), .next = warn_of_snapshots};
    tbt_session *session = (*reader)->session;
    if (session->settings.unwind)
        return session_fail(session, TBT_BAD_REQUEST,
                            "this build cannot unwind; configure it with libdw");
    TRY(stage_bind(reader));
    if ((*reader)->traits & STREAM_UNWOUND)
        return TBT_OK;
    if (!stage_new(reader, &ops, STREAM_UNWOUND))
        return session_out_of_memory(session);
    (*reader)->keeps_rows = true;
    return TBT_OK;
}
