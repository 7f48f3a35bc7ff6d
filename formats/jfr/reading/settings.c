/* Reads the events jdk.ActiveSetting, each of which has a type's id, a name and a value. */
#include "formats/jfr/reading/settings.h"

#include "formats/jfr/structure/values.h"
#include "libtrace/base/words.h"

static const struct {
    const char *event;
    const char *property;
} timed_events[] = {
    {"jdk.ExecutionSample", PROPERTY_SAMPLED_EACH "jdk.ExecutionSample"},
    {"jdk.NativeMethodSample", PROPERTY_SAMPLED_EACH "jdk.NativeMethodSample"},
};

/* From a text such as "20 ms"; 0 for any other. */
static uint64_t nanoseconds_in(struct bytes text)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    uint64_t number;
    if (!word_as_decimal(words_take_first(&text), &number) || number > UINT32_MAX)
        return 0;
    for (size_t i = 0; i < COUNT_OF(units); i++, number *= 1000) {
        if (words_equal(text, units[i]))
            return number;
    }
    return 0;
}

static struct bytes text_in(struct jfr_names *names, const struct jfr_type *type,
                            struct cursor fields, const char *name)
{
    names->text.length = 0;
    return jfr_put_text_in(names->chunk, fields, type, name, &names->text)
               ? buffer_bytes(&names->text)
               : bytes_of_text("");
}

static void learn_setting(struct jfr_names *names, uint32_t run, const struct jfr_type *type,
                          struct cursor fields)
{
    uint64_t id = jfr_number_in(fields, type, "id");
    for (size_t i = 0; i < COUNT_OF(timed_events); i++) {
        const struct jfr_type *event = jfr_type_named(&names->chunk->schema, timed_events[i].event);
        if (!event || event->id != id ||
            !words_equal(text_in(names, type, fields, "name"), "period"))
            continue;
        uint64_t interval = nanoseconds_in(text_in(names, type, fields, "value"));
        if (interval && !run_number(names->catalog, run, timed_events[i].property))
            run_set_number(names->catalog, run, timed_events[i].property, interval);
    }
}

void jfr_learn_intervals(struct jfr_names *names, uint32_t run)
{
    const struct jfr_chunk *chunk = names->chunk;
    const struct jfr_type *type = jfr_type_named(&chunk->schema, "jdk.ActiveSetting");
    if (!type || !chunk->firsts.items[jfr_type_index(&chunk->schema, type)].length ||
        run_number(names->catalog, run, timed_events[0].property))
        return;
    ARRAY_EACH(stretch, &chunk->events) {
        struct jfr_record record;
        for (size_t taken = 0; taken < stretch->length; taken += (size_t)record.size) {
            jfr_find_record(chunk->bytes, stretch->offset + taken, &record);
            if (record.type == type->id)
                learn_setting(names, run, type, record.fields);
        }
    }
}
