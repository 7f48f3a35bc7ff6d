/* Reads the file header and the attrs, and decides what to believe of a damaged file. */
#include "formats/perf/repair/header_reader.h"

#include "formats/perf/repair/guess.h"
#include "formats/perf/repair/rivals.h"
#include "formats/perf/repair/sections.h"
#include "formats/perf/repair/walker.h"
#include "formats/perf/structure/inflater.h"
#include "libtrace/model/loss.h"

/* Enough records to tell whether a layout is theirs. */
enum {
    EVIDENCE_SIZE = 4 * MIB,
    PIPE_EVIDENCE_SIZE = MIB,
    FEW_SAMPLES = 8,
};

static struct section take_section(struct cursor *cursor)
{
    struct section section = {.offset = cursor_u64(cursor)};
    section.size = cursor_u64(cursor);
    return section;
}

/* The bitmap is made of the writer's longs, which matters in a big-endian file. Nearly every file
 * has the host's name, so the width that gives that bit is taken. */
static void take_feature_bits(struct cursor *cursor, struct file_header *file)
{
    struct cursor narrow = *cursor;
    for (size_t i = 0; i < COUNT_OF(file->feature_bits); i++)
        file->feature_bits[i] = cursor_u64(cursor);
    if (file->feature_bits[0] >> FEATURE_HOST & 1 ||
        !(file->feature_bits[0] >> (32 + FEATURE_HOST) & 1))
        return;
    for (size_t i = 0; i < COUNT_OF(file->feature_bits); i++) {
        file->feature_bits[i] = cursor_u32(&narrow);
        file->feature_bits[i] |= (uint64_t)cursor_u32(&narrow) << 32;
    }
}

/* The magic is left out, since the rest can survive it. */
static bool decode_file_header(struct bytes bytes, enum byte_order order, struct file_header *file)
{
    struct cursor cursor = cursor_over(bytes, order);
    *file = (struct file_header){0};
    cursor_skip(&cursor, WORD);
    uint64_t size = cursor_u64(&cursor);
    file->attr_stride = cursor_u64(&cursor);
    file->attrs = take_section(&cursor);
    file->data = take_section(&cursor);
    file->event_types = take_section(&cursor);
    if (size != OLD_FILE_HEADER_SIZE)
        take_feature_bits(&cursor, file);
    file->is_valid = !cursor.failed && size >= OLD_FILE_HEADER_SIZE && size <= LARGEST_ATTR &&
                     file->attr_stride >= SMALLEST_ATTR + SECTION_SIZE &&
                     file->attr_stride <= LARGEST_ATTR && file->attrs.size > 0 &&
                     file->attrs.size % file->attr_stride == 0 && file->attrs.offset >= size &&
                     file->data.offset >= size && file->data.offset <= LIMIT_DOCUMENT_SIZE &&
                     file->data.size <= INT64_MAX;
    return file->is_valid;
}

static bool read_attrs(struct input *input, const struct file_header *file,
                       struct perf_header *header)
{
    struct buffer attrs = {0};
    struct bytes section;
    bool is_whole = section_read(input, header->base, file->attrs, &section);
    buffer_put(&attrs, section);
    if (attrs.failed)
        session_out_of_memory(input->session);

    struct cursor cursor = cursor_over(buffer_bytes(&attrs), header->layout.order);
    while (is_whole && cursor_left(&cursor)) {
        struct bytes attr = cursor_bytes(&cursor, file->attr_stride - SECTION_SIZE);
        struct section id_section = take_section(&cursor);
        struct bytes ids;
        is_whole = id_section.size <= MIB && section_read(input, header->base, id_section, &ids) &&
                   layout_add(&header->layout, input->session, attr, ids, 0);
    }
    buffer_release(&attrs);
    return is_whole;
}

static struct bytes read_evidence(struct input *input, const struct perf_header *header)
{
    if (header->witness)
        return input_read_at(header->witness, 0, EVIDENCE_SIZE);
    uint64_t length = MIN(header->data_end, input->size) - MIN(header->data_start, input->size);
    return input_read_at(input, header->data_start, (size_t)MIN(length, (uint64_t)EVIDENCE_SIZE));
}

