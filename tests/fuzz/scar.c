/* scar TRACE SEED COUNT HARM DAMAGED: writes a trace with so many random injuries to DAMAGED,
 * and prints a line for each event of JSON, packet of Perfetto, or header or record of JFR: 1 if
 * all of its bytes are still there, and else 0. */
#include <stdio.h>

#include "formats/perfetto/structure/packet.h"
#include "libtrace/base/cursor.h"
#include "libtrace/base/hash.h"
#include "libtrace/base/json.h"
#include "libtrace/io/file.h"
#include "libtrace/stages/symbols/listing.h"

enum {
    MOST_SCARS = 1000,
    ARGUMENT_COUNT = 6,
    JFR_HEADER_BYTES = 68,
};

struct scar {
    size_t start;
    size_t end;   /* of the bytes that are gone */
    size_t added; /* how many stand in their place */
};

static size_t draw(uint64_t *state, size_t bound)
{
    return (size_t)(hash_pair(hash_pair(++*state, 0), 0) % bound);
}

/* Each scar lies in its own share of the file. */
static struct scar draw_scar(const char *harm, size_t from, size_t to, uint64_t *state)
{
    size_t start = from + draw(state, to - from);
    size_t length = 1 + draw(state, (size_t)16 << draw(state, 9));
    length = MIN(length, to - start);
    if (strcmp(harm, "start") == 0)
        return (struct scar){from, start, 0};
    if (strcmp(harm, "end") == 0)
        return (struct scar){start, to, 0};
    if (strcmp(harm, "insertion") == 0)
        return (struct scar){start, start, length};
    return (struct scar){start, start + length, strcmp(harm, "deletion") == 0 ? 0 : length};
}

static void print_fate(size_t start, size_t length, const struct scar **next,
                       const struct scar *end)
{
    while (*next < end && (*next)->end <= start)
        ++*next;
    printf("%d\n", *next == end || (*next)->start >= start + length);
}

static size_t jfr_record_bytes(struct bytes rest)
{
    struct cursor cursor = cursor_over(rest, ORDER_BIG);
    return bytes_start_with(rest, "FLR") ? JFR_HEADER_BYTES : cursor_varint(&cursor);
}

static void print_fates(struct bytes trace, const char *path, const struct scar *scars,
                        size_t count)
{
    const struct scar *next = scars;
    if (strstr(path, ".pftrace")) {
        for (size_t start = 0, size; (size = packet_size(bytes_after(trace, start))); start += size)
            print_fate(start, size, &next, scars + count);
        return;
    }
    if (strstr(path, ".jfr")) {
        for (size_t start = 0, size; (size = jfr_record_bytes(bytes_after(trace, start)));
             start += size)
            print_fate(start, size, &next, scars + count);
        return;
    }
    struct bytes events = json_member(trace, "traceEvents");
    struct json json = json_over(events.length ? events : trace);
    for (struct bytes event; json_next_element(&json, &event);)
        print_fate((size_t)(event.data - trace.data), event.length, &next, scars + count);
}

static bool write_damaged(struct bytes trace, const struct scar *scars, size_t count,
                          bool is_zeroed, const char *path)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        return false;
    uint64_t state = scars[0].start;
    size_t done = 0;
    for (size_t i = 0; i < count; i++) {
        fwrite(trace.data + done, 1, scars[i].start - done, file);
        for (size_t left = scars[i].added; left > 0; left--)
            fputc(is_zeroed ? 0 : (int)draw(&state, 256), file);
        done = scars[i].end;
    }
    fwrite(trace.data + done, 1, trace.length - done, file);
    return fclose(file) == 0;
}

int main(int argument_count, char **arguments)
{
    static struct scar scars[MOST_SCARS];
    struct buffer trace = {0};
    size_t count = argument_count == ARGUMENT_COUNT ? strtoul(arguments[3], NULL, 10) : 0;
    bool is_done = count > 0 && count <= MOST_SCARS &&
                   listing_read(file_open_regular(arguments[1]), &trace) && trace.length > count;
    if (is_done) {
        uint64_t state = hash_bytes(0, bytes_of_text(arguments[2]));
        for (size_t i = 0; i < count; i++)
            scars[i] = draw_scar(arguments[4], trace.length * i / count,
                                 trace.length * (i + 1) / count, &state);
        print_fates(buffer_bytes(&trace), arguments[1], scars, count);
        is_done = write_damaged(buffer_bytes(&trace), scars, count,
                                strcmp(arguments[4], "zeros") == 0, arguments[5]);
    }
    buffer_release(&trace);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
