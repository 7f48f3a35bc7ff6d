/* tbtool's notes in a perf.data. */
#include "formats/perf/structure/notes.h"

#include "formats/perf/structure/record.h"

#define NOTE_MARK "tbtool\0\1"
#define SEAM_MARK "tbtool\0\2"

enum {
    SMALLEST_NOTE_RECORD = 80, /* for perf */
};

void note_record_put(struct buffer *out, unsigned feature, struct bytes content)
{
    size_t start = record_open(out, TYPE_EVENT_TYPE, 0);
    buffer_put(out, bytes_of(NOTE_MARK, WORD));
    buffer_put_u32(out, feature);
    buffer_put_u32(out, (uint32_t)content.length);
    buffer_put(out, content);
    size_t size = out->length - start;
    buffer_put_zeros(out,
                     MAX((size + WORD - 1) / WORD * WORD, (size_t)SMALLEST_NOTE_RECORD) - size);
    if (!record_close(out, start))
        out->length = start;
}

bool note_record_take(struct cursor body, unsigned *feature, struct bytes *content)
{
    bool is_marked = bytes_equal(cursor_bytes(&body, WORD), bytes_of(NOTE_MARK, WORD));
    *feature = cursor_u32(&body);
    *content = cursor_bytes(&body, cursor_u32(&body));
    return is_marked && feature_is_ours(*feature) && !body.failed;
}

void seam_put(struct buffer *out)
{
    size_t start = record_open(out, TYPE_EVENT_TYPE, 0);
    buffer_put(out, bytes_of(SEAM_MARK, WORD));
    buffer_put_zeros(out, SMALLEST_NOTE_RECORD - RECORD_HEADER_SIZE - WORD);
    record_close(out, start);
}

bool is_seam(uint32_t type, struct bytes body)
{
    return type == TYPE_EVENT_TYPE &&
           bytes_equal(bytes_head(body, WORD), bytes_of(SEAM_MARK, WORD));
}