struct bytes header_look_ahead(struct input *input, enum byte_order order, size_t most)
{
    if (!input->is_pipe)
        return bytes_head(input_peek(input, most), most);
    for (size_t length = 0; length < input_buffered(input).length && length < most;) {
        length = input_buffered(input).length;
        if (count_samples(input_buffered(input), order, FEW_SAMPLES) == FEW_SAMPLES ||
            input_stalls(input, length + 1))
            break;
    }
    return bytes_head(input_buffered(input), most);
}

static bool layout_is_usable(const struct perf_layout *layout, struct bytes evidence)
{
    return layout_is_coherent(layout) && layout_fits(layout, evidence);
}

static bool take_described_events(struct input *input, struct perf_header *header)
{
    const struct catalog *catalog = input->session->catalog;
    if (!header->features.of[FEATURE_EVENTS])
        sections_search_events(input, header);
    struct bytes feature = feature_get(&header->features, catalog, FEATURE_EVENTS);
    return layout_add_described(&header->layout, input->session, feature) &&
           layout_is_usable(&header->layout, read_evidence(input, header));
}

static tbt_status open_like(tbt_session *session, const char *like, struct input **input)
{
    struct stat file;
    struct buffer path = {0};
    buffer_printf(&path, stat(like, &file) == 0 && S_ISDIR(file.st_mode) ? "%s/data" : "%s", like);
    tbt_status status = path.failed ? session_out_of_memory(session)
                                    : input_open(session, buffer_text(&path), input);
    buffer_release(&path);
    return status;
}

static tbt_status read_header(struct input *input, struct input *witness, const char *like,
                              struct perf_header *header, tbt_batch *losses);

/* Reads the --like file's header, which has no model of its own. Release its layout whatever the
 * result. */
static tbt_status read_model(tbt_session *session, const char *like, struct perf_header *model)
{
    struct input *input = NULL;
    *model = (struct perf_header){0};
    if (open_like(session, like, &input) != TBT_OK || !input)
        return session_failure(session);
    tbt_batch *ignored = tbt_batch_new(session);
    tbt_status status =
        ignored ? read_header(input, NULL, NULL, model, ignored) : session_out_of_memory(session);
    layout_take_names(&model->layout, session,
                      feature_get(&model->features, session->catalog, FEATURE_EVENTS));
    tbt_batch_free(ignored);
    input_free(input);
    return status;
}

/* Takes from the --like file what the header lacks: its events, or only their names and formats. */
static tbt_status borrow_from_model(struct input *input, struct perf_header *header,
                                    struct bytes evidence)
{
    tbt_session *session = input->session;
    struct perf_layout *layout = &header->layout;
    struct perf_header model;
    tbt_status status = read_model(session, header->like, &model);
    if (status == TBT_OK && layout->events.count == 0 &&
        !guess_like(layout, session, &model.layout, evidence))
        status = session_fail(session, TBT_UNUSABLE,
                              "%s: its samples are not laid out like those of %s; give --like a "
                              "recording made with the same options, or leave it out",
                              input->name, header->like);
    bool has_same_events = layout->events.count == model.layout.events.count;
    for (size_t i = 0; has_same_events && i < layout->events.count; i++) {
        struct perf_event *event = &layout->events.items[i];
        const struct perf_event *other = &model.layout.events.items[i];
        has_same_events =
            event->attr.type == other->attr.type && event->attr.config == other->attr.config;
        event->name = has_same_events ? other->name : 0;
    }
    if (has_same_events && !header->features.of[FEATURE_TRACING_DATA])
        header->features.of[FEATURE_TRACING_DATA] = model.features.of[FEATURE_TRACING_DATA];
    layout_release(&model.layout);
    return status;
}

/* Guesses from what -z has compressed, which unpacks only if the evidence has its start. */
static bool guess_unpacked(struct perf_layout *layout, tbt_session *session, struct bytes evidence)
{
    struct inflater inflater = {0};
    bool in_row = true;
    for (struct outline outline; inflater.records.length < MIB &&
                                 next_outline(&evidence, &in_row, layout->order, &outline);) {
        if (type_is_compressed(outline.type) &&
            !inflater_unpack(&inflater, outline.whole, layout->order, session))
            break;
    }
    bool has_guessed = guess_layout(layout, session, buffer_bytes(&inflater.records));
    inflater_release(&inflater);
    return has_guessed;
}

