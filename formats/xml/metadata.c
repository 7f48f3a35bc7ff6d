/* Between a metadata document and a run, in both directions. */
#include "formats/xml/metadata.h"

#include <stdio.h>
#include <time.h>

#include "libtrace/base/words.h"
#include "libtrace/model/loss.h"

#define NANOSECONDS UINT64_C(1000000000)

enum {
    LARGEST_METADATA = 4 * MIB, /* VTune's own files have some tens of KiB */
    VALUE_SIZE = 80,
};

struct metadata_reader {
    tbt_reader base;
    uint32_t run; /* 0 once it has been announced */
    struct xml_findings findings;
};

static bool read_date(const char *text, uint64_t *seconds)
{
    struct tm date = {0};
    const char *rest = strptime(text, "%H:%M:%S %d/%m/%Y", &date);
    if (!rest || !words_equal(xml_trim(bytes_of_text(rest)), "UTC"))
        return false;
    *seconds = (uint64_t)timegm(&date);
    return true;
}

static void set_property(struct catalog *catalog, uint32_t run,
                         const struct metadata_binding *binding, const char *text)
{
    struct bytes value = xml_trim(bytes_of_text(text));
    uint64_t number;
    if (binding->form == VALUE_TEXT) {
        run_set(catalog, run, binding->property, value);
        return;
    }
    if (binding->form == VALUE_DATE ? !read_date(text, &number) : !word_as_decimal(value, &number))
        return;
    if (binding->form == VALUE_NUMBER || !__builtin_mul_overflow(number, NANOSECONDS, &number))
        run_set_number(catalog, run, binding->property, number);
}

static tbt_status describe_run(struct xml_document *document, const struct metadata_kind *kind,
                               uint32_t run)
{
    struct catalog *catalog = document->session->catalog;
    for (const struct metadata_binding *binding = kind->bindings; binding->entry; binding++) {
        const uint32_t *value = kind->find(document, binding->entry);
        if (value && run_bytes(catalog, run, binding->property).length == 0)
            set_property(catalog, run, binding, strings_text(&document->strings, *value));
    }
    if (kind->interpret)
        kind->interpret(document, run);

    struct buffer whole = {0};
    xml_document_put(document, &whole);
    run_set(catalog, run, kind->property, buffer_bytes(&whole));
    catalog->failed |= whole.failed;
    buffer_release(&whole);
    return session_check(document->session);
}

static tbt_status read_document(struct input *input, const struct metadata_kind *kind,
                                struct xml_document *document, struct xml_findings *findings)
{
    struct xml_text text = {0};
    tbt_status status = xml_text_read(input, &text);
    if (status == TBT_OK && text.content.length > LARGEST_METADATA)
        status = session_fail(input->session, TBT_UNUSABLE,
                              "%s: over the limit of %d MiB for XML metadata", input->name,
                              LARGEST_METADATA / MIB);
    if (status == TBT_OK)
        status = xml_document_parse(document, input->name, &text, &kind->dialect, findings);
    buffer_release(&text.recoded);
    return status;
}

tbt_status xml_metadata_read(struct input *input, const struct metadata_kind *kind, uint32_t *run,
                             struct xml_findings *findings)
{
    struct catalog *catalog = input->session->catalog;
    *run = catalog_add_run(catalog, kind->name);
    TRY(session_check(input->session));
    struct xml_document document = {.session = input->session};
    tbt_status status = read_document(input, kind, &document, findings);
    if (status == TBT_OK)
        status = describe_run(&document, kind, *run);
    catalog_run(catalog, *run)->id = hash_bytes(findings->id, bytes_of_text(kind->name));
    xml_document_release(&document);
    return status;
}

static tbt_status metadata_next(tbt_reader *reader, tbt_batch **batch)
{
    struct metadata_reader *metadata = (struct metadata_reader *)reader;
    if (!metadata->run)
        return TBT_OK;
    TRY(reader_new_batch(reader, 0, batch));
    batch_announce_run(*batch, metadata->run);
    metadata->run = 0;
    ARRAY_EACH(damage, &metadata->findings.damage) {
        damage->loss.loss.samples = 0;
        batch_add_loss(*batch, damage->loss, "%s", damage->cause);
    }
    return TBT_OK;
}

