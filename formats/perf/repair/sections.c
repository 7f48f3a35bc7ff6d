/* The feature table and its sections.
 *
 * The table has no pointer of its own: it follows the data. Its sections follow one another without
 * gaps, which is what it is recognised by when the data has grown or shrunk, or the header is gone.
 */
#include "formats/perf/repair/sections.h"

#include "formats/perf/repair/guess.h"
#include "formats/perf/repair/walker.h"
#include "formats/perf/structure/shapes.h"
#include "libtrace/model/loss.h"

enum {
    SEARCHED_TAIL = 32 * MIB,
    FEWEST_ENTRIES = 4,      /* for a table to be recognised */
    LARGEST_TABLE_GAP = 256, /* perf leaves room for features that it then fails to write */
};

struct feature_table {
    uint64_t offset;
    uint64_t base; /* what the entries' offsets count from */
    size_t count;
    struct section entries[FEATURE_COUNT];
    uint8_t features[FEATURE_COUNT]; /* 0: not identified */
};

bool section_read(struct input *input, uint64_t base, struct section section, struct bytes *content)
{
    uint64_t offset = base + section.offset;
    *content = bytes_of(NULL, 0);
    if (section.size == 0)
        return true;
    if (offset > input->size ||
        section.size > MIN(input->size - offset, (uint64_t)LIMIT_RECORD_SIZE))
        return false;
    *content = input_read_at(input, offset, (size_t)section.size);
    return content->length == section.size;
}

static size_t list_features(const struct file_header *file, uint8_t *features)
{
    size_t count = 0;
    for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
        if (file->feature_bits[feature / 64] >> feature % 64 & 1)
            features[count++] = (uint8_t)feature;
    }
    return count;
}

static bool read_declared_table(struct input *input, const struct perf_header *header,
                                struct feature_table *table)
{
    struct bytes bytes;
    if (table->offset > input->size ||
        !section_read(input, table->offset, (struct section){0, table->count * SECTION_SIZE},
                      &bytes))
        return false;
    struct cursor cursor = cursor_over(bytes, header->layout.order);
    uint64_t table_end = table->offset - header->base + bytes.length;
    for (size_t i = 0; i < table->count; i++) {
        struct section *entry = &table->entries[i];
        entry->offset = cursor_u64(&cursor);
        entry->size = cursor_u64(&cursor);
        if (entry->offset < table_end || entry->offset - table_end > UINT32_MAX ||
            entry->size > UINT32_MAX)
            return false;
    }
    return true;
}

static size_t take_adjoining_entries(struct cursor cursor, struct section *entries)
{
    size_t count = 0;
    for (; count < FEATURE_COUNT; count++) {
        struct section entry = {.offset = cursor_u64(&cursor)};
        entry.size = cursor_u64(&cursor);
        bool adjoins = count == 0
                           ? entry.offset > FILE_HEADER_SIZE && entry.offset < INT64_MAX
                           : entry.offset == entries[count - 1].offset + entries[count - 1].size;
        if (cursor.failed || !adjoins || entry.size > LIMIT_RECORD_SIZE)
            break;
        entries[count] = entry;
    }
    return count;
}

static struct bytes read_tail(struct input *input, const struct perf_header *header, size_t length,
                              uint64_t *offset)
{
    *offset =
        MAX(MIN(header->data_start, input->size), input->size - MIN(input->size, (uint64_t)length));
    return input_read_at(input, *offset, length);
}

static uint64_t table_extent(const struct feature_table *table)
{
    uint64_t end = 0;
    for (size_t i = 0; i < table->count; i++)
        end = MAX(end, table->entries[i].offset + table->entries[i].size);
    return end;
}

/* Accepts a table whose sections, if they end with the file, start just after it. With the header,
 * one that points to just past the data's declared end will do, in a file that is also cut. */
static bool search_table(struct input *input, const struct file_header *file,
                         const struct perf_header *header, struct feature_table *table)
{
    uint64_t tail_offset;
    /* A killed recorder, which is the usual case, has left none to find. */
    bool looks_killed = file->is_valid && file->data.size == 0;
    struct bytes tail = read_tail(input, header, looks_killed ? MIB : SEARCHED_TAIL, &tail_offset);
    size_t declared = table->count;
    for (size_t position = 0; position < tail.length; position++) {
        struct cursor cursor = cursor_over(bytes_after(tail, position), header->layout.order);
        table->count = take_adjoining_entries(cursor, table->entries);
        if (table->count < FEWEST_ENTRIES)
            continue;
        table->offset = tail_offset + position;
        uint64_t first = table->entries[0].offset - table->count * SECTION_SIZE;
        uint64_t declared_offset = file->data.offset + file->data.size;
        if (table->count == declared && first - declared_offset <= LARGEST_TABLE_GAP) {
            table->base = table->offset - declared_offset;
            return true;
        }
        table->base = input->size - table_extent(table);
        if (table->base + first - table->offset <= LARGEST_TABLE_GAP) {
            if (table->count != declared)
                memset(table->features, 0, sizeof table->features);
            return true;
        }
    }
    return false;
}

