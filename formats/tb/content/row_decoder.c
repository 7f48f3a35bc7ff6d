/* From the columns of a data chunk to rows, nodes and frames. */
#include "formats/tb/content/row_decoder.h"

#include <limits.h>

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
    ARRAY_RELEASE(&decoder->steps.of);
    for (size_t i = 0; i < PLANAR_COLUMNS; i++)
        ARRAY_RELEASE(&decoder->lists[i].of);
}

/* All but the address. False if it is malformed. */
static inline bool describe_frame(struct cursor *classes, struct cursor *symbols, size_t mappings,
                                  struct frame *frame)
{
    uint64_t class = cursor_varint(classes);
    uint64_t symbol = cursor_varint(symbols);
    uint64_t mapping = class >> (CLASS_MODE_BITS + CLASS_FORM_BITS);
    uint8_t form = class >> CLASS_MODE_BITS & ((1 << CLASS_FORM_BITS) - 1);
    uint8_t mode = class & ((1 << CLASS_MODE_BITS) - 1);
    *frame = (struct frame){.mapping = (uint32_t)mapping,
                            .symbol = (uint32_t)MIN(symbol, UINT32_MAX),
                            .form = form,
                            .mode = mode};
    return mapping < mappings && form < FRAME_FORM_COUNT && mode < MODE_COUNT;
}

/* 0 if it is malformed. */
static inline uint32_t take_frame(struct decoding_state *state)
{
    tbt_batch *batch = state->batch;
    uint64_t number = take_split(&state->of[COLUMN_FRAME_LOW]);
    if (number)
        return number < batch->frames.count ? (uint32_t)number : 0;

    struct frame *frame = &batch->frames.items[batch->frames.count];
    if (batch->frames.count == state->frame_room ||
        !describe_frame(&state->of[COLUMN_FRAME_CLASS], &state->of[COLUMN_FRAME_SYMBOL],
                        state->scratch->last_addresses.count, frame))
        return 0;
    frame->address = state->scratch->last_addresses.items[frame->mapping] +=
        unzigzag(take_split(&state->of[COLUMN_ADDRESS_LOW]));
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

/* Appends a row. `time` is that of the row before. False if it is malformed. */
static inline __attribute__((always_inline)) bool
take_row(struct decoding_state *state, uint64_t step, uint32_t stack, uint64_t *time)
{
    tbt_batch *batch = state->batch;
    uint64_t index = cursor_varint(&state->of[COLUMN_TASK]);
    if (index >= state->scratch->tasks.count)
        return false;
    struct task_history *task = &state->scratch->tasks.items[index];
    task->time = *time = (task->is_used ? task->time : *time) + step;
    task->weight += cursor_delta(&state->of[COLUMN_WEIGHT]);
    task->is_used = true;
    batch->samples.items[batch->samples.count++] = (struct sample){.time = *time,
                                                                   .weight = task->weight,
                                                                   .count = 1,
                                                                   .event = (uint32_t)index,
                                                                   .cpu = ABSENT_ID,
                                                                   .stack = stack};
    return true;
}

static bool take_common_columns(struct decoding_state *state, size_t rows)
{
    uint64_t time = 0;
    for (size_t row = 0; row < rows; row++) {
        uint32_t stack;
        if (!take_stack(state, &stack) ||
            !take_row(state, unzigzag(take_split(&state->of[COLUMN_TIME_LOW])), stack, &time))
            return false;
    }
    return true;
}

/* What is left of a list. The loops below read each of two lists and then choose, since a branch on
 * which to read would be mispredicted all the time. */
struct list_cursor {
    const uint64_t *next;
    const uint64_t *end;
};

static struct list_cursor list_cursor_of(const struct decoding_state *state, enum column column)
{
    const struct number_list *list = &state->scratch->lists[(int)column - FIRST_PLANAR_COLUMN];
    return (struct list_cursor){list->of.items, list->of.items + list->of.count};
}

static inline uint64_t choose(bool takes_first, uint64_t first, uint64_t second)
{
    return second ^ ((first ^ second) & (0 - (uint64_t)takes_first));
}

/* False if the list that is chosen has ended. */
static inline bool take_either(bool takes_first, struct list_cursor *first,
                               struct list_cursor *second, uint64_t *number)
{
    *number = choose(takes_first, *first->next, *second->next);
    first->next += takes_first;
    second->next += !takes_first;
    return first->next <= first->end && second->next <= second->end;
}

static bool take_lists(struct decoding_state *state, const struct columns *columns, size_t rows)
{
    struct row_decoder *scratch = state->scratch;
    for (size_t i = 0; i < PLANAR_COLUMNS; i++) {
        bool is_for_rows = FIRST_PLANAR_COLUMN + i < COLUMN_OLD_FRAMES;
        enum decoding result =
            planes_take(buffer_bytes(&columns->of[FIRST_PLANAR_COLUMN + i]),
                        is_for_rows ? rows : state->node_room, &scratch->lists[i]);
        state->batch->failed |= result == DECODING_OUT_OF_MEMORY;
        if (result != DECODING_DONE)
            return false;
    }
    scratch->steps.of.count = 0;
    if (!ARRAY_RESERVE(&scratch->steps.of, rows + 1)) {
        state->batch->failed = true;
        return false;
    }
    struct cursor *steps = &state->of[COLUMN_STEPS];
    number_list_add(&scratch->steps, 0);
    for (uint64_t step = 0; cursor_left(steps) && scratch->steps.of.count <= rows;)
        number_list_add(&scratch->steps, step += cursor_delta(steps));
    return cursor_left(steps) == 0;
}

static bool take_planar_frames(struct decoding_state *state)
{
    struct list_cursor mapped = list_cursor_of(state, COLUMN_MAPPED_VALUES);
    struct list_cursor unmapped = list_cursor_of(state, COLUMN_UNMAPPED_VALUES);
    struct cursor classes = state->of[COLUMN_FRAME_CLASS];
    struct cursor symbols = state->of[COLUMN_FRAME_SYMBOL];
    size_t mappings = state->scratch->last_addresses.count;
    struct frame *frames = state->batch->frames.items;
    for (struct frame *frame = frames + 1, *end = frames + state->frame_room; frame < end;
         frame++) {
        if (!describe_frame(&classes, &symbols, mappings, frame) ||
            !take_either(frame->mapping != 0, &mapped, &unmapped, &frame->address))
            return false;
    }
    state->batch->frames.count = state->frame_room;
    return !classes.failed && !symbols.failed;
}

/* Each node gets the one before it as its caller, until the rows say where a stack branches off. */
static bool take_planar_nodes(struct decoding_state *state)
{
    struct list_cursor old = list_cursor_of(state, COLUMN_OLD_FRAMES);
    size_t count = state->node_room - 1;
    struct bytes news =
        cursor_bytes(&state->of[COLUMN_NEW_FRAMES], (count + CHAR_BIT - 1) / CHAR_BIT);
    if (news.length * CHAR_BIT < count)
        return false;
    struct stack_node *nodes = state->batch->nodes.items + 1;
    uint64_t made = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_new = news.data[i / CHAR_BIT] >> i % CHAR_BIT & 1;
        made += is_new;
        uint64_t frame = choose(is_new, made, *old.next);
        /* This also catches the 0 behind the list's end. */
        if (frame - 1 >= made)
            return false;
        old.next += !is_new;
        nodes[i] = (struct stack_node){(uint32_t)i, (uint32_t)frame};
    }
    if (made != state->frame_room - 1)
        return false;
    state->batch->nodes.count = state->node_room;
    return true;
}

