/* Building batches. */
#include "libtrace/model/batch.h"

tbt_batch *tbt_batch_new(tbt_session *session)
{
    tbt_batch *batch = calloc(1, sizeof *batch);
    if (!batch)
        return NULL;
    batch->session = session;
    bool has_room = true;
#define START(type, name, blanks) \
    has_room = has_room && ARRAY_EXTEND_TO(&batch->name, (size_t){blanks});
    BATCH_ARRAYS(START)
    if (has_room)
        return batch;
    tbt_batch_free(batch);
    return NULL;
}

void batch_index_release(struct batch_index *index)
{
    table_release(&index->nodes);
    table_release(&index->frames);
    table_release(&index->mappings);
    table_release(&index->paths);
    ARRAY_RELEASE(&index->recent);
}

static void clear_index(struct batch_index *index)
{
    table_clear(&index->nodes);
    table_clear(&index->frames);
    table_clear(&index->mappings);
    table_clear(&index->paths);
    index->recent.count = 0;
}

void tbt_batch_free(tbt_batch *batch)
{
    if (!batch)
        return;
#define FREE(type, name, blanks) free(batch->name.items);
    BATCH_ARRAYS(FREE)
    buffer_release(&batch->bytes);
    batch_index_release(&batch->index);
    free(batch);
}

void batch_clear(tbt_batch *batch)
{
#define CLEAR(type, name, blanks) batch->name.count = (blanks);
    BATCH_ARRAYS(CLEAR)
    batch->bytes.length = 0;
    batch->flags = 0;
    clear_index(&batch->index);
}

void batch_borrow_index(tbt_batch *batch, struct batch_index *index)
{
    batch_index_release(&batch->index);
    batch->index = *index;
    *index = (struct batch_index){0};
    /* This batch will be much like the last. */
    batch->failed |= !ARRAY_RESERVE(&batch->nodes, batch->index.paths.count) ||
                     !ARRAY_RESERVE(&batch->frames, batch->index.frames.count);
    clear_index(&batch->index);
}

void batch_return_index(tbt_batch *batch, struct batch_index *index)
{
    *index = batch->index;
    batch->index = (struct batch_index){0};
}

bool batch_failed(const tbt_batch *batch)
{
    return batch->failed || batch->bytes.failed;
}

bool batch_is_empty(const tbt_batch *batch)
{
    return batch->samples.count == 0 && batch->records.count == 0;
}

size_t batch_size(const tbt_batch *batch)
{
    size_t slots =
        (size_t)batch->index.nodes.size + batch->index.frames.size + batch->index.paths.size;
    size_t size = sizeof *batch + batch->bytes.length + slots * sizeof(struct table_slot);
#define MEASURE(type, name, blanks) size += batch->name.count * sizeof(type);
    BATCH_ARRAYS(MEASURE)
    return size;
}

uint64_t batch_sample_count(const tbt_batch *batch)
{
    uint64_t count = 0;
    ARRAY_EACH(sample, &batch->samples)
        count += sample->count;
    return count;
}

struct time_range batch_time_range(const tbt_batch *batch)
{
    struct time_range range = NO_TIME_RANGE;
    ARRAY_EACH(sample, &batch->samples)
        time_range_include(&range, sample->time);
    for (size_t i = 0; batch->flags & BATCH_TIMELINE && i < batch->samples.count; i++)
        time_range_include(&range, row_end(&batch->samples.items[i]));
    return range;
}

static uint32_t out_of_memory(tbt_batch *batch)
{
    batch->failed = true;
    return 0;
}

static uint64_t hash_mapping(const struct mapping *mapping)
{
    return hash_pair(mapping->start ^ mapping->since,
                     (uint64_t)mapping->module << 32 | mapping->pid);
}

