/* Guesses at a lost layout. */
#include "formats/perf/repair/guess.h"

#include "formats/perf/repair/plausibility.h"
#include "formats/perf/structure/features.h"
#include "libtrace/model/items.h"

enum {
    MOST_SPECIMENS = 2048,
    HEADERS_IN_A_ROW = 4,
    CONVINCING_ROW = 8,
    LARGEST_GUESSED_CPU = 4096,
    LARGEST_FIRST_CPU = 32,
    LARGEST_ID_SPREAD = 1 << 20,
};

#define LARGEST_GUESSED_PERIOD (UINT64_C(1) << 40)
#define X86_64_REGISTERS UINT64_C(0xff0fff)
#define AARCH64_REGISTERS ((UINT64_C(1) << 33) - 1)

/* Records that were found by their headers alone. */
struct specimens {
    struct bytes samples[MOST_SPECIMENS];
    size_t count;
    size_t trailer_size; /* SIZE_MAX if no record has shown it */
};

static bool take_outline(struct bytes bytes, enum byte_order order, struct outline *outline)
{
    struct cursor cursor = cursor_over(bytes, order);
    outline->type = cursor_u32(&cursor);
    if (outline->type == 0 ||
        (outline->type > TYPE_LAST_KNOWN && outline->type != TYPE_SIMPLEPERF_EVENT_IDS) ||
        (outline->type > TYPE_CALLCHAIN_DEFERRED && outline->type < TYPE_ATTR))
        return false;
    uint16_t misc = cursor_u16(&cursor);
    uint16_t size = cursor_u16(&cursor);
    outline->whole = bytes_head(bytes, size);
    /* Old perfs leave an attr record's misc uninitialised. */
    struct perf_record record;
    if (outline->type == TYPE_ATTR)
        return record_parse(&(struct perf_layout){.order = order}, bytes, &record) == VERDICT_VALID;
    return (misc & 0x0ff8) == 0 && size >= RECORD_HEADER_SIZE && size <= bytes.length &&
           (outline->type >= TYPE_ATTR || size % WORD == 0);
}

/* Counts up to `most` records in a row, from the start. */
static size_t row_length(struct bytes bytes, enum byte_order order, size_t most)
{
    size_t count = 0;
    for (struct outline outline; count < most && take_outline(bytes, order, &outline); count++)
        bytes = bytes_after(bytes, outline.whole.length);
    return count;
}

bool starts_with_row(struct bytes evidence, enum byte_order order)
{
    return row_length(evidence, order, HEADERS_IN_A_ROW) == HEADERS_IN_A_ROW;
}

bool next_outline(struct bytes *evidence, bool *in_row, enum byte_order order,
                  struct outline *outline)
{
    for (; evidence->length; *evidence = bytes_after(*evidence, 1)) {
        *in_row = take_outline(*evidence, order, outline) &&
                  (*in_row || starts_with_row(*evidence, order));
        if (*in_row) {
            *evidence = bytes_after(*evidence, outline->whole.length);
            return true;
        }
    }
    return false;
}

size_t longest_row(struct bytes evidence, enum byte_order order)
{
    size_t longest = 0;
    size_t length = 0;
    const uint8_t *end = NULL;
    bool in_row = false;
    for (struct outline outline; next_outline(&evidence, &in_row, order, &outline);) {
        length = outline.whole.data == end ? length + 1 : 1;
        longest = MAX(longest, length);
        end = outline.whole.data + outline.whole.length;
    }
    return longest;
}

static bool holds_samples(uint32_t type)
{
    return type == TYPE_SAMPLE || type_is_compressed(type);
}

size_t count_samples(struct bytes evidence, enum byte_order order, size_t most)
{
    size_t count = 0;
    bool in_row = false;
    for (struct outline outline; count < most && next_outline(&evidence, &in_row, order, &outline);)
        count += holds_samples(outline.type);
    return count;
}

struct bytes first_body_of(struct bytes evidence, enum byte_order order, uint32_t type)
{
    bool in_row = false;
    for (struct outline outline;
         next_outline(&evidence, &in_row, order, &outline) && !holds_samples(outline.type);) {
        if (outline.type == type)
            return bytes_after(outline.whole, RECORD_HEADER_SIZE);
    }
    return bytes_of(NULL, 0);
}

