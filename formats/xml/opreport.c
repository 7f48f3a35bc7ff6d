/* The opreport format: the XML of `opreport -X`, as rows of a histogram. */
#include <inttypes.h>

#include "formats/registry.h"
#include "formats/xml/report.h"
#include "libtrace/io/directory.h"
#include "libtrace/model/loss.h"

struct opreport_reader {
    tbt_reader base;
    struct opreport report;
    uint32_t unknown_event;
    bool announced;
    size_t count;  /* the next one to give */
    size_t detail; /* the next of its details, counted from its first */
};

static int compare_details(const void *left, const void *right)
{
    const struct opreport_detail *one = left;
    const struct opreport_detail *other = right;
    if (one->symbol != other->symbol)
        return COMPARE(one->symbol, other->symbol);
    if (one->class != other->class)
        return COMPARE(one->class, other->class);
    return one->id != other->id ? COMPARE(one->id, other->id)
                                : COMPARE(one->address, other->address);
}

/* Where the count's details start. In a report of one class, they name none or an empty one. */
static size_t first_detail(const struct opreport *report, const struct opreport_count *count)
{
    struct opreport_detail wanted = {
        .symbol = count->place.symbol, .class = count->class, .id = count->place.first_detail};
    return ARRAY_COUNT_WHILE(detail, &report->details, compare_details(detail, &wanted) < 0);
}

/* The detail, if it is one of the count's and fits into what is left of that. */
static struct opreport_detail *detail_at(const struct opreport *report,
                                         const struct opreport_count *count, size_t index)
{
    if (index >= report->details.count || !count->place.symbol)
        return NULL;
    struct opreport_detail *detail = &report->details.items[index];
    bool fits = detail->symbol == count->place.symbol && detail->class == count->class &&
                detail->id <= count->place.last_detail && detail->samples <= count->samples &&
                detail->address != ABSENT;
    return fits ? detail : NULL;
}

static struct frame frame_of(const struct opreport *report, const struct opreport_place *place,
                             const struct opreport_detail *detail, tbt_batch *batch)
{
    struct catalog *catalog = report->session->catalog;
    const char *image = path_base_name(catalog_text(catalog, place->module));
    bool is_kernel = strcmp(image, "no-vmlinux") == 0 || strncmp(image, "vmlinux", 7) == 0;
    struct mapping mapping = {
        .module = catalog_intern_module(catalog, (struct module){.path = place->module}),
        .run = report->run,
        .pid = is_kernel ? ABSENT_ID : place->pid,
        .flags = is_kernel ? MAPPING_KERNEL : 0,
    };
    struct frame frame = {
        .mapping = batch_add_mapping(batch, &mapping),
        .form = FRAME_NAME,
        .mode = is_kernel ? MODE_KERNEL : MODE_UNKNOWN,
    };

    /* For an image that it could not read, opreport has one symbol, and offsets in the file. */
    struct symbol symbol =
        *catalog_symbol(catalog, (uint32_t)map_get(&report->symbols, place->symbol, 0));
    bool is_stand_in = symbol.name && (symbol.name == place->module ||
                                       !strcmp(catalog_text(catalog, symbol.name), "(no symbols)"));
    if (detail) {
        frame.form = is_stand_in && !is_kernel ? FRAME_OFFSET : FRAME_ADDRESS;
        /* Some releases count from the symbol's start, as the attribute's name says. */
        frame.address = detail->address + (detail->address < symbol.start ? symbol.start : 0);
        symbol.file = detail->file ? detail->file : symbol.file;
        symbol.line = detail->line ? detail->line : symbol.line;
    }
    symbol.start = ABSENT;
    if (symbol.name && !is_stand_in)
        frame.symbol = catalog_intern_symbol(catalog, symbol);
    return frame;
}

/* The event is 0 where the report does not say. */
static struct sample sample_of_class(const struct opreport *report, uint32_t class)
{
    struct sample sample = BLANK_SAMPLE;
    const struct map_entry *entry = map_find(&report->classes, class, 0);
    if (entry) {
        sample.event = (uint32_t)entry->value;
        sample.cpu = (uint32_t)(entry->value >> 32);
    }
    if (!sample.event && report->events.entries.count == 1)
        sample.event = (uint32_t)report->events.entries.items[0].value;
    return sample;
}

