/* Gathers the counts, names and details of an opreport document. */
#include "formats/xml/report.h"

#include "libtrace/base/words.h"

enum element_role {
    ROLE_OTHER,
    ROLE_IMAGE, /* a binary or module */
    ROLE_SYMBOL,
    ROLE_DETAIL,
    ROLE_COUNT,
    ROLE_ARCS, /* callers or callees, and all in them: those counts are not samples */
};

/* An open element. It starts as a copy of its parent. */
struct scope {
    enum element_role role;
    struct opreport_place place;
    struct opreport_detail detail;
    uint32_t class;
    size_t first_count; /* of an image: its own totals, which its symbols' counts follow */
    size_t totals;
};

struct gathering {
    struct opreport *report;
    struct catalog *catalog;
    struct scope scopes[LIMIT_XML_DEPTH];
    struct map totals; /* by module and class: the index of the open image's own count, plus 1 */
};

static void require(struct gathering *gathering, bool had_memory)
{
    gathering->catalog->failed |= !had_memory;
}

static uint32_t string_at(struct gathering *gathering, const struct xml_element *element,
                          const char *name)
{
    return catalog_intern(gathering->catalog, xml_attribute(element, name));
}

static uint64_t number_at(const struct xml_element *element, const char *name, unsigned base,
                          uint64_t fallback)
{
    return xml_number(xml_attribute(element, name), base, fallback);
}

static uint32_t id_at(const struct xml_element *element, const char *name)
{
    return (uint32_t)MIN(number_at(element, name, 10, ABSENT_ID), ABSENT_ID);
}

/* "1995.00" */
static uint64_t hertz_of(struct bytes megahertz)
{
    uint64_t hertz = 0;
    unsigned places = 6;
    bool in_fraction = false;
    for (size_t i = 0; i < MIN(megahertz.length, 13) && places; i++) {
        unsigned digit = megahertz.data[i] - (unsigned)'0';
        if (digit < 10) {
            hertz = hertz * 10 + digit;
            places -= in_fraction;
        } else {
            in_fraction = true;
        }
    }
    while (places--)
        hertz *= 10;
    return hertz;
}

static void start_profile(struct gathering *gathering, const struct xml_element *element)
{
    uint32_t run = gathering->report->run;
    if (element->is_assumed)
        return;
    run_set(gathering->catalog, run, PROPERTY_CPU, xml_attribute(element, "processor"));
    uint64_t hertz = hertz_of(xml_attribute(element, "mhz"));
    if (hertz)
        run_set_number(gathering->catalog, run, PROPERTY_CPU_HZ, hertz);
}

static void add_event(struct gathering *gathering, const struct xml_element *element, uint32_t name)
{
    struct opreport *report = gathering->report;
    if (catalog_run(gathering->catalog, report->run)->events.count == LIMIT_EVENTS)
        session_record_failure(report->session, TBT_UNUSABLE,
                               "the report's events are over the limit of %d", LIMIT_EVENTS);
    struct event event = {report->run, name, .period = number_at(element, "setupcount", 10, 0)};
    require(gathering, map_set(&report->events, number_at(element, "id", 10, 0), 0,
                               catalog_add_event(gathering->catalog, event)));
}

static void add_class(struct gathering *gathering, const struct xml_element *element)
{
    struct opreport *report = gathering->report;
    uint64_t event = map_get(&report->events, number_at(element, "event", 10, 0), 0);
    require(gathering, map_set(&report->classes, string_at(gathering, element, "name"), 0,
                               (uint64_t)id_at(element, "cpu") << 32 | event));
}

static void add_symbol(struct gathering *gathering, const struct xml_element *element)
{
    struct symbol symbol = {
        .start = number_at(element, "startingaddr", 16, 0),
        .name = string_at(gathering, element, "name"),
        .file = string_at(gathering, element, "file"),
        .line = (uint32_t)number_at(element, "line", 10, 0),
    };
    require(gathering, map_set(&gathering->report->symbols, string_at(gathering, element, "id"), 0,
                               catalog_intern_symbol(gathering->catalog, symbol)));
}

static bool is_named(const struct xml_element *element, const char *name)
{
    return strcmp(element->name, name) == 0;
}

/* The elements that say where the counts in them belong. */
static void enter_place(struct gathering *gathering, const struct xml_element *element,
                        struct scope *scope)
{
    struct opreport_place *place = &scope->place;
    if (is_named(element, "symbol")) {
        scope->role = ROLE_SYMBOL;
        place->symbol = string_at(gathering, element, "idref");
        place->first_detail = number_at(element, "detaillo", 10, ABSENT);
        place->last_detail = number_at(element, "detailhi", 10, 0);
    } else if (is_named(element, "binary") || is_named(element, "module")) {
        scope->role = ROLE_IMAGE;
        scope->first_count = gathering->report->counts.count;
        scope->totals = 0;
        place->module = string_at(gathering, element, "name");
        if (is_named(element, "binary"))
            place->program = place->module;
    } else if (is_named(element, "process")) {
        place->program = string_at(gathering, element, "name");
        place->pid = id_at(element, "pid");
    } else if (is_named(element, "thread")) {
        place->tid = id_at(element, "tid");
    } else if (is_named(element, "symboldetails")) {
        scope->detail.symbol = string_at(gathering, element, "id");
    } else if (is_named(element, "detaildata")) {
        scope->role = ROLE_DETAIL;
        scope->detail.id = number_at(element, "id", 10, 0);
        scope->detail.address = number_at(element, "vmaoffset", 16, ABSENT);
        scope->detail.file = string_at(gathering, element, "file");
        scope->detail.line = (uint32_t)number_at(element, "line", 10, 0);
    }
}