static bool entry_is(struct input *input, const struct feature_table *table, size_t index,
                     unsigned feature, enum byte_order order)
{
    struct bytes content;
    bool is_number = feature == FEATURE_CPU_COUNT || feature == FEATURE_MEMORY;
    return section_read(input, table->base, table->entries[index], &content) &&
           (!is_number || content.length == WORD) &&
           feature_check(feature, content, order) == FEATURE_WELL_FORMED;
}

/* Without the bitmap, the first features can still be told by their order and their content. */
static void identify_entries(struct input *input, struct feature_table *table,
                             enum byte_order order)
{
    size_t index = 0;
    for (unsigned feature = FEATURE_TRACING_DATA; feature <= FEATURE_EVENTS && index < table->count;
         feature++) {
        if (entry_is(input, table, index, feature, order))
            table->features[index++] = (uint8_t)feature;
    }
    /* Another recorder's features, which only happen to have these shapes. */
    if (index == 0 || table->features[index - 1] != FEATURE_EVENTS)
        memset(table->features, 0, sizeof table->features);
}

/* Gives the offset of the first section that is damaged, or ABSENT. What follows that one may have
 * shifted, so there only what can be checked is kept. */
static uint64_t load_features(struct input *input, const struct feature_table *table,
                              struct perf_header *header)
{
    uint64_t damage = ABSENT;
    for (size_t i = 0; i < table->count; i++) {
        struct bytes content;
        unsigned feature = table->features[i];
        enum feature_check check = section_read(input, table->base, table->entries[i], &content)
                                       ? feature_check(feature, content, header->layout.order)
                                       : FEATURE_MALFORMED;
        /* Some recorders leave a feature empty, but then the next begins at the same place. */
        if (check == FEATURE_MALFORMED || (content.length == 0 && i + 1 < table->count &&
                                           table->entries[i + 1].offset > table->entries[i].offset))
            damage = MIN(damage, MIN(table->base + table->entries[i].offset, input->size));
        else if (feature &&
                 (damage == ABSENT || (check == FEATURE_WELL_FORMED && content.length > 2 * WORD)))
            feature_put(&header->features, input->session->catalog, feature, content);
    }
    return damage;
}

static void report_features(tbt_batch *losses, enum loss_kind kind, uint64_t offset,
                            const char *detail)
{
    struct record loss = loss_found(kind, offset, ABSENT);
    loss.loss.samples = 0;
    batch_add_loss(losses, loss, "%s", detail);
}

static void adopt_table(struct input *input, const struct feature_table *table,
                        struct perf_header *header, tbt_batch *losses)
{
    header->data_end = table->offset;
    header->end = table->count ? table->base + table_extent(table) : table->offset;
    uint64_t damage = load_features(input, table, header);
    if (damage == ABSENT)
        return;
    header->is_rebuilt = true;
    if (header->end > input->size)
        report_features(losses, LOSS_TRUNCATED, input->size,
                        "the feature sections at the end are cut short");
    else
        report_features(losses, LOSS_HEADER, damage,
                        "a feature section is damaged, and was left out");
}

static void report_shift(const struct file_header *file, struct perf_header *header,
                         tbt_batch *losses)
{
    uint64_t length = header->data_end - header->data_start;
    struct record loss =
        loss_found(length < file->data.size ? LOSS_MISSING : LOSS_STRAY, ABSENT, ABSENT);
    if (file->data.size == 0 || length == file->data.size) {
        report_features(losses, LOSS_HEADER, header->base,
                        "the header disagrees with the file's end");
    } else if (length < file->data.size) {
        loss.loss.length = file->data.size - length;
        batch_add_loss(losses, loss, "the data is shorter than the header says");
    } else {
        loss.loss.length = header->surplus_data = length - file->data.size;
        loss.loss.samples = 0;
        batch_add_loss(losses, loss, "the data is longer than the header says");
    }
}