static void add_row(struct opreport_reader *reader, struct opreport_count *count,
                    const struct opreport_detail *detail, tbt_batch *batch)
{
    struct catalog *catalog = reader->base.session->catalog;
    struct sample sample = sample_of_class(&reader->report, count->class);
    sample.event = sample.event ? sample.event : reader->unknown_event;
    sample.count = detail ? detail->samples : count->samples;
    if (sample.count == 0)
        return;
    count->samples -= sample.count;
    if (__builtin_mul_overflow(sample.count, MAX(catalog_event(catalog, sample.event)->period, 1),
                               &sample.weight)) {
        struct record loss = loss_found(LOSS_IMPLAUSIBLE, ABSENT, ABSENT);
        batch_add_loss(batch, loss, "a count stands for more events than 64 bits hold");
        return;
    }
    struct frame frame = frame_of(&reader->report, &count->place, detail, batch);
    sample.stack = batch_add_stack(batch, &frame, 1);
    sample.pid = count->place.pid;
    sample.tid = count->place.tid;
    sample.thread_name = sample.process_name =
        catalog_intern_text(catalog, path_base_name(catalog_text(catalog, count->place.program)));
    batch_add_sample(batch, &sample);
}

static void report_damage(const struct opreport *report, tbt_batch *batch)
{
    uint64_t nameless = 0;
    ARRAY_EACH(count, &report->counts) {
        if (!map_find(&report->symbols, count->place.symbol, 0))
            nameless += count->samples;
    }
    ARRAY_EACH(damage, &report->findings.damage) {
        if (report->counts_ended && damage->loss.loss.kind != LOSS_STRAY)
            damage->loss.loss.samples = 0;
        if (nameless && damage == ARRAY_LAST(&report->findings.damage))
            batch_add_loss(batch, damage->loss,
                           "%s; the function names of %" PRIu64 " samples are lost, as they stood "
                           "at the end, but their counts and modules are kept",
                           damage->cause, nameless);
        else
            batch_add_loss(batch, damage->loss, "%s", damage->cause);
    }
    if (report->bad_counts)
        batch_add_loss(batch, loss_found(LOSS_IMPLAUSIBLE, ABSENT, ABSENT),
                       "%" PRIu64 " of the <count> elements hold no plausible whole number",
                       report->bad_counts);
}

static tbt_status opreport_next(tbt_reader *base, tbt_batch **batch)
{
    struct opreport_reader *reader = (struct opreport_reader *)base;
    struct opreport *report = &reader->report;
    if (reader->announced && reader->count == report->counts.count)
        return TBT_OK;
    TRY(reader_new_batch(base, BATCH_DETACHED | BATCH_UNNAMED, batch));
    if (!reader->announced) {
        batch_announce_run(*batch, report->run);
        report_damage(report, *batch);
        reader->announced = true;
    }
    while (reader->count < report->counts.count && !batch_is_full(*batch)) {
        struct opreport_count *count = &report->counts.items[reader->count];
        struct opreport_detail *detail =
            detail_at(report, count, first_detail(report, count) + reader->detail);
        add_row(reader, count, detail, *batch);
        /* A detail serves once, so that no report can give more rows than it has elements. */
        if (detail)
            detail->samples = UINT64_MAX;
        reader->detail = detail ? reader->detail + 1 : 0;
        reader->count += !detail;
    }
    return TBT_OK;
}

static void opreport_reader_release(tbt_reader *reader)
{
    opreport_release(&((struct opreport_reader *)reader)->report);
}

static tbt_status opreport_open(struct input *input, tbt_reader **opened)
{
    static const struct reader_ops ops = {.size = sizeof(struct opreport_reader),
                                          .next = opreport_next,
                                          .release = opreport_reader_release};
    struct catalog *catalog = input->session->catalog;
    struct opreport_reader *reader = reader_new(input->session, &ops, opened);
    if (!reader)
        return session_out_of_memory(input->session);
    struct opreport *report = &reader->report;
    TRY(opreport_read(input, report));
    ARRAY_SORT(&report->details, compare_details);
    catalog_run(catalog, report->run)->id = report->findings.id;
    run_set(catalog, report->run, PROPERTY_RECORDER, bytes_of_text("OProfile"));
    ARRAY_EACH(count, &report->counts) {
        if (reader->unknown_event || sample_of_class(report, count->class).event)
            continue;
        struct event event = {report->run, catalog_intern_text(catalog, "samples"),
                              .flags = EVENT_NAME_GUESSED};
        reader->unknown_event = catalog_add_event(catalog, event);
    }
    return session_check(input->session);
}

static enum bid opreport_bid(struct bytes head, const char *name)
{
    (void)name;
    static const struct xml_signs signs = {"profile", "schemaversion", "<symbol  idref="};
    return xml_bid(head, &signs);
}

const tbt_format opreport_format = {.name = "opreport", .bid = opreport_bid, .open = opreport_open};