static bool take_planar_rows(struct decoding_state *state, size_t rows)
{
    struct list_cursor grown = list_cursor_of(state, COLUMN_GROWN_STACKS);
    struct list_cursor whole = list_cursor_of(state, COLUMN_WHOLE_STACKS);
    struct list_cursor numbers = list_cursor_of(state, COLUMN_STEP_NUMBERS);
    const struct number_list *steps = &state->scratch->steps;
    struct stack_node *nodes = state->batch->nodes.items;
    uint64_t time = 0;
    uint64_t next = 1;
    for (; numbers.next < numbers.end; numbers.next++) {
        uint64_t growth = cursor_varint(&state->of[COLUMN_STACK_GROWTH]);
        uint64_t node;
        if (!take_either(growth != 0, &grown, &whole, &node) || node >= next ||
            growth > state->node_room - next || *numbers.next >= steps->of.count)
            return false;
        /* Without growth, the root is given the caller that it has. */
        nodes[choose(growth != 0, next, 0)].caller = (uint32_t)choose(growth != 0, node, 0);
        next += growth;
        uint64_t step = *numbers.next ? steps->of.items[*numbers.next]
                                      : unzigzag(take_split(&state->of[COLUMN_TIME_LOW]));
        if (!take_row(state, step, (uint32_t)choose(growth != 0, next - 1, node), &time))
            return false;
    }
    return state->batch->samples.count == rows && next == state->node_room;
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
    if (!make_room(&state, rows))
        return false;
    bool is_sound = columns_have_planes(columns)
                        ? take_lists(&state, columns, rows) && take_planar_frames(&state) &&
                              take_planar_nodes(&state) && take_planar_rows(&state, rows)
                        : take_common_columns(&state, rows);
    if (!is_sound)
        return false;
    take_rare_columns(&state);
    for (enum column column = 0; column < KNOWN_COLUMNS; column++) {
        if (state.of[column].failed)
            return false;
    }
    return shapes_decode(columns, batch);
}
