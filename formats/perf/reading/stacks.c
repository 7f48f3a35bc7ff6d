/* From call chains to stacks. */
#include "formats/perf/reading/stacks.h"

#include "formats/perf/reading/branch_stack.h"
#include "formats/perf/structure/off_cpu.h"
#include "formats/perf/structure/sample.h"

struct stack_reading {
    uint32_t node;
    unsigned quirks;
    uint64_t skid;
};

void stack_job_release(struct stack_job *job)
{
    tbt_batch_free(job->batch);
    ARRAY_RELEASE(&job->stacks);
    ARRAY_RELEASE(&job->frames);
    buffer_release(&job->chains);
    batch_index_release(&job->index);
}

static enum frame_mode mode_of_context(uint64_t context)
{
    for (enum frame_mode mode = MODE_KERNEL; mode < MODE_COUNT; mode++) {
        if (context_of_mode(mode) == context)
            return mode;
    }
    return MODE_UNKNOWN;
}

/* Appends the chain's addresses to `frames`, and gives its quirks as far as markers cause them. */
static inline __attribute__((always_inline)) unsigned
take_chain(struct cursor chain, struct frame *frames, size_t *depth)
{
    unsigned quirks = 0;
    enum frame_mode mode = MODE_UNKNOWN;
    size_t count = 0;
    size_t at_marker = SIZE_MAX;
    while (cursor_left(&chain)) {
        uint64_t entry = cursor_u64(&chain);
        if (entry < CONTEXT_FIRST) {
            frames[count++] = (struct frame){.address = entry, .mode = (uint8_t)mode};
            continue;
        }
        enum frame_mode next = mode_of_context(entry);
        if (next == MODE_UNKNOWN || next == mode || at_marker == count ||
            (count && at_marker == SIZE_MAX))
            quirks = QUIRK_VERBATIM_CHAIN;
        cursor_skip(&chain, entry == CONTEXT_USER_DEFERRED ? cursor_left(&chain) : 0);
        mode = next;
        at_marker = count;
    }
    *depth = count;
    if (quirks || at_marker == SIZE_MAX ||
        (at_marker == count && (mode != MODE_USER || count == 0)))
        return QUIRK_VERBATIM_CHAIN;
    return at_marker == count ? QUIRK_USER_MARKER : 0;
}

static inline struct frame frame_of_ip(const struct raw_stack *raw)
{
    unsigned mode = raw->misc & MISC_MODE_MASK;
    return (struct frame){.address = raw->ip,
                          .mode = (uint8_t)(mode < MODE_COUNT ? mode : MODE_UNKNOWN)};
}

static inline unsigned other_quirks(const struct raw_stack *raw, unsigned innermost_mode)
{
    return (raw->misc != innermost_mode ? QUIRK_MISC : 0U) |
           (raw->after_cpu ? QUIRK_AFTER_CPU : 0U);
}

/* The ip is always the innermost frame. With precise events the chain starts a little later, where
 * the interrupt came, and that can be in another mode. `frames` has room for one more than it. */
static struct stack_reading read_stack(const struct raw_stack *raw, struct bytes chain,
                                       struct frame *frames, tbt_batch *batch)
{
    struct stack_reading stack = {0};
    size_t depth = 0;
    /* With the order a constant, the loop over the addresses has no test for it. */
    if (chain.length && raw->order == ORDER_LITTLE)
        stack.quirks = take_chain(cursor_over(chain, ORDER_LITTLE), frames, &depth);
    else if (chain.length)
        stack.quirks = take_chain(cursor_over(chain, ORDER_BIG), frames, &depth);
    else if (raw->type & SAMPLE_CALLCHAIN)
        stack.quirks = QUIRK_EMPTY_CHAIN;

    unsigned mode = raw->misc & MISC_MODE_MASK;
    if (raw->type & SAMPLE_IP &&
        (depth == 0 || frames[0].address != raw->ip || frames[0].mode != mode)) {
        size_t first = 0;
        while (first < depth && frames[first].mode != mode && frames[first].mode != MODE_UNKNOWN)
            first++;
        if (first > 0) {
            stack.quirks = QUIRK_VERBATIM_CHAIN;
        } else if (depth && frames[0].address != raw->ip &&
                   !(stack.quirks & QUIRK_VERBATIM_CHAIN)) {
            stack.quirks |= QUIRK_SKID;
            stack.skid = frames[0].address - raw->ip;
        }
        if (first == depth) {
            memmove(frames + 1, frames, depth++ * sizeof *frames);
        } else {
            frames += first;
            depth -= first;
        }
        frames[0] = frame_of_ip(raw);
    }
    stack.quirks |= other_quirks(raw, depth ? frames[0].mode : MODE_UNKNOWN);
    stack.node = batch_add_stack(batch, frames, depth);
    return stack;
}

