/* Entries of one name are told apart only by as much of their path as both sides have. */
#include "libtrace/reports/changes/matching.h"

#include "libtrace/io/directory.h"
#include "libtrace/reports/changes/measure.h"

enum {
    SEEN_BEFORE = 1 << 0,
    SEEN_AFTER = 1 << 1,
    SEEN_ON_BOTH = SEEN_BEFORE | SEEN_AFTER,
};

struct matcher {
    struct catalog *catalog;
    const struct entries *entries;
    uint8_t *sides;       /* by entry */
    struct map endings;   /* the sides on which a path ends in a string */
    struct map pathless;  /* the names that occur without a path */
    struct map namesakes; /* the base names that several modules have within one run */
    struct map row_numbers;
};

static uint32_t base_name_of(const struct matcher *matcher, uint32_t path)
{
    return catalog_intern_text(matcher->catalog,
                               path_base_name(catalog_text(matcher->catalog, path)));
}

static bool find_namesakes(struct matcher *matcher, const struct ledger_run *run)
{
    struct map paths = {0}; /* by base name */
    bool has_room = true;
    for (size_t i = 0; has_room && i < run->cells.count; i++) {
        uint32_t path = matcher->entries->of.items[run->cells.items[i].entry].module;
        struct map_entry *known = map_entry(&paths, base_name_of(matcher, path), 0);
        has_room = known && (!known->value || known->value == path ||
                             map_entry(&matcher->namesakes, known->first, 0));
        if (known)
            known->value = path;
    }
    map_release(&paths);
    return has_room;
}

/* A module is known by its base name, since each run may have it elsewhere. Source files of one
 * base name are common, so those keep their directories, as do modules that share theirs. */
static const char *path_of(const struct matcher *matcher, const struct compared_entry *entry)
{
    if (entry->file)
        return catalog_text(matcher->catalog, entry->file);
    uint32_t base_name = base_name_of(matcher, entry->module);
    return catalog_text(matcher->catalog,
                        map_find(&matcher->namesakes, base_name, 0) ? entry->module : base_name);
}

static const char *next_ending(const char *path)
{
    const char *slash = strchr(path, '/');
    return slash ? slash + 1 : "";
}

static bool note_path(struct matcher *matcher, const struct compared_entry *entry, unsigned sides)
{
    const char *path = path_of(matcher, entry);
    if (!*path)
        return map_entry(&matcher->pathless, entry->name, 0) != NULL;
    for (; *path; path = next_ending(path)) {
        struct map_entry *ending =
            map_entry(&matcher->endings, catalog_intern_text(matcher->catalog, path), 0);
        if (!ending)
            return false;
        ending->value |= sides;
    }
    return true;
}

/* 0 for a binary that was renamed, and for a name of which some format has lost the path. */
static uint32_t shared_ending(const struct matcher *matcher, const struct compared_entry *entry)
{
    if (map_find(&matcher->pathless, entry->name, 0))
        return 0;
    for (const char *path = path_of(matcher, entry); *path; path = next_ending(path)) {
        uint32_t ending = catalog_intern_text(matcher->catalog, path);
        if (map_get(&matcher->endings, ending, 0) == SEEN_ON_BOTH)
            return ending;
    }
    return 0;
}

static bool match_entries(struct matcher *matcher, struct change_rows *rows)
{
    const struct compared_entry *entries = matcher->entries->of.items;
    for (size_t id = 1; id < matcher->entries->of.count; id++) {
        if (matcher->sides[id] && !note_path(matcher, &entries[id], matcher->sides[id]))
            return false;
    }
    for (size_t id = 1; id < matcher->entries->of.count; id++) {
        const struct compared_entry *entry = &entries[id];
        if (!matcher->sides[id])
            continue;
        struct map_entry *number =
            map_entry(&matcher->row_numbers, entry->name, shared_ending(matcher, entry));
        if (!number || (!number->value && !ARRAY_PUSH(&rows->of, (struct change_row){0})))
            return false;
        number->value = number->value ? number->value : rows->of.count;
        rows->of_entry.items[id] = (uint32_t)number->value;
        /* The later entry is the later build's. */
        struct change_row *row = &rows->of.items[number->value - 1];
        row->name = entry->shown;
        row->is_of_module = entry->is_of_module;
        row->module = entry->module ? entry->module : row->module;
    }
    return true;
}

