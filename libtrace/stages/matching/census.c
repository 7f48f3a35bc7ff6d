/* Lists the heaviest of some names. */
#include "libtrace/stages/matching/census.h"

enum {
    MOST_LISTED_NAMES = 10,
    LONGEST_LISTED_NAME = 70,
};

void census_add(struct name_census *census, struct catalog *catalog, uint32_t name, uint64_t weight)
{
    if (!name)
        return;
    if (ARRAY_EXTEND_TO(&census->weights, (size_t)name + 1))
        census->weights.items[name] += MAX(weight, 1);
    else
        catalog->failed = true;
}

/* The name that ranks next after `previous`, or first after 0; 0 if there is none. */
static uint32_t next_heaviest(const struct name_census *census, uint32_t previous)
{
    const uint64_t *weights = census->weights.items;
    uint32_t best = 0;
    for (uint32_t name = 1; name < census->weights.count; name++) {
        bool is_after = !previous || weights[name] < weights[previous] ||
                        (weights[name] == weights[previous] && name > previous);
        if (is_after && weights[name] > weights[best])
            best = name;
    }
    return best;
}

const char *census_list(const struct name_census *census, struct catalog *catalog)
{
    struct buffer list = {0};
    uint32_t name = next_heaviest(census, 0);
    for (size_t i = 0; name && i < MOST_LISTED_NAMES; i++, name = next_heaviest(census, name)) {
        const char *text = catalog_text(catalog, name);
        buffer_printf(&list, "%s%.*s%s", i ? ", " : "", LONGEST_LISTED_NAME, text,
                      strlen(text) > LONGEST_LISTED_NAME ? "..." : "");
    }
    buffer_put_text(&list, name ? ", ..." : "");
    const char *kept = catalog_keep(catalog, buffer_bytes(&list));
    catalog->failed |= list.failed;
    buffer_release(&list);
    return kept;
}

void census_release(struct name_census *census)
{
    ARRAY_RELEASE(&census->weights);
}
