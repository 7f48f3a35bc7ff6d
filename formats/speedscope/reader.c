/* Gives the samples of a speedscope file, profile by profile. In an evented profile, each stretch
 * between two events is a sample of the frames that are open. */
#include "formats/speedscope/document.h"
#include "formats/speedscope/speedscope.h"
#include "libtrace/base/hash.h"
#include "libtrace/base/words.h"
#include "libtrace/model/loss.h"

enum {
    IDENTIFYING_SIZE = 64 * KIB
};

struct open_speedscope_frame {
    uint32_t frame;
    uint32_t node; /* in the batch */
};

struct speedscope_reader {
    tbt_reader base;
    struct input *decoded;
    struct speedscope_document document;
    ARRAY(struct open_speedscope_frame) open;
    size_t placed; /* so many of those have their node */
    uint32_t run;
    uint32_t unweighed_event;
    size_t profile;
    uint64_t taken; /* of its stacks, and then of its events */
    int64_t moment; /* of its latest event */
    bool has_moment;
    uint64_t total;
    struct weighed_so_far {
        uint32_t event;
        uint64_t samples;
        uint64_t weight;
    } weighed; /* of the latest event, for samples whose weight is lost */
    const char *flaw;
    bool has_begun;
    bool is_done;
};

static void note_flaw(struct speedscope_reader *speedscope, const char *flaw)
{
    speedscope->flaw = speedscope->flaw ? speedscope->flaw : flaw;
}

static struct speedscope_frame frame_at(struct speedscope_reader *speedscope, uint32_t number)
{
    const struct speedscope_document *document = &speedscope->document;
    if (number < document->frames.count)
        return document->frames.items[number];
    if (document->has_all_frames || !document->stream.fault)
        note_flaw(speedscope, "samples have frames that the file does not list, which are unknown");
    return (struct speedscope_frame){0};
}

static void close_frames(struct speedscope_reader *speedscope, size_t depth)
{
    speedscope->open.count = depth;
    speedscope->placed = MIN(speedscope->placed, depth);
}

static void open_frame(struct speedscope_reader *speedscope, tbt_batch *batch, uint32_t frame)
{
    if (speedscope->open.count == LIMIT_STACK_DEPTH)
        note_flaw(speedscope, "too many frames are open at once");
    else if (!ARRAY_PUSH(&speedscope->open, (struct open_speedscope_frame){frame, 0}))
        batch->failed = true;
}

/* The stack of the outermost `depth` open frames. */
static uint32_t place_stack(struct speedscope_reader *speedscope, tbt_batch *batch, size_t depth)
{
    struct open_speedscope_frame *open = speedscope->open.items;
    for (size_t i = speedscope->placed; i < depth; i++, speedscope->placed++) {
        struct speedscope_frame listed = frame_at(speedscope, open[i].frame);
        struct frame frame = {.symbol = listed.symbol, .form = FRAME_NAME};
        if (listed.module)
            frame.mapping = batch_add_mapping(batch, &(struct mapping){.module = listed.module});
        open[i].node =
            batch_add_node(batch, i ? open[i - 1].node : 0, batch_add_frame(batch, &frame));
    }
    return depth ? open[depth - 1].node : 0;
}

/* dotnet-trace ends each stack in a frame that tells the kind of code, and hides the function. */
static uint32_t kind_of_code(struct speedscope_reader *speedscope)
{
    const struct catalog *catalog = speedscope->base.session->catalog;
    if (speedscope->open.count < 2)
        return 0;
    uint32_t symbol = frame_at(speedscope, ARRAY_LAST(&speedscope->open)->frame).symbol;
    uint32_t name = catalog_symbol(catalog, symbol)->name;
    struct bytes text = catalog_bytes(catalog, name);
    return words_equal(text, "CPU_TIME") || words_equal(text, "UNMANAGED_CODE_TIME") ? name : 0;
}

