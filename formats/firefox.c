/* The firefox writer: the Firefox Profiler's processed format, with a track for each thread and
 * event. It writes version 47, which every later profiler upgrades as it loads. */
#include <inttypes.h>

#include "formats/registry.h"
#include "libtrace/base/escape.h"
#include "libtrace/model/label.h"
#include "libtrace/reports/track_writer.h"

enum {
    NS_PER_MS = 1000000
};

/* Each track has tables of its own, which number from 0 what it uses of the whole stream's. */
struct subset {
    ARRAY(uint32_t) members;
    ARRAY(uint32_t) numbers; /* 1 + the place among the members, or 0 */
};

struct firefox_writer {
    struct track_writer base;
    struct subset stacks;    /* nodes */
    struct subset functions; /* sites; frames are numbered alike */
    struct subset resources; /* modules */
    struct subset strings;
    ARRAY(uint32_t) path;
    uint64_t interval;
    uint64_t clock; /* the last point's time, from the start */
    bool is_duration;
};

static struct buffer *out_of(const struct firefox_writer *firefox)
{
    return &firefox->base.base.output->pending;
}

static bool subset_has(const struct subset *subset, uint32_t member)
{
    return member < subset->numbers.count && subset->numbers.items[member];
}

static void subset_release(struct subset *subset)
{
    ARRAY_RELEASE(&subset->members);
    ARRAY_RELEASE(&subset->numbers);
}

static void subset_clear(struct subset *subset)
{
    while (subset->members.count)
        subset->numbers.items[subset->members.items[--subset->members.count]] = 0;
}

static uint32_t subset_add(struct firefox_writer *firefox, struct subset *subset, uint32_t member)
{
    if (subset_has(subset, member))
        return subset->numbers.items[member] - 1;
    if (!ARRAY_EXTEND_TO(&subset->numbers, (size_t)member + 1) ||
        !ARRAY_PUSH(&subset->members, member)) {
        out_of(firefox)->failed = true;
        return 0;
    }
    subset->numbers.items[member] = (uint32_t)subset->members.count;
    return subset->numbers.items[member] - 1;
}

/* `none` stands for the member 0. */
static void put_number_in(struct firefox_writer *firefox, struct subset *subset, uint32_t member,
                          const char *none)
{
    if (member)
        buffer_put_decimal(out_of(firefox), subset_add(firefox, subset, member));
    else
        buffer_put_text(out_of(firefox), none);
}

static void put_milliseconds(struct buffer *out, uint64_t nanoseconds)
{
    buffer_put_fixed(out, nanoseconds, NS_PER_MS);
}

/* The profiler wants a stack's callers to come before it. */
static void put_stack(struct track_writer *writer, const struct track_point *point)
{
    struct firefox_writer *firefox = (struct firefox_writer *)writer;
    for (uint32_t node = point->node; node && !subset_has(&firefox->stacks, node);
         node = writer->tree.nodes.items[node].caller)
        out_of(firefox)->failed |= !ARRAY_PUSH(&firefox->path, node);
    while (firefox->path.count)
        subset_add(firefox, &firefox->stacks, firefox->path.items[--firefox->path.count]);
    put_number_in(firefox, &firefox->stacks, point->node, "null");
}

static void put_time(struct track_writer *writer, const struct track_point *point)
{
    struct firefox_writer *firefox = (struct firefox_writer *)writer;
    firefox->clock = point->time == ABSENT ? firefox->clock + firefox->interval
                                           : MAX(firefox->clock, point->time - writer->time.first);
    put_milliseconds(out_of(firefox), firefox->clock);
}

static void put_weight(struct track_writer *writer, const struct track_point *point)
{
    struct firefox_writer *firefox = (struct firefox_writer *)writer;
    if (firefox->is_duration)
        put_milliseconds(out_of(firefox), track_value(writer, point->amount));
    else
        track_put_value(writer, point->event, point->amount);
}

