/* Shows an input to SQLite as its only file, which cannot change.
 *
 * SQLite thus opens no path and creates nothing, and reads pipes and wrapped files too. A page that
 * is cut off or partly zeroed reads as all zeros. SQLite refuses such a page when a query reaches
 * it, and reads the rest. */
#ifndef FORMATS_VTUNE_DATABASE_PAGES_H
#define FORMATS_VTUNE_DATABASE_PAGES_H

#include <sqlite3.h>

#include "libtrace/io/input.h"

struct page_source {
    sqlite3_vfs system;
    char name[48]; /* for sqlite3_open_v2 */
    struct input *input;
    uint64_t stated_size; /* by the header; above the input's if that is cut */
    bool fills_holes;     /* a lost page reads as one blank row, so that a scan goes on behind it */
    bool has_filled;
};

/* The input must be able to seek. The source must not move until it is withdrawn. */
bool page_source_offer(struct page_source *source, struct input *input);
void page_source_withdraw(struct page_source *source);

#endif
