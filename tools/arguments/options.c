/* Parses the command line into a request. */
#include "tools/arguments/options.h"

#include <getopt.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "tools/arguments/suggest.h"
#include "tools/arguments/values.h"
#include "tools/printing/print.h"

enum value_kind {
    VALUE_NONE,
    VALUE_TEXT,
    VALUE_TEXTS, /* the option may be repeated */
    VALUE_COUNT,
    VALUE_COUNTS, /* separated by commas */
    VALUE_FACTOR,
    VALUE_REAL,
    VALUE_PERCENT,
    VALUE_SIZE,
    VALUE_TIME,
    VALUE_RETENTION, /* a size or a time */
    VALUE_FORMAT,
    VALUE_GROUPING,
    VALUE_STANDARD_OUTPUT, /* none is typed, and "-" is stored */
};

/* An option fills a field of the request, or becomes a setting of the library. */
struct option_row {
    const char *name;
    char letter;
    enum value_kind kind;
    const char *placeholder;
    unsigned groups;
    size_t field; /* 0: none */
    tbt_option setting;
    const char *help;
};

#define FIELD(name) offsetof(struct request, name), 0
#define SETTING(name) 0, TBT_OPTION_##name

/* clang-format off */
static const struct option_row rows[] = {
    {"strict", 0, VALUE_NONE, "", FOR_SALVAGE, FIELD(strict),
     "exit with 1 if anything was lost"},
    {"like", 0, VALUE_TEXT, "FILE", FOR_SALVAGE, SETTING(LIKE),
     "take a destroyed header from a similar recording"},
    {"factor", 0, VALUE_FACTOR, "N", FOR_DOWNSAMPLE, FIELD(factor),
     "keep one sample in N"},
    {"rate", 0, VALUE_REAL, "PER_SECOND", FOR_DOWNSAMPLE, FIELD(rate),
     "keep about so many samples a second of each event"},
    {"max-size", 0, VALUE_SIZE, "SIZE", FOR_DOWNSAMPLE, FIELD(max_size),
     "keep as much as fits in SIZE, such as 100M"},
    {"for", 0, VALUE_TEXT, "VIEWER", FOR_DOWNSAMPLE, FIELD(viewer),
     "fit perf, hotspot, perfetto, chrome, devtools, speedscope, firefox, pprof, jmc"},
    {"seed", 0, VALUE_COUNT, "N", FOR_DOWNSAMPLE, SETTING(SEED),
     "pick other samples"},
    {"size", 0, VALUE_SIZE, "SIZE", FOR_SPLIT, FIELD(size),
     "make no part larger than SIZE, such as 100M"},
    {"duration", 0, VALUE_TIME, "TIME", FOR_SPLIT, FIELD(duration),
     "make no part longer than TIME, such as 10s"},
    {"append", 0, VALUE_NONE, "", FOR_SPLIT, SETTING(APPEND),
     "go on after the parts in the directory"},
    {"keep", 0, VALUE_RETENTION, "SIZE|TIME", FOR_SPLIT, SETTING(KEEP_SIZE),
     "delete the oldest parts beyond so much, such as 10G or 7d"},
    {"by", 0, VALUE_GROUPING, "WHAT", FOR_SPLIT, FIELD(by),
     "a part for each event, process, thread or cpu"},
    {"by", 0, VALUE_GROUPING, "WHAT", FOR_TOP, FIELD(by),
     "a row for each function, line, module, process, thread, cpu, address, host or run"},
    {"names", 0, VALUE_NONE, "", FOR_REDACT, FIELD(names),
     "replace functions, modules and threads by pseudonyms"},
    {"key", 0, VALUE_TEXT, "FILE", FOR_REDACT, FIELD(key),
     "keep pseudonyms stable under this key, and list them in FILE.names"},
    {"match", 0, VALUE_TEXTS, "REGEX", FOR_REDACT, FIELD(matches),
     "replace such text too; may be repeated"},
    {"sort", 0, VALUE_TEXT, "WEIGHT", FOR_CALLS, FIELD(sort),
     "put the rows in the order of self or total"},
    {"callers", 0, VALUE_TEXT, "FUNCTION", FOR_CALLS, FIELD(callers),
     "a row for each function that calls this one"},
    {"callees", 0, VALUE_TEXT, "FUNCTION", FOR_CALLS, FIELD(callees),
     "a row for each function that this one calls"},
    {"rows", 'n', VALUE_COUNT, "ROWS", FOR_DIFF | FOR_TOP, FIELD(rows),
     "show so many rows; 0 shows all"},
    {"step", 0, VALUE_TIME, "TIME", FOR_TIMELINE, FIELD(step),
     "make each step so long, such as 100ms"},
    {"by", 0, VALUE_GROUPING, "WHAT", FOR_TIMELINE, FIELD(by),
     "name each step's heaviest function, or another row of top --by"},
    {"coarse", 0, VALUE_NONE, "", FOR_TIMELINE, FIELD(coarse),
     "read only the index of a .tb"},
    {"output", 'o', VALUE_TEXT, "FILE.svg", FOR_TIMELINE, FIELD(output),
     "draw the chart here; - is standard output"},
    {"by", 0, VALUE_GROUPING, "WHAT", FOR_DIFF, FIELD(by),
     "compare functions, or any other rows of top --by"},
    {"fail-over", 0, VALUE_PERCENT, "PERCENT", FOR_DIFF, FIELD(fail_over),
     "exit with 6 if a significant row grew by more of the run"},
    {"output", 'o', VALUE_TEXT, "FILE.svg", FOR_DIFF, FIELD(output),
     "draw a differential flame graph here; - is standard output"},
    {"json", 0, VALUE_NONE, "", FOR_JSON, FIELD(json),
     "print one line of JSON for each input"},
    {"output", 'o', VALUE_TEXT, "DIR", FOR_SPLIT, FIELD(output),
     "put the parts in this directory"},
    {"output", 'o', VALUE_TEXT, "FILE", FOR_ONE_OUTPUT, FIELD(output),
     "write here; - is standard output"},
    {"stdout", 'c', VALUE_STANDARD_OUTPUT, "", FOR_ONE_OUTPUT, FIELD(output),
     "write to standard output"},
    {"to", 0, VALUE_FORMAT, "FORMAT", FOR_WRITING, FIELD(to),
     "write this format"},
    {"force", 'f', VALUE_NONE, "", FOR_DIFF | FOR_TIMELINE | FOR_WRITING, FIELD(overwrite),
     "replace an existing output"},
    {"compat", 0, VALUE_NONE, "", FOR_WRITING, SETTING(COMPAT),
     "leave out of a perf.data what perf 6.1 refuses"},
    {"codec", 0, VALUE_TEXT, "CODEC", FOR_WRITING, SETTING(CODEC),
     "compress a .tb with zstd (the default) or zlib"},
    {"values", 0, VALUE_TEXT, "WHAT", FOR_WRITING, SETTING(VALUES),
     "count samples or weight in stack and viewer formats"},
    {"columns", 0, VALUE_TEXT, "NAME,...", FOR_WRITING, SETTING(COLUMNS),
     "add columns such as host, run or stack to a CSV"},
    {"title", 0, VALUE_TEXT, "TEXT", FOR_DIFF | FOR_WRITING | FOR_TIMELINE, SETTING(TITLE),
     "give an SVG this heading"},
    {"salvage", 0, VALUE_NONE, "", FOR_STRICT_WRITING, SETTING(SALVAGE),
     "go on past damage"},
    {"start", 0, VALUE_TIME, "TIME", FOR_SELECTING, SETTING(START),
     "select from this long after the first sample"},
    {"end", 0, VALUE_TIME, "TIME", FOR_SELECTING, SETTING(END),
     "select up to this long after the first sample"},
    {"last", 0, VALUE_TIME, "TIME", FOR_SELECTING, SETTING(LAST),
     "select so much of the end of the run"},
    {"since", 0, VALUE_TEXT, "WHEN", FOR_SELECTING, SETTING(SINCE),
     "select from 14:05, or from 2026-03-01T14:05:00Z"},
    {"until", 0, VALUE_TEXT, "WHEN", FOR_SELECTING, SETTING(UNTIL),
     "select up to such a time by the wall clock"},
    {"event", 0, VALUE_TEXT, "NAME", FOR_SELECTING, SETTING(EVENT),
     "select this event; may be repeated"},
    {"pid", 0, VALUE_COUNTS, "N,...", FOR_SELECTING, SETTING(PID),
     "select these processes"},
    {"tid", 0, VALUE_COUNTS, "N,...", FOR_SELECTING, SETTING(TID),
     "select these threads"},
    {"cpu", 0, VALUE_COUNTS, "N,...", FOR_SELECTING, SETTING(CPU),
     "select these CPUs"},
    {"comm", 0, VALUE_TEXT, "NAME", FOR_SELECTING, SETTING(COMM),
     "select threads or processes of this name; may be repeated"},
    {"focus", 0, VALUE_TEXT, "REGEX", FOR_SELECTING, SETTING(FOCUS),
     "select samples with such a function in their stack"},
    {"ignore", 0, VALUE_TEXT, "REGEX", FOR_SELECTING, SETTING(IGNORE),
     "drop samples with such a function in their stack"},
    {"label", 0, VALUE_TEXT, "KEY=VALUE", FOR_SELECTING, SETTING(LABEL),
     "select samples with this label; may be repeated"},
    {"min-duration", 0, VALUE_TIME, "TIME", FOR_SELECTING, SETTING(MIN_DURATION),
     "drop a trace's spans that are shorter"},
    {"symfs", 0, VALUE_TEXT, "DIR", FOR_NAMING, SETTING(SYMFS),
     "look for binaries under DIR"},
    {"kallsyms", 0, VALUE_TEXT, "FILE", FOR_NAMING, SETTING(KALLSYMS),
     "take the kernel's names from FILE"},
    {"no-symbols", 0, VALUE_NONE, "", FOR_NAMING, SETTING(NO_SYMBOLS),
     "look up no names"},
    {"inline", 0, VALUE_NONE, "", FOR_NAMING, SETTING(INLINE),
     "look up inlined calls, files and lines"},
    {"unwind", 0, VALUE_NONE, "", FOR_NAMING, SETTING(UNWIND),
     "replace recorded stack memory with call chains"},
    {"from", 0, VALUE_TEXT, "FORMAT", FOR_ALL, SETTING(FROM),
     "read the input as this format"},
    {"metadata", 0, VALUE_TEXT, "FILE", FOR_ALL, SETTING(METADATA),
     "take the run's metadata from this XML file"},
    {"report", 0, VALUE_TEXT, "FILE", FOR_ALL, FIELD(report),
     "write the summary as JSON"},
    {"threads", 'j', VALUE_COUNT, "N", FOR_ALL, SETTING(THREADS),
     "use N threads"},
    {"quiet", 'q', VALUE_NONE, "", FOR_ALL, FIELD(quiet),
     "say only warnings and errors"},
    {"help", 'h', VALUE_NONE, "", FOR_ALL, FIELD(help),
     "show this"},
};
/* clang-format on */

