/* simpleperf's names and ids of events. */
#include "formats/perf/structure/simpleperf.h"

#include <inttypes.h>
#include <stdio.h>

#include "formats/perf/structure/record.h"

enum {
    ID_ENTRIES_IN_A_RECORD = 4000,
};

/* It holds lines of NAME,TYPE,CONFIG among other NUL-separated text. */
struct bytes simpleperf_tracepoint_name(struct bytes meta, const struct perf_attr *attr)
{
    char ending[sizeof ",4294967295,18446744073709551615"];
    (void)snprintf(ending, sizeof ending, ",%" PRIu32 ",%" PRIu64, attr->type, attr->config);
    for (size_t start = 0, end = 0; attr->type == EVENT_TYPE_TRACEPOINT && end < meta.length;
         end++) {
        if (meta.data[end] != '\n' && meta.data[end] != 0)
            continue;
        struct bytes line = bytes_of(meta.data + start, end - start);
        if (bytes_end_with(line, ending))
            return bytes_head(line, line.length - strlen(ending));
        start = end + 1;
    }
    return bytes_of(NULL, 0);
}

void simpleperf_learn_ids(struct perf_layout *layout, struct bytes entries, struct buffer *added)
{
    added->order = layout->order;
    for (struct cursor cursor = cursor_over(entries, layout->order); cursor_left(&cursor);) {
        uint64_t index = cursor_u64(&cursor);
        uint64_t id = cursor_u64(&cursor);
        if (cursor.failed || index >= layout->events.count || map_find(&layout->by_id, id, 0))
            continue;
        added->failed |= !map_set(&layout->by_id, id, 0, index + 1);
        buffer_put_u64(added, index);
        buffer_put_u64(added, id);
    }
}

void simpleperf_put_late_ids(struct bytes entries, struct buffer *out)
{
    while (entries.length) {
        struct bytes some = bytes_head(entries, ID_ENTRIES_IN_A_RECORD * LATE_ID_SIZE);
        size_t start = record_open(out, TYPE_SIMPLEPERF_EVENT_IDS, 0);
        buffer_put_u64(out, some.length / LATE_ID_SIZE);
        buffer_put(out, some);
        record_close(out, start);
        entries = bytes_after(entries, some.length);
    }
}
