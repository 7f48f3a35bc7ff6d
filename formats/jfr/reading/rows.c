/* Plans what is done with each type of event, and reads the fields of samples by that plan. */
#include "formats/jfr/reading/rows.h"

#include "formats/jfr/reading/settings.h"
#include "formats/jfr/structure/kinds.h"
#include "formats/jfr/structure/own.h"
#include "libtrace/model/chunk_source.h"
#include "libtrace/model/loss.h"
#include "libtrace/model/loss_notes.h"

static uint32_t find_event(const struct jfr_rows *rows, struct bytes name)
{
    const struct catalog *catalog = rows->names.catalog;
    ARRAY_EACH(event, &catalog_run(catalog, rows->run)->events) {
        if (bytes_equal(catalog_bytes(catalog, catalog_event(catalog, *event)->name), name))
            return *event;
    }
    return 0;
}

static const struct jfr_field *number_field(const struct jfr_type *type, const char *name)
{
    const struct jfr_field *field = *name ? jfr_field_named(type, name) : NULL;
    return field && !field->is_array && field->form <= JFR_FORM_KEY ? field : NULL;
}

static void plan_samples(struct jfr_rows *rows, const struct jfr_sample_kind *kind)
{
    const struct jfr_chunk *chunk = rows->names.chunk;
    struct catalog *catalog = rows->names.catalog;
    const struct jfr_type *type = jfr_type_named(&chunk->schema, kind->name);
    if (!type)
        return;
    size_t index = jfr_type_index(&chunk->schema, type);
    if (!chunk->firsts.items[index].length && kind != jfr_sample_kinds)
        return;
    struct jfr_plan *plan = &rows->plans.items[index];
    plan->treatment = JFR_SAMPLE;
    plan->event = find_event(rows, bytes_of_text(kind->name));
    if (!plan->event)
        plan->event = catalog_add_event(
            catalog, (struct event){.run = rows->run,
                                    .name = catalog_intern_text(catalog, kind->name),
                                    .unit = catalog_intern_text(catalog, kind->unit)});
    const struct jfr_field *thread = number_field(type, "sampledThread");
    plan->fields[JFR_ROLE_TIME] = type->fields;
    plan->fields[JFR_ROLE_THREAD] = thread ? thread : number_field(type, "eventThread");
    plan->fields[JFR_ROLE_STACK] = number_field(type, "stackTrace");
    plan->fields[JFR_ROLE_WEIGHT] = number_field(type, kind->weight);
    plan->fields[JFR_ROLE_STATE] = number_field(type, "state");
    plan->fields[JFR_ROLE_CLASS] = number_field(type, kind->class_field);
    memset(plan->roles, JFR_ROLE_COUNT, sizeof plan->roles);
    for (int role = 0; role < JFR_ROLE_COUNT; role++) {
        size_t place = plan->fields[role] ? (size_t)(plan->fields[role] - type->fields) : SIZE_MAX;
        if (place < JFR_PLANNED_FIELDS) {
            plan->roles[place] = (uint8_t)role;
            plan->field_count = MAX(plan->field_count, place + 1);
        }
    }
}

/* Whether the chunk has such events. */
static bool plan_other(struct jfr_rows *rows, const char *name, enum jfr_treatment treatment)
{
    const struct jfr_chunk *chunk = rows->names.chunk;
    const struct jfr_type *type = jfr_type_named(&chunk->schema, name);
    if (!type)
        return false;
    rows->plans.items[jfr_type_index(&chunk->schema, type)].treatment = treatment;
    return chunk->firsts.items[jfr_type_index(&chunk->schema, type)].length > 0;
}

/* Gives the type, and the fields of its first event. NULL if there is none. */
static const struct jfr_type *first_event(const struct jfr_chunk *chunk, const char *name,
                                          struct cursor *fields)
{
    const struct jfr_type *type = jfr_type_named(&chunk->schema, name);
    struct span first =
        type ? chunk->firsts.items[jfr_type_index(&chunk->schema, type)] : (struct span){0};
    *fields = jfr_record_at(chunk->bytes, first.offset).fields;
    return first.length ? type : NULL;
}

static void learn_facts(struct jfr_rows *rows)
{
    static const char *const facts[][3] = {
        {"jdk.JVMInformation", "javaArguments", PROPERTY_COMMAND},
        {"jdk.JVMInformation", "jvmVersion", PROPERTY_RECORDER},
    };
    const struct jfr_chunk *chunk = rows->names.chunk;
    struct catalog *catalog = rows->names.catalog;
    struct buffer *text = &rows->names.text;
    struct cursor fields;
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        const struct jfr_type *type = first_event(chunk, facts[i][0], &fields);
        text->length = 0;
        if (type && !run_bytes(catalog, rows->run, facts[i][2]).length &&
            jfr_put_text_in(chunk, fields, type, facts[i][1], text))
            run_set(catalog, rows->run, facts[i][2], buffer_bytes(text));
    }
    const struct jfr_type *type = first_event(chunk, "jdk.CPUInformation", &fields);
    if (type)
        run_set_number(catalog, rows->run, PROPERTY_CPU_COUNT,
                       jfr_number_in(fields, type, "hwThreads"));
    type = first_event(chunk, "jdk.JVMInformation", &fields);
    uint64_t pid = type ? jfr_number_in(fields, type, "pid") : 0;
    rows->pid = pid && pid < ABSENT_ID ? (uint32_t)pid : ABSENT_ID;
}

