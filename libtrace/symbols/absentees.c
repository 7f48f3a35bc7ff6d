/* Words the list of modules that were not found. */
#include "libtrace/symbols/absentees.h"

#include "libtrace/model/label.h"

enum {
    MOST_SPELT_OUT = 3
};

void absentees_release(struct absentees *absentees)
{
    map_release(&absentees->paths);
    buffer_release(&absentees->text);
}

void absentees_add(struct absentees *absentees, struct catalog *catalog, uint32_t module)
{
    uint32_t path = catalog_intern(catalog, module_path(catalog, module));
    catalog->failed |= !map_set(&absentees->paths, path, 0, 1);
}

const char *absentees_report(struct absentees *absentees, struct catalog *catalog,
                             tbt_report *report, const char *key)
{
    struct buffer *text = &absentees->text;
    tbt_report *list = report_list(report, key);
    size_t count = absentees->paths.entries.count;
    for (size_t i = 0; i < count; i++) {
        const char *path = catalog_text(catalog, (uint32_t)absentees->paths.entries.items[i].first);
        report_text(list, NULL, path);
        if (i < MOST_SPELT_OUT)
            buffer_printf(text, "%s%.200s", i == 0 ? "" : i + 1 == count ? " and " : ", ", path);
    }
    if (count > MOST_SPELT_OUT)
        buffer_printf(text, " and %zu more", count - MOST_SPELT_OUT);
    const char *words = buffer_text(text);
    catalog->failed |= text->failed;
    return words;
}