/* What getopt_long returns for row 0; letters are all below it. */
enum {
    FIRST_ROW_CODE = 256
};

static bool applies(const struct option_row *row, const struct command *command)
{
    return row->groups & (command->option_groups | FOR_ALL);
}

static tbt_status refuse_value(const struct option_row *row, const char *value)
{
    static const char *const expected[] = {
        [VALUE_TEXT] = "a value that is not empty",
        [VALUE_TEXTS] = "up to 256 values that are not empty",
        [VALUE_COUNT] = "a whole number from 0 to 2^64 - 1",
        [VALUE_COUNTS] = "whole numbers from 0 to 4294967294, separated by commas",
        [VALUE_FACTOR] = "a number of at least 1 and below 10^18, in plain digits",
        [VALUE_REAL] = "a number above 0 and below 10^18, in plain digits",
        [VALUE_PERCENT] = "a percentage of 0 or more, such as 2 or 0.5",
        [VALUE_SIZE] = "a size of at least 1 byte and below 2^64, such as 500K, 100M or 2G",
        [VALUE_TIME] = "a time from 0 to 584 years, such as 250ms, 10s, 1.5m or 2h",
        [VALUE_RETENTION] = "a size or a time above 0 with its unit, such as 500M, 10G, 30m or 7d",
    };
    if (row->kind == VALUE_GROUPING)
        return complain(TBT_BAD_REQUEST, "--by takes %s, not '%s'",
                        row->groups & FOR_SPLIT
                            ? "event, process, thread or cpu"
                            : "function, line, module, process, thread, cpu, address, host or run",
                        value);
    return complain(TBT_BAD_REQUEST, "--%s takes %s, not '%s'", row->name, expected[row->kind],
                    value);
}