static void add_row(struct speedscope_reader *speedscope, tbt_batch *batch, struct sample row,
                    uint32_t kind)
{
    const struct speedscope_profile *profile =
        &speedscope->document.profiles.items[speedscope->profile];
    if (row.weight > UINT64_MAX - speedscope->total) {
        note_flaw(speedscope, "the weights add up to more than 2^64, so some are taken as 0");
        row.weight = 0;
    }
    speedscope->total += row.weight;
    row.pid = profile->pid;
    row.tid = profile->tid;
    row.thread_name = profile->thread_name;
    row.stack = place_stack(speedscope, batch, speedscope->open.count - (kind != 0));
    if (kind)
        batch_add_label(batch, &row,
                        (struct label){.key = catalog_intern_text(batch->session->catalog, "code"),
                                       .text = kind});
    batch_add_sample(batch, &row);
}

/* A lost weight is the mean of those before it. Without any, the sample is only counted. */
static void estimate_weight(struct speedscope_reader *speedscope, tbt_batch *batch,
                            struct sample *row)
{
    struct catalog *catalog = batch->session->catalog;
    if (speedscope->weighed.event == row->event && speedscope->weighed.samples) {
        row->weight = speedscope->weighed.weight / speedscope->weighed.samples;
        return;
    }
    if (!speedscope->unweighed_event) {
        speedscope->unweighed_event = catalog_add_event(
            catalog, (struct event){.run = speedscope->run,
                                    .name = catalog_intern_text(catalog, "unweighed-samples")});
        batch_announce_run(batch, speedscope->run);
    }
    row->event = speedscope->unweighed_event;
    row->weight = 1;
}

static void take_sample(struct speedscope_reader *speedscope, tbt_batch *batch,
                        const struct speedscope_profile *profile)
{
    struct speedscope_document *document = &speedscope->document;
    size_t depth = (size_t)value_spool_take(&document->stacks);
    close_frames(speedscope, MIN(depth, speedscope->open.count));
    for (size_t i = 0; i < depth; i++) {
        uint32_t frame = (uint32_t)value_spool_take(&document->stacks);
        if (i < speedscope->open.count && speedscope->open.items[i].frame != frame)
            close_frames(speedscope, i);
        if (i == speedscope->open.count)
            open_frame(speedscope, batch, frame);
    }
    struct sample row = BLANK_SAMPLE;
    row.event = profile->event;
    int64_t weight;
    if (speedscope->taken >= profile->weights.count) {
        estimate_weight(speedscope, batch, &row);
    } else if (json_fixed(value_spool_take_text(&document->weights), profile->places, &weight) &&
               weight >= 0) {
        if (speedscope->weighed.event != row.event)
            speedscope->weighed = (struct weighed_so_far){.event = row.event};
        row.weight = (uint64_t)weight;
        speedscope->weighed.samples++;
        speedscope->weighed.weight += row.weight;
    } else {
        note_flaw(speedscope, "a weight is negative, too large or no number, and is taken as 0");
    }
    add_row(speedscope, batch, row, 0);
}

static void pass_time(struct speedscope_reader *speedscope, tbt_batch *batch,
                      const struct speedscope_profile *profile, struct bytes text)
{
    int64_t moment;
    if (!json_fixed(text, profile->places, &moment) ||
        (speedscope->has_moment && moment < speedscope->moment)) {
        note_flaw(speedscope, "an event has no time, or comes before the one that it follows");
        return;
    }
    if (speedscope->has_moment && moment > speedscope->moment && speedscope->open.count) {
        struct sample row = BLANK_SAMPLE;
        row.event = profile->event;
        row.weight = (uint64_t)moment - (uint64_t)speedscope->moment;
        if (profile->is_time && speedscope->moment >= 0)
            row.time = (uint64_t)speedscope->moment;
        add_row(speedscope, batch, row, kind_of_code(speedscope));
    }
    speedscope->moment = moment;
    speedscope->has_moment = true;
}

static void take_event(struct speedscope_reader *speedscope, tbt_batch *batch,
                       const struct speedscope_profile *profile)
{
    struct value_spool *events = &speedscope->document.events;
    bool opens = value_spool_take(events);
    uint32_t frame = (uint32_t)value_spool_take(events);
    pass_time(speedscope, batch, profile, value_spool_take_text(events));
    if (opens) {
        open_frame(speedscope, batch, frame);
        return;
    }
    size_t depth = speedscope->open.count;
    while (depth && speedscope->open.items[depth - 1].frame != frame)
        depth--;
    if (!depth || depth < speedscope->open.count)
        note_flaw(speedscope, "an event closes another frame than the innermost open one");
    if (depth)
        close_frames(speedscope, depth - 1);
}

