/* What the decoding of both kinds of profile shares. */
#include "libtrace/stages/embedded/decoder.h"

void embedded_decoder_release(struct embedded_decoder *decoder)
{
    frame_tree_release(&decoder->tree);
    map_release(&decoder->events);
    map_release(&decoder->pids);
    ARRAY_RELEASE(&decoder->profiles);
    map_release(&decoder->profile_numbers);
}

bool embedded_decoder_note_thread(struct embedded_decoder *decoder, const tbt_batch *batch,
                                  const struct sample *row)
{
    const struct catalog *catalog = batch->session->catalog;
    uint64_t recording = catalog_run(catalog, catalog_event(catalog, row->event)->run)->id;
    return map_set(&decoder->pids, recording, row->tid, (uint32_t)(row->pid + 1));
}

uint32_t embedded_decoder_event(struct embedded_decoder *decoder, uint32_t run, uint32_t name,
                                uint32_t unit)
{
    tbt_batch *out = decoder->tree.out;
    struct map_entry *entry = map_entry(&decoder->events, run, name);
    out->failed |= !entry;
    if (entry && !entry->value) {
        entry->value = catalog_add_event(out->session->catalog,
                                         (struct event){.run = run, .name = name, .unit = unit});
        batch_announce_run(out, run);
    }
    return entry ? (uint32_t)entry->value : 0;
}
