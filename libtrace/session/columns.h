/* The columns that can be added to a CSV, and the list by which a user names them. */
#ifndef LIBTRACE_SESSION_COLUMNS_H
#define LIBTRACE_SESSION_COLUMNS_H

#include "libtrace/session/session.h"

#define CSV_FORMAT "csv"

enum further_column {
    FURTHER_HOST,
    FURTHER_RUN,
    FURTHER_WALL_TIME,
    FURTHER_COMM,
    FURTHER_STACK,
    FURTHER_FILE,
    FURTHER_LINE,
    FURTHER_LABELS,
    FURTHER_COLUMN_COUNT,
};

/* In the user's order, and each at most once. */
struct further_columns {
    enum further_column items[FURTHER_COLUMN_COUNT];
    size_t count;
};

/* `list` has commas between names, in any letter case, or is NULL. Fails at an unknown name. */
TBT_MUST_CHECK tbt_status further_columns_parse(tbt_session *session, const char *list,
                                                struct further_columns *columns);

bool further_columns_have(const struct further_columns *columns, enum further_column column);
const char *further_column_name(enum further_column column);

#endif
