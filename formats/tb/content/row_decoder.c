/* From the columns of a data chunk to rows, nodes and frames. */
#include "formats/tb/content/row_decoder.h"

struct decoding_state {
    struct row_decoder *scratch;
    tbt_batch *batch;
    struct cursor of[KNOWN_COLUMNS];
    size_t node_room;
    size_t frame_room;
};

void row_decoder_release(struct row_decoder *decoder)
{
    ARRAY_RELEASE(&decoder->tasks);
    ARRAY_RELEASE(&decoder->last_addresses);
}

/* 0 if it is malformed. */
static inline uint32_t take_frame(struct decoding_state *state)
{
    tbt_batch *batch = state->batch;
    uint64_t number = take_split(&state->of[COLUMN_FRAME_LOW]);
    if (number)
        return number < batch->frames.count ? (uint32_t)number : 0;

    uint64_t class = cursor_varint(&state->of[COLUMN_FRAME_CLASS]);
    uint64_t mapping = class >> (CLASS_MODE_BITS + CLASS_FORM_BITS);
    uint8_t form = class >> CLASS_MODE_BITS & ((1 << CLASS_FORM_BITS) - 1);
    uint8_t mode = class & ((1 << CLASS_MODE_BITS) - 1);
    if (batch->frames.count == state->frame_room ||
        mapping >= state->scratch->last_addresses.count || form >= FRAME_FORM_COUNT ||
        mode >= MODE_COUNT)
        return 0;
    uint64_t address = state->scratch->last_addresses.items[mapping] +=
        unzigzag(take_split(&state->of[COLUMN_ADDRESS_LOW]));
    uint64_t symbol = cursor_varint(&state->of[COLUMN_FRAME_SYMBOL]);
    batch->frames.items[batch->frames.count] =
        (struct frame){.address = address,
                       .mapping = (uint32_t)mapping,
                       .symbol = (uint32_t)MIN(symbol, UINT32_MAX),
                       .form = form,
                       .mode = mode};
    return (uint32_t)batch->frames.count++;
}

static inline bool take_stack(struct decoding_state *state, uint32_t *stack)
{
    tbt_batch *batch = state->batch;
    uint64_t growth = cursor_varint(&state->of[COLUMN_STACK_GROWTH]);
    uint64_t node = take_split(&state->of[COLUMN_STACK_LOW]);
    if (node >= batch->nodes.count || growth > state->node_room - batch->nodes.count)
        return false;
    for (; growth > 0; growth--) {
        uint32_t frame = take_frame(state);
        if (!frame)
            return false;
        batch->nodes.items[batch->nodes.count] = (struct stack_node){(uint32_t)node, frame};
        node = batch->nodes.count++;
    }
    *stack = (uint32_t)node;
    return true;
}

static bool take_common_columns(struct decoding_state *state, size_t rows)
{
    tbt_batch *batch = state->batch;
    uint64_t time = 0;
    for (size_t row = 0; row < rows; row++) {
        uint64_t index = cursor_varint(&state->of[COLUMN_TASK]);
        uint32_t stack;
        if (index >= state->scratch->tasks.count || !take_stack(state, &stack))
            return false;
        struct task_history *task = &state->scratch->tasks.items[index];
        task->time = time =
            (task->is_used ? task->time : time) + unzigzag(take_split(&state->of[COLUMN_TIME_LOW]));
        task->weight += cursor_delta(&state->of[COLUMN_WEIGHT]);
        task->is_used = true;
        batch->samples.items[batch->samples.count++] = (struct sample){.time = time,
                                                                       .weight = task->weight,
                                                                       .count = 1,
                                                                       .event = (uint32_t)index,
                                                                       .cpu = ABSENT_ID,
                                                                       .stack = stack};
    }
    return true;
}

static struct bytes take_bytes(struct decoding_state *state, enum column lengths)
{
    return cursor_bytes(&state->of[lengths + 1], cursor_varint(&state->of[lengths]));
}

static void take_rare_columns(struct decoding_state *state)
{
    struct cursor *of = state->of;
    struct sample *samples = state->batch->samples.items;
    size_t rows = state->batch->samples.count;
    for (size_t i = 0; i < rows && cursor_left(&of[COLUMN_COUNT]); i++) {
        samples[i].count += cursor_varint(&of[COLUMN_COUNT]);
        of[COLUMN_COUNT].failed |= samples[i].count == 0;
    }
    for (size_t i = 0; i < rows && cursor_left(&of[COLUMN_CPU]); i++)
        samples[i].cpu = take_optional_id(&of[COLUMN_CPU]);
    for (size_t i = 0; i < rows && cursor_left(&of[COLUMN_SOURCE_LENGTHS]); i++)
        samples[i].source = batch_add_bytes(state->batch, take_bytes(state, COLUMN_SOURCE_LENGTHS));
    for (size_t i = 0; i < rows && cursor_left(&of[COLUMN_SNAPSHOT_LENGTHS]); i++)
        batch_set_snapshot(state->batch, &samples[i], take_bytes(state, COLUMN_SNAPSHOT_LENGTHS));
}

/* How many tasks and mappings there are is not known yet, but each takes more than a byte. */
static bool make_room(struct decoding_state *state, size_t rows)
{
    struct row_decoder *scratch = state->scratch;
    tbt_batch *batch = state->batch;
    size_t tasks = MIN(state->of[COLUMN_TASKS].length, (size_t)MOST_CHUNK_ROWS);
    size_t mappings = 1 + MIN(state->of[COLUMN_MAPPINGS].length, (size_t)MOST_CHUNK_NODES);
    scratch->tasks.count = scratch->last_addresses.count = 0;
    batch->failed |= !ARRAY_EXTEND_TO(&scratch->tasks, tasks) ||
                     !ARRAY_EXTEND_TO(&scratch->last_addresses, mappings) ||
                     !ARRAY_RESERVE(&batch->samples, rows) ||
                     !ARRAY_RESERVE(&batch->nodes, state->node_room) ||
                     !ARRAY_RESERVE(&batch->frames, state->frame_room);
    return !batch->failed;
}

bool row_decoder_decode(struct row_decoder *decoder, const struct columns *columns,
                        tbt_batch *batch)
{
    struct decoding_state state = {.scratch = decoder, .batch = batch};
    for (enum column column = 0; column < KNOWN_COLUMNS; column++)
        state.of[column] = column_cursor(columns, column);

    struct cursor *shape = &state.of[COLUMN_SHAPE];
    uint64_t flags = cursor_varint(shape);
    batch->flags |= (flags & CHUNK_IS_UNBOUND ? BATCH_UNBOUND : 0U) |
                    (flags & CHUNK_IS_DETACHED ? BATCH_DETACHED : 0U) |
                    (flags & CHUNK_IS_UNNAMED ? BATCH_UNNAMED : 0U);
    size_t rows = cursor_varint_below(shape, MOST_CHUNK_ROWS + 1);
    state.node_room = 1 + (size_t)cursor_varint_below(shape, MOST_CHUNK_NODES);
    state.frame_room = 1 + (size_t)cursor_varint_below(shape, MOST_CHUNK_NODES);
    if (!make_room(&state, rows) || !take_common_columns(&state, rows))
        return false;
    take_rare_columns(&state);
    for (enum column column = 0; column < KNOWN_COLUMNS; column++) {
        if (state.of[column].failed)
            return false;
    }
    return shapes_decode(columns, batch);
}
