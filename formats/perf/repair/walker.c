/* The record walker.
 *
 * A record that runs into a hole keeps a good header and gets a wrong body, so a record is trusted
 * only if another follows it. After a hole, every byte offset is tried, since a deletion breaks the
 * alignment, until several records stand in a row. */
#include "formats/perf/repair/walker.h"

enum {
    RECORDS_IN_A_ROW = 3,
    /* How many records of unknown types may stand between two known ones before one is needed. */
    LONGEST_UNKNOWN_ROW = 4,
};

bool starts_with_magic(struct bytes bytes, enum byte_order *order)
{
    for (*order = ORDER_LITTLE; *order <= ORDER_BIG; (*order)++) {
        struct cursor cursor = cursor_over(bytes, *order);
        uint64_t magic = cursor_u64(&cursor);
        if (magic == PERF_MAGIC || magic == PERF_OLD_MAGIC)
            return true;
    }
    *order = ORDER_LITTLE;
    return false;
}

static bool starts_recording(struct bytes bytes)
{
    enum byte_order order;
    if (!starts_with_magic(bytes, &order))
        return false;
    struct cursor cursor = cursor_over(bytes_after(bytes, WORD), order);
    uint64_t size = cursor_u64(&cursor);
    return size == PIPE_HEADER_SIZE || size == FILE_HEADER_SIZE;
}

struct bytes before_next_recording(struct bytes bytes)
{
    static const char *const magics[] = {"PERFILE2", "2ELIFREP"};
    for (size_t i = 0; i < COUNT_OF(magics); i++) {
        const uint8_t *found = NULL;
        for (struct bytes rest = bytes;
             rest.length && (found = memmem(rest.data, rest.length, magics[i], WORD));) {
            size_t position = (size_t)(found - bytes.data);
            if (starts_recording(bytes_after(bytes, position)))
                bytes.length = position;
            rest = bytes_after(bytes, position + 1);
        }
    }
    return bytes;
}

static inline struct bytes within_section(const struct walker *walker, struct bytes bytes)
{
    uint64_t left = walker->end > walker->input->offset ? walker->end - walker->input->offset : 0;
    return left < bytes.length ? bytes_head(bytes, (size_t)left) : bytes;
}

static inline struct bytes peek(struct walker *walker, size_t wanted)
{
    return within_section(walker, input_peek(walker->input, wanted));
}

/* Reads as far as it takes. VERDICT_INCOMPLETE then means that the section ends first. */
static enum verdict parse_ahead(struct walker *walker, size_t distance, struct perf_record *record)
{
    for (size_t wanted = RECORD_HEADER_SIZE;; wanted = record->length) {
        struct bytes bytes = bytes_after(peek(walker, distance + wanted), distance);
        enum verdict verdict = record_parse(walker->layout, bytes, record);
        if (verdict != VERDICT_INCOMPLETE || record->length <= wanted)
            return verdict;
    }
}

static bool is_end_of_records(struct walker *walker, size_t distance)
{
    struct bytes rest = bytes_after(peek(walker, distance + PIPE_HEADER_SIZE), distance);
    return rest.length < RECORD_HEADER_SIZE || starts_recording(rest);
}

/* A record of a known type, of which only the beginning is there. */
static bool is_cut_record(enum verdict verdict, const struct perf_record *record)
{
    return verdict == VERDICT_INCOMPLETE && record->type <= TYPE_LAST_KNOWN &&
           (record->type <= TYPE_CALLCHAIN_DEFERRED || record->type >= TYPE_ATTR);
}

static bool records_start_at(struct walker *walker, size_t distance)
{
    struct perf_record record;
    if (parse_ahead(walker, distance, &record) != VERDICT_VALID || !record_is_convincing(&record))
        return false;
    for (int seen = 1; seen < RECORDS_IN_A_ROW; seen++) {
        distance += record.length;
        if (is_end_of_records(walker, distance))
            return true;
        enum verdict verdict = parse_ahead(walker, distance, &record);
        if (verdict != VERDICT_VALID)
            return is_cut_record(verdict, &record) || (verdict == VERDICT_UNKNOWN && seen > 1);
    }
    return true;
}

