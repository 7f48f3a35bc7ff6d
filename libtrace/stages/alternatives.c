/* Keeps ids as they are, and a label as its key with its text or number. */
#include "libtrace/stages/alternatives.h"

#include <inttypes.h>

#include "libtrace/model/timeline.h"

enum {
    MOST_ALTERNATIVES = 10
};

void alternatives_release(struct alternatives *alternatives)
{
    for (size_t kind = 0; kind < ALTERNATIVE_KINDS; kind++)
        map_release(&alternatives->of[kind]);
}

static bool is_selected_by(const tbt_session *session, enum alternative_kind kind)
{
    const struct selection *selection = &session->settings.selection;
    const size_t counts[ALTERNATIVE_KINDS] = {selection->pids.count, selection->tids.count,
                                              selection->cpus.count, selection->labels.count};
    return counts[kind] > 0;
}

static void note(struct map *seen, uint64_t first, uint64_t second, tbt_batch *batch)
{
    if (seen->entries.count <= MOST_ALTERNATIVES)
        batch->failed |= !map_entry(seen, first, second);
}

void alternatives_note(struct alternatives *alternatives, tbt_batch *batch)
{
    for (enum alternative_kind kind = 0; kind < ALTERNATIVE_KINDS; kind++) {
        if (!is_selected_by(batch->session, kind))
            continue;
        struct map *seen = &alternatives->of[kind];
        ARRAY_EACH(row, &batch->samples) {
            const uint32_t ids[ALTERNATIVE_KINDS] = {row->pid, row_on_own_thread(batch, *row).tid,
                                                     row->cpu, ABSENT_ID};
            if (ids[kind] != ABSENT_ID)
                note(seen, 0, ids[kind], batch);
            for (size_t i = 0;
                 kind == ALTERNATIVE_LABEL && i < row_detail(batch, row)->labels.length; i++) {
                const struct label *label = row_label(batch, row, i);
                note(seen, (uint64_t)label->key << 32 | label->text, (uint64_t)label->number,
                     batch);
            }
        }
    }
}

static void put_value(const struct catalog *catalog, const struct map_entry *value,
                      struct buffer *out)
{
    if (value->first)
        buffer_printf(out, "%s=", catalog_text(catalog, (uint32_t)(value->first >> 32)));
    if ((uint32_t)value->first)
        buffer_put(out, catalog_bytes(catalog, (uint32_t)value->first));
    else
        buffer_printf(out, "%" PRId64, (int64_t)value->second);
}

void alternatives_put(const struct alternatives *alternatives, const tbt_session *session,
                      struct buffer *out)
{
    static const char *const nouns[ALTERNATIVE_KINDS] = {"pids", "tids", "CPUs", "labels"};
    for (enum alternative_kind kind = 0; kind < ALTERNATIVE_KINDS; kind++) {
        const struct map *seen = &alternatives->of[kind];
        if (!is_selected_by(session, kind))
            continue;
        buffer_printf(out, "; it has %s %s", seen->entries.count ? "the" : "no", nouns[kind]);
        for (size_t i = 0; i < MIN(seen->entries.count, (size_t)MOST_ALTERNATIVES); i++) {
            buffer_put_text(out, i ? ", " : " ");
            put_value(session->catalog, &seen->entries.items[i], out);
        }
        buffer_put_text(out, seen->entries.count > MOST_ALTERNATIVES ? ", ..." : "");
    }
}