static tbt_status put_samples(struct firefox_writer *firefox, const struct sample_track *track)
{
    struct buffer *out = out_of(firefox);
    const char *unit = track_unit(&firefox->base, track);
    firefox->is_duration = strcmp(unit, "nanoseconds") == 0;
    firefox->clock = 0;
    const char *type = firefox->is_duration ? "tracing-ms" : *unit ? unit : "samples";
    buffer_printf(out, ",\n\"samples\":{\"length\":%" PRIu64 ",\"weightType\":\"%s\",\"stack\":",
                  track->point_count, type);
    TRY(track_writer_list(&firefox->base, track, put_stack));
    buffer_put_text(out, ",\"time\":");
    TRY(track_writer_list(&firefox->base, track, put_time));
    buffer_put_text(out, ",\"weight\":");
    TRY(track_writer_list(&firefox->base, track, put_weight));
    buffer_put_u8(out, '}');
    return TBT_OK;
}

/* A column has a function that prints a member's cell, or the same text in every row. */
struct table_column {
    const char *key;
    const char *text;
    void (*put)(struct firefox_writer *firefox, uint32_t member);
};

static void put_caller(struct firefox_writer *firefox, uint32_t node)
{
    put_number_in(firefox, &firefox->stacks, firefox->base.tree.nodes.items[node].caller, "null");
}

static void put_function(struct firefox_writer *firefox, uint32_t site)
{
    put_number_in(firefox, &firefox->functions, site, "null");
}

static void put_frame(struct firefox_writer *firefox, uint32_t node)
{
    put_function(firefox, firefox->base.tree.nodes.items[node].site);
}

static void put_category(struct firefox_writer *firefox, uint32_t site)
{
    buffer_put_text(out_of(firefox), firefox->base.tree.sites.of.items[site].is_kernel ? "2" : "1");
}

static void put_stack_category(struct firefox_writer *firefox, uint32_t node)
{
    put_category(firefox, firefox->base.tree.nodes.items[node].site);
}

static void put_label(struct firefox_writer *firefox, uint32_t site)
{
    put_number_in(firefox, &firefox->strings, firefox->base.tree.sites.of.items[site].label,
                  "null");
}

static void put_file(struct firefox_writer *firefox, uint32_t site)
{
    put_number_in(firefox, &firefox->strings, firefox->base.tree.sites.of.items[site].file, "null");
}

static void put_resource(struct firefox_writer *firefox, uint32_t site)
{
    put_number_in(firefox, &firefox->resources, firefox->base.tree.sites.of.items[site].module,
                  "-1");
}

static void put_module_name(struct firefox_writer *firefox, uint32_t module)
{
    struct catalog *catalog = firefox->base.tree.sites.catalog;
    uint32_t name = catalog_intern(catalog, module_base_name(catalog, module));
    buffer_put_decimal(out_of(firefox), subset_add(firefox, &firefox->strings, name));
}

static void put_string(struct firefox_writer *firefox, uint32_t string)
{
    escape_json(out_of(firefox), catalog_bytes(firefox->base.tree.sites.catalog, string));
}

static tbt_status put_column(struct firefox_writer *firefox, const struct subset *rows,
                             const struct table_column *column)
{
    struct buffer *out = out_of(firefox);
    buffer_printf(out, ",\"%s\":[", column->key);
    for (size_t row = 0; row < rows->members.count; row++) {
        buffer_put_text(out, row ? "," : "");
        if (column->put)
            column->put(firefox, rows->members.items[row]);
        else
            buffer_put_text(out, column->text);
        TRY(output_drain(firefox->base.base.output));
    }
    buffer_put_u8(out, ']');
    return TBT_OK;
}

static tbt_status put_table(struct firefox_writer *firefox, const char *key,
                            const struct subset *rows, const struct table_column *columns)
{
    buffer_printf(out_of(firefox), ",\n\"%s\":{\"length\":%zu", key, rows->members.count);
    for (; columns->key; columns++)
        TRY(put_column(firefox, rows, columns));
    buffer_put_u8(out_of(firefox), '}');
    return TBT_OK;
}