static tbt_status find_writable_format(const char *name, const tbt_format **format)
{
    *format = tbt_format_named(name);
    if (*format && !tbt_format_extension(*format))
        return complain(TBT_BAD_REQUEST, "%s can be read, but not written; try --to tb", name);
    if (*format)
        return TBT_OK;
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; tbt_format_at(i); i++)
        suggestion_consider(&suggestion, tbt_format_name(tbt_format_at(i)));
    return suggestion_complain(&suggestion, "format", "");
}

static bool add_text(struct texts *texts, const char *value)
{
    if (!*value || texts->count == COUNT_OF(texts->items))
        return false;
    texts->items[texts->count++] = value;
    return true;
}

/* `target` has the type that the kind calls for. */
static bool parse_value(enum value_kind kind, const char *value, void *target)
{
    switch (kind) {
    case VALUE_NONE:
        *(bool *)target = true;
        return true;
    case VALUE_TEXT:
        *(const char **)target = value;
        return *value != 0;
    case VALUE_STANDARD_OUTPUT:
        *(const char **)target = "-";
        return true;
    case VALUE_FACTOR:
        return parse_real(value, target) && *(double *)target >= 1;
    case VALUE_REAL:
        return parse_real(value, target);
    case VALUE_PERCENT:
        return parse_percent(value, target);
    case VALUE_SIZE:
        return parse_size(value, target);
    case VALUE_TIME:
        return parse_time(value, target);
    case VALUE_GROUPING:
        return parse_grouping(value, target);
    default:
        return parse_count(value, target);
    }
}

