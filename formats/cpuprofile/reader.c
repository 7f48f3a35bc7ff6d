/* Gives a .cpuprofile's pieces, then its samples, then the hits that no sample is left of. */
#include "formats/cpuprofile/clock.h"
#include "formats/cpuprofile/cpuprofile.h"
#include "libtrace/base/words.h"
#include "libtrace/model/loss.h"
#include "libtrace/model/loss_notes.h"
#include "libtrace/stages/embedded/v8_nodes.h"

#define COUNTED_EVENT "v8-samples"

enum {
    IDENTIFYING_SIZE = 64 * KIB
};

struct cpuprofile_reader {
    tbt_reader base;
    struct input *decoded;
    struct v8_document document;
    struct v8_clock clock;
    struct cpuprofile_hash hash;
    struct buffer scratch;
    uint32_t run;
    uint32_t event;
    uint64_t pieces_left;
    uint64_t samples_left;
    uint64_t hits;   /* that no sample stands for */
    size_t hit_node; /* the next to give those of */
    uint64_t last_time;
    bool is_done;
};

/* Leaves in the document only the hits that are to become rows. */
static void count_hits(struct cpuprofile_reader *v8)
{
    struct v8_document *document = &v8->document;
    if (document->has_all_samples && document->samples.count)
        document->hits.count = 0;
    value_spool_seek(&document->samples, 0);
    for (uint64_t i = 0; document->hits.count && i < document->samples.count; i++) {
        uint32_t node = frame_tree_find(&document->tree, V8_NODES_BY_ID,
                                        value_spool_take_text(&document->samples));
        if (node < document->hits.count && document->hits.items[node])
            document->hits.items[node]--;
    }
    value_spool_seek(&document->samples, 0);
    ARRAY_EACH(hits, &document->hits)
        v8->hits += *hits;
}

static void describe_run(struct cpuprofile_reader *v8, tbt_batch *batch)
{
    struct catalog *catalog = v8->base.session->catalog;
    struct frame_tree *tree = &v8->document.tree;
    struct bytes own = buffer_bytes(&v8->document.own_key);
    struct event event = {.run = v8->run, .name = frame_tree_text(tree, json_member(own, "event"))};
    event.unit = frame_tree_text(tree, json_member(own, "unit"));
    if (!event.name || v8->clock.only_counts) {
        event.name = catalog_intern_text(catalog, v8->clock.only_counts ? COUNTED_EVENT : V8_EVENT);
        event.unit = v8->clock.only_counts ? 0 : catalog_intern_text(catalog, CPUPROFILE_TIME_UNIT);
    }
    v8->event = catalog_add_event(catalog, event);
    uint64_t id;
    if (word_as_hex(json_unquoted(json_member(own, "run")), &id))
        catalog_run(catalog, v8->run)->id = id;
    if (v8->document.is_old || !v8->clock.timed || !v8->clock.start)
        run_set_number(catalog, v8->run, PROPERTY_UNFIT_FOR_DEVTOOLS, 1);
    batch_announce_run(batch, v8->run);
    buffer_put_unhexed(&v8->scratch, json_unquoted(json_member(own, "losses")));
    loss_notes_recall(buffer_bytes(&v8->scratch), batch);
}

static tbt_status read_document(struct cpuprofile_reader *v8, tbt_batch *batch)
{
    struct v8_document *document = &v8->document;
    v8_document_read(document);
    TRY(session_check(v8->base.session));
    if (batch_failed(batch))
        return session_out_of_memory(v8->base.session);
    if (!document->has_nodes && !document->stream.fault)
        return session_fail(v8->base.session, TBT_UNUSABLE,
                            "%s: is no JSON object with \"nodes\" or \"head\", so it is no "
                            ".cpuprofile, or its start is destroyed",
                            v8->base.name);
    count_hits(v8);
    v8_clock_start(&v8->clock, document, document->samples.count + v8->hits);
    describe_run(v8, batch);
    bool can_be_whole = !document->stream.fault && !document->flaw && !document->has_long_key;
    v8->pieces_left = can_be_whole ? document->pieces.count / 2 : 0;
    v8->samples_left = document->samples.count;
    v8->last_time = v8->clock.first;
    value_spool_seek(&document->pieces, 0);
    return TBT_OK;
}

