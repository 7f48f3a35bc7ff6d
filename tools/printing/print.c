/* Printing for people. */
#include "tools/printing/print.h"

#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

#include "tools/printing/progress.h"

enum {
    USUAL_COLUMNS = 80
};

/* A character as it is shown. */
struct glyph {
    size_t length; /* in bytes */
    int columns;
    bool is_escaped;
};

static struct glyph first_glyph(const char *text)
{
    mbstate_t state = {0};
    wchar_t character;
    size_t left = strnlen(text, MB_LEN_MAX);
    size_t length = mbrtowc(&character, text, left, &state);
    if (length <= left && iswprint((wint_t)character))
        return (struct glyph){length, wcwidth(character), false};
    return (struct glyph){1, sizeof "\\xff" - 1, true};
}

/* Passes over as much of the text as fits, printing it unless the stream is NULL. Returns the
 * columns that it took. */
static int take_glyphs(FILE *stream, const char **text, int columns)
{
    int taken = 0;
    while (**text) {
        struct glyph glyph = first_glyph(*text);
        if (glyph.columns > columns - taken)
            break;
        if (stream && glyph.is_escaped)
            fprintf(stream, "\\x%02x", (unsigned char)**text);
        else if (stream)
            fwrite(*text, 1, glyph.length, stream);
        *text += glyph.length;
        taken += glyph.columns;
    }
    return taken;
}

static void put_printable(FILE *stream, const char *text)
{
    take_glyphs(stream, &text, INT_MAX);
}

/* The start of a long name tells its package, and the end its function, so both stay. */
int print_within(FILE *stream, const char *text, int columns)
{
    const char *end = text;
    int left = take_glyphs(NULL, &end, INT_MAX);
    if (left <= columns)
        return take_glyphs(stream, &text, columns);
    int head = take_glyphs(stream, &text, (columns - 2) / 2);
    fputs("..", stream);
    for (left -= head; *text && left > columns - head - 2; text += first_glyph(text).length)
        left -= first_glyph(text).columns;
    return head + 2 + take_glyphs(stream, &text, INT_MAX);
}

int terminal_columns(void)
{
    const char *stated = getenv("COLUMNS");
    long columns = stated ? strtol(stated, NULL, 10) : 0;
    struct winsize size;
    if (columns > 0 && columns < INT_MAX)
        return (int)columns;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0)
        return INT_MAX;
    return size.ws_col ? size.ws_col : USUAL_COLUMNS;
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

double real_at(const tbt_report *report, const char *key)
{
    return tbt_report_real(tbt_report_get(report, key));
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