static bool find_rows(struct change_rows *rows, const struct ledger *ledger)
{
    struct matcher matcher = {.catalog = ledger->entries.catalog, .entries = &ledger->entries};
    matcher.sides = calloc(ledger->entries.of.count + 1, sizeof *matcher.sides);
    bool has_room = matcher.sides && ARRAY_EXTEND_TO(&rows->of_entry, ledger->entries.of.count);
    ARRAY_EACH(run, &ledger->runs) {
        rows->runs[run->is_after]++;
        has_room = has_room && find_namesakes(&matcher, run);
        ARRAY_EACH(cell, &run->cells) {
            if (has_room && cell->event == run->chosen)
                matcher.sides[cell->entry] |= run->is_after ? SEEN_AFTER : SEEN_BEFORE;
        }
    }
    has_room = has_room && match_entries(&matcher, rows);
    free(matcher.sides);
    map_release(&matcher.endings);
    map_release(&matcher.pathless);
    map_release(&matcher.namesakes);
    map_release(&matcher.row_numbers);
    return has_room;
}

static void observe_run(const struct ledger *ledger, size_t number, struct cell_places places,
                        struct observation *observations)
{
    const struct ledger_run *run = &ledger->runs.items[number];
    ARRAY_EACH(cell, &run->cells) {
        if (cell->event != run->chosen)
            continue;
        size_t place = places.of[places.are_by_node ? cell->node : cell->entry];
        struct observation *seen = &observations[place * ledger->runs.count + number];
        double weight = cell->sum.weight * run->scale;
        bool is_estimated = run->grain > 0;
        seen->weight += weight;
        seen->squares +=
            is_estimated ? weight * run->grain : cell->sum.squares * run->scale * run->scale;
        seen->samples += is_estimated ? weight / run->grain : cell->sum.samples;
    }
}

bool *change_verdicts(const struct ledger *ledger, struct cell_places places)
{
    size_t runs = ledger->runs.count;
    struct observation *observations = calloc(places.count, runs * sizeof *observations);
    bool *verdicts = calloc(places.count, sizeof *verdicts);
    bool *is_timed = calloc(runs, sizeof *is_timed);
    bool has_room = observations && verdicts && is_timed;
    size_t runs_before = 0;
    for (size_t run = 0; has_room && run < runs; run++) {
        runs_before += !ledger->runs.items[run].is_after;
        is_timed[run] = ledger_run_is_timed(ledger, &ledger->runs.items[run]);
        observe_run(ledger, run, places, observations);
    }
    struct experiment experiment = {observations, places.count, runs, runs_before, is_timed};
    has_room = has_room && noise_judge(&experiment, verdicts);
    free(observations);
    free(is_timed);
    if (has_room)
        return verdicts;
    free(verdicts);
    return NULL;
}

static void take_means(struct change_rows *rows, const struct ledger *ledger)
{
    ARRAY_EACH(run, &ledger->runs) {
        ARRAY_EACH(cell, &run->cells) {
            if (cell->event != run->chosen)
                continue;
            struct change_row *row = &rows->of.items[rows->of_entry.items[cell->entry] - 1];
            *(run->is_after ? &row->after : &row->before) += cell->sum.weight * run->scale;
        }
    }
    ARRAY_EACH(row, &rows->of) {
        rows->before += row->before /= (double)rows->runs[false];
        rows->after += row->after /= (double)rows->runs[true];
    }
}

bool change_rows_make(struct change_rows *rows, const struct ledger *ledger)
{
    if (!find_rows(rows, ledger))
        return false;
    take_means(rows, ledger);
    bool *verdicts = change_verdicts(
        ledger, (struct cell_places){rows->of_entry.items, rows->of.count + 1, false});
    if (!verdicts)
        return false;
    for (size_t i = 0; i < rows->of.count; i++)
        rows->of.items[i].is_significant = verdicts[i + 1];
    free(verdicts);
    return true;
}

void change_rows_release(struct change_rows *rows)
{
    ARRAY_RELEASE(&rows->of);
    ARRAY_RELEASE(&rows->of_entry);
}