static void metadata_release(tbt_reader *reader)
{
    ARRAY_RELEASE(&((struct metadata_reader *)reader)->findings.damage);
}

tbt_status xml_metadata_open(struct input *input, const struct metadata_kind *kind,
                             tbt_reader **reader)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct metadata_reader), .next = metadata_next, .release = metadata_release};
    tbt_session *session = input->session;
    struct metadata_reader *metadata = reader_new(session, &ops, reader);
    if (!metadata)
        return session_out_of_memory(session);
    TRY(xml_metadata_read(input, kind, &metadata->run, &metadata->findings));

    bool lost_entries = false;
    ARRAY_EACH(damage, &metadata->findings.damage)
        lost_entries |= damage->loss.loss.kind != LOSS_STRAY;
    if (!lost_entries || !session->settings.salvage)
        return TBT_OK;
    return xml_metadata_refill(session, input->name, kind, metadata->run);
}

tbt_status xml_metadata_write(tbt_writer *writer, const tbt_batch *batch)
{
    struct metadata_writer *metadata = (struct metadata_writer *)writer;
    const struct catalog *catalog = writer->session->catalog;
    ARRAY_EACH(record, &batch->records) {
        if (record->kind != RECORD_RUN)
            continue;
        if (!metadata->run)
            metadata->run = record->run;
        if (catalog_run(catalog, record->run)->id != catalog_run(catalog, metadata->run)->id)
            session_warn(writer->session, "%s: describes only the first of several runs",
                         writer->output->name);
    }
    return TBT_OK;
}

/* No bytes if the run lacks the property. */
static struct bytes spell_value(const struct catalog *catalog, uint32_t run,
                                const struct metadata_binding *binding, char room[VALUE_SIZE])
{
    if (binding->form == VALUE_TEXT || binding->form == VALUE_NUMBER)
        return run_bytes(catalog, run, binding->property);
    time_t seconds = (time_t)(run_number(catalog, run, binding->property) / NANOSECONDS);
    struct tm date;
    if (seconds == 0 || !gmtime_r(&seconds, &date))
        return bytes_of(NULL, 0);
    if (binding->form == VALUE_DATE)
        return bytes_of(room, strftime(room, VALUE_SIZE, "%H:%M:%S %d/%m/%Y UTC", &date));
    (void)snprintf(room, VALUE_SIZE, "%lld", (long long)seconds);
    return bytes_of_text(room);
}

static tbt_status build_document(struct xml_document *document, const struct metadata_kind *kind,
                                 uint32_t run)
{
    const struct catalog *catalog = document->session->catalog;
    /* The kept document may have come through a .tb, so it is trusted no more than a file. */
    struct xml_text kept = {.content = run_bytes(catalog, run, kind->property)};
    struct xml_findings findings = {0};
    tbt_status status =
        xml_document_parse(document, kind->property, &kept, &kind->dialect, &findings);
    ARRAY_RELEASE(&findings.damage);
    TRY(status);

    bool is_new = document->nodes.count == 1;
    for (const struct metadata_binding *binding = kind->bindings; binding->entry; binding++) {
        char room[VALUE_SIZE];
        struct bytes value = spell_value(catalog, run, binding, room);
        if (value.length && (is_new || !binding->only_in_new) &&
            !kind->find(document, binding->entry))
            kind->add(document, binding, value);
    }
    kind->complete(document, run);
    return session_check(document->session);
}

tbt_status xml_metadata_finish(tbt_writer *writer, const struct metadata_kind *kind)
{
    struct xml_document document = {.session = writer->session};
    tbt_status status = build_document(&document, kind, ((struct metadata_writer *)writer)->run);
    if (status == TBT_OK) {
        buffer_put_text(&writer->output->pending, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
        xml_document_put(&document, &writer->output->pending);
    }
    xml_document_release(&document);
    return status;
}