/* Each table's cells fill the subsets of the tables after it. */
static tbt_status put_tables(struct firefox_writer *firefox)
{
    static const struct table_column stacks[] = {
        {"prefix", .put = put_caller},
        {"frame", .put = put_frame},
        {"category", .put = put_stack_category},
        {"subcategory", .text = "0"},
        {0},
    };
    static const struct table_column frames[] = {
        {"func", .put = put_function},
        {"category", .put = put_category},
        {"subcategory", .text = "0"},
        {"address", .text = "-1"},
        {"inlineDepth", .text = "0"},
        {"nativeSymbol", .text = "null"},
        {"innerWindowID", .text = "0"},
        {"implementation", .text = "null"},
        {"line", .text = "null"},
        {"column", .text = "null"},
        {0},
    };
    static const struct table_column functions[] = {
        {"name", .put = put_label},         {"resource", .put = put_resource},
        {"fileName", .put = put_file},      {"isJS", .text = "false"},
        {"relevantForJS", .text = "false"}, {"lineNumber", .text = "null"},
        {"columnNumber", .text = "null"},   {0},
    };
    static const struct table_column resources[] = {
        {"name", .put = put_module_name},
        {"lib", .text = "null"},
        {"host", .text = "null"},
        {"type", .text = "1"},
        {0},
    };
    TRY(put_table(firefox, "stackTable", &firefox->stacks, stacks));
    TRY(put_table(firefox, "frameTable", &firefox->functions, frames));
    TRY(put_table(firefox, "funcTable", &firefox->functions, functions));
    TRY(put_table(firefox, "resourceTable", &firefox->resources, resources));
    return put_column(firefox, &firefox->strings,
                      &(struct table_column){"stringArray", .put = put_string});
}

/* Ids are text. A suffix keeps apart those of other runs, later owners of an id, and a thread's
 * tracks of other events. */
static void put_id(struct buffer *out, const char *key, uint32_t id, size_t suffix)
{
    buffer_printf(out, ",\"%s\":\"%" PRIu32, key, id == ABSENT_ID ? 0 : id);
    if (suffix)
        buffer_printf(out, ".%zu", suffix);
    buffer_put_u8(out, '"');
}

static tbt_status put_thread(struct firefox_writer *firefox, const struct sample_track *track,
                             size_t number)
{
    const struct track_writer *writer = &firefox->base;
    struct buffer *out = out_of(firefox);
    uint32_t pid = track->pid == ABSENT_ID ? track->tid : track->pid;
    bool is_first_kind = track->recording == 0 && track->event == 0 && track->tid != ABSENT_ID &&
                         !track->process_life && !track->thread_life;
    buffer_put_text(out, number ? ",\n{\"name\":" : "\n{\"name\":");
    track_put_title(writer, track, false);
    if (track->process_name) {
        buffer_put_text(out, ",\"processName\":");
        put_string(firefox, track->process_name);
    }
    put_id(out, "pid", pid,
           track->recording + track->process_life * writer->recordings.entries.count);
    put_id(out, "tid", track->tid, is_first_kind ? 0 : number + 1);
    buffer_printf(out,
                  ",\"isMainThread\":%s,\"processType\":\"default\",\"processStartupTime\":0,"
                  "\"processShutdownTime\":null,\"registerTime\":0,\"unregisterTime\":null,"
                  "\"pausedRanges\":[],\"markers\":{\"length\":0,\"name\":[],\"data\":[],"
                  "\"startTime\":[],\"endTime\":[],\"phase\":[],\"category\":[]},"
                  "\"nativeSymbols\":{\"length\":0,\"libIndex\":[],\"address\":[],\"name\":[],"
                  "\"functionSize\":[]}",
                  pid == track->tid && writer->events.of.count == 1 && pid != ABSENT_ID ? "true"
                                                                                        : "false");
    subset_clear(&firefox->stacks);
    subset_clear(&firefox->functions);
    subset_clear(&firefox->resources);
    subset_clear(&firefox->strings);
    TRY(put_samples(firefox, track));
    TRY(put_tables(firefox));
    buffer_put_u8(out, '}');
    if (track->time.first == ABSENT)
        session_note(writer->base.session, "samples without times stand side by side in the "
                                           "Firefox Profiler's timeline, which then means nothing");
    return TBT_OK;
}

