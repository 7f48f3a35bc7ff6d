/* How programs make batches of their own. */
#include "libtrace/model/timeline.h"
#include "libtrace/session/session.h"

enum {
    PAGE_SIZE_ASSUMED = 4096
};

static tbt_status check(tbt_batch *batch)
{
    return batch_failed(batch) ? session_out_of_memory(batch->session)
                               : session_check(batch->session);
}

/* Writers read the run when they meet the announcement, so one for each batch will do. */
static void announce(tbt_batch *batch)
{
    if (batch->records.count > 0)
        return;
    batch_announce_run(batch, batch->session->own_run);
    ARRAY_EACH(record, &batch->records)
        record->position = 0;
}

static uint32_t event_named(tbt_batch *batch, const char *name)
{
    struct catalog *catalog = batch->session->catalog;
    uint32_t *run = &batch->session->own_run;
    if (!*run)
        *run = catalog_add_run(catalog, "");
    uint32_t string = catalog_intern_text(catalog, name);
    ARRAY_EACH(event, &catalog_run(catalog, *run)->events) {
        if (catalog_event(catalog, *event)->name == string)
            return *event;
    }
    announce(batch);
    return catalog_add_event(catalog, (struct event){.run = *run, .name = string});
}

tbt_status tbt_batch_add_sample(tbt_batch *batch, const char *event, uint64_t weight)
{
    TRY(check(batch));
    if (!event || !*event)
        return session_fail(batch->session, TBT_BAD_REQUEST,
                            "a sample needs the name of its event");
    struct sample sample = BLANK_SAMPLE;
    sample.event = event_named(batch, event);
    sample.weight = weight;
    batch->flags |= BATCH_DETACHED;
    batch_add_sample(batch, &sample);
    batch->session->own_samples++;
    return check(batch);
}

static tbt_status last_row(tbt_batch *batch, struct sample **sample)
{
    TRY(check(batch));
    if (batch->samples.count == 0)
        return session_fail(batch->session, TBT_BAD_REQUEST, "the batch has no sample yet");
    *sample = ARRAY_LAST(&batch->samples);
    return TBT_OK;
}

/* A run is told from others by what is said of its first sample. */
static tbt_status identify_by(tbt_batch *batch, uint64_t value)
{
    struct run *run = catalog_run(batch->session->catalog, batch->session->own_run);
    if (batch->session->own_samples == 1)
        run->id = hash_pair(run->id, value);
    return check(batch);
}

static tbt_status refuse_field(tbt_batch *batch, tbt_field field)
{
    return session_fail(batch->session, TBT_BAD_REQUEST, "field %d cannot be set to this value",
                        (int)field);
}

static void set_shape(tbt_batch *batch, struct sample *sample, enum row_shape shape)
{
    sample->shape = (uint16_t)shape;
    if (shape == SHAPE_SAMPLE)
        return;
    struct event *event = catalog_event(batch->session->catalog, sample->event);
    if (!(event->flags & EVENT_TIMELINE))
        announce(batch);
    event->flags |= EVENT_TIMELINE;
    batch->flags |= BATCH_TIMELINE;
}

/* This and the next are false if the field is not theirs, or cannot have the value. */
static bool set_of_row(tbt_batch *batch, struct sample *sample, tbt_field field, uint64_t value)
{
    uint32_t *id = field == TBT_FIELD_PID   ? &sample->pid
                   : field == TBT_FIELD_TID ? &sample->tid
                   : field == TBT_FIELD_CPU ? &sample->cpu
                                            : NULL;
    if (id && (value < ABSENT_ID || value == TBT_ABSENT)) {
        *id = (uint32_t)value;
    } else if (field == TBT_FIELD_TIME) {
        sample->time = value;
    } else if (field == TBT_FIELD_COUNT && value > 0 && value != TBT_ABSENT) {
        sample->count = value;
    } else if (field == TBT_FIELD_SHAPE && value < SHAPE_COUNT) {
        set_shape(batch, sample, (enum row_shape)value);
    } else if (field == TBT_FIELD_END && sample->time <= value && value != TBT_ABSENT) {
        set_shape(batch, sample, SHAPE_SPAN);
        sample->weight = value - sample->time;
    } else if (field == TBT_FIELD_ID) {
        batch_own_detail(batch, sample)->id = value;
    } else {
        return false;
    }
    return true;
}

static bool set_of_event(tbt_batch *batch, struct event *event, tbt_field field, uint64_t value)
{
    if (field == TBT_FIELD_PERIOD)
        event->period = value == TBT_ABSENT ? 0 : value;
    else if (field == TBT_FIELD_SIGNED && value <= 1)
        event->flags = (event->flags & ~(unsigned)EVENT_SIGNED) | (value ? EVENT_SIGNED : 0U);
    else if (field == TBT_FIELD_DECIMALS && value <= MOST_DECIMALS)
        event->decimals = (uint32_t)value;
    else
        return false;
    announce(batch);
    return true;
}

tbt_status tbt_batch_set_number(tbt_batch *batch, tbt_field field, uint64_t value)
{
    struct sample *sample;
    TRY(last_row(batch, &sample));
    if (!set_of_row(batch, sample, field, value) &&
        !set_of_event(batch, catalog_event(batch->session->catalog, sample->event), field, value))
        return refuse_field(batch, field);
    return identify_by(batch, value);
}