/* Damage can look like a record of a new type. But such a record neither hides known ones, nor is a
 * sample in all but its type, and it leads on to further records. */
static bool unknown_is_credible(struct walker *walker, size_t distance)
{
    struct perf_record record;
    parse_ahead(walker, distance, &record);
    const struct perf_event *first = layout_find(walker->layout, 0);
    if (first && first->attr.sample_type & SAMPLE_CALLCHAIN &&
        sample_parse(&first->attr, walker->layout->order, record.body, &record) &&
        record.sample.chain.length)
        return false;
    size_t end = distance + record.length;
    for (size_t inner = distance + 1; inner < end; inner++) {
        struct bytes bytes = bytes_after(peek(walker, end), inner);
        if (starts_like_sample(bytes, walker->layout->order) && records_start_at(walker, inner))
            return false;
    }
    for (int seen = 0; seen < LONGEST_UNKNOWN_ROW && !is_end_of_records(walker, end); seen++) {
        enum verdict verdict = parse_ahead(walker, end, &record);
        if (verdict != VERDICT_UNKNOWN)
            return verdict == VERDICT_VALID || is_cut_record(verdict, &record);
        end += record.length;
    }
    return true;
}

static bool is_text_byte(uint8_t byte)
{
    return (byte >= ' ' && byte < 0x7f) || byte == '\n' || byte == '\r' || byte == '\t' ||
           byte == 0x1b;
}

static size_t text_length(struct bytes bytes)
{
    size_t length = 0;
    while (length < bytes.length && is_text_byte(bytes.data[length]))
        length++;
    return length;
}

/* Text from `2>&1` lands between records, and harms none. A type such as 9, 10 or 68 is itself a
 * printable byte, so the next record may start one byte before the text seems to end. */
static bool stray_text_follows(struct walker *walker, size_t length)
{
    struct bytes bytes = peek(walker, length + LARGEST_RECORD);
    if (text_length(bytes_head(bytes_after(bytes, length - WORD), WORD)) == WORD)
        return false;
    size_t end = length + text_length(bytes_after(bytes, length));
    return end > length && (end == bytes.length || records_start_at(walker, end) ||
                            records_start_at(walker, end - 1));
}

static bool is_followed_well(struct walker *walker, size_t length)
{
    if (is_end_of_records(walker, length))
        return true;
    /* A live recorder may not send the rest of the next record for a while. */
    struct perf_record next;
    enum verdict verdict =
        record_parse(walker->layout, bytes_after(peek(walker, 0), length), &next);
    if (!walker->input->is_pipe || !is_cut_record(verdict, &next))
        verdict = parse_ahead(walker, length, &next);
    if (verdict == VERDICT_VALID || is_cut_record(verdict, &next))
        return true;
    if (verdict == VERDICT_UNKNOWN && unknown_is_credible(walker, length))
        return true;
    return stray_text_follows(walker, length);
}

/* Whether the record here is short by no more bytes than it has line feeds. */
static bool lacks_returns(struct walker *walker)
{
    struct perf_record record;
    if (walker->is_lost || parse_ahead(walker, 0, &record) == VERDICT_INCOMPLETE ||
        record.type > TYPE_LAST_KNOWN)
        return false;
    struct bytes bytes = bytes_head(peek(walker, 0), MIN(record.length, (size_t)KIB));
    size_t feeds = 0;
    for (size_t i = RECORD_HEADER_SIZE; i < bytes.length; i++)
        feeds += bytes.data[i] == '\n';
    for (size_t missing = 1; missing <= MIN(feeds, (size_t)WORD - 1); missing++) {
        if (records_start_at(walker, record.length - missing))
            return true;
    }
    return false;
}

