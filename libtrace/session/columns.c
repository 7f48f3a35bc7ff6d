/* Reading the list of a CSV's further columns. */
#include "libtrace/session/columns.h"

#include "libtrace/base/words.h"

static const char *const names[FURTHER_COLUMN_COUNT] = {
    [FURTHER_HOST] = "host", [FURTHER_RUN] = "run",       [FURTHER_WALL_TIME] = "wall_time",
    [FURTHER_COMM] = "comm", [FURTHER_STACK] = "stack",   [FURTHER_FILE] = "file",
    [FURTHER_LINE] = "line", [FURTHER_LABELS] = "labels",
};

const char *further_column_name(enum further_column column)
{
    return names[column];
}

bool further_columns_have(const struct further_columns *columns, enum further_column column)
{
    for (size_t i = 0; i < columns->count; i++) {
        if (columns->items[i] == column)
            return true;
    }
    return false;
}

/* Not tolower, which follows the locale of the program that uses the library. */
static int plain_letter(uint8_t byte)
{
    if (byte == ' ' || byte == '-')
        return '_';
    return byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte;
}

static bool spells(struct bytes word, const char *name)
{
    if (word.length != strlen(name))
        return false;
    for (size_t i = 0; i < word.length; i++) {
        if (plain_letter(word.data[i]) != name[i])
            return false;
    }
    return true;
}

tbt_status further_columns_parse(tbt_session *session, const char *list,
                                 struct further_columns *columns)
{
    *columns = (struct further_columns){0};
    for (struct bytes rest = bytes_of_text(list ? list : ""); rest.length;) {
        struct bytes word = words_trim(words_take_until(&rest, ','));
        if (word.length == 0)
            continue;
        enum further_column column = FURTHER_HOST;
        while (column < FURTHER_COLUMN_COUNT && !spells(word, names[column]))
            column++;
        if (column == FURTHER_COLUMN_COUNT)
            return session_fail(
                session, TBT_BAD_REQUEST,
                "there is no column '%.*s' to add; choose among host, run, "
                "wall_time, comm, stack, file, line and labels, with commas between",
                (int)word.length, (const char *)word.data);
        if (!further_columns_have(columns, column))
            columns->items[columns->count++] = column;
    }
    return TBT_OK;
}