static void add_piece(struct cpuprofile_reader *v8, tbt_batch *batch, uint8_t kind,
                      struct bytes text)
{
    v8->scratch.length = 0;
    buffer_put_u8(&v8->scratch, kind);
    buffer_put(&v8->scratch, text);
    v8->hash.pieces = hash_bytes(v8->hash.pieces, buffer_bytes(&v8->scratch));
    struct record record = {.time = v8->last_time, .run = v8->run, .kind = RECORD_NATIVE};
    batch_add_record(batch, record, buffer_bytes(&v8->scratch));
}

/* The id, and then the entry in the list of times, unless that is the weight in microseconds. */
static struct span add_source(struct cpuprofile_reader *v8, tbt_batch *batch, struct bytes id,
                              uint64_t weight)
{
    struct bytes spelling = buffer_bytes(&v8->clock.spelling);
    v8->scratch.length = 0;
    buffer_put_blob(&v8->scratch, id);
    size_t length = v8->scratch.length;
    buffer_put_fixed(&v8->scratch, weight, CPUPROFILE_NS_PER_UNIT);
    bool is_usual = bytes_equal(bytes_after(buffer_bytes(&v8->scratch), length), spelling);
    v8->scratch.length = length;
    if (!is_usual)
        buffer_put(&v8->scratch, spelling);
    return batch_add_bytes(batch, buffer_bytes(&v8->scratch));
}

/* `id` is empty for hits. */
static void add_row(struct cpuprofile_reader *v8, tbt_batch *batch, uint32_t node, uint64_t count,
                    struct bytes id)
{
    struct sample row = BLANK_SAMPLE;
    row.event = v8->event;
    row.count = count;
    row.stack = frame_tree_place(&v8->document.tree, node, 0);
    v8_clock_stamp(&v8->clock, &v8->document, &row);
    if (id.length)
        row.source = add_source(v8, batch, id, row.weight);
    v8->last_time = row.time;
    cpuprofile_hash_row(&v8->hash, batch, &row);
    batch_add_sample(batch, &row);
}

static void report_fault(struct cpuprofile_reader *v8, tbt_batch *batch)
{
    struct v8_document *document = &v8->document;
    const char *consequence = "every sample is kept";
    if (!document->has_all_nodes && document->samples.count)
        consequence = "functions whose nodes are lost are unknown";
    else if (!document->has_all_nodes)
        consequence = "only the hit counts of the first nodes are left, so the shares are biased";
    else if (!document->has_all_samples)
        consequence = "the nodes' hit counts, which are approximate, stand in for lost samples";
    else if (v8->clock.timed < document->samples.count)
        consequence = "every sample is kept, but those without a time have an estimated weight";
    json_stream_report(&document->stream, batch, document->has_all_samples ? 0 : ABSENT,
                       consequence);
}

/* Gives whether there was any. */
static bool report_damage(struct cpuprofile_reader *v8, tbt_batch *batch)
{
    struct v8_document *document = &v8->document;
    uint64_t samples = document->samples.count;
    const char *flaw = document->flaw;
    if (!flaw && v8->clock.has_bad_time)
        flaw = "a time is no number or out of range, and its sample has no weight";
    if (!flaw && document->has_all_nodes && document->tree.has_met_unknown)
        flaw = "samples lead to nodes that the file does not have, which are unknown functions";
    /* A last time may mark the end of the last sample. */
    if (!flaw && !document->stream.fault && document->has_times &&
        (document->times.count < samples || document->times.count > samples + 1))
        flaw = "the samples and their times differ in number, so times may be those of others";
    if (flaw)
        batch_add_loss(
            batch,
            loss_found(LOSS_IMPLAUSIBLE, document->flaw ? document->flaw_offset : ABSENT, ABSENT),
            "%s", flaw);
    if (document->stream.fault)
        report_fault(v8, batch);
    return flaw || document->stream.fault;
}

