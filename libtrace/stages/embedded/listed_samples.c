/* The samples that a trace lists under the key `samples`, with stacks from `stackFrames`. */
#include "libtrace/base/hash.h"
#include "libtrace/base/json.h"
#include "libtrace/base/words.h"
#include "libtrace/model/trace_source.h"
#include "libtrace/stages/embedded/decoder.h"

#define UNNAMED_EVENT "sample"

static bool is_of_frames(const struct trace_piece *piece)
{
    return (piece->kind == PIECE_VALUE || piece->kind == PIECE_MEMBERS) &&
           words_equal(piece->key, "stackFrames");
}

bool is_listing_record(const tbt_batch *batch, const struct record *record)
{
    struct trace_piece piece = trace_piece_of(batch, record);
    return is_of_frames(&piece) || (piece.kind == PIECE_ELEMENTS && record->time != ABSENT &&
                                    words_equal(piece.key, "samples"));
}

/* A frame's category is its module, where the recorder knew that. */
static void define_frame(struct frame_tree *tree, uint64_t owner, struct bytes id,
                         struct bytes text)
{
    struct catalog *catalog = tree->out->session->catalog;
    uint32_t caller = frame_tree_find(tree, owner, json_member(text, "parent"));
    uint32_t node = frame_tree_find(tree, owner, id);
    uint32_t name = frame_tree_text(tree, json_member(text, "name"));
    uint32_t category = frame_tree_text(tree, json_member(text, "category"));
    if (!node)
        return;
    *frame_tree_node(tree, node) = (struct tree_node){
        .caller = caller,
        .symbol = catalog_intern_symbol(catalog, (struct symbol){.start = ABSENT, .name = name}),
        .module = category ? catalog_intern_module(catalog, (struct module){.path = category}) : 0,
        .is_defined = name != 0};
}

static void define_frames(struct frame_tree *tree, uint64_t owner, const struct trace_piece *piece)
{
    struct buffer object = {0};
    buffer_put_text(&object, piece->kind == PIECE_MEMBERS ? "{" : "");
    buffer_put(&object, piece->text);
    buffer_put_text(&object, piece->kind == PIECE_MEMBERS ? "}" : "");
    struct json frames = json_over(buffer_bytes(&object));
    for (struct bytes id, text; json_next_member(&frames, &id, &text);)
        define_frame(tree, owner, id, text);
    tree->out->failed |= object.failed;
    buffer_release(&object);
}

/* `otherwise` unless the member is a number from 0 up to `most`. */
static uint64_t number_at(struct bytes object, const char *key, uint64_t most, uint64_t otherwise)
{
    int64_t number;
    bool is_number =
        json_fixed(json_unquoted(json_member(object, key)), 0, &number) != JSON_NO_NUMBER;
    return is_number && number >= 0 && (uint64_t)number <= most ? (uint64_t)number : otherwise;
}

static void decode_sample(struct embedded_decoder *decoder, uint64_t owner,
                          const struct record *record, struct bytes text)
{
    struct frame_tree *tree = &decoder->tree;
    struct catalog *catalog = tree->out->session->catalog;
    uint32_t name = frame_tree_text(tree, json_member(text, "name"));
    bool is_full = catalog_run(catalog, record->run)->events.count >= LIMIT_EVENTS - 2;
    if (!name || (is_full && !map_find(&decoder->events, record->run, name)))
        name = catalog_intern_text(catalog, UNNAMED_EVENT);

    struct sample sample = BLANK_SAMPLE;
    sample.event = embedded_decoder_event(decoder, record->run, name, 0);
    sample.time = record->time;
    sample.weight = number_at(text, "weight", INT64_MAX, 1);
    sample.cpu = (uint32_t)number_at(text, "cpu", ABSENT_ID, ABSENT_ID);
    sample.tid = (uint32_t)number_at(text, "tid", ABSENT_ID, ABSENT_ID);
    uint64_t noted = map_get(&decoder->pids, catalog_run(catalog, record->run)->id, sample.tid);
    sample.pid = (uint32_t)number_at(text, "pid", ABSENT_ID, noted ? noted - 1 : ABSENT_ID);
    sample.thread_name = noted ? 0 : frame_tree_text(tree, json_member(text, "comm"));
    sample.stack = frame_tree_place(tree, frame_tree_find(tree, owner, json_member(text, "sf")), 0);
    batch_add_sample(tree->out, &sample);
}

void decode_listing_record(struct embedded_decoder *decoder, const tbt_batch *batch,
                           const struct record *record)
{
    struct trace_piece piece = trace_piece_of(batch, record);
    uint64_t owner =
        hash_pair(catalog_run(batch->session->catalog, record->run)->id, piece.document + 1);
    if (is_of_frames(&piece))
        define_frames(&decoder->tree, owner, &piece);
    else
        decode_sample(decoder, owner, record, piece.text);
}
