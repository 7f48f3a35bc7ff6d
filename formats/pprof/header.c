/* Keeps what a pprof profile says besides its samples, as properties of the run. */
#include "formats/pprof/reader.h"
#include "libtrace/base/line_name.h"

static struct bytes text_of(struct pprof_reader *pprof, uint64_t number)
{
    return catalog_bytes(pprof->base.session->catalog, pprof_string(pprof, number));
}

static void keep_text(struct pprof_reader *pprof, const char *key, uint64_t number)
{
    run_set(pprof->base.session->catalog, pprof->run, key, text_of(pprof, number));
}

/* Empties the list. */
static void keep_list(struct pprof_reader *pprof, const char *key, struct buffer *list)
{
    run_set(pprof->base.session->catalog, pprof->run, key, buffer_bytes(list));
    pprof->failed |= list->failed;
    list->length = 0;
}

static void list_type(struct pprof_reader *pprof, size_t type, const struct pprof_column *column,
                      struct buffer *list)
{
    const struct catalog *catalog = pprof->base.session->catalog;
    struct wire_numbers numbers = wire_numbers_of(pprof->index.types.items[type]);
    buffer_put_blob(list, text_of(pprof, numbers.of[TYPE_NAME]));
    buffer_put_blob(list, text_of(pprof, numbers.of[TYPE_UNIT]));
    buffer_put_blob(list, catalog_bytes(catalog, catalog_event(catalog, column->event)->name));
    buffer_put_varint(list, type != column->weight);
}

/* A type that is no column's weight is a count: the next column's, or else the default one's. */
static void list_types(struct pprof_reader *pprof, struct buffer *list)
{
    size_t type = 0;
    ARRAY_EACH(column, &pprof->columns) {
        const struct pprof_column *usual = &pprof->columns.items[pprof->default_column];
        if (type < column->weight)
            list_type(pprof, type, column->count == type ? column : usual, list);
        list_type(pprof, column->weight, column, list);
        type = column->weight + 1;
    }
}

static void list_mappings(struct pprof_reader *pprof, struct buffer *list)
{
    ARRAY_EACH(message, &pprof->index.mappings) {
        struct wire_numbers numbers = wire_numbers_of(*message);
        unsigned flags = 0;
        for (unsigned field = MAPPED_HAS_FUNCTIONS; field <= MAPPED_HAS_INLINE_FRAMES; field++)
            flags |= (numbers.of[field] ? 1U : 0U) << (field - MAPPED_HAS_FUNCTIONS);
        buffer_put_varint(list, numbers.of[MAPPED_START]);
        buffer_put_varint(list, numbers.of[MAPPED_LIMIT]);
        buffer_put_varint(list, numbers.of[MAPPED_OFFSET]);
        buffer_put_varint(list, flags);
        buffer_put_blob(list, text_of(pprof, numbers.of[MAPPED_FILE]));
        buffer_put_blob(list, text_of(pprof, numbers.of[MAPPED_BUILD_ID]));
    }
}

/* The writer escapes odd bytes, which another producer may have left as they are. */
static void list_spellings(struct pprof_reader *pprof, struct buffer *list)
{
    struct buffer written = {0};
    ARRAY_EACH(string, &pprof->index.strings) {
        written.length = 0;
        line_name_put(&written, line_name_read(*string, &pprof->scratch), "");
        if (string->length <= LIMIT_NAME_LENGTH && !bytes_equal(buffer_bytes(&written), *string))
            buffer_put_blob(list, *string);
    }
    pprof->failed |= written.failed || pprof->scratch.failed;
    buffer_release(&written);
}

void pprof_keep_header(struct pprof_reader *pprof)
{
    const uint64_t *numbers = pprof->index.numbers.of;
    struct wire_numbers period = wire_numbers_of(pprof->index.period_type);
    keep_text(pprof, PPROF_PERIOD_TYPE, period.of[TYPE_NAME]);
    keep_text(pprof, PPROF_PERIOD_UNIT, period.of[TYPE_UNIT]);
    keep_text(pprof, PPROF_DEFAULT_TYPE, numbers[PROFILE_DEFAULT_SAMPLE_TYPE]);
    keep_text(pprof, PPROF_DROP_FRAMES, numbers[PROFILE_DROP_FRAMES]);
    keep_text(pprof, PPROF_KEEP_FRAMES, numbers[PROFILE_KEEP_FRAMES]);
    keep_text(pprof, PPROF_DOC_URL, numbers[PROFILE_DOC_URL]);
    run_set_number(pprof->base.session->catalog, pprof->run, PPROF_PERIOD, numbers[PROFILE_PERIOD]);

    struct buffer list = {0};
    list_types(pprof, &list);
    keep_list(pprof, PPROF_TYPES, &list);
    list_mappings(pprof, &list);
    keep_list(pprof, PPROF_MAPPINGS, &list);
    ARRAY_EACH(comment, &pprof->index.comments)
        buffer_put_blob(&list, text_of(pprof, *comment));
    keep_list(pprof, PPROF_COMMENTS, &list);
    list_spellings(pprof, &list);
    keep_list(pprof, PPROF_SPELLINGS, &list);
    buffer_release(&list);
}