static void collect(struct bytes evidence, enum byte_order order, struct specimens *specimens)
{
    specimens->count = 0;
    specimens->trailer_size = SIZE_MAX;
    bool in_row = false;
    for (struct outline outline; next_outline(&evidence, &in_row, order, &outline);) {
        /* Later samples may have ids that no header has. */
        if (outline.type == TYPE_SIMPLEPERF_EVENT_IDS)
            break;
        size_t task_size = RECORD_HEADER_SIZE + 3 * WORD;
        if (outline.type == TYPE_SAMPLE && specimens->count < MOST_SPECIMENS)
            specimens->samples[specimens->count++] = outline.whole;
        if ((outline.type == TYPE_FORK || outline.type == TYPE_EXIT) &&
            outline.whole.length >= task_size)
            specimens->trailer_size = outline.whole.length - task_size;
    }
}

/* Tables in other binary files can pass for a row of records, but real ones differ in their bodies
 * and are not mostly zeros. */
static bool is_mere_pattern(struct bytes evidence, struct bytes first)
{
    return bytes_are_zero(bytes_head(bytes_after(first, RECORD_HEADER_SIZE), WORD)) ||
           bytes_equal(first, bytes_head(bytes_after(evidence, first.length), first.length));
}

static bool holds_records_in(struct bytes evidence, enum byte_order order)
{
    for (; evidence.length; evidence = bytes_after(evidence, 1)) {
        struct outline outline;
        if (!take_outline(evidence, order, &outline) || outline.whole.length <= 2 * WORD)
            continue;
        bool is_compressed = type_is_compressed(outline.type);
        size_t wanted = is_compressed ? HEADERS_IN_A_ROW : CONVINCING_ROW;
        if ((is_compressed || outline.type == TYPE_SAMPLE || outline.type == TYPE_MMAP2 ||
             outline.type == TYPE_MMAP) &&
            row_length(evidence, order, wanted) == wanted &&
            !is_mere_pattern(evidence, outline.whole))
            return true;
    }
    return false;
}

bool holds_records(struct bytes evidence)
{
    return holds_records_in(evidence, ORDER_LITTLE) || holds_records_in(evidence, ORDER_BIG);
}

enum byte_order guess_order(struct bytes evidence)
{
    return holds_records_in(evidence, ORDER_LITTLE) || !holds_records_in(evidence, ORDER_BIG)
               ? ORDER_LITTLE
               : ORDER_BIG;
}

bool layout_fits(const struct perf_layout *layout, struct bytes evidence)
{
    struct specimens specimens;
    collect(evidence, layout->order, &specimens);
    size_t readable = 0;
    for (size_t i = 0; i < specimens.count; i++) {
        struct perf_record record;
        readable += record_parse(layout, specimens.samples[i], &record) == VERDICT_VALID &&
                    period_suits_event(&record);
    }
    return readable * 4 >= specimens.count * 3 || (specimens.count < HEADERS_IN_A_ROW);
}

static void take_declaration(struct perf_layout *layout, tbt_session *session,
                             struct outline outline, struct preamble *preamble)
{
    struct bytes body = bytes_after(outline.whole, RECORD_HEADER_SIZE);
    struct cursor cursor = cursor_over(body, layout->order);
    struct perf_attr attr;
    preamble->is_of_pipe |= outline.type == TYPE_ATTR || outline.type == TYPE_FEATURE;
    if (outline.type == TYPE_FEATURE && cursor_u64(&cursor) == FEATURE_EVENTS)
        preamble->described = cursor_rest(&cursor);
    if (outline.type != TYPE_ATTR || !attr_decode(body, layout->order, &attr) ||
        attr.size > body.length)
        return;
    struct bytes ids = bytes_after(body, attr.size);
    cursor_seek(&cursor, attr.size);
    const struct perf_event *known = layout_find(layout, cursor_u64(&cursor));
    if (!known || !bytes_equal(known->ids, ids) ||
        !bytes_equal(known->attr.raw, bytes_head(body, attr.size)))
        layout_add(layout, session, bytes_head(body, attr.size), ids, 0);
}

struct preamble preamble_read(struct perf_layout *layout, tbt_session *session,
                              struct bytes evidence, bool starts_with_record)
{
    struct preamble preamble = {.evidence = evidence};
    bool in_row = starts_with_record;
    bool has_sample = false;
    struct bytes rest = evidence;
    for (struct outline outline; next_outline(&rest, &in_row, layout->order, &outline);) {
        size_t end = evidence.length - rest.length;
        has_sample |= holds_samples(outline.type);
        preamble.is_late |= has_sample && layout->events.count == 0 && outline.type == TYPE_ATTR;
        if (!has_sample || preamble.is_late) {
            take_declaration(layout, session, outline, &preamble);
            preamble.length = end;
        } else if (outline.type == TYPE_ATTR) {
            preamble.evidence.length = end - outline.whole.length;
            break;
        }
    }
    return preamble;
}

