/* Turns sample records into rows. A record has its thread's CPU time so far, so a row weighs what
 * that has grown by. A record without an address is a row without a stack, if it has any weight. */
#include "formats/vtune_trace/state.h"

enum {
    USUAL_INTERVAL = 10 * 1000 * 1000 /* ns */
};

static uint64_t weight_of(const struct vtune_trace_reader *reader, uint64_t growth)
{
    if (reader->unit == CPU_TIME_100_NS)
        return growth < ABSENT / 100 ? growth * 100 : ABSENT;
    return reader->cycle_hz ? vtune_nanoseconds(growth, reader->cycle_hz) : growth;
}

static uint32_t add_place(const struct vtune_trace_reader *reader,
                          const struct vtune_record *record, tbt_batch *batch)
{
    struct frame frame = {.address = record->address, .mode = MODE_USER};
    const struct loaded_module *module =
        vtune_find_module(&reader->process, record->address, record->ticks);
    if (module) {
        uint64_t since = vtune_nanoseconds(module->ticks, reader->machine.tick_hz);
        struct mapping mapping = {
            .start = module->start,
            .length = module->end - module->start,
            .offset = module->offset,
            .since = since == ABSENT || module->ticks > record->ticks ? 0 : since,
            .module = module->module,
            .run = reader->run,
            .pid = reader->process.pid,
        };
        frame.mapping = batch_add_mapping(batch, &mapping);
    }
    return batch_add_stack(batch, &frame, 1);
}

static void report(const struct vtune_trace_reader *reader, enum loss_kind kind, const char *detail,
                   tbt_batch *batch)
{
    batch_add_loss(batch, block_walk_loss(&reader->walk, kind, reader->walk.offset, ABSENT), "%s",
                   detail);
}

/* After a gap the growth includes that of the lost samples, which this one must not inherit. */
static uint64_t limit_after_gap(const struct vtune_trace_reader *reader, uint64_t weight)
{
    session_warn(reader->base.session,
                 "%s: the weight of the first sample after a gap is a guess: at most one interval",
                 reader->base.name);
    return MIN(weight, reader->machine.interval ? reader->machine.interval : USUAL_INTERVAL);
}

static tbt_status add_sample(struct vtune_trace_reader *reader, const struct vtune_record *record,
                             tbt_batch *batch)
{
    struct vtune_record previous = reader->previous;
    bool is_first = !previous.is_sample || previous.tid != record->tid;
    bool has_gap = reader->has_gap;
    reader->previous = *record;
    reader->has_gap = false;
    if (!record->address && (is_first || has_gap || record->cpu_time <= previous.cpu_time))
        return TBT_OK;
    if (!reader->event)
        TRY(vtune_trace_add_event(reader, record->cpu_time, batch));
    if (is_first && !has_gap)
        report(reader, LOSS_MISSING, "the thread's first records are missing", batch);

    uint64_t before = is_first ? 0 : MIN(previous.cpu_time, record->cpu_time);
    struct sample sample = BLANK_SAMPLE;
    sample.weight = weight_of(reader, record->cpu_time - before);
    if (is_first || has_gap)
        sample.weight = limit_after_gap(reader, sample.weight);
    if (sample.weight > UINT64_C(1) << 56) {
        report(reader, LOSS_IMPLAUSIBLE, "a sample has years of CPU time", batch);
        return TBT_OK;
    }
    sample.time = vtune_nanoseconds(record->ticks, reader->machine.tick_hz);
    sample.event = reader->event;
    sample.pid = reader->process.pid;
    sample.tid = record->tid;
    sample.process_name = sample.thread_name = reader->process.name;
    sample.stack = record->address ? add_place(reader, record, batch) : 0;
    batch_add_sample(batch, &sample);
    return TBT_OK;
}

/* Either clock alone may step back a little. */
static bool is_old(const struct vtune_record *record, const struct vtune_record *previous)
{
    if (!previous->is_sample || previous->tid != record->tid ||
        record->cpu_time > previous->cpu_time)
        return false;
    if (record->ticks == previous->ticks)
        return record->address && record->address == previous->address;
    return record->ticks < previous->ticks &&
           (record->address || record->cpu_time < previous->cpu_time);
}

tbt_status vtune_trace_take_record(struct vtune_trace_reader *reader, tbt_batch *batch)
{
    struct vtune_record record;
    if (!vtune_record_decode(&reader->records, &record)) {
        cursor_fail(&reader->records);
        return TBT_OK;
    }
    if (!record.is_sample)
        return TBT_OK;
    if (is_old(&record, &reader->previous)) {
        report(reader, LOSS_REORDERED, "the block is repeated or out of place, and left out",
               batch);
        cursor_fail(&reader->records);
        return TBT_OK;
    }
    struct run *run = catalog_run(reader->base.session->catalog, reader->run);
    if (!run->id)
        run->id = hash_pair(record.ticks, record.tid);
    return add_sample(reader, &record, batch);
}