tbt_status tbt_batch_set_value(tbt_batch *batch, double value)
{
    struct sample *sample;
    TRY(last_row(batch, &sample));
    set_shape(batch, sample, SHAPE_COUNTER);
    batch_own_detail(batch, sample)->value = value;
    return check(batch);
}

tbt_status tbt_batch_add_label(tbt_batch *batch, const char *key, const char *text, int64_t number)
{
    struct sample *sample;
    TRY(last_row(batch, &sample));
    struct catalog *catalog = batch->session->catalog;
    if (!key || !*key)
        return session_fail(batch->session, TBT_BAD_REQUEST, "a label needs a key");
    batch_add_label(batch, sample,
                    (struct label){.key = catalog_intern_text(catalog, key),
                                   .text = catalog_intern_text(catalog, text),
                                   .number = text ? 0 : number});
    return check(batch);
}

tbt_status tbt_batch_add_counter(tbt_batch *batch, const char *event, uint64_t weight)
{
    struct sample *sample;
    TRY(last_row(batch, &sample));
    if (!event || !*event)
        return session_fail(batch->session, TBT_BAD_REQUEST, "a value needs the name of its event");
    batch_add_counter(batch, sample, (struct counter){weight, event_named(batch, event)});
    return check(batch);
}

tbt_status tbt_batch_set_text(tbt_batch *batch, tbt_field field, const char *value)
{
    struct sample *sample;
    TRY(last_row(batch, &sample));
    struct catalog *catalog = batch->session->catalog;
    uint32_t string = catalog_intern_text(catalog, value);
    if (field == TBT_FIELD_THREAD) {
        sample->thread_name = string;
    } else if (field == TBT_FIELD_PROCESS) {
        sample->process_name = string;
    } else if (field == TBT_FIELD_UNIT) {
        catalog_event(catalog, sample->event)->unit = string;
        announce(batch);
    } else if (field == TBT_FIELD_HOST || field == TBT_FIELD_COMMAND) {
        run_set(catalog, batch->session->own_run,
                field == TBT_FIELD_HOST ? PROPERTY_HOST : PROPERTY_COMMAND, bytes_of_text(value));
        announce(batch);
    } else {
        return refuse_field(batch, field);
    }
    return identify_by(batch, hash_bytes(0, bytes_of_text(value)));
}

/* Of the module's place, only the page that the address is in is known. */
static uint32_t mapping_for(tbt_batch *batch, const struct sample *sample, const char *module,
                            uint64_t address, uint64_t offset)
{
    struct catalog *catalog = batch->session->catalog;
    struct mapping mapping = {
        .module = catalog_intern_module(catalog,
                                        (struct module){catalog_intern_text(catalog, module), 0}),
        .run = batch->session->own_run,
        .pid = sample->pid,
    };
    if (address != TBT_ABSENT && offset != TBT_ABSENT) {
        uint64_t within = MIN(address % PAGE_SIZE_ASSUMED, offset);
        mapping.start = address - within;
        mapping.length = PAGE_SIZE_ASSUMED - mapping.start % PAGE_SIZE_ASSUMED;
        mapping.offset = offset - within;
    }
    return mapping.module ? batch_add_mapping(batch, &mapping) : 0;
}

tbt_status tbt_batch_push_frame(tbt_batch *batch, const char *function, const char *module,
                                uint64_t address, uint64_t offset)
{
    struct sample *sample;
    TRY(last_row(batch, &sample));
    struct catalog *catalog = batch->session->catalog;
    struct symbol symbol = {.name = catalog_intern_text(catalog, function), .start = ABSENT};
    struct frame frame = {
        .form = address != TBT_ABSENT  ? FRAME_ADDRESS
                : offset != TBT_ABSENT ? FRAME_OFFSET
                                       : FRAME_NAME,
        .mapping = mapping_for(batch, sample, module, address, offset),
        .symbol = symbol.name ? catalog_intern_symbol(catalog, symbol) : 0,
    };
    if (frame.form == FRAME_NAME && !frame.symbol)
        return session_fail(batch->session, TBT_BAD_REQUEST,
                            "a frame needs a function, an address or an offset");
    frame.address = frame.form == FRAME_ADDRESS ? address : frame.form == FRAME_OFFSET ? offset : 0;
    /* Whoever reads the file can then look the name up. */
    batch->flags |= frame.symbol ? 0 : BATCH_UNNAMED;
    sample->stack = batch_add_node(batch, sample->stack, batch_add_frame(batch, &frame));
    return check(batch);
}

tbt_status tbt_batch_add_span(tbt_batch *batch, const char *name, uint64_t start, uint64_t end)
{
    TRY(tbt_batch_add_sample(batch, SPAN_EVENT, 0));
    TRY(tbt_batch_set_text(batch, TBT_FIELD_UNIT, "nanoseconds"));
    TRY(tbt_batch_set_number(batch, TBT_FIELD_TIME, start));
    TRY(tbt_batch_set_number(batch, TBT_FIELD_END, end));
    TRY(tbt_batch_push_frame(batch, name, NULL, TBT_ABSENT, TBT_ABSENT));
    return identify_by(batch, hash_bytes(0, bytes_of_text(name)));
}

void tbt_batch_mark_flush(tbt_batch *batch)
{
    batch->flags |= BATCH_FLUSH;
}