uint32_t batch_add_mapping(tbt_batch *batch, const struct mapping *mapping)
{
    struct table *table = &batch->index.mappings;
    for (uint32_t id = table->count + 1; id < batch->mappings.count; id++) {
        if (!table_insert(table, hash_mapping(&batch->mappings.items[id]), id))
            return out_of_memory(batch);
    }
    uint64_t hash = hash_mapping(mapping);
    TABLE_EACH_MATCH(id, table, hash) {
        if (memcmp(&batch->mappings.items[id], mapping, sizeof *mapping) == 0)
            return id;
    }
    struct mapping copy = *mapping;
    if (!ARRAY_PUSH(&batch->mappings, copy))
        return out_of_memory(batch);
    return (uint32_t)batch->mappings.count - 1;
}

static inline bool frames_equal(const struct frame *left, const struct frame *right)
{
    return left->address == right->address && left->mapping == right->mapping &&
           left->symbol == right->symbol && left->form == right->form && left->mode == right->mode;
}

static inline uint64_t hash_frame(const struct frame *frame)
{
    return hash_pair(frame->address, (uint64_t)frame->symbol << 32 | frame->mapping);
}

static bool index_pushed_frames(tbt_batch *batch)
{
    for (uint32_t id = batch->index.frames.count + 1; id < batch->frames.count; id++) {
        if (!table_insert(&batch->index.frames, hash_frame(&batch->frames.items[id]), id))
            return false;
    }
    return true;
}

static inline uint32_t add_frame(tbt_batch *batch, struct frame frame)
{
    uint64_t hash = hash_frame(&frame);
    TABLE_EACH_MATCH(id, &batch->index.frames, hash) {
        if (frames_equal(&batch->frames.items[id], &frame))
            return id;
    }
    uint32_t id = (uint32_t)batch->frames.count;
    if (!ARRAY_PUSH(&batch->frames, frame) || !table_insert(&batch->index.frames, hash, id))
        return out_of_memory(batch);
    return id;
}

uint32_t batch_add_frame(tbt_batch *batch, const struct frame *frame)
{
    return index_pushed_frames(batch) ? add_frame(batch, *frame) : out_of_memory(batch);
}

static bool index_pushed_nodes(tbt_batch *batch)
{
    for (uint32_t id = batch->index.nodes.count + 1; id < batch->nodes.count; id++) {
        const struct stack_node *node = &batch->nodes.items[id];
        if (!table_insert(&batch->index.nodes, hash_pair(node->caller, node->frame), id))
            return false;
    }
    return true;
}

uint32_t batch_add_node(tbt_batch *batch, uint32_t caller, uint32_t frame)
{
    if (!index_pushed_nodes(batch))
        return out_of_memory(batch);
    uint64_t hash = hash_pair(caller, frame);
    TABLE_EACH_MATCH(id, &batch->index.nodes, hash) {
        const struct stack_node *known = &batch->nodes.items[id];
        if (known->caller == caller && known->frame == frame)
            return id;
    }
    return batch_push_node(batch, caller, frame);
}

/* Whether `node` ends the stack of `recent` up to `depth`, whose first `known` levels have their
 * nodes. If so, the others have theirs afterwards. */
static inline bool ends_path(const tbt_batch *batch, struct recent_frame *recent, size_t known,
                             size_t depth, uint32_t node)
{
    for (; depth > known; depth--, node = batch_caller_of(batch, node)) {
        if (!node || !frames_equal(batch_frame_of(batch, node), &recent[depth - 1].frame))
            return false;
        recent[depth - 1].node = node;
    }
    return node == (known ? recent[known - 1].node : 0);
}

/* Whole stacks recur, so the search starts from the innermost frame. */
static inline size_t longest_known_path(const tbt_batch *batch, struct recent_frame *recent,
                                        size_t known, size_t depth)
{
    for (; depth > known; depth--) {
        TABLE_EACH_MATCH(node, &batch->index.paths, recent[depth - 1].path) {
            if (ends_path(batch, recent, known, depth, node))
                return depth;
        }
    }
    return known;
}