/* What one candidate attr makes of the specimens. */
struct reading {
    size_t sensible;
    uint64_t least_id;
    uint64_t greatest_id;
    uint32_t least_cpu;
    uint64_t least_period;
    uint64_t greatest_period;
};

static bool is_sensible(const struct perf_attr *attr, const struct perf_record *record,
                        enum byte_order order)
{
    const struct perf_sample *sample = &record->sample;
    struct cursor chain = cursor_over(sample->chain, order);
    uint64_t type = attr->sample_type;
    return record_is_convincing(record) && record->time > UINT32_MAX / 4 &&
           record->time < INT64_MAX &&
           (!(type & SAMPLE_CPU) ||
            (sample->cpu < LARGEST_GUESSED_CPU && sample->after_cpu == 0)) &&
           (!(type & SAMPLE_PERIOD) ||
            (sample->period > 0 && sample->period < LARGEST_GUESSED_PERIOD)) &&
           (!(type & (SAMPLE_ID | SAMPLE_IDENTIFIER)) ||
            (sample->id | sample->identifier) - 1 < UINT32_MAX) &&
           (sample->chain.length == 0 || cursor_u64(&chain) >= CONTEXT_FIRST);
}

static struct reading read_specimens(const struct perf_attr *attr, enum byte_order order,
                                     const struct specimens *specimens)
{
    struct reading reading = {
        .least_id = UINT64_MAX, .least_cpu = ABSENT_ID, .least_period = UINT64_MAX};
    for (size_t i = 0; i < specimens->count; i++) {
        struct perf_record record = {.type = TYPE_SAMPLE};
        struct bytes body = bytes_after(specimens->samples[i], RECORD_HEADER_SIZE);
        if (!sample_parse(attr, order, body, &record) || !is_sensible(attr, &record, order))
            continue;
        uint64_t id = record.sample.id | record.sample.identifier;
        reading.sensible++;
        reading.least_cpu = MIN(reading.least_cpu, record.sample.cpu);
        reading.least_id = MIN(reading.least_id, id);
        reading.greatest_id = MAX(reading.greatest_id, id);
        reading.least_period = MIN(reading.least_period, record.sample.period);
        reading.greatest_period = MAX(reading.greatest_period, record.sample.period);
    }
    return reading;
}

static uint64_t least_id_of(const struct perf_layout *layout)
{
    uint64_t least = UINT64_MAX;
    ARRAY_EACH(entry, &layout->by_id.entries)
        least = MIN(least, entry->first);
    return least;
}

/* The kernel numbers the counters of a recording one after another, so the same options give the
 * same ids but for an offset. */
bool guess_like(struct perf_layout *layout, tbt_session *session, const struct perf_layout *model,
                struct bytes evidence)
{
    if (model->events.count == 0 || model->order != layout->order)
        return false;
    uint64_t shift = 0;
    if (!layout_fits(model, evidence)) {
        struct specimens specimens;
        collect(evidence, layout->order, &specimens);
        shift = read_specimens(&model->events.items[0].attr, layout->order, &specimens).least_id -
                least_id_of(model);
    }
    struct buffer ids = {.order = layout->order};
    ARRAY_EACH(event, &model->events) {
        ids.length = 0;
        for (struct cursor cursor = cursor_over(event->ids, model->order); cursor_left(&cursor);)
            buffer_put_u64(&ids, cursor_u64(&cursor) + shift);
        layout_add(layout, session, event->attr.raw, buffer_bytes(&ids), event->name);
    }
    if (ids.failed)
        session_out_of_memory(session);
    buffer_release(&ids);
    return layout_fits(layout, evidence);
}

/* Where several candidates fit, the one that perf's options give most often comes first. */
static const uint64_t fixed_fields[] = {
    SAMPLE_PERIOD,
    SAMPLE_PERIOD | SAMPLE_CPU,
    SAMPLE_PERIOD | SAMPLE_ID,
    SAMPLE_PERIOD | SAMPLE_IDENTIFIER,
    SAMPLE_PERIOD | SAMPLE_CPU | SAMPLE_ID,
    SAMPLE_PERIOD | SAMPLE_CPU | SAMPLE_IDENTIFIER,
    0,
    SAMPLE_CPU,
    SAMPLE_ID,
    SAMPLE_IDENTIFIER,
    SAMPLE_CPU | SAMPLE_ID,
    SAMPLE_CPU | SAMPLE_IDENTIFIER,
};