static void on_start(void *context, const struct xml_element *element)
{
    struct gathering *gathering = context;
    struct scope *scope = &gathering->scopes[element->depth];
    if (element->depth == 0) {
        *scope = (struct scope){.place = {.pid = ABSENT_ID, .tid = ABSENT_ID}};
        start_profile(gathering, element);
        return;
    }
    *scope = scope[-1];
    if (scope->role == ROLE_ARCS)
        return;
    scope->role = ROLE_OTHER;
    if (is_named(element, "count")) {
        scope->role = ROLE_COUNT;
        scope->class = string_at(gathering, element, "class");
    } else if (is_named(element, "callers") || is_named(element, "callees")) {
        scope->role = ROLE_ARCS;
    } else if (is_named(element, "symboldata")) {
        add_symbol(gathering, element);
    } else if (is_named(element, "symboltable")) {
        gathering->report->counts_ended |= gathering->report->findings.damage.count == 0;
    } else if (is_named(element, "eventsetup")) {
        add_event(gathering, element, string_at(gathering, element, "eventname"));
    } else if (is_named(element, "timersetup")) {
        add_event(gathering, element, catalog_intern_text(gathering->catalog, "TIMER"));
    } else if (is_named(element, "class")) {
        add_class(gathering, element);
    } else {
        enter_place(gathering, element, scope);
    }
}

static void add_count(struct gathering *gathering, struct scope *scope, struct bytes text)
{
    struct opreport *report = gathering->report;
    struct scope *owner = scope - 1;
    struct opreport_count count = {.place = scope->place, .class = scope->class};
    if (owner->role == ROLE_OTHER || owner->role == ROLE_COUNT)
        return;
    count.samples = xml_number(text, 10, ABSENT);
    if (count.samples > UINT64_C(1) << 48) {
        report->bad_counts += owner->role == ROLE_SYMBOL;
    } else if (owner->role == ROLE_DETAIL) {
        scope->detail.class = count.class;
        scope->detail.samples = count.samples;
        require(gathering, ARRAY_PUSH(&report->details, scope->detail));
    } else if (owner->role == ROLE_SYMBOL) {
        require(gathering, ARRAY_PUSH(&report->counts, count));
    } else if (owner->first_count + owner->totals == report->counts.count) {
        owner->totals++;
        require(gathering, ARRAY_PUSH(&report->counts, count));
    }
}

/* An image's own count repeats those of its symbols. What they leave of it is kept only where
 * they are missing: because the file is cut there, or because it lists none. */
static void settle_totals(struct gathering *gathering, const struct scope *image, bool is_whole)
{
    struct opreport *report = gathering->report;
    if (image->totals == 0 || gathering->catalog->failed)
        return;
    struct opreport_count *totals = &report->counts.items[image->first_count];
    size_t count = report->counts.count - image->first_count;
    map_clear(&gathering->totals);
    for (size_t i = 0; i < count; i++) {
        const struct opreport_count *entry = &totals[i];
        uint64_t index = map_get(&gathering->totals, entry->place.module, entry->class);
        if (i < image->totals) {
            require(gathering,
                    map_set(&gathering->totals, entry->place.module, entry->class, i + 1));
        } else if (index) {
            uint64_t *left = &totals[index - 1].samples;
            *left = is_whole ? 0 : *left - MIN(*left, entry->samples);
        }
    }
}

static void on_end(void *context, unsigned depth, struct bytes text, bool is_whole)
{
    struct gathering *gathering = context;
    struct scope *scope = &gathering->scopes[depth];
    if (scope->role == ROLE_COUNT && is_whole)
        add_count(gathering, scope, text);
    else if (scope->role == ROLE_IMAGE)
        settle_totals(gathering, scope, is_whole);
}

tbt_status opreport_read(struct input *input, struct opreport *report)
{
    /* The first is left out where the report has call arcs, since it might be a caller's module. */
    static const struct xml_foothold footholds[] = {
        {"module", "<profile><binary>"},
        {"setup", "<profile>"},
        {"classes", "<profile>"},
        {"binary", "<profile>"},
        {"process", "<profile>"},
        {"symboldata", "<profile><symboltable>"},
        {"symboldetails", "<profile><detailtable>"},
        {0},
    };
    tbt_session *session = input->session;
    report->session = session;
    report->run = catalog_add_run(session->catalog, "opreport");
    TRY(session_check(session));

    struct xml_text text = {0};
    struct gathering gathering = {.report = report, .catalog = session->catalog};
    tbt_status status = xml_text_read(input, &text);
    if (status == TBT_OK) {
        bool has_arcs = words_contain(text.content, "</calle");
        struct xml_dialect dialect = {"profile", footholds + has_arcs, on_start, on_end};
        status = xml_parse(session, input->name, &text, &dialect, &gathering, &report->findings);
    }
    buffer_release(&text.recoded);
    map_release(&gathering.totals);
    return status;
}

void opreport_release(struct opreport *report)
{
    ARRAY_RELEASE(&report->counts);
    ARRAY_RELEASE(&report->details);
    ARRAY_RELEASE(&report->findings.damage);
    map_release(&report->events);
    map_release(&report->classes);
    map_release(&report->symbols);
}
