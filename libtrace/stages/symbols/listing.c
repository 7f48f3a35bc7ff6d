/* Parses kallsyms and perf-PID.map in place: the file's text becomes the table's. */
#include "libtrace/stages/symbols/listing.h"

#include <ctype.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libtrace/base/limits.h"

/* kallsyms gives no sizes, and no function is as long as the gaps between its parts. */
enum {
    LONGEST_KERNEL_FUNCTION = 256 * KIB
};

enum {
    READ_ROOM = 64 * KIB,
    SHORT_KERNEL_LINE = 32,
};

static bool read_all(int descriptor, struct buffer *out)
{
    struct stat file;
    if (fstat(descriptor, &file) == 0 && file.st_size <= LIMIT_DOCUMENT_SIZE)
        buffer_reserve(out, (size_t)file.st_size + READ_ROOM);
    while (buffer_reserve(out, READ_ROOM)) {
        ssize_t count = read(descriptor, out->data + out->length, out->capacity - out->length);
        if (count == 0)
            return true;
        if (count < 0 && errno != EINTR)
            return false;
        out->length += (size_t)MAX(count, 0);
        if (out->length > LIMIT_DOCUMENT_SIZE) {
            errno = EFBIG;
            return false;
        }
    }
    errno = ENOMEM;
    return false;
}

bool listing_read(int descriptor, struct buffer *out)
{
    if (descriptor < 0)
        return false;
    bool complete = read_all(descriptor, out);
    int cause = errno;
    close(descriptor);
    errno = cause;
    return complete;
}

/* Moves past a hexadecimal number and the space after it; false if they are not there. */
static inline bool take_number(char **text, uint64_t *value)
{
    char *start = *text + (strncmp(*text, "0x", 2) == 0 ? 2 : 0);
    char *end = start;
    uint64_t number = 0;
    for (; isxdigit((unsigned char)*end); end++) {
        /* Letters have bit 6 set, and their value less 9 in the lowest four. */
        number = number << 4 | (((unsigned)*end & 0xf) + 9 * ((unsigned)*end >> 6));
    }
    *value = number;
    *text = end + 1;
    return end > start && *end == ' ';
}

static void add_spelt_at(struct symbol_table *table, struct function function, const char *name)
{
    function.spelling = (uint32_t)(name - (const char *)table->text.data);
    symbol_table_add(table, function);
}

/* ADDRESS TYPE NAME, and perhaps a tab and [MODULE]. Hidden addresses read as 0. */
static void parse_kernel_line(struct symbol_table *table, char *line)
{
    struct function function = {.size = LONGEST_KERNEL_FUNCTION, .open_ended = true};
    if (!take_number(&line, &function.start) || function.start == 0 || !line[0] || line[1] != ' ' ||
        !strchr("TtWwDdBb", line[0]))
        return;
    char *name = line + 2;
    name[strcspn(name, "\t ")] = 0;
    if (name[0] != '$')
        add_spelt_at(table, function, name);
}

/* START SIZE NAME */
static void parse_jit_line(struct symbol_table *table, char *line)
{
    struct function function = {0};
    uint64_t size;
    if (!take_number(&line, &function.start) || !take_number(&line, &size) || size > UINT32_MAX)
        return;
    function.size = (uint32_t)size;
    add_spelt_at(table, function, line);
}

static void parse_lines(struct symbol_table *table, void (*parse)(struct symbol_table *, char *))
{
    /* The second NUL is for listing_module_of, which looks behind a name. */
    size_t length = table->text.length;
    buffer_put_zeros(&table->text, 2);
    if (table->text.failed)
        return;
    char *text = (char *)table->text.data;
    for (char *line = text, *end; line < text + length; line = end + 1) {
        end = strchrnul(line, '\n');
        *end = 0;
        if (end > line && end[-1] == '\r')
            end[-1] = 0;
        parse(table, line);
    }
    symbol_table_sort(table);
}

void listing_parse_kallsyms(struct symbol_table *table)
{
    table->failed |= !ARRAY_RESERVE(&table->functions, table->text.length / SHORT_KERNEL_LINE);
    parse_lines(table, parse_kernel_line);
}

void listing_parse_jit_map(struct symbol_table *table)
{
    table->latest_wins = true;
    parse_lines(table, parse_jit_line);
}

const char *listing_module_of(const struct symbol_table *table, const struct function *function)
{
    const char *name = symbol_table_spelling(table, function);
    const char *next = name + strlen(name) + 1;
    return *next == '[' ? next : "";
}