static void note_thinning(struct jfr_rows *rows, const struct jfr_type *type, struct cursor fields)
{
    struct buffer *name = &rows->names.text;
    name->length = 0;
    uint32_t number = jfr_put_text_in(rows->names.chunk, fields, type, "event", name)
                          ? find_event(rows, buffer_bytes(name))
                          : 0;
    uint64_t each = jfr_number_in(fields, type, "each");
    if (!number || !jfr_seek_field(&fields, type, "factor"))
        return;
    struct event *event = catalog_event(rows->names.catalog, number);
    event_set_earlier_factor(event, cursor_double(&fields));
    event->weighing.stated = each;
}

void jfr_rows_begin_chunk(struct jfr_rows *rows)
{
    const struct jfr_chunk *chunk = rows->names.chunk;
    jfr_names_begin_chunk(&rows->names);
    rows->plans.count = 0;
    rows->type = NULL;
    rows->blank = BLANK_SAMPLE;
    rows->has_weight = false;
    if (!ARRAY_EXTEND_TO(&rows->plans, chunk->schema.types.count)) {
        rows->names.failed = true;
        return;
    }
    for (size_t i = 0; i < JFR_SAMPLE_KINDS; i++)
        plan_samples(rows, &jfr_sample_kinds[i]);
    plan_other(rows, "jdk.CPUTimeSamplesLost", JFR_COUNT_LOST);
    rows->has_own_events = plan_other(rows, JFR_OWN_WEIGHT, JFR_NOTE_WEIGHT);
    rows->has_own_events |= plan_other(rows, JFR_OWN_THINNING, JFR_NOTE_THINNING);
    rows->has_own_events |= plan_other(rows, JFR_OWN_LOSSES, JFR_RECALL_LOSSES);
    /* Only async-profiler has this type. */
    rows->keys_are_tids = jfr_type_named(&chunk->schema, "profiler.types.LogLevel") != NULL;
    rows->state_label = catalog_intern_text(rows->names.catalog, JFR_STATE_LABEL);
    rows->class_label = catalog_intern_text(rows->names.catalog, JFR_CLASS_LABEL);
    learn_facts(rows);
    jfr_learn_intervals(&rows->names, rows->run);

    /* They stand together, and the run must have them before it is announced. */
    struct cursor fields;
    const struct jfr_type *type = first_event(chunk, JFR_OWN_THINNING, &fields);
    size_t offset = type ? (size_t)(fields.data - chunk->bytes.data) : chunk->bytes.length;
    for (struct jfr_record record = jfr_record_at(chunk->bytes, offset);
         type && record.is_whole && record.type == type->id;
         record = jfr_record_at(chunk->bytes, offset += (size_t)record.size))
        note_thinning(rows, type, record.fields);
}

static const struct jfr_type *type_in(const struct jfr_plan *plan, enum jfr_role role)
{
    return plan->fields[role] ? plan->fields[role]->type : NULL;
}

static void add_label(struct jfr_rows *rows, const struct jfr_type *type, uint64_t key,
                      uint32_t label, tbt_batch *batch, struct sample *row)
{
    uint32_t text = type ? jfr_name_of(&rows->names, type, key) : 0;
    if (!text)
        return;
    static const struct label blank = {0};
    batch_add_label(batch, row, blank);
    if (batch->failed)
        return;
    ARRAY_LAST(&batch->labels)->key = label;
    ARRAY_LAST(&batch->labels)->text = text;
}

static void take_values(const struct jfr_plan *plan, const struct jfr_type *type,
                        const struct jfr_record *record, uint64_t *values)
{
    struct cursor fields = record->fields;
    for (size_t i = 0; i < plan->field_count; i++) {
        const struct jfr_field *field = &type->fields[i];
        if (field->is_array || field->form > JFR_FORM_KEY) {
            /* A copy, so that the cursor can stay in registers. */
            struct cursor rest = fields;
            jfr_walk_field(&rest, field, NULL);
            fields.position = rest.position;
            continue;
        }
        values[plan->roles[i]] = jfr_integer(&fields);
    }
}