static bool samples_follow(struct input *input, const struct perf_header *header, uint64_t offset)
{
    struct bytes rest = before_next_recording(input_read_at(input, offset, MIB));
    return count_samples(rest, header->layout.order, 1) > 0;
}

static void do_without_table(struct input *input, const struct file_header *file,
                             struct perf_header *header, tbt_batch *losses)
{
    uint64_t declared_end = header->data_start + file->data.size;
    header->is_rebuilt = true;
    if (!file->is_valid)
        return;
    if (file->data.size == 0) {
        header->is_unfinished = true;
    } else if (declared_end > input->size) {
        header->missing_data = declared_end - input->size;
    } else if (samples_follow(input, header, declared_end)) {
        report_features(losses, LOSS_HEADER, header->base,
                        "the records go on past the end that the header gives them");
    } else {
        header->data_end = declared_end;
        bool is_cut = input->size - declared_end < FEATURE_COUNT * SECTION_SIZE / 4;
        report_features(
            losses, is_cut ? LOSS_TRUNCATED : LOSS_HEADER, declared_end,
            "the feature table is lost, and with it the host's details and the build ids");
    }
}

/* `perf inject` writes a pipe's attrs after the data, over the first feature sections. Of a list of
 * build ids, the later entries survive that. */
static void leave_out_overwritten(struct input *input, const struct file_header *file,
                                  struct feature_table *table, enum byte_order order)
{
    uint64_t attrs_end = file->attrs.offset + file->attrs.size;
    if (table->base + file->attrs.offset < table->offset)
        return;
    for (size_t i = 0; i < table->count && table->entries[i].offset < attrs_end; i++) {
        struct section *entry = &table->entries[i];
        uint64_t end = entry->offset + entry->size;
        struct bytes rest = {0};
        if (end <= file->attrs.offset)
            continue;
        if (table->features[i] == FEATURE_BUILD_ID && end > attrs_end)
            section_read(input, table->base, (struct section){attrs_end, end - attrs_end}, &rest);
        while (rest.length && feature_check(FEATURE_BUILD_ID, rest, order) != FEATURE_WELL_FORMED)
            rest = bytes_after(rest, sizeof(uint32_t));
        *entry = (struct section){end - rest.length, rest.length};
        table->features[i] = rest.length ? FEATURE_BUILD_ID : 0;
    }
}

void sections_read(struct input *input, const struct file_header *file, struct perf_header *header,
                   tbt_batch *losses)
{
    struct feature_table table = {.offset = header->data_start + file->data.size,
                                  .base = header->base};
    table.count = file->is_valid ? list_features(file, table.features) : 0;
    /* With no table to confirm it, only the file's own end does. */
    bool is_confirmed = table.count > 0 || table.offset == input->size;
    if (file->is_valid &&
        (is_confirmed || (file->data.size > 0 && !samples_follow(input, header, table.offset))) &&
        read_declared_table(input, header, &table)) {
        leave_out_overwritten(input, file, &table, header->layout.order);
        adopt_table(input, &table, header, losses);
        if (file->attrs.offset + file->attrs.size <= input->size - header->base)
            header->end = MAX(header->end, header->base + file->attrs.offset + file->attrs.size);
    } else if (search_table(input, file, header, &table)) {
        if (!table.features[0])
            identify_entries(input, &table, header->layout.order);
        adopt_table(input, &table, header, losses);
        header->is_rebuilt |= !file->is_valid;
        if (file->is_valid)
            report_shift(file, header, losses);
    } else {
        do_without_table(input, file, header, losses);
    }
}

void sections_search_events(struct input *input, struct perf_header *header)
{
    uint64_t tail_offset;
    struct bytes tail = read_tail(input, header, SEARCHED_TAIL, &tail_offset);
    for (size_t position = tail.length; position-- > 0;) {
        struct bytes candidate = bytes_after(tail, position);
        struct cursor cursor = cursor_over(candidate, header->layout.order);
        uint32_t count = cursor_u32(&cursor);
        uint32_t attr_size = cursor_u32(&cursor);
        if (count == 0 || count > LIMIT_EVENTS || attr_size < SMALLEST_ATTR ||
            attr_size > LARGEST_ATTR ||
            feature_check(FEATURE_EVENTS, candidate, header->layout.order) != FEATURE_WELL_FORMED)
            continue;
        feature_put(&header->features, input->session->catalog, FEATURE_EVENTS,
                    bytes_head(candidate, MIB));
        return;
    }
}
