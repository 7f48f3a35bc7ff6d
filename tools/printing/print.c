/* Printing for people. */
#include "tools/printing/print.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "tools/printing/progress.h"

static void put_printable(FILE *stream, const char *text)
{
    for (size_t left = strlen(text); left > 0;) {
        mbstate_t state = {0};
        wchar_t character;
        size_t length = mbrtowc(&character, text, left, &state);
        if (length <= left && iswprint((wint_t)character)) {
            fwrite(text, 1, length, stream);
        } else {
            fprintf(stream, "\\x%02x", (unsigned char)*text);
            length = 1;
        }
        text += length;
        left -= length;
    }
}

__attribute__((format(printf, 2, 0))) static void print_list(FILE *stream, const char *format,
                                                             va_list arguments)
{
    progress_erase();
    /* Errors must get out when memory has run out, so only long lines are allocated. */
    char line[2048];
    char *long_line = NULL;
    va_list again;
    va_copy(again, arguments);
    if (vsnprintf(line, sizeof line, format, arguments) >= (int)sizeof line &&
        vasprintf(&long_line, format, again) < 0)
        long_line = NULL;
    va_end(again);
    put_printable(stream, long_line ? long_line : line);
    free(long_line);
}

void print_text(FILE *stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_list(stream, format, arguments);
    va_end(arguments);
}

void print_line(FILE *stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_list(stream, format, arguments);
    va_end(arguments);
    fputc('\n', stream);
}

tbt_status complain(tbt_status status, const char *format, ...)
{
    print_text(stderr, "tbtool: ");
    va_list arguments;
    va_start(arguments, format);
    print_list(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    return status;
}

tbt_status print_json(FILE *stream, const tbt_report *report)
{
    char *json = tbt_report_json(report);
    if (!json)
        return complain(TBT_SYSTEM, "out of memory");
    progress_erase();
    fprintf(stream, "%s\n", json);
    free(json);
    return TBT_OK;
}

bool terminal_has_unicode(void)
{
    const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        if (value && *value)
            return strcasestr(value, "utf-8") || strcasestr(value, "utf8");
    }
    return false;
}

uint64_t number_at(const tbt_report *report, const char *key)
{
    return tbt_report_integer(tbt_report_get(report, key));
}

const char *text_at(const tbt_report *report, const char *key)
{
    const char *text = tbt_report_text(tbt_report_get(report, key));
    return text ? text : "";
}

bool is_known(const tbt_report *report, const char *key)
{
    return tbt_report_type_of(tbt_report_get(report, key)) != TBT_REPORT_NULL;
}
