/* Each name meets the regular expressions once. */
#include "libtrace/stages/matching/patterns.h"

#include "libtrace/model/label.h"

enum {
    JUDGED = 1 << PATTERN_COUNT
};

bool patterns_init(struct patterns *patterns, const struct selection *selection)
{
    const char *texts[] = {
        [PATTERN_FOCUS] = selection->focus, [PATTERN_IGNORE] = selection->ignore};
    for (unsigned kind = 0; kind < PATTERN_COUNT; kind++) {
        if (!texts[kind])
            continue;
        if (regcomp(&patterns->compiled[kind], texts[kind], REG_EXTENDED | REG_NOSUB) != 0)
            return false;
        patterns->given |= 1U << kind;
    }
    return true;
}

void patterns_release(struct patterns *patterns)
{
    for (unsigned kind = 0; kind < PATTERN_COUNT; kind++) {
        if (patterns->given >> kind & 1)
            regfree(&patterns->compiled[kind]);
    }
    ARRAY_RELEASE(&patterns->of_node);
    ARRAY_RELEASE(&patterns->of_name);
    ARRAY_RELEASE(&patterns->of_frame);
    buffer_release(&patterns->label);
}

static unsigned hits_of_text(struct patterns *patterns, const char *text)
{
    unsigned hits = 0;
    for (unsigned kind = 0; kind < PATTERN_COUNT; kind++) {
        int result = patterns->given >> kind & 1
                         ? regexec(&patterns->compiled[kind], text, 0, NULL, 0)
                         : REG_NOMATCH;
        hits |= (unsigned)(result == 0) << kind;
        patterns->label.failed |= result != 0 && result != REG_NOMATCH;
    }
    return hits;
}

static unsigned hits_of_name(struct patterns *patterns, const struct catalog *catalog,
                             uint32_t name)
{
    if (!ARRAY_EXTEND_TO(&patterns->of_name, (size_t)name + 1)) {
        patterns->label.failed = true;
        return 0;
    }
    uint8_t *hits = &patterns->of_name.items[name];
    if (!*hits)
        *hits = (uint8_t)(JUDGED | hits_of_text(patterns, catalog_text(catalog, name)));
    return *hits & ~(unsigned)JUDGED;
}

/* A frame without a name goes by what reports call it, such as libc.so.6+0x2724a. */
static unsigned hits_of_frame(struct patterns *patterns, const tbt_batch *batch,
                              const struct frame *frame)
{
    const struct catalog *catalog = batch->session->catalog;
    if (!frame->symbol) {
        patterns->label.length = 0;
        frame_put_label(batch, frame, &patterns->label);
        return hits_of_text(patterns, buffer_text(&patterns->label));
    }
    unsigned hits = 0;
    for (uint32_t symbol = frame->symbol; symbol; symbol = catalog_symbol(catalog, symbol)->outer)
        hits |= hits_of_name(patterns, catalog, catalog_symbol(catalog, symbol)->name);
    return hits;
}

bool patterns_judge(struct patterns *patterns, const tbt_batch *batch)
{
    if (!ARRAY_EXTEND_TO(&patterns->of_frame, batch->frames.count) ||
        !ARRAY_EXTEND_TO(&patterns->of_node, batch->nodes.count))
        return false;
    for (size_t id = 0; id < batch->frames.count; id++)
        patterns->of_frame.items[id] =
            (uint8_t)hits_of_frame(patterns, batch, &batch->frames.items[id]);
    uint8_t *hits = patterns->of_node.items;
    for (size_t id = 0; id < batch->nodes.count; id++) {
        struct stack_node node = batch->nodes.items[id];
        hits[id] = patterns->of_frame.items[node.frame] | (node.caller ? hits[node.caller] : 0);
    }
    return !patterns->label.failed;
}