static void finish(struct cpuprofile_reader *v8, tbt_batch *batch)
{
    struct v8_document *document = &v8->document;
    v8->is_done = true;
    if (report_damage(v8, batch) || document->has_long_key)
        return;
    if (document->times.count > document->samples.count)
        add_piece(v8, batch, CPUPROFILE_LAST_TIME, value_spool_take_text(&document->times));
    uint64_t hash = htole64(hash_pair(v8->hash.pieces, v8->hash.rows));
    add_piece(v8, batch, CPUPROFILE_END, bytes_of(&hash, sizeof hash));
}

static void step(struct cpuprofile_reader *v8, tbt_batch *batch)
{
    struct v8_document *document = &v8->document;
    if (v8->pieces_left) {
        v8->pieces_left--;
        uint8_t kind = (uint8_t)value_spool_take(&document->pieces);
        add_piece(v8, batch, kind, value_spool_take_text(&document->pieces));
    } else if (v8->samples_left) {
        v8->samples_left--;
        struct bytes id = value_spool_take_text(&document->samples);
        add_row(v8, batch, frame_tree_find(&document->tree, V8_NODES_BY_ID, id), 1, id);
    } else if (v8->hit_node < document->hits.count) {
        uint32_t node = (uint32_t)v8->hit_node++;
        if (document->hits.items[node])
            add_row(v8, batch, node, document->hits.items[node], bytes_of(NULL, 0));
    } else {
        finish(v8, batch);
    }
}

static tbt_status cpuprofile_next(tbt_reader *reader, tbt_batch **batch)
{
    struct cpuprofile_reader *v8 = (struct cpuprofile_reader *)reader;
    if (v8->is_done)
        return TBT_OK;
    TRY(reader_new_batch(reader, BATCH_DETACHED, batch));
    frame_tree_begin(&v8->document.tree, *batch);
    if (!v8->event)
        TRY(read_document(v8, *batch));
    while (!v8->is_done && !batch_is_full(*batch))
        step(v8, *batch);
    if (v8->last_time != ABSENT && !v8->hits && v8->clock.timed == v8->document.samples.count)
        batch_add_record(
            *batch,
            (struct record){.time = v8->last_time, .run = v8->run, .kind = RECORD_WATERMARK},
            bytes_of(NULL, 0));
    (*batch)->failed |= v8->scratch.failed;
    return session_check(reader->session);
}

static void cpuprofile_release(tbt_reader *reader)
{
    struct cpuprofile_reader *v8 = (struct cpuprofile_reader *)reader;
    v8_document_release(&v8->document);
    v8_clock_release(&v8->clock);
    buffer_release(&v8->scratch);
    input_free(v8->decoded);
}

tbt_status cpuprofile_open(struct input *input, tbt_reader **reader)
{
    static const struct reader_ops ops = {.size = sizeof(struct cpuprofile_reader),
                                          .next = cpuprofile_next,
                                          .release = cpuprofile_release};
    tbt_session *session = input->session;
    struct cpuprofile_reader *v8 = reader_new(session, &ops, reader);
    if (!v8)
        return session_out_of_memory(session);
    struct v8_document *document = &v8->document;
    document->samples.session = document->times.session = document->pieces.session = session;
    v8->run = catalog_add_run(session->catalog, CPUPROFILE_FORMAT);
    if (v8->run)
        catalog_run(session->catalog, v8->run)->id =
            hash_bytes(0, bytes_head(input_peek(input, IDENTIFYING_SIZE), IDENTIFYING_SIZE));
    TRY(json_stream_start(&document->stream, input, &v8->decoded));
    return session_check(session);
}