static tbt_status add_setting(struct request *request, const struct option_row *row,
                              const char *value)
{
    struct setting setting = {.option = row->setting, .number = 1};
    void *target = row->kind == VALUE_TEXT ? (void *)&setting.text : &setting.number;
    if (row->kind == VALUE_RETENTION
            ? !parse_retention(value, &setting.option, &setting.number)
            : row->kind != VALUE_NONE && !parse_value(row->kind, value, target))
        return refuse_value(row, value);
    struct setting *grown =
        reallocarray(request->settings, request->setting_count + 1, sizeof setting);
    if (!grown)
        return complain(TBT_SYSTEM, "out of memory");
    request->settings = grown;
    request->settings[request->setting_count++] = setting;
    return TBT_OK;
}

static tbt_status apply(struct request *request, const struct option_row *row, char *value)
{
    if (row->kind == VALUE_FORMAT)
        return find_writable_format(value, &request->to);
    if (row->kind == VALUE_COUNTS) {
        while (value)
            TRY(add_setting(request, row, strsep(&value, ",")));
        return TBT_OK;
    }
    if (!row->field)
        return add_setting(request, row, value);
    request->has_step |= row->field == offsetof(struct request, step);
    request->has_fail_over |= row->field == offsetof(struct request, fail_over);
    request->has_rows |= row->field == offsetof(struct request, rows);
    void *target = (char *)request + row->field;
    bool is_taken =
        row->kind == VALUE_TEXTS ? add_text(target, value) : parse_value(row->kind, value, target);
    return is_taken ? TBT_OK : refuse_value(row, value);
}