static inline void put_quirks(const struct raw_stack *raw, struct bytes chain,
                              struct stack_reading stack, tbt_batch *batch, struct sample *row)
{
    struct buffer *source = &batch->bytes;
    size_t start = source->length;
    buffer_put_u8(source, (uint8_t)stack.quirks);
    if (stack.quirks & QUIRK_MISC)
        buffer_put_varint(source, raw->misc);
    if (stack.quirks & QUIRK_VERBATIM_CHAIN)
        buffer_put_blob(source, chain);
    if (stack.quirks & QUIRK_SKID)
        buffer_put_delta(source, stack.skid);
    if (stack.quirks & QUIRK_AFTER_CPU)
        buffer_put_varint(source, raw->after_cpu);
    /* With the room made first, the bytes do not move while they are copied. */
    if (buffer_reserve(source, row->source.length))
        buffer_put(source, batch_bytes(batch, row->source));
    row->source = (struct span){(uint32_t)start, (uint32_t)(source->length - start)};
}

/* Gives the last row its ip as a stack, and puts its chain in its source bytes. This is done at
 * once, being too little work for another thread. */
static void leave_chain(const struct raw_stack *raw, struct bytes chain, tbt_batch *batch)
{
    struct sample *row = ARRAY_LAST(&batch->samples);
    batch->failed |= !ARRAY_PUSH(&batch->frames, frame_of_ip(raw));
    row->stack = batch_push_node(batch, 0, (uint32_t)batch->frames.count - 1);
    unsigned quirks = QUIRK_VERBATIM_CHAIN | other_quirks(raw, frame_of_ip(raw).mode);
    put_quirks(raw, chain, (struct stack_reading){.quirks = quirks}, batch, row);
}

/* Notes the sample's chain, and a stand-in for it if the callers are in another field. */
static void put_chains(struct stack_job *job, const struct perf_record *record,
                       struct raw_stack *raw)
{
    struct buffer *chains = &job->chains;
    size_t start = chains->length;
    struct sleeper sleeper;
    bool has_sleeper = off_cpu_find_sleeper(record->event, &record->sample, raw->order, &sleeper);
    chains->order = raw->order;
    if (has_sleeper && !(raw->type & SAMPLE_CALLCHAIN))
        off_cpu_put_bystander(&record->sample, chains);
    else
        buffer_put(chains, record->sample.chain);
    raw->chain_length = (uint32_t)(chains->length - start);

    if (has_sleeper) {
        raw->type &= ~(uint64_t)SAMPLE_IP;
        /* A marker alone stands for a sleeper whose stack could not be had. */
        buffer_put_u64(chains, CONTEXT_USER);
        buffer_put(chains, sleeper.chain);
    } else if (attr_has_branch_call_stack(&record->event->attr)) {
        branch_stack_put_chain(record, chains);
    }
    raw->stand_in_length = (uint32_t)(chains->length - start) - raw->chain_length;
}

void stack_job_add(struct stack_job *job, const struct perf_record *record, enum byte_order order)
{
    const struct perf_sample *sample = &record->sample;
    tbt_batch *batch = job->batch;
    batch->failed |= !ARRAY_RESERVE(&job->stacks, 1);
    if (batch->failed)
        return;
    struct raw_stack *raw = &job->stacks.items[job->stacks.count];
    *raw = (struct raw_stack){
        .ip = sample->ip,
        .type = record->event->attr.sample_type,
        .row = (uint32_t)batch->samples.count - 1,
        .chain_length = (uint32_t)sample->chain.length,
        .after_cpu = sample->after_cpu,
        .misc = record->misc,
        .order = (uint16_t)order,
    };
    if (job->forgoes_stacks && raw->type & SAMPLE_IP && raw->type & SAMPLE_CALLCHAIN &&
        !record->event->is_off_cpu) {
        leave_chain(raw, sample->chain, batch);
        return;
    }
    job->stacks.count++;
    if (raw->type & (SAMPLE_RAW | SAMPLE_BRANCH_STACK))
        put_chains(job, record, raw);
    else
        buffer_put(&job->chains, sample->chain);
    batch->failed |= job->chains.failed;
}

void stack_job_do(struct stack_job *job)
{
    tbt_batch *batch = job->batch;
    if (job->stacks.count == 0)
        return;
    batch->failed |= !ARRAY_RESERVE(&job->frames, LARGEST_RECORD / WORD + 1);
    batch_borrow_index(batch, &job->index);
    struct cursor chains = cursor_over(buffer_bytes(&job->chains), ORDER_LITTLE);
    for (size_t i = 0; i < job->stacks.count && !batch_failed(batch); i++) {
        const struct raw_stack *raw = &job->stacks.items[i];
        struct sample *row = &batch->samples.items[raw->row];
        struct bytes chain = cursor_bytes(&chains, raw->chain_length);
        struct bytes stand_in = cursor_bytes(&chains, raw->stand_in_length);
        struct stack_reading stack =
            read_stack(raw, stand_in.length ? stand_in : chain, job->frames.items, batch);
        if (stand_in.length)
            stack.quirks = QUIRK_VERBATIM_CHAIN | (stack.quirks & (QUIRK_MISC | QUIRK_AFTER_CPU));
        row->stack = stack.node;
        if (stack.quirks || raw->type & OPAQUE_FIELDS)
            put_quirks(raw, chain, stack, batch, row);
    }
    batch_return_index(batch, &job->index);
    job->stacks.count = job->chains.length = 0;
}
