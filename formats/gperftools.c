/* The gperftools reader: CPU profiles of native words, which are a header, records of a count and a
 * stack, a trailer, and then text. The text is the memory map, or for Java the frames' names. */
#include "formats/registry.h"
#include "libtrace/base/words.h"
#include "libtrace/io/lines.h"
#include "libtrace/model/loss.h"
#include "libtrace/pipeline/memory_map.h"

enum {
    HEADER_WORDS = 5,
    TRAILER_WORDS = 3,
    LONGEST_PERIOD_US = 10000000,
    LARGEST_COUNT = 1 << 30,
    DEEPEST_STACK = 1024, /* gperftools stops at 254 */
    CONVINCING_RECORDS = 3,
    MOST_HANDLER_FRAMES = 2,
    RECORDS_PER_EXCEPTION = 32, /* one in so many may lack the handler's frame */
    IDENTIFYING_SIZE = 4 * KIB,
};

struct header {
    size_t word_size;
    enum byte_order order;
    bool is_java;
    uint64_t period; /* nanoseconds */
};

enum entry_kind {
    ENTRY_RECORD,
    ENTRY_TRAILER,
    ENTRY_CUT,
    ENTRY_DAMAGED,
};

struct entry {
    enum entry_kind kind;
    uint64_t count;
    uint64_t depth;
    uint64_t end;
};

struct gperftools_reader {
    tbt_reader base;
    struct input *input;
    struct header header;
    uint32_t run;
    uint32_t event;
    uint64_t position;
    bool is_done;
    struct memory_map map;
    struct map java_symbols; /* by address */
    uint64_t bad_text;       /* where the text stops being sound, or 0 */
    uint64_t handler_frames[MOST_HANDLER_FRAMES];
    size_t handler_frame_count;
    uint64_t addresses[DEEPEST_STACK];
    struct frame frames[DEEPEST_STACK];
};

static uint64_t take_word(struct cursor *cursor, size_t word_size)
{
    return word_size == sizeof(uint64_t) ? cursor_u64(cursor) : cursor_u32(cursor);
}

static bool parse_header(struct bytes head, struct header *header)
{
    for (size_t size = sizeof(uint32_t); size <= sizeof(uint64_t); size *= 2) {
        for (enum byte_order order = ORDER_LITTLE; order <= ORDER_BIG; order++) {
            struct cursor cursor = cursor_over(head, order);
            uint64_t words[HEADER_WORDS];
            for (size_t i = 0; i < HEADER_WORDS; i++)
                words[i] = take_word(&cursor, size);
            *header = (struct header){size, order, words[2] == 1, words[3] * 1000};
            if (!cursor.failed && words[0] == 0 && words[1] == 3 && words[2] <= 1 && words[3] &&
                words[3] <= LONGEST_PERIOD_US && words[4] == 0)
                return true;
        }
    }
    return false;
}

static enum bid gperftools_bid(struct bytes head, const char *name)
{
    (void)name;
    struct header header;
    return parse_header(head, &header) ? BID_CERTAIN : BID_NONE;
}

static struct cursor read_words(struct gperftools_reader *reader, uint64_t offset, uint64_t count)
{
    size_t size = (size_t)count * reader->header.word_size;
    return cursor_over(input_read_at(reader->input, offset, size), reader->header.order);
}

static struct entry look_at(struct gperftools_reader *reader, uint64_t offset)
{
    size_t size = reader->header.word_size;
    struct cursor cursor = read_words(reader, offset, TRAILER_WORDS);
    struct entry entry = {.count = take_word(&cursor, size)};
    entry.depth = take_word(&cursor, size);
    uint64_t leaf = take_word(&cursor, size);
    entry.end = offset + (2 + entry.depth) * size;
    if (cursor.failed)
        entry.kind = ENTRY_CUT;
    else if (entry.count == 0 && entry.depth == 1 && leaf == 0)
        entry.kind = ENTRY_TRAILER;
    else if ((entry.count == 0 && !reader->header.is_java) || entry.count > LARGEST_COUNT ||
             entry.depth == 0 || entry.depth > DEEPEST_STACK)
        entry.kind = ENTRY_DAMAGED;
    else
        entry.kind = entry.end > reader->input->size ? ENTRY_CUT : ENTRY_RECORD;
    return entry;
}

static bool starts_sound_entries(struct gperftools_reader *reader, uint64_t offset)
{
    for (unsigned i = 0; i < CONVINCING_RECORDS; i++) {
        struct entry entry = look_at(reader, offset);
        if (entry.kind != ENTRY_TRAILER && entry.kind != ENTRY_RECORD)
            return false;
        offset = entry.end;
        if (entry.kind == ENTRY_TRAILER) {
            /* Zeros and then a record of one sample look the same, but no text follows them. */
            struct bytes text = input_read_at(reader->input, offset, sizeof(uint64_t));
            return bytes_before_nul(text).length == text.length;
        }
    }
    return true;
}

