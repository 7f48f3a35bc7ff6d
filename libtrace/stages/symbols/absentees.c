/* Ranks and words a list of modules. */
#include "libtrace/stages/symbols/absentees.h"

#include "libtrace/model/label.h"

enum {
    MOST_SPELT_OUT = 3
};

struct absentee {
    const char *path;
    uint64_t samples;
    size_t arrival;
};

void absentees_release(struct absentees *absentees)
{
    map_release(&absentees->paths);
    buffer_release(&absentees->text);
}

void absentees_add(struct absentees *absentees, struct catalog *catalog, uint32_t module,
                   uint64_t samples)
{
    uint32_t path = catalog_intern(catalog, module_path(catalog, module));
    struct map_entry *entry = map_entry(&absentees->paths, path, 0);
    if (entry)
        entry->value += samples;
    catalog->failed |= !entry;
}

static int compare_absentees(const void *left, const void *right)
{
    const struct absentee *one = left;
    const struct absentee *other = right;
    return one->samples != other->samples ? COMPARE(other->samples, one->samples)
                                          : COMPARE(one->arrival, other->arrival);
}

const char *absentees_report(struct absentees *absentees, struct catalog *catalog,
                             tbt_report *report, const char *key)
{
    ARRAY(struct absentee) ranked = {0};
    ARRAY_EACH(entry, &absentees->paths.entries) {
        struct absentee absentee = {catalog_text(catalog, (uint32_t)entry->first), entry->value,
                                    ranked.count};
        catalog->failed |= !ARRAY_PUSH(&ranked, absentee);
    }
    ARRAY_SORT(&ranked, compare_absentees);

    struct buffer *text = &absentees->text;
    tbt_report *list = report_list(report, key);
    size_t count = ranked.count;
    for (size_t i = 0; i < count; i++) {
        const char *path = ranked.items[i].path;
        report_text(list, NULL, path);
        if (i < MOST_SPELT_OUT)
            buffer_printf(text, "%s%.200s", i == 0 ? "" : i + 1 == count ? " and " : ", ", path);
    }
    if (count > MOST_SPELT_OUT)
        buffer_printf(text, " and %zu more", count - MOST_SPELT_OUT);
    ARRAY_RELEASE(&ranked);
    const char *words = buffer_text(text);
    catalog->failed |= text->failed;
    return words;
}