static const struct option_row *find_row(const struct command *command, int code)
{
    if (code >= FIRST_ROW_CODE)
        return &rows[code - FIRST_ROW_CODE];
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (rows[i].letter == code && applies(&rows[i], command))
            return &rows[i];
    }
    return NULL;
}

static tbt_status refuse_option(const struct command *command, char *argument)
{
    if (optopt >= FIRST_ROW_CODE)
        return complain(TBT_BAD_REQUEST, "--%s takes no value", find_row(command, optopt)->name);
    if (optopt)
        return complain(TBT_BAD_REQUEST, "%s has no option -%c; see 'tbtool %s --help'",
                        command->name, optopt, command->name);
    argument[strcspn(argument, "=")] = 0;
    struct suggestion suggestion = {.typed = argument + strspn(argument, "-")};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (applies(&rows[i], command))
            suggestion_consider(&suggestion, rows[i].name);
        else if (strcmp(rows[i].name, suggestion.typed) == 0)
            return complain(TBT_BAD_REQUEST, "%s does not take %s; see 'tbtool %s --help'",
                            command->name, argument, command->name);
    }
    return suggestion_complain(&suggestion, "option", "--");
}

static void describe_to_getopt(const struct command *command, struct option *options, char *letters)
{
    *letters++ = ':';
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (!applies(&rows[i], command))
            continue;
        bool has_value = *rows[i].placeholder != 0;
        *options++ = (struct option){rows[i].name, has_value, NULL, FIRST_ROW_CODE + (int)i};
        if (rows[i].letter)
            *letters++ = rows[i].letter;
        if (rows[i].letter && has_value)
            *letters++ = ':';
    }
}

tbt_status options_parse(const struct command *command, int count, char **arguments,
                         struct request *request)
{
    static const char *const standard_input[] = {"-"};
    *request = (struct request){.command = command, .inputs = standard_input, .input_count = 1};
    struct option options[COUNT_OF(rows) + 1] = {{0}};
    char letters[2 * COUNT_OF(rows) + 2] = {0};
    describe_to_getopt(command, options, letters);

    for (int code; (code = getopt_long(count, arguments, letters, options, NULL)) != -1;) {
        if (code == ':')
            return complain(TBT_BAD_REQUEST, "%s needs a value", arguments[optind - 1]);
        const struct option_row *row = find_row(command, code);
        TRY(row ? apply(request, row, optarg) : refuse_option(command, arguments[optind - 1]));
    }
    if (optind < count) {
        request->inputs = (const char *const *)arguments + optind;
        request->input_count = (size_t)(count - optind);
    }
    return TBT_OK;
}

void options_release(struct request *request)
{
    free(request->settings);
}

void options_print_help(const struct command *command)
{
    printf("usage: tbtool %s [OPTION]... [INPUT]...\n%s\n\nOptions:\n", command->name,
           command->purpose);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const struct option_row *row = &rows[i];
        if (!applies(row, command))
            continue;
        int width = row->letter ? printf("  -%c, ", row->letter) : printf("      ");
        width += printf("--%s %s", row->name, row->placeholder);
        printf("%*s%s\n", width < 26 ? 26 - width : 1, "", row->help);
    }
    printf("\nExamples:\n%s", command->examples);
}
