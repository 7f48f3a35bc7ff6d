/* Drops the rows that --focus and --ignore rule out, and says what there is if nothing matches. */
#include "libtrace/stages/matching/stacks.h"

#include "libtrace/model/timeline.h"
#include "libtrace/stages/matching/census.h"
#include "libtrace/stages/matching/enclosure.h"
#include "libtrace/stages/timeline/timed_pieces.h"

struct stack_match {
    tbt_reader base;
    struct patterns patterns;
    struct enclosure enclosure;
    struct name_census census;
    unsigned hits; /* of all rows so far */
    bool has_kept;
    bool spares_timelines;
    bool has_spared;
};

static bool keeps_stack(struct stack_match *match, tbt_batch *batch, const struct sample *row)
{
    unsigned hits = row->shape == SHAPE_SAMPLE
                        ? match->patterns.of_node.items[row->stack]
                        : enclosure_hits(&match->enclosure, &match->patterns, batch, row);
    if (row->shape == SHAPE_STATE)
        return true;
    match->hits |= hits;
    if (match->hits != match->patterns.given)
        census_add(&match->census, batch->session->catalog, row_name(batch, row), row->count);
    bool is_kept = patterns_keep(&match->patterns, hits);
    match->has_kept |= is_kept;
    return is_kept;
}

/* A row that flatten made may count as 0 and yet have to stay, so counts are raised meanwhile. */
static void filter_stacks(struct stack_match *match, tbt_batch *batch)
{
    ARRAY_EACH(row, &batch->samples)
        row->count = keeps_stack(match, batch, row) ? MIN(row->count, UINT64_MAX - 1) + 1 : 0;
    batch_remove_uncounted(batch);
    ARRAY_EACH(row, &batch->samples)
        row->count--;
}

static void tell_functions(const struct stack_match *match)
{
    tbt_session *session = match->base.session;
    const struct selection *selection = &session->settings.selection;
    unsigned missed = match->patterns.given & ~match->hits;
    if (!missed) {
        if (!match->has_kept)
            session_warn(session, "%s: --ignore leaves no sample", match->base.name);
        return;
    }
    const char *list = census_list(&match->census, session->catalog);
    session_warn(session, "%s: no function matches %s '%s'; %s%s", match->base.name,
                 missed & HIT_FOCUS ? "--focus" : "--ignore",
                 missed & HIT_FOCUS ? selection->focus : selection->ignore,
                 *list ? "the most frequent are " : "no sample has a name", list);
}

static tbt_status stacks_next(tbt_reader *reader, tbt_batch **batch)
{
    struct stack_match *match = (struct stack_match *)reader;
    TRY(tbt_reader_next(reader->source, batch));
    if (!*batch) {
        if (!match->has_spared)
            tell_functions(match);
        return TBT_OK;
    }
    if (batch_is_of_timeline(*batch)) {
        match->has_spared |= match->spares_timelines;
        if (match->spares_timelines)
            return TBT_OK;
        (*batch)->flags |= BATCH_DETACHED;
    }
    if (!patterns_judge(&match->patterns, *batch))
        return session_out_of_memory(reader->session);
    filter_stacks(match, *batch);
    return TBT_OK;
}

static void stacks_release(tbt_reader *reader)
{
    struct stack_match *match = (struct stack_match *)reader;
    patterns_release(&match->patterns);
    enclosure_release(&match->enclosure);
    census_release(&match->census);
}

static const struct reader_ops stack_match_ops = {
    .size = sizeof(struct stack_match), .next = stacks_next, .release = stacks_release};

tbt_status stage_match_stacks(tbt_reader **reader)
{
    tbt_session *session = (*reader)->session;
    struct stack_match *match = stage_new(reader, &stack_match_ops, 0);
    return match && patterns_init(&match->patterns, &session->settings.selection)
               ? TBT_OK
               : session_out_of_memory(session);
}

void match_stacks_spare_timelines(tbt_reader *reader)
{
    for (; reader; reader = reader->source) {
        struct stack_match *match =
            reader->ops == &stack_match_ops ? (struct stack_match *)reader : NULL;
        /* Once it has judged a begin, it has to judge the end too. */
        if (match && !match->enclosure.threads.count)
            match->spares_timelines = true;
    }
}
