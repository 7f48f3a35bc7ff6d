/* How programs read a batch. */
#include "libtrace/model/label.h"
#include "libtrace/model/timeline.h"
#include "libtrace/session/session.h"

static const char *text_or_null(const struct catalog *catalog, uint32_t string)
{
    return string ? catalog_text(catalog, string) : NULL;
}

static const char *property_or_null(const struct catalog *catalog, uint32_t run, const char *key)
{
    const char *text = run_text(catalog, run, key);
    return *text ? text : NULL;
}

static uint64_t widen(uint32_t id)
{
    return id == ABSENT_ID ? TBT_ABSENT : id;
}

size_t tbt_batch_rows(const tbt_batch *batch)
{
    return batch->samples.count;
}

uint64_t tbt_sample_number(const tbt_batch *batch, size_t row, tbt_field field)
{
    if (row >= batch->samples.count)
        return TBT_ABSENT;
    const struct catalog *catalog = batch->session->catalog;
    const struct sample *sample = &batch->samples.items[row];
    const struct event *event = catalog_event(catalog, sample->event);
    switch (field) {
    case TBT_FIELD_TIME:
        return sample->time;
    case TBT_FIELD_WEIGHT:
        return sample->weight;
    case TBT_FIELD_COUNT:
        return sample->count;
    case TBT_FIELD_PID:
        return widen(sample->pid);
    case TBT_FIELD_TID:
        return widen(sample->tid);
    case TBT_FIELD_CPU:
        return widen(sample->cpu);
    case TBT_FIELD_PERIOD:
        return event->period ? event_period(event) : TBT_ABSENT;
    case TBT_FIELD_RUN:
        return catalog_run(catalog, event->run)->id;
    case TBT_FIELD_SHAPE:
        return sample->shape;
    case TBT_FIELD_END:
        return sample->shape == SHAPE_SPAN ? row_end(sample) : TBT_ABSENT;
    case TBT_FIELD_ID:
        return shape_has_id(sample->shape) ? row_detail(batch, sample)->id : TBT_ABSENT;
    case TBT_FIELD_TRUE_START:
        return sample->marks & MARK_TRUE_TIMES ? row_detail(batch, sample)->true_start : TBT_ABSENT;
    case TBT_FIELD_TRUE_END:
        return sample->marks & MARK_TRUE_TIMES ? row_detail(batch, sample)->true_end : TBT_ABSENT;
    case TBT_FIELD_SIGNED:
        return (event->flags & EVENT_SIGNED) != 0;
    case TBT_FIELD_DECIMALS:
        return event->decimals;
    default:
        return TBT_ABSENT;
    }
}

const char *tbt_sample_text(const tbt_batch *batch, size_t row, tbt_field field)
{
    if (row >= batch->samples.count)
        return NULL;
    const struct catalog *catalog = batch->session->catalog;
    const struct sample *sample = &batch->samples.items[row];
    const struct event *event = catalog_event(catalog, sample->event);
    switch (field) {
    case TBT_FIELD_EVENT:
        return catalog_text(catalog, event->name);
    case TBT_FIELD_UNIT:
        return text_or_null(catalog, event->unit);
    case TBT_FIELD_THREAD:
        return text_or_null(catalog, sample->thread_name);
    case TBT_FIELD_PROCESS:
        return text_or_null(catalog, sample->process_name);
    case TBT_FIELD_HOST:
        return property_or_null(catalog, event->run, PROPERTY_HOST);
    case TBT_FIELD_COMMAND:
        return property_or_null(catalog, event->run, PROPERTY_COMMAND);
    default:
        return NULL;
    }
}

const char *tbt_sample_counter(const tbt_batch *batch, size_t row, size_t index, uint64_t *weight)
{
    if (row >= batch->samples.count || index >= batch->samples.items[row].counters.length)
        return NULL;
    const struct catalog *catalog = batch->session->catalog;
    const struct counter *counter =
        &batch->counters.items[batch->samples.items[row].counters.offset + index];
    *weight = counter->weight;
    return catalog_text(catalog, catalog_event(catalog, counter->event)->name);
}

const char *tbt_sample_label(const tbt_batch *batch, size_t row, size_t index, const char **text,
                             int64_t *number)
{
    if (row >= batch->samples.count ||
        index >= row_detail(batch, &batch->samples.items[row])->labels.length)
        return NULL;
    const struct label *label = row_label(batch, &batch->samples.items[row], index);
    *text = text_or_null(batch->session->catalog, label->text);
    *number = label->number;
    return catalog_text(batch->session->catalog, label->key);
}

double tbt_sample_value(const tbt_batch *batch, size_t row)
{
    return row < batch->samples.count ? row_detail(batch, &batch->samples.items[row])->value : 0;
}

tbt_frame tbt_sample_stack(const tbt_batch *batch, size_t row)
{
    return row < batch->samples.count ? batch->samples.items[row].stack : 0;
}

tbt_frame tbt_frame_caller(const tbt_batch *batch, tbt_frame frame)
{
    return frame < batch->nodes.count ? batch_caller_of(batch, frame) : 0;
}

static const struct symbol *symbol_at(const tbt_batch *batch, tbt_frame frame, size_t level)
{
    const struct catalog *catalog = batch->session->catalog;
    uint32_t symbol = batch_frame_of(batch, frame)->symbol;
    for (; level > 0 && symbol; level--)
        symbol = catalog_symbol(catalog, symbol)->outer;
    return catalog_symbol(catalog, symbol);
}

uint64_t tbt_frame_number(const tbt_batch *batch, tbt_frame frame, size_t level, tbt_field field)
{
    if (frame == 0 || frame >= batch->nodes.count)
        return TBT_ABSENT;
    const struct frame *place = batch_frame_of(batch, frame);
    switch (field) {
    case TBT_FIELD_ADDRESS:
        return place->form == FRAME_ADDRESS ? place->address : TBT_ABSENT;
    case TBT_FIELD_OFFSET:
        return frame_offset(batch, place);
    case TBT_FIELD_IN_KERNEL:
        return place->mode == MODE_UNKNOWN
                   ? TBT_ABSENT
                   : place->mode == MODE_KERNEL || place->mode == MODE_GUEST_KERNEL;
    case TBT_FIELD_LINE:
        return symbol_at(batch, frame, level)->line ? symbol_at(batch, frame, level)->line
                                                    : TBT_ABSENT;
    default:
        return TBT_ABSENT;
    }
}

const char *tbt_frame_text(const tbt_batch *batch, tbt_frame frame, size_t level, tbt_field field)
{
    if (frame >= batch->nodes.count)
        return NULL;
    const struct catalog *catalog = batch->session->catalog;
    struct bytes path = module_path(catalog, frame_module(batch, batch_frame_of(batch, frame)));
    switch (field) {
    case TBT_FIELD_MODULE:
        return path.length ? (const char *)path.data : NULL;
    case TBT_FIELD_FUNCTION:
        return text_or_null(catalog, symbol_at(batch, frame, level)->name);
    case TBT_FIELD_FILE:
        return text_or_null(catalog, symbol_at(batch, frame, level)->file);
    default:
        return NULL;
    }
}