#define DWARF_FIELDS (SAMPLE_CALLCHAIN | SAMPLE_SNAPSHOT)

static const struct {
    uint64_t fields;
    uint64_t registers;
} variable_fields[] = {
    {SAMPLE_CALLCHAIN, 0},
    {0, 0},
    {DWARF_FIELDS | SAMPLE_ADDR | SAMPLE_DATA_SRC, X86_64_REGISTERS},
    {DWARF_FIELDS | SAMPLE_ADDR | SAMPLE_DATA_SRC, AARCH64_REGISTERS},
    {DWARF_FIELDS, X86_64_REGISTERS},
    {DWARF_FIELDS, AARCH64_REGISTERS},
    {SAMPLE_RAW, 0},
    {SAMPLE_RAW | SAMPLE_CALLCHAIN, 0},
    {SAMPLE_BRANCH_STACK, 0},
    {SAMPLE_BRANCH_STACK | SAMPLE_CALLCHAIN, 0},
    /* As VTune records. Its empty raw data would pass for a period of 4 in the next. */
    {SAMPLE_ADDR | SAMPLE_DATA_SRC | SAMPLE_RAW | SAMPLE_CPU, 0},
    {SAMPLE_ADDR | SAMPLE_DATA_SRC, 0},
    {SAMPLE_ADDR | SAMPLE_DATA_SRC | SAMPLE_CALLCHAIN, 0},
};

static bool adopt_guess(struct perf_layout *layout, tbt_session *session, struct perf_attr attr,
                        const struct reading *reading)
{
    /* Only the software clocks keep one period while perf asks for a frequency. */
    bool is_steady =
        attr.sample_type & SAMPLE_PERIOD && reading->least_period == reading->greatest_period;
    attr.type = is_steady ? EVENT_TYPE_SOFTWARE : EVENT_TYPE_HARDWARE;
    attr.period = reading->greatest_period;
    if (!(attr.sample_type & SAMPLE_PERIOD))
        session_warn(
            session,
            "the samples hold no period and the header that did is lost, so each weighs 1");
    if (reading->least_id != reading->greatest_id)
        session_warn(
            session,
            "the samples may be of several events, which cannot be told apart without --like");
    struct buffer encoded = {.order = layout->order};
    attr_encode(&attr, &encoded);
    if (encoded.failed)
        session_out_of_memory(session);
    bool added = layout_add(layout, session, buffer_bytes(&encoded), bytes_of(NULL, 0), 0);
    buffer_release(&encoded);
    return added;
}

bool guess_layout(struct perf_layout *layout, tbt_session *session, struct bytes evidence)
{
    struct specimens specimens;
    collect(evidence, layout->order, &specimens);
    for (size_t i = 0;
         specimens.count > 0 && i < COUNT_OF(variable_fields) * COUNT_OF(fixed_fields); i++) {
        size_t variable = i / COUNT_OF(fixed_fields);
        struct perf_attr attr = {
            .size = COMPATIBLE_ATTR,
            .period = 1,
            .flags = ATTR_SAMPLE_ID_ALL,
            .sample_type = SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | variable_fields[variable].fields |
                           fixed_fields[i % COUNT_OF(fixed_fields)],
            .user_registers = variable_fields[variable].registers,
        };
        if (specimens.trailer_size != SIZE_MAX &&
            specimens.trailer_size != attr_trailer_size(&attr))
            continue;
        struct reading reading = read_specimens(&attr, layout->order, &specimens);
        /* An id looks just like a CPU, but for its size. */
        bool takes_id_for_cpu = reading.least_cpu != ABSENT_ID &&
                                reading.least_cpu >= LARGEST_FIRST_CPU &&
                                !(attr.sample_type & (SAMPLE_ID | SAMPLE_IDENTIFIER));
        if (!takes_id_for_cpu && reading.sensible * 10 >= specimens.count * 9 &&
            reading.greatest_id - reading.least_id < LARGEST_ID_SPREAD)
            return adopt_guess(layout, session, attr, &reading);
    }
    return false;
}