uint32_t batch_add_stack(tbt_batch *batch, const struct frame *frames, size_t depth)
{
    struct batch_index *index = &batch->index;
    if (!index_pushed_frames(batch) || !ARRAY_RESERVE(&index->recent, depth))
        return out_of_memory(batch);

    /* Successive samples mostly share their outer frames, which then need no lookup. */
    struct recent_frame *recent = index->recent.items;
    size_t shared = 0;
    size_t comparable = MIN(depth, index->recent.count);
    while (shared < comparable && frames_equal(&recent[shared].frame, &frames[depth - 1 - shared]))
        shared++;
    uint64_t path = shared ? recent[shared - 1].path : 0;
    for (size_t level = shared; level < depth; level++) {
        recent[level].frame = frames[depth - 1 - level];
        uint64_t hash = hash_frame(&frames[depth - 1 - level]);
        recent[level].path = path = (path << 5 | path >> 59) * 5 + hash;
        table_prefetch(&index->paths, path);
        table_prefetch(&index->frames, hash);
    }
    index->recent.count = depth;

    for (size_t level = longest_known_path(batch, recent, shared, depth); level < depth; level++) {
        recent[level].node = batch_push_node(batch, level ? recent[level - 1].node : 0,
                                             add_frame(batch, recent[level].frame));
        batch->failed |= !table_insert(&index->paths, recent[level].path, recent[level].node);
    }
    return depth ? recent[depth - 1].node : 0;
}

struct span batch_add_bytes(tbt_batch *batch, struct bytes bytes)
{
    size_t offset = batch->bytes.length;
    buffer_put(&batch->bytes, bytes);
    return (struct span){(uint32_t)offset, (uint32_t)(batch->bytes.length - offset)};
}

static void move_bytes(tbt_batch *batch, const struct buffer *old, struct span *span)
{
    if (span->length)
        *span = batch_add_bytes(batch, bytes_of(old->data + span->offset, span->length));
}

void batch_trim_bytes(tbt_batch *batch)
{
    struct buffer old = batch->bytes;
    batch->bytes = (struct buffer){.order = old.order, .failed = old.failed};
    ARRAY_EACH(row, &batch->samples)
        move_bytes(batch, &old, &row->source);
    ARRAY_EACH(record, &batch->records)
        move_bytes(batch, &old, &record->source);
    ARRAY_EACH(detail, &batch->details)
        move_bytes(batch, &old, &detail->snapshot);
    buffer_release(&old);
}

struct row_detail *batch_own_detail(tbt_batch *batch, struct sample *row)
{
    if (!row->detail && ARRAY_PUSH(&batch->details, (struct row_detail){0}))
        row->detail = (uint32_t)batch->details.count - 1;
    batch->failed |= !row->detail;
    return &batch->details.items[row->detail];
}

void batch_add_label(tbt_batch *batch, struct sample *row, struct label label)
{
    struct span *labels = &batch_own_detail(batch, row)->labels;
    batch->failed |= !ARRAY_PUSH(&batch->labels, label);
    if (batch->failed)
        return;
    if (labels->length++ == 0)
        labels->offset = (uint32_t)batch->labels.count - 1;
}

void batch_set_snapshot(tbt_batch *batch, struct sample *row, struct bytes snapshot)
{
    if (row->detail || snapshot.length)
        batch_own_detail(batch, row)->snapshot = batch_add_bytes(batch, snapshot);
}

void batch_add_record(tbt_batch *batch, struct record record, struct bytes source)
{
    record.position = (uint32_t)batch->samples.count;
    record.source = batch_add_bytes(batch, source);
    batch->failed |= !ARRAY_PUSH(&batch->records, record);
}

void batch_announce_run(tbt_batch *batch, uint32_t run)
{
    struct record record = {.kind = RECORD_RUN, .time = ABSENT, .run = run};
    batch_add_record(batch, record, bytes_of(NULL, 0));
}

void batch_remove_uncounted(tbt_batch *batch)
{
    uint32_t kept = 0;
    size_t record = 0;
    for (size_t row = 0;; row++) {
        while (record < batch->records.count && batch->records.items[record].position <= row)
            batch->records.items[record++].position = kept;
        if (row == batch->samples.count)
            break;
        if (batch->samples.items[row].count)
            batch->samples.items[kept++] = batch->samples.items[row];
    }
    batch->samples.count = kept;
}