static void report_damage(struct speedscope_reader *speedscope, tbt_batch *batch)
{
    struct speedscope_document *document = &speedscope->document;
    if (document->flaw)
        batch_add_loss(batch, loss_found(LOSS_IMPLAUSIBLE, document->flaw_offset, ABSENT), "%s",
                       document->flaw);
    if (speedscope->flaw)
        batch_add_loss(batch, loss_found(LOSS_IMPLAUSIBLE, ABSENT, ABSENT), "%s", speedscope->flaw);
    if (!document->stream.fault)
        return;
    static const char *const consequences[2][2] = {
        {"the samples before it are kept without their names, and lost weights are estimated",
         "the samples before it are kept, and lost weights are estimated"},
        {"every sample is kept, but frames whose names are lost are unknown",
         "every sample is kept"}};
    json_stream_report(&document->stream, batch, document->has_all_profiles ? 0 : ABSENT,
                       consequences[document->has_all_profiles][document->has_all_frames]);
}

static void step(struct speedscope_reader *speedscope, tbt_batch *batch)
{
    struct speedscope_document *document = &speedscope->document;
    if (speedscope->profile == document->profiles.count) {
        report_damage(speedscope, batch);
        speedscope->is_done = true;
        return;
    }
    const struct speedscope_profile *profile = &document->profiles.items[speedscope->profile];
    if (speedscope->taken == 0) {
        value_spool_seek(&document->stacks, profile->stacks.place);
        value_spool_seek(&document->weights, profile->weights.place);
        value_spool_seek(&document->events, profile->events.place);
    }
    if (speedscope->taken == profile->stacks.count) {
        close_frames(speedscope, 0);
        speedscope->has_moment = false;
    }
    (speedscope->taken < profile->stacks.count ? take_sample : take_event)(speedscope, batch,
                                                                           profile);
    if (++speedscope->taken == profile->stacks.count + profile->events.count) {
        speedscope->profile++;
        speedscope->taken = 0;
    }
}

static tbt_status speedscope_next(tbt_reader *reader, tbt_batch **batch)
{
    struct speedscope_reader *speedscope = (struct speedscope_reader *)reader;
    if (speedscope->is_done)
        return TBT_OK;
    TRY(reader_new_batch(reader, BATCH_DETACHED, batch));
    if (!speedscope->has_begun)
        batch_announce_run(*batch, speedscope->run);
    speedscope->has_begun = true;
    speedscope->placed = 0;
    while (!speedscope->is_done && !batch_is_full(*batch))
        step(speedscope, *batch);
    return session_check(reader->session);
}

static void speedscope_reader_release(tbt_reader *reader)
{
    struct speedscope_reader *speedscope = (struct speedscope_reader *)reader;
    speedscope_document_release(&speedscope->document);
    ARRAY_RELEASE(&speedscope->open);
    input_free(speedscope->decoded);
}

tbt_status speedscope_open(struct input *input, tbt_reader **reader)
{
    static const struct reader_ops ops = {.size = sizeof(struct speedscope_reader),
                                          .next = speedscope_next,
                                          .release = speedscope_reader_release};
    tbt_session *session = input->session;
    struct speedscope_reader *speedscope = reader_new(session, &ops, reader);
    if (!speedscope)
        return session_out_of_memory(session);
    struct speedscope_document *document = &speedscope->document;
    document->stacks.session = document->weights.session = document->events.session = session;
    speedscope->run = catalog_add_run(session->catalog, SPEEDSCOPE_FORMAT);
    TRY(session_check(session));
    catalog_run(session->catalog, speedscope->run)->id =
        hash_bytes(0, bytes_head(input_peek(input, IDENTIFYING_SIZE), IDENTIFYING_SIZE));
    TRY(json_stream_start(&document->stream, input, &speedscope->decoded));
    speedscope_document_read(document);
    TRY(session_check(session));
    if (!document->has_profiles && !document->stream.fault)
        return session_fail(session, TBT_UNUSABLE,
                            "%s: is no JSON object with \"profiles\", so it is no speedscope file, "
                            "or its start is destroyed",
                            input->name);
    speedscope_describe(document, speedscope->run);
    return document->failed ? session_out_of_memory(session) : session_check(session);
}
