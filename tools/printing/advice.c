/* Words the advice of info for each recorder and viewer. */
#include "tools/printing/advice.h"

#include <inttypes.h>
#include <string.h>

#include "tools/printing/print.h"
#include "tools/printing/words.h"

enum {
    LONGEST_BROWSER_STRING = 536870888,
    LARGE_PERFETTO_TRACE = 256 * 1024 * 1024,
};

static void print_growth(const tbt_report *info)
{
    uint64_t stored = number_at(info, "advised_bytes_per_hour");
    uint64_t content = number_at(info, "advised_content_per_hour");
    if (!content)
        return;
    printf("\n  That is about %s an hour", say_size(stored ? stored : content).text);
    if (stored && content / 2 > stored)
        printf(" (%s before compression)", say_size(content).text);
    if (stored)
        printf(", against %s as recorded", say_size(number_at(info, "bytes_per_hour")).text);
    puts(".");
}

/* perf's names can hold a term such as period=1000, which would override the advice. */
static void print_plain_name(const char *name)
{
    const char *term = strstr(name, "period=");
    term = term ? term : strstr(name, "freq=");
    if (!term || term == name || !strchr("/,", term[-1])) {
        print_text(stdout, "%s", name);
        return;
    }
    const char *rest = term + strcspn(term, ",/");
    int length = (int)(term - name);
    if (*rest == ',')
        print_text(stdout, "%.*s%s", length, name, rest + 1);
    else if (term[-1] == ',' || !*rest)
        print_text(stdout, "%.*s%s", length - 1, name, rest);
    else
        print_text(stdout, "%.*s%s%s", length - 1, name, rest[1] ? ":" : "", rest + 1);
}

static void print_spellings(const char *name, uint64_t period, int label_width)
{
    static const char *const spellings[][3] = {
        {"perf", "-e ", " -c "}, {"VTune", "", ":sa="}, {"OProfile", "", ":"}};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        printf("  %-*s%s", label_width, spellings[i][0], spellings[i][1]);
        print_plain_name(name);
        printf("%s%" PRIu64 "\n", spellings[i][2], period);
    }
}

void advice_print_periods(const tbt_report *info, int label_width)
{
    const tbt_report *events = tbt_report_get(info, "events");
    bool has_begun = false;
    for (size_t i = 0; i < tbt_report_count(events); i++) {
        const char *name = text_at(tbt_report_at(events, i), "name");
        uint64_t period = number_at(tbt_report_at(events, i), "advised_period");
        if (!period)
            continue;
        if (!has_begun)
            printf("\nNext time, for about 1,000 samples a second of each event%s:\n",
                   is_known(info, "duration_ns") ? "" : " on a busy CPU");
        else
            putchar('\n');
        print_spellings(name, period, label_width);
        has_begun = true;
    }
    if (has_begun)
        print_growth(info);
}

/* The file may be compressed, or a .tb, so the size of its content counts too. That is near to the
 * size of the same events in JSON without white space. */
void advice_print_trace_size(const tbt_report *info)
{
    const tbt_report *content = tbt_report_get(info, "content");
    uint64_t size = number_at(content, "sample_fields") + number_at(content, "other_records") +
                    number_at(content, "call_chains");
    size = size > number_at(info, "size") ? size : number_at(info, "size");
    if (number_at(info, "bytes_per_hour"))
        printf("\n  At this rate, the file grows by %s an hour.\n",
               say_size(number_at(info, "bytes_per_hour")).text);
    if (strcmp(text_at(info, "format"), "perfetto") == 0) {
        if (number_at(info, "size") > LARGE_PERFETTO_TRACE)
            printf("\nPerfetto may run out of memory on this in a browser.\n"
                   "  tbtool downsample --for perfetto  thins it, and keeps the long spans exact\n"
                   "  tbtool split --size 200M          cuts it into parts that open alone\n");
    } else if (size > LONGEST_BROWSER_STRING / 2) {
        printf("\nAs JSON this is roughly %s, and chrome://tracing opens at most %s.\n"
               "  tbtool downsample --for chrome    thins it, and keeps the long spans exact\n"
               "  tbtool split --size 200M          cuts it into parts that open alone\n",
               say_size(size).text, say_size(LONGEST_BROWSER_STRING).text);
    }
}
