/* The vtune-trace format: VTune's user-mode sampling, in a result, a data folder or one file. */
#include "formats/registry.h"
#include "formats/vtune_trace/state.h"

static enum bid vtune_trace_bid(struct bytes head, const char *name)
{
    if (vtune_has_magic(head))
        return BID_CERTAIN;
    return vtune_is_member(name) ? BID_REMAINS : BID_NONE;
}

/* A result that still has its XML is for the format that reads that too. */
static enum bid vtune_trace_bid_directory(const char *path)
{
    return directory_any(path, ".", vtune_is_member) ||
                   directory_any(path, "data.0", vtune_is_member)
               ? BID_REMAINS
               : BID_NONE;
}

static tbt_status vtune_trace_open(struct input *input, tbt_reader **reader)
{
    const char *name = input->name;
    tbt_session *session = input->session;
    size_t length = (size_t)(path_base_name(name) - name);
    const char *folder =
        length ? catalog_keep(session->catalog, bytes_of(name, MAX(length - 1, 1))) : ".";
    /* The collector's other files have the same container, and no samples. */
    bool is_companion = path_has_ending(name, ".trace.aux") ||
                        bytes_start_with(bytes_of_text(name + length), "userapicollector-");
    if (input->is_pipe ||
        !(vtune_is_member(name) || (is_companion && directory_any(folder, ".", vtune_is_member))))
        return vtune_trace_open_alone(input, reader);
    return vtune_trace_open_directory(session, folder, reader);
}

const tbt_format vtune_trace_format = {
    .name = VTUNE_TRACE_NAME,
    .bid = vtune_trace_bid,
    .open = vtune_trace_open,
    .bid_directory = vtune_trace_bid_directory,
    .open_directory = vtune_trace_open_directory,
};