/* A damaged entry reaches to the next sound ones. It takes along the record that runs into it,
 * whose addresses may be overwritten. */
static struct entry read_entry(struct gperftools_reader *reader, uint64_t offset)
{
    struct entry entry = look_at(reader, offset);
    if (entry.kind == ENTRY_RECORD && look_at(reader, entry.end).kind == ENTRY_DAMAGED)
        entry.kind = ENTRY_DAMAGED;
    if (entry.kind != ENTRY_DAMAGED)
        return entry;
    entry.end = offset + 1;
    while (entry.end < reader->input->size && !starts_sound_entries(reader, entry.end))
        entry.end++;
    return entry;
}

/* "0x0000006 com.example.Main.run (Main.java:12)" */
static bool take_java_name(struct gperftools_reader *reader, struct bytes text)
{
    struct catalog *catalog = reader->base.session->catalog;
    struct bytes number = words_take_first(&text);
    uint64_t address;
    if (!bytes_start_with(number, "0x") || !word_as_hex(bytes_after(number, 2), &address) ||
        text.length == 0 || text.length > LIMIT_NAME_LENGTH)
        return true;
    struct symbol symbol = {.start = ABSENT};
    struct bytes file;
    if (bytes_end_with(text, ")") && words_split_last(&text, " (", &file)) {
        struct bytes digits;
        uint64_t line;
        file.length--;
        if (words_split_last(&file, ":", &digits) && word_as_decimal(digits, &line))
            symbol.line = (uint32_t)line;
        symbol.file = catalog_intern(catalog, file);
    }
    symbol.name = catalog_intern(catalog, text);
    return map_set(&reader->java_symbols, address, 0, catalog_intern_symbol(catalog, symbol));
}

static tbt_status read_text(struct gperftools_reader *reader, uint64_t offset)
{
    input_seek(reader->input, offset);
    struct lines lines;
    lines_open(&lines, reader->input);
    bool has_room = true;
    for (struct line line; has_room && lines_next(&lines, &line) == LINE_READ;) {
        if (line.is_unreadable || !line.is_terminated)
            reader->bad_text = reader->bad_text ? reader->bad_text : line.offset;
        else
            has_room =
                reader->header.is_java
                    ? take_java_name(reader, line.text)
                    : memory_map_take_line(&reader->map, reader->base.session->catalog, line.text);
    }
    lines_release(&lines);
    memory_map_sort(&reader->map);
    return has_room ? TBT_OK : session_out_of_memory(reader->base.session);
}

static struct frame frame_at(struct gperftools_reader *reader, tbt_batch *batch, uint64_t address)
{
    struct frame frame = {.address = address, .mode = MODE_USER};
    frame.symbol = (uint32_t)map_get(&reader->java_symbols, address, 0);
    if (reader->header.is_java)
        return (struct frame){.symbol = frame.symbol, .form = FRAME_NAME, .mode = MODE_USER};
    frame.mapping = memory_map_find(&reader->map, batch, reader->run, address);
    return frame;
}

/* Reads the addresses of the record at `offset`, without the signal handler's. Gives their count.
 */
static size_t read_stack(struct gperftools_reader *reader, uint64_t offset, struct entry entry)
{
    size_t size = reader->header.word_size;
    struct cursor cursor = read_words(reader, offset + 2 * size, entry.depth);
    uint64_t *addresses = reader->addresses;
    size_t depth = (size_t)entry.depth;
    for (size_t i = 0; i < depth; i++)
        addresses[i] = take_word(&cursor, size);
    for (size_t i = 0; i < reader->handler_frame_count; i++) {
        if (depth > 1 && addresses[1] == reader->handler_frames[i])
            memmove(addresses + 1, addresses + 2, (--depth - 1) * sizeof *addresses);
    }
    return depth;
}

/* The innermost frame comes from the signal's context, and the unwinder starts in the handler. So
 * an address that is the second of nearly all records is taken for the handler's, as pprof does. */
static tbt_status find_handler_frame(struct gperftools_reader *reader)
{
    struct map counts = {0};
    uint64_t records = 0, most = 0, commonest = 0;
    bool has_room = true;
    struct entry entry = {.end = reader->position};
    while (has_room && (entry.kind == ENTRY_RECORD || entry.kind == ENTRY_DAMAGED)) {
        uint64_t offset = entry.end;
        entry = read_entry(reader, offset);
        records += entry.kind == ENTRY_RECORD;
        if (entry.kind != ENTRY_RECORD || read_stack(reader, offset, entry) < 2)
            continue;
        struct map_entry *count = map_entry(&counts, reader->addresses[1], 0);
        has_room = count != NULL;
        if (count && ++count->value > most) {
            most = count->value;
            commonest = reader->addresses[1];
        }
    }
    map_release(&counts);
    if (most && most >= records - records / RECORDS_PER_EXCEPTION)
        reader->handler_frames[reader->handler_frame_count++] = commonest;
    return has_room ? TBT_OK : session_out_of_memory(reader->base.session);
}