/* `suspect` bytes at the start belong to a record that is distrusted. */
static enum walk cross_hole(struct walker *walker, size_t suspect, struct hole *hole)
{
    *hole = (struct hole){.offset = walker->input->offset, .lacks_returns = lacks_returns(walker)};
    uint64_t zeros = 0;
    uint64_t text = 0;
    for (struct bytes bytes; (bytes = peek(walker, PIPE_HEADER_SIZE)).length;) {
        uint8_t byte = bytes.data[0];
        bool may_stop = hole->length > 0 || walker->is_lost;
        if (may_stop && (starts_recording(bytes) || records_start_at(walker, 0)))
            break;
        zeros += byte == 0 && hole->length >= suspect;
        text += is_text_byte(byte);
        input_take(walker->input, 1);
        hole->length++;
    }
    walker->is_lost = false;
    /* The record at the far edge of a zeroed page keeps its tail. */
    bool zeroed =
        hole->length > suspect && zeros >= (hole->length - suspect) / 10 * 9 && zeros >= 64;
    hole->kind = text == hole->length ? LOSS_STRAY : zeroed ? LOSS_ZEROED : LOSS_CORRUPT;
    return WALK_HOLE;
}

/* Either the end is cut off, or a damaged size points past it. */
static enum walk cross_cut_record(struct walker *walker, struct hole *hole)
{
    size_t left = peek(walker, 0).length;
    bool is_text = text_length(peek(walker, 0)) == left && left > 1;
    for (size_t inner = 1; inner < left && !is_text; inner++) {
        if (records_start_at(walker, inner))
            return cross_hole(walker, 0, hole);
    }
    *hole = (struct hole){walker->input->offset, left, is_text ? LOSS_STRAY : LOSS_TRUNCATED,
                          peek(walker, 0), false};
    input_take(walker->input, left);
    return WALK_HOLE;
}

static inline enum walk give(struct walker *walker, struct bytes bytes, size_t length)
{
    walker->offset = walker->input->offset;
    walker->following = bytes_after(bytes, length);
    input_take(walker->input, length);
    return WALK_RECORD;
}

static enum walk walk_carefully(struct walker *walker, struct perf_record *record,
                                struct hole *hole)
{
    if (walker->is_lost)
        return cross_hole(walker, 0, hole);
    if (walker->stalled || input_stalls(walker->input, RECORD_HEADER_SIZE)) {
        walker->stalled = false;
        return WALK_STALL;
    }
    struct bytes bytes = peek(walker, RECORD_HEADER_SIZE);
    if (bytes.length == 0)
        return WALK_END;
    enum byte_order order;
    if (starts_with_magic(bytes, &order) && starts_recording(peek(walker, PIPE_HEADER_SIZE)))
        return WALK_NEXT_RECORDING;
    if (record_parse(walker->layout, peek(walker, 0), record) == VERDICT_INCOMPLETE &&
        input_stalls(walker->input, record->length))
        return WALK_STALL;

    enum verdict verdict = parse_ahead(walker, 0, record);
    size_t length = record->length;
    if (verdict == VERDICT_INCOMPLETE)
        return cross_cut_record(walker, hole);
    if (verdict == VERDICT_INVALID ||
        (verdict == VERDICT_UNKNOWN && !unknown_is_credible(walker, 0)))
        return cross_hole(walker, 0, hole);
    /* A record that ends just where a live recorder paused is whole. */
    walker->stalled = input_stalls(walker->input, length + PIPE_HEADER_SIZE);
    /* What follows new ids cannot be read until they are known. */
    if (!walker->stalled && record->type != TYPE_SIMPLEPERF_EVENT_IDS &&
        !is_followed_well(walker, length))
        return cross_hole(walker, length, hole);

    /* Looking ahead may have moved the bytes. */
    bytes = peek(walker, length);
    record_parse(walker->layout, bytes, record);
    return give(walker, bytes, length);
}

enum walk walker_next(struct walker *walker, struct perf_record *record, struct hole *hole)
{
    /* Nearly always, a sample is followed by a sample. */
    struct bytes bytes = within_section(walker, input_buffered(walker->input));
    if (!walker->is_lost && !walker->stalled &&
        record_parse(walker->layout, bytes, record) == VERDICT_VALID &&
        starts_like_sample(bytes_after(bytes, record->length), walker->layout->order))
        return give(walker, bytes, record->length);
    return walk_carefully(walker, record, hole);
}