/* The last resort. Like the next, it sets `*source` to where the events came from. */
static tbt_status guess_events(struct input *input, struct perf_header *header,
                               struct bytes evidence, const char **source)
{
    tbt_session *session = input->session;
    layout_release(&header->layout);
    header->features.of[FEATURE_EVENTS] = header->features.of[FEATURE_GROUPS] = 0;
    header->is_guessed = true;
    *source = "the events were taken from the --like file, so their names are a guess";
    if (header->like)
        return borrow_from_model(input, header, evidence);
    *source =
        "the samples' layout was inferred, and the event's name is a guess (--like FILE takes "
        "both from a similar recording)";
    if (guess_layout(&header->layout, session, evidence) ||
        guess_unpacked(&header->layout, session, evidence))
        return TBT_OK;
    return session_fail(session, TBT_UNUSABLE,
                        "%s: the header is destroyed, and no samples of a known layout follow; try "
                        "--like with a sound recording made with the same options (but what -z "
                        "compressed cannot be read without its start)",
                        input->name);
}

static tbt_status rebuild_events(struct input *input, struct perf_header *header,
                                 const char **source)
{
    struct perf_layout *layout = &header->layout;
    layout_release(layout);
    struct preamble preamble =
        preamble_read(layout, input->session, read_evidence(input, header), false);
    header->is_pipe = preamble.is_of_pipe;
    header->preamble_end = header->is_pipe ? header->data_start + preamble.length : 0;
    *source = "the events were taken from the records that follow";
    layout_meet_rivals(layout, input->session, preamble.described, preamble.evidence);
    if (layout_is_usable(layout, preamble.evidence))
        return TBT_OK;
    layout_release(layout);
    *source = "the events were taken from their copy at the file's end";
    if (take_described_events(input, header))
        return TBT_OK;
    return guess_events(input, header, read_evidence(input, header), source);
}

static void report_header(tbt_batch *losses, uint64_t offset, uint64_t length, const char *what,
                          const char *remedy)
{
    struct record loss = loss_found(LOSS_HEADER, offset, length);
    loss.loss.samples = 0;
    batch_add_loss(losses, loss, "%s; %s", what, remedy);
}

/* The data follows the sections before it at once, or after zeros. */
static void mend_data_offset(struct input *input, struct file_header *file,
                             const struct perf_header *header, tbt_batch *losses)
{
    uint64_t start = file->attrs.offset + file->attrs.size;
    if (file->event_types.offset == start)
        start += file->event_types.size;
    if (start == file->data.offset || start > MIB)
        return;
    enum byte_order order = header->layout.order;
    if (start > file->data.offset &&
        starts_with_row(input_read_at(input, header->base + file->data.offset, MIB), order))
        return;
    struct bytes rest = input_read_at(input, header->base + start, MIB);
    for (; rest.length && bytes_are_zero(bytes_head(rest, WORD)); rest = bytes_after(rest, WORD)) {
        if ((start += WORD) == file->data.offset)
            return;
    }
    if (!starts_with_row(rest, order))
        return;
    file->data.offset = start;
    report_header(losses, header->base, FILE_HEADER_SIZE, "the header misplaces the data",
                  "its start was found again");
}

/* Whether the attrs can be used, as they are or with the help of a rival. */
static bool settle_attrs(struct input *input, const struct file_header *file,
                         struct perf_header *header, tbt_batch *losses)
{
    tbt_session *session = input->session;
    struct bytes evidence = read_evidence(input, header);
    const char *remedy = layout_meet_rivals(
        &header->layout, session, feature_get(&header->features, session->catalog, FEATURE_EVENTS),
        evidence);
    if (!layout_is_usable(&header->layout, evidence))
        return false;
    header->is_rebuilt |= remedy != NULL;
    if (remedy)
        report_header(losses, header->base, file->data.offset, "the attrs are damaged", remedy);
    return true;
}

