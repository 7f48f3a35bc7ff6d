/* The vtune-perf format: any one file of the driverless collector, which leads to the others. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "formats/registry.h"
#include "formats/vtune/members.h"
#include "formats/vtune/result.h"
#include "libtrace/base/cursor.h"

#define RECORDING_MAGIC "PERFILE2"

/* Whether the first `length` bytes of the path, followed by `rest`, name a file. */
static bool exists_as(const char *path, size_t length, const char *rest)
{
    char joined[PATH_MAX];
    int earlier_errno = errno;
    bool exists = length < PATH_MAX &&
                  snprintf(joined, sizeof joined, "%.*s%s", (int)length, path, rest) < PATH_MAX &&
                  access(joined, F_OK) == 0;
    errno = earlier_errno;
    return exists;
}

static bool has_neighbour(const char *path, const char *name)
{
    return exists_as(path, (size_t)(path_base_name(path) - path), name);
}

/* Whether the start of the path names a perf header whose samples are in other files. */
static bool is_bare_header(const char *path, size_t length)
{
    enum {
        FEATURE_BITS = 72,
        DIRECTORY_BIT = 24,
    };
    char stem[PATH_MAX];
    struct stat file;
    if (length >= PATH_MAX || snprintf(stem, sizeof stem, "%.*s", (int)length, path) < 0 ||
        stat(stem, &file) != 0 || !S_ISREG(file.st_mode))
        return false;
    uint8_t start[FEATURE_BITS + sizeof(uint64_t)];
    int descriptor = open(stem, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool is_whole = read(descriptor, start, sizeof start) == sizeof start;
    close(descriptor);
    struct bytes head = bytes_of(start, is_whole ? sizeof start : 0);
    struct cursor cursor = cursor_over(bytes_after(head, strlen(RECORDING_MAGIC)), ORDER_LITTLE);
    bool is_file_mode = cursor_u64(&cursor) > sizeof start;
    cursor = cursor_over(bytes_after(head, FEATURE_BITS), ORDER_LITTLE);
    return bytes_start_with(head, RECORDING_MAGIC) && is_file_mode &&
           cursor_u64(&cursor) >> DIRECTORY_BIT & 1;
}

/* The collector names a recording after its process, while users call any profile NAME.perf. */
static bool has_collectors_name(const char *name)
{
    size_t digits = strspn(name, "0123456789");
    return digits ? bytes_start_with(bytes_of_text(name + digits), ".perf")
                  : bytes_start_with(bytes_of_text(name), "system-wide.perf");
}

/* What a file beside the recordings holds instead of samples; NULL for any other. */
static const char *bystander(const char *name)
{
    if (path_has_ending(name, ".stat.perf"))
        return "counts only, which are not read";
    if (path_has_ending(name, ".perf.sync"))
        return "notes on the collector's clocks";
    if (bytes_start_with(bytes_of_text(name), "amplxe-perf.") && path_has_ending(name, ".log"))
        return "the collector's log";
    return strcmp(name, "perfcmd") == 0 ? "the collector's command line" : NULL;
}

static enum bid driverless_bid(struct bytes head, const char *path)
{
    const char *name = path_base_name(path);
    bool has_magic = bytes_start_with(head, RECORDING_MAGIC);
    if (bystander(name)) {
        bool is_at_home = has_neighbour(path, VTUNE_EVENT_MAP) || has_neighbour(path, "../data.0");
        return has_magic ? BID_NONE : is_at_home ? BID_CERTAIN : BID_REMAINS;
    }
    if (strcmp(name, VTUNE_EVENT_MAP) == 0)
        return BID_CERTAIN;
    if (member_is_numbered_data(name))
        return has_neighbour(path, "../" VTUNE_EVENT_MAP) ? BID_CERTAIN : BID_NONE;
    size_t length = member_recording_length(path);
    if (length == 0 || (has_magic && path[length]))
        return BID_NONE;
    if (is_bare_header(path, length))
        return BID_CERTAIN;
    if (has_neighbour(path, VTUNE_EVENT_MAP))
        return has_magic || path[length] || has_collectors_name(name) ? BID_CERTAIN : BID_NONE;
    return has_collectors_name(name) && exists_as(path, length, ".0") ? BID_CERTAIN : BID_NONE;
}

static tbt_status driverless_open_file(struct input *input, tbt_reader **reader)
{
    tbt_session *session = input->session;
    const char *path = input->name;
    const char *name = path_base_name(path);
    if (bystander(name))
        return session_fail(session, TBT_UNUSABLE,
                            "%s: this file of a VTune result has no samples, but %s; give the "
                            "result's directory",
                            path, bystander(name));
    size_t length = member_recording_length(path);
    if (member_is_numbered_data(name))
        path = vtune_parent(session, path);
    else if (length)
        path = catalog_keep(session->catalog, bytes_of(path, length));
    else if (strcmp(name, VTUNE_EVENT_MAP) != 0)
        return session_fail(session, TBT_UNUSABLE,
                            "%s: VTune's driverless collector is read from files named NAME.perf "
                            "and NAME.perf.N; for a pipe or another name, try --from perf",
                            path);
    return vtune_open_recording(session, path, reader);
}

static enum bid driverless_bid_directory(const char *path)
{
    struct bytes name = bytes_of_text(path);
    while (bytes_end_with(name, "/"))
        name.length--;
    bool may_be_recording = bytes_end_with(name, ".perf") || bytes_end_with(name, ".");
    return may_be_recording && (directory_has(path, "data") || directory_has(path, "data.0")) &&
                   directory_has(path, "../" VTUNE_EVENT_MAP)
               ? BID_CERTAIN
               : BID_NONE;
}

static tbt_status driverless_open_directory(tbt_session *session, const char *path,
                                            tbt_reader **reader)
{
    return driverless_bid_directory(path) ? vtune_open_recording(session, path, reader)
                                          : vtune_open_result(session, path, reader);
}

const tbt_format vtune_perf_format = {
    .name = "vtune-perf",
    .bid = driverless_bid,
    .open = driverless_open_file,
    .bid_directory = driverless_bid_directory,
    .open_directory = driverless_open_directory,
};