/* The mean weight of a sample where that is a time; the timeline draws samples so wide. */
static uint64_t find_interval(const struct track_writer *writer)
{
    if (writer->events.of.count == 0)
        return NS_PER_MS;
    const struct event_sum *event = &writer->events.of.items[event_sums_busiest(&writer->events)];
    bool is_time =
        strcmp(catalog_text(writer->tree.sites.catalog, event->unit), "nanoseconds") == 0;
    uint64_t mean =
        event->total.weight / MAX(writer->counts_samples ? event->total.samples : event->kept, 1);
    return is_time && mean ? mean : NS_PER_MS;
}

static void put_meta(struct firefox_writer *firefox)
{
    const struct track_writer *writer = &firefox->base;
    const struct catalog *catalog = writer->tree.sites.catalog;
    struct buffer *out = out_of(firefox);
    struct bytes command = run_bytes(catalog, writer->run, PROPERTY_COMMAND);
    buffer_put_text(out,
                    "{\"meta\":{\"version\":27,\"preprocessedProfileVersion\":47,\"product\":");
    escape_json(out, command.length ? command : bytes_of_text("profile"));
    buffer_put_text(out, ",\"interval\":");
    put_milliseconds(out, firefox->interval);
    buffer_put_text(out, ",\"startTime\":");
    put_milliseconds(out, run_number(catalog, writer->run, PROPERTY_WALL_START));
    if (writer->tracks.count)
        buffer_printf(out, ",\"initialSelectedThreads\":[%zu]", track_writer_main_track(writer));
    buffer_put_text(out, ",\"importedFrom\":\"tbtool\",\"processType\":0,\"stackwalk\":1,"
                         "\"symbolicated\":true,\"symbolicationNotSupported\":true,"
                         "\"usesOnlyOneStackType\":true,\"sourceCodeIsNotOnSearchfox\":true,"
                         "\"markerSchema\":[],\"categories\":["
                         "{\"name\":\"Other\",\"color\":\"grey\",\"subcategories\":[\"Other\"]},"
                         "{\"name\":\"User\",\"color\":\"yellow\",\"subcategories\":[\"Other\"]},"
                         "{\"name\":\"Kernel\",\"color\":\"orange\",\"subcategories\":[\"Other\"]}"
                         "]},\"libs\":[],\"pages\":[],\"threads\":[");
}

static tbt_status firefox_finish(tbt_writer *base)
{
    struct firefox_writer *firefox = (struct firefox_writer *)base;
    track_writer_choose_unit(&firefox->base);
    firefox->interval = find_interval(&firefox->base);
    put_meta(firefox);
    for (size_t i = 0; i < firefox->base.tracks.count; i++)
        TRY(put_thread(firefox, &firefox->base.tracks.items[i], i));
    buffer_put_text(out_of(firefox), "]}\n");
    return TBT_OK;
}

static void firefox_release(tbt_writer *base)
{
    struct firefox_writer *firefox = (struct firefox_writer *)base;
    subset_release(&firefox->stacks);
    subset_release(&firefox->functions);
    subset_release(&firefox->resources);
    subset_release(&firefox->strings);
    ARRAY_RELEASE(&firefox->path);
    track_writer_release(base);
}

static const struct writer_ops firefox_writer_ops = {
    .size = sizeof(struct firefox_writer),
    .start = track_writer_start,
    .write = track_writer_write,
    .finish = firefox_finish,
    .release = firefox_release,
};

const tbt_format firefox_format = {
    .name = "firefox",
    .extensions = {".firefox.json"},
    .flags = FORMAT_FRACTIONS | FORMAT_LABELS,
    .writer = &firefox_writer_ops,
    .writer_needs = STREAM_BOUND | STREAM_UNWOUND | STREAM_NAMED | STREAM_FLAT | STREAM_ORDERED |
                    STREAM_WEIGHED,
};