static tbt_status read_pipe_mode(struct input *input, struct perf_header *header, tbt_batch *losses)
{
    struct perf_layout *layout = &header->layout;
    input_take(input, PIPE_HEADER_SIZE);
    header->data_start = input->offset;
    struct bytes ahead = header_look_ahead(input, layout->order, PIPE_EVIDENCE_SIZE);
    struct preamble preamble =
        preamble_read(layout, input->session, before_next_recording(ahead), true);
    header->preamble_end = header->data_start + preamble.length;
    const char *remedy =
        layout_meet_rivals(layout, input->session, preamble.described, preamble.evidence);
    if (!remedy && preamble.is_late)
        remedy = "they were found after the samples, where perf cannot use them";
    if (!layout_is_usable(layout, preamble.evidence) &&
        count_samples(preamble.evidence, layout->order, 1) > 0) {
        TRY(guess_events(input, header, preamble.evidence, &remedy));
    } else if (!layout_is_coherent(layout)) {
        /* With no samples to judge by, the attrs are left to be judged one by one. */
        layout_release(layout);
        header->preamble_end = 0;
    }
    header->is_rebuilt = remedy != NULL;
    if (remedy)
        report_header(losses, header->data_start, preamble.length, "the attrs are damaged", remedy);
    return session_check(input->session);
}

static tbt_status read_file_mode(struct input *input, struct perf_header *header, bool has_magic,
                                 tbt_batch *losses)
{
    struct file_header file;
    struct bytes start = input_read_at(input, header->base, FILE_HEADER_SIZE);
    if (!has_magic)
        header->layout.order =
            decode_file_header(start, ORDER_BIG, &file) ? ORDER_BIG : ORDER_LITTLE;
    if (decode_file_header(start, header->layout.order, &file)) {
        mend_data_offset(input, &file, header, losses);
        header->data_start += file.data.offset;
    } else if (has_magic) {
        header->data_start += WORD;
    } else {
        header->layout.order = guess_order(read_evidence(input, header));
    }
    header->start_is_lost = !file.is_valid;
    sections_read(input, &file, header, losses);

    struct bytes types;
    if (file.is_valid && section_read(input, header->base, file.event_types, &types))
        header->event_types = catalog_intern(input->session->catalog, types);
    if (file.is_valid && read_attrs(input, &file, header) &&
        settle_attrs(input, &file, header, losses)) {
        if (!has_magic)
            report_header(losses, header->base, WORD, "the magic number is damaged",
                          "it was restored");
        return header->is_rebuilt && header->like
                   ? borrow_from_model(input, header, read_evidence(input, header))
                   : TBT_OK;
    }
    const char *source;
    header->is_rebuilt = true;
    TRY(rebuild_events(input, header, &source));
    report_header(losses, header->base, file.is_valid ? file.data.offset : FILE_HEADER_SIZE,
                  file.is_valid ? "the attrs are damaged" : "the header is destroyed", source);
    return TBT_OK;
}

static tbt_status read_header(struct input *input, struct input *witness, const char *like,
                              struct perf_header *header, tbt_batch *losses)
{
    *header = (struct perf_header){.witness = witness,
                                   .like = like,
                                   .base = input->offset,
                                   .data_start = input->offset,
                                   .data_end = ABSENT,
                                   .end = ABSENT};
    struct bytes start = input_peek(input, PIPE_HEADER_SIZE);
    bool has_magic = starts_with_magic(start, &header->layout.order);
    struct cursor cursor = cursor_over(bytes_after(start, WORD), header->layout.order);
    header->is_pipe = has_magic && cursor_u64(&cursor) == PIPE_HEADER_SIZE;
    if (header->is_pipe)
        return read_pipe_mode(input, header, losses);
    if (input->size == ABSENT && input->offset > 0)
        return session_fail(input->session, TBT_UNUSABLE,
                            "%s: a perf.data file follows a pipe-mode stream; give them to "
                            "'tbtool merge' as two inputs",
                            input->name);
    TRY(input_make_seekable(input));
    TRY(read_file_mode(input, header, has_magic, losses));
    input_seek(input, header->data_start);
    return session_check(input->session);
}

tbt_status header_read(struct input *input, struct input *witness, struct perf_header *header,
                       tbt_batch *losses)
{
    return read_header(input, witness, input->session->settings.like, header, losses);
}
