/* The gperftools reader: CPU profiles of native words, which are a header, records of a count and a
 * stack, a trailer, and then text. The text is the memory map, or for Java the frames' names. */
#include "formats/registry.h"
#include "libtrace/base/words.h"
#include "libtrace/io/lines.h"
#include "libtrace/model/loss.h"

enum {
    HEADER_WORDS = 5,
    TRAILER_WORDS = 3,
    LONGEST_PERIOD_US = 10000000,
    LARGEST_COUNT = 1 << 30,
    DEEPEST_STACK = 1024, /* gperftools stops at 254 */
    CONVINCING_RECORDS = 3,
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
    ARRAY(struct mapping) mappings; /* by address */
    struct map java_symbols;        /* by address */
    uint64_t bad_text;              /* where the text stops being sound, or 0 */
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

/* "00400000-00fcb000 r-xp 00000000 08:01 2130 /usr/bin/program" */
static bool take_mapping(struct gperftools_reader *reader, struct bytes text)
{
    struct catalog *catalog = reader->base.session->catalog;
    struct mapping mapping = {.run = reader->run, .pid = ABSENT_ID};
    struct bytes range = words_take_first(&text);
    uint64_t end;
    if (!word_as_hex(words_take_until(&range, '-'), &mapping.start) || !word_as_hex(range, &end) ||
        end <= mapping.start || !words_contain(words_take_first(&text), "x") ||
        !word_as_hex(words_take_first(&text), &mapping.offset))
        return true;
    words_take_first(&text);
    words_take_first(&text);
    mapping.length = end - mapping.start;
    struct module module = {.path = catalog_intern(catalog, bytes_head(text, LIMIT_NAME_LENGTH))};
    mapping.module = module.path ? catalog_intern_module(catalog, module) : 0;
    return !mapping.module || ARRAY_PUSH(&reader->mappings, mapping);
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

static int compare_starts(const void *left, const void *right)
{
    return COMPARE(((const struct mapping *)left)->start, ((const struct mapping *)right)->start);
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
            has_room = reader->header.is_java ? take_java_name(reader, line.text)
                                              : take_mapping(reader, line.text);
    }
    lines_release(&lines);
    ARRAY_SORT(&reader->mappings, compare_starts);
    return has_room ? TBT_OK : session_out_of_memory(reader->base.session);
}

static int compare_address(const void *address, const void *element)
{
    uint64_t wanted = *(const uint64_t *)address;
    const struct mapping *mapping = element;
    return wanted < mapping->start ? -1 : wanted - mapping->start >= mapping->length;
}

static struct frame frame_at(struct gperftools_reader *reader, tbt_batch *batch, uint64_t address)
{
    struct frame frame = {.address = address, .mode = MODE_USER};
    frame.symbol = (uint32_t)map_get(&reader->java_symbols, address, 0);
    if (reader->header.is_java)
        return (struct frame){.symbol = frame.symbol, .form = FRAME_NAME, .mode = MODE_USER};
    const struct mapping *mapping =
        reader->mappings.count ? bsearch(&address, reader->mappings.items, reader->mappings.count,
                                         sizeof *mapping, compare_address)
                               : NULL;
    frame.mapping = mapping ? batch_add_mapping(batch, mapping) : 0;
    return frame;
}

static void add_record(struct gperftools_reader *reader, tbt_batch *batch, struct entry entry)
{
    size_t size = reader->header.word_size;
    struct cursor cursor = read_words(reader, reader->position + 2 * size, entry.depth);
    size_t depth = 0;
    for (uint64_t i = 0; i < entry.depth; i++) {
        uint64_t address = take_word(&cursor, size);
        /* Both the signal's context and the unwinder may give the innermost frame. */
        if (i != 1 || reader->header.is_java || address != reader->frames[0].address)
            reader->frames[depth++] = frame_at(reader, batch, address);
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
    ARRAY_RELEASE(&reader->mappings);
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