static void add_record(struct gperftools_reader *reader, tbt_batch *batch, struct entry entry)
{
    size_t count = read_stack(reader, reader->position, entry);
    size_t depth = 0;
    for (size_t i = 0; i < count; i++) {
        /* Both the signal's context and the unwinder may give the innermost frame. */
        if (i != 1 || reader->header.is_java || reader->addresses[1] != reader->addresses[0])
            reader->frames[depth++] = frame_at(reader, batch, reader->addresses[i]);
    }
    struct sample sample = BLANK_SAMPLE;
    sample.event = reader->event;
    sample.count = entry.count;
    sample.weight = entry.count * reader->header.period;
    sample.stack = batch_add_stack(batch, reader->frames, depth);
    if (sample.count)
        batch_add_sample(batch, &sample);
}

static void take_entry(struct gperftools_reader *reader, tbt_batch *batch)
{
    uint64_t offset = reader->position;
    uint64_t size = reader->input->size;
    struct entry entry = read_entry(reader, offset);
    const char *text = reader->header.is_java ? "list of names" : "memory map";
    if (entry.kind == ENTRY_RECORD) {
        add_record(reader, batch, entry);
    } else if (entry.kind == ENTRY_DAMAGED) {
        batch_add_loss(batch, loss_found(LOSS_CORRUPT, offset, entry.end - offset),
                       "bytes that are no records of a count and a stack");
    } else if (entry.kind == ENTRY_CUT) {
        batch_add_loss(batch, loss_found(LOSS_TRUNCATED, offset, size - offset),
                       "the end is cut off, and the %s with it; the counts are kept", text);
    } else if (reader->bad_text) {
        struct record loss = loss_found(LOSS_HEADER, reader->bad_text, size - reader->bad_text);
        loss.loss.samples = 0;
        batch_add_loss(batch, loss, "the %s at the end is cut or damaged", text);
    }
    reader->position = entry.end;
    reader->is_done = entry.kind == ENTRY_CUT || entry.kind == ENTRY_TRAILER;
}

static tbt_status gperftools_next(tbt_reader *base, tbt_batch **batch)
{
    struct gperftools_reader *reader = (struct gperftools_reader *)base;
    if (reader->is_done)
        return TBT_OK;
    TRY(reader_new_batch(base, BATCH_DETACHED | (reader->header.is_java ? 0 : BATCH_UNNAMED),
                         batch));
    if (reader->position == HEADER_WORDS * reader->header.word_size)
        batch_announce_run(*batch, reader->run);
    while (!reader->is_done && !batch_is_full(*batch))
        take_entry(reader, *batch);
    return TBT_OK;
}

static void gperftools_release(tbt_reader *base)
{
    struct gperftools_reader *reader = (struct gperftools_reader *)base;
    memory_map_release(&reader->map);
    map_release(&reader->java_symbols);
}

static tbt_status describe_run(struct gperftools_reader *reader)
{
    tbt_session *session = reader->base.session;
    struct catalog *catalog = session->catalog;
    reader->run = catalog_add_run(catalog, gperftools_format.name);
    TRY(session_check(session));
    catalog_run(catalog, reader->run)->id =
        hash_bytes(0, input_read_at(reader->input, 0, IDENTIFYING_SIZE));
    run_set(catalog, reader->run, PROPERTY_RECORDER, bytes_of_text("gperftools"));
    struct event event = {.run = reader->run, .period = reader->header.period};
    event.name = catalog_intern_text(catalog, "cpu");
    event.unit = catalog_intern_text(catalog, "nanoseconds");
    reader->event = catalog_add_event(catalog, event);
    return session_check(session);
}

static tbt_status gperftools_open(struct input *input, tbt_reader **base)
{
    static const struct reader_ops ops = {.size = sizeof(struct gperftools_reader),
                                          .next = gperftools_next,
                                          .release = gperftools_release};
    struct header header;
    if (!parse_header(input_peek(input, HEADER_WORDS * sizeof(uint64_t)), &header))
        return session_fail(input->session, TBT_UNUSABLE,
                            "%s: lacks the header of a gperftools CPU profile", input->name);
    TRY(input_make_seekable(input));
    struct gperftools_reader *reader = reader_new(input->session, &ops, base);
    if (!reader)
        return session_out_of_memory(input->session);
    reader->input = input;
    reader->header = header;
    reader->position = HEADER_WORDS * header.word_size;
    TRY(describe_run(reader));
    for (size_t i = 0;
         i < MOST_HANDLER_FRAMES && i == reader->handler_frame_count && !header.is_java; i++)
        TRY(find_handler_frame(reader));

    struct entry entry = {.end = reader->position};
    while (entry.kind == ENTRY_RECORD || entry.kind == ENTRY_DAMAGED)
        entry = read_entry(reader, entry.end);
    return entry.kind == ENTRY_TRAILER ? read_text(reader, entry.end) : TBT_OK;
}

const tbt_format gperftools_format = {
    .name = "gperftools",
    .bid = gperftools_bid,
    .open = gperftools_open,
};
