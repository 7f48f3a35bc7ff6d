/* Keeps each frame's JSON, and finds it by its id. */
#include "libtrace/stages/split/frame_table.h"

#include "libtrace/base/json.h"

enum {
    MOST_MEMORY = 64 * MIB,
    MEMORY_OF_ENTRY = 64,
    PIECE_SIZE = 64 * KIB,
};

struct listed_frame {
    struct span text;
    uint64_t parent; /* frame_id_hash */
    uint32_t run;
};

void frame_table_release(struct frame_table *table)
{
    buffer_release(&table->text);
    ARRAY_RELEASE(&table->frames);
    map_release(&table->numbers);
}

static bool add_frame(struct frame_table *table, uint64_t recording, uint32_t run, struct bytes id,
                      struct bytes value)
{
    struct listed_frame frame = {.text.offset = (uint32_t)table->text.length,
                                 .parent = frame_id_hash(json_member(value, "parent")),
                                 .run = run};
    buffer_put_u8(&table->text, '"');
    buffer_put(&table->text, id);
    buffer_put_text(&table->text, "\":");
    buffer_put(&table->text, value);
    frame.text.length = (uint32_t)(table->text.length - frame.text.offset);
    return !table->text.failed && ARRAY_PUSH(&table->frames, frame) &&
           map_set(&table->numbers, recording, frame_id_hash(id), table->frames.count);
}

tbt_status frame_table_add(struct frame_table *table, const tbt_batch *batch,
                           const struct record *record)
{
    tbt_session *session = batch->session;
    struct buffer object = {0};
    trace_piece_put_frames(trace_piece_of(batch, record), &object);
    struct json json = json_over(buffer_bytes(&object));
    bool has_room = !object.failed;
    for (struct bytes id, value;
         has_room && object.length && json_next_member(&json, &id, &value);) {
        if (table->text.length + table->frames.count * MEMORY_OF_ENTRY > MOST_MEMORY) {
            session_warn(session, "the trace has too many stack frames to look up, so some are "
                                  "missing from the parts that use them");
            break;
        }
        has_room = add_frame(table, catalog_run(session->catalog, record->run)->id, record->run, id,
                             value);
    }
    buffer_release(&object);
    return has_room ? TBT_OK : session_out_of_memory(session);
}

static void end_piece(struct buffer *text, uint32_t run, tbt_batch *out)
{
    struct trace_piece piece = {.kind = PIECE_MEMBERS,
                                .number = out->records.count,
                                .key = bytes_of_text(STACK_FRAMES_KEY),
                                .text = buffer_bytes(text)};
    if (text->length)
        trace_piece_add(out, run, ABSENT, &piece);
    text->length = 0;
}

void frame_table_restate(const struct frame_table *table, struct members *members, tbt_batch *out)
{
    struct buffer text = {0};
    uint32_t run = 0;
    for (size_t i = 0; i < members->frames.entries.count; i++) {
        struct map_entry used = members->frames.entries.items[i];
        uint64_t number = map_get(&table->numbers, used.first, used.second);
        if (!number)
            continue;
        const struct listed_frame *frame = &table->frames.items[number - 1];
        if (frame->run != run || text.length >= PIECE_SIZE)
            end_piece(&text, run, out);
        run = frame->run;
        buffer_put_text(&text, text.length ? "," : "");
        buffer_put(&text, bytes_of(table->text.data + frame->text.offset, frame->text.length));
        out->failed |= !map_entry(&members->frames, used.first, frame->parent);
    }
    end_piece(&text, run, out);
    out->failed |= text.failed;
    buffer_release(&text);
}