static void add_sample(struct jfr_rows *rows, const struct jfr_plan *plan,
                       const struct jfr_type *type, const struct jfr_record *record,
                       tbt_batch *batch)
{
    const struct jfr_clock *clock = &rows->names.chunk->header.clock;
    uint64_t values[JFR_ROLE_COUNT + 1] = {[JFR_ROLE_WEIGHT] = 1};
    take_values(plan, type, record, values);
    batch_add_sample(batch, &rows->blank);
    if (batch->failed)
        return;
    struct sample *row = ARRAY_LAST(&batch->samples);
    row->event = plan->event;
    row->time = jfr_time_of(clock, values[JFR_ROLE_TIME]);
    row->weight = values[JFR_ROLE_WEIGHT] <= INT64_MAX ? values[JFR_ROLE_WEIGHT] : 0;
    if (plan->fields[JFR_ROLE_WEIGHT] && plan->fields[JFR_ROLE_WEIGHT]->meaning == JFR_TICKS_LONG)
        row->weight = jfr_rescale(row->weight, clock->frequency, JFR_NS_PER_SECOND);
    bool is_reweighed = rows->has_weight && rows->weight_ticks == values[JFR_ROLE_TIME];
    row->weight = is_reweighed ? rows->weight : row->weight;

    uint64_t key = values[JFR_ROLE_THREAD];
    struct jfr_thread thread = jfr_thread_of(&rows->names, type_in(plan, JFR_ROLE_THREAD), key);
    bool is_tid = rows->keys_are_tids && thread.tid == ABSENT_ID && key && key < ABSENT_ID;
    row->pid = rows->pid;
    row->tid = is_tid ? (uint32_t)key : thread.tid;
    row->thread_name = thread.name;
    row->stack =
        jfr_stack_of(&rows->names, type_in(plan, JFR_ROLE_STACK), values[JFR_ROLE_STACK], batch);
    add_label(rows, type_in(plan, JFR_ROLE_STATE), values[JFR_ROLE_STATE], rows->state_label, batch,
              row);
    add_label(rows, type_in(plan, JFR_ROLE_CLASS), values[JFR_ROLE_CLASS], rows->class_label, batch,
              row);
    row->source =
        chunk_source_add(batch, &(struct chunk_source){.item = is_reweighed ? CHUNK_ITEM_REWEIGHED
                                                                            : CHUNK_ITEM_EVENT,
                                                       .basis = rows->basis,
                                                       .content = jfr_record_bytes(record)});
}

static void carry(struct jfr_rows *rows, const struct jfr_record *event, uint64_t time,
                  tbt_batch *batch)
{
    struct record record = {.kind = RECORD_NATIVE,
                            .run = rows->run,
                            .time = time,
                            .position = (uint32_t)batch->samples.count};
    record.source =
        chunk_source_add(batch, &(struct chunk_source){.item = CHUNK_ITEM_EVENT,
                                                       .basis = rows->basis,
                                                       .content = jfr_record_bytes(event)});
    batch->failed |= !ARRAY_PUSH(&batch->records, record);
}

static void recall_losses(struct jfr_rows *rows, const struct jfr_type *type, struct cursor fields,
                          tbt_batch *batch)
{
    struct buffer notes = {0};
    rows->names.text.length = 0;
    if (jfr_put_text_in(rows->names.chunk, fields, type, "notes", &rows->names.text))
        buffer_put_unhexed(&notes, buffer_bytes(&rows->names.text));
    loss_notes_recall(buffer_bytes(&notes), batch);
    batch->failed |= notes.failed;
    buffer_release(&notes);
}

static void count_lost(const struct jfr_rows *rows, uint64_t samples, uint64_t time,
                       tbt_batch *batch)
{
    struct record loss = loss_found(LOSS_OVERRUN, ABSENT, ABSENT);
    loss.run = rows->run;
    loss.time = time;
    loss.loss.origin = LOSS_RECORDER;
    loss.loss.samples = (uint32_t)samples;
    batch_add_loss(batch, loss, "the JVM dropped samples of CPU time");
}

void jfr_rows_add(struct jfr_rows *rows, const struct jfr_record *record, tbt_batch *batch)
{
    const struct jfr_chunk *chunk = rows->names.chunk;
    if (!rows->type || rows->type->id != record->type)
        rows->type = jfr_type_of(&chunk->schema, record->type);
    const struct jfr_type *type = rows->type;
    INVARIANT(type);
    const struct jfr_plan *plan = &rows->plans.items[jfr_type_index(&chunk->schema, type)];
    if (plan->treatment == JFR_SAMPLE) {
        add_sample(rows, plan, type, record, batch);
        rows->has_weight = false;
        return;
    }
    struct cursor fields = record->fields;
    rows->weight_ticks = jfr_integer(&fields);
    rows->has_weight = plan->treatment == JFR_NOTE_WEIGHT;
    uint64_t time = jfr_time_of(&chunk->header.clock, rows->weight_ticks);
    if (rows->has_weight)
        rows->weight = jfr_number_in(record->fields, type, "weight");
    if (plan->treatment == JFR_RECALL_LOSSES)
        recall_losses(rows, type, record->fields, batch);
    if (plan->treatment == JFR_COUNT_LOST)
        count_lost(rows, jfr_number_in(record->fields, type, "lostSamples"), time, batch);
    if (plan->treatment == JFR_CARRY || plan->treatment == JFR_COUNT_LOST)
        carry(rows, record, time, batch);
}
