/* Notes come sorted by chain, so only one chain is ever held. */
#include "libtrace/stages/thinning/chains.h"

#include <math.h>

#include "libtrace/model/timeline.h"
#include "libtrace/stages/thinning/nesting.h"
#include "libtrace/stages/thinning/verdict.h"

enum {
    /* Some producers give all async events one id. Past this many rows, the pairs of a chain are
     * ranked one by one, or it could only be kept or dropped whole. */
    LONGEST_CHAIN = 1024,
    LOWEST_RANK = 1,
};

/* Its multiples fill the range from 0 to 1 evenly, however few are taken. */
static const double golden_ratio = 0.6180339887498949;

struct chain {
    struct row_survey *survey;
    uint64_t track;
    ARRAY(struct note) rows; /* each with the rank that it would have alone */
    ARRAY(struct note) open; /* async begins */
    double chance;
    bool is_too_long;
};

static void add_ranked(struct ranked_rows *rows, uint64_t row, double rank)
{
    histogram_add(&rows->ranks, rank, 1);
    notes_add(&rows->notes, &(struct note){.track = row, .rank = rank});
}

static void hold(struct chain *chain, const struct note *note, double rank)
{
    if (!ARRAY_PUSH(&chain->rows, (struct note){.row = note->row, .rank = rank}))
        session_out_of_memory(chain->survey->session);
}

/* No row ranks below `least` or above `most`. */
static void let_go(struct chain *chain, struct ranked_rows *rows, double least, double most)
{
    ARRAY_EACH(note, &chain->rows)
        add_ranked(rows, note->row, MIN(MAX(note->rank, least), most));
    chain->rows.count = 0;
}

/* A chain below the threshold stays with a chance in proportion to its length. */
static double async_rank(const struct chain *chain, uint64_t length)
{
    return ((double)length + 1) / chain->chance;
}

static void end_async_chain(struct chain *chain)
{
    double highest = LOWEST_RANK;
    ARRAY_EACH(begin, &chain->open)
        hold(chain, begin, async_rank(chain, begin->end - begin->time));
    ARRAY_EACH(note, &chain->rows)
        highest = MAX(highest, note->rank);
    let_go(chain, &chain->survey->asyncs, chain->is_too_long ? LOWEST_RANK : highest, INFINITY);
    chain->open.count = 0;
    chain->is_too_long = false;
}

/* The innermost open begin of the row's name, or else the innermost of all. */
static size_t find_begin(const struct chain *chain, const struct note *note)
{
    for (size_t depth = chain->open.count; depth-- > 0;) {
        if (chain->open.items[depth].name == note->name)
            return depth;
    }
    return chain->open.count - 1;
}

static void take_async(struct chain *chain, const struct note *note)
{
    if (note->track != chain->track || chain->open.count == 0 ||
        chain->open.count >= LONGEST_CHAIN) {
        end_async_chain(chain);
        chain->track = note->track;
        chain->chance = notes_chance(&chain->survey->chains, note->row);
    }
    if (note->shape == SHAPE_ASYNC_BEGIN) {
        if (!ARRAY_PUSH(&chain->open, *note))
            session_out_of_memory(chain->survey->session);
    } else if (chain->open.count == 0) {
        hold(chain, note, async_rank(chain, 0));
    } else {
        size_t depth = find_begin(chain, note);
        struct note *begin = &chain->open.items[depth];
        double rank = async_rank(chain, note->time - begin->time);
        begin->end = note->time;
        hold(chain, note, rank);
        if (note->shape == SHAPE_ASYNC_END) {
            hold(chain, begin, rank);
            ARRAY_REMOVE(&chain->open, depth, 1);
        }
    }
    if (chain->rows.count >= LONGEST_CHAIN) {
        chain->is_too_long = true;
        let_go(chain, &chain->survey->asyncs, LOWEST_RANK, INFINITY);
    }
}

/* Each instant of a name gets a place, and the first few places are spread over the whole time.
 * A threshold then keeps as many of each name, and so all of a rare one. */
static void rank_instants_and_asyncs(struct chain *chain)
{
    struct row_survey *survey = chain->survey;
    uint32_t name = 0;
    double share = 0;
    notes_rewind(&survey->chains);
    for (const struct note *note; (note = notes_next(&survey->chains));) {
        if (shape_is_async(note->shape)) {
            take_async(chain, note);
            continue;
        }
        share = note->name == name ? fmod(share + golden_ratio, 1) : 0;
        name = note->name;
        double place = share * (double)(survey->names.items[name].instants - 1);
        add_ranked(&survey->instants, note->row,
                   0x1p64 / (1 + place + notes_chance(&survey->chains, note->row)));
    }
    end_async_chain(chain);
    notes_release(&survey->chains);
}

static void add_step(struct notes *steps, struct note step, double rank)
{
    step.track = step.chain;
    step.rank = rank;
    notes_add(steps, &step);
}

/* A step that has no span counts as a span of its own, which is a few nanoseconds long. */
static void add_lone_step(struct row_survey *survey, struct notes *steps, struct note step)
{
    double rank = LOWEST_RANK / notes_chance(steps, step.chain);
    histogram_add(&survey->span_ranks, rank, 1);
    add_step(steps, step, rank);
}

/* Gives each step of a flow the rank of its span, and sorts the steps by flow. */
static void find_spans_of_steps(struct row_survey *survey, struct notes *steps)
{
    struct nesting nesting = {0};
    ARRAY(struct note) waiting = {0}; /* for the next span */
    uint64_t thread = 0;
    notes_rewind(&survey->threads);
    for (;;) {
        const struct note *note = notes_next(&survey->threads);
        if (!note || note->track != thread || waiting.count >= LONGEST_CHAIN) {
            while (waiting.count)
                add_lone_step(survey, steps, waiting.items[--waiting.count]);
        }
        if (!note)
            break;
        if (note->track != thread)
            nesting.open.count = nesting.latest_start = 0;
        thread = note->track;
        bool is_step = shape_is_flow(note->shape);
        uint64_t start = is_step ? note->time : nesting_start(&nesting, note);
        while (start >= is_step && nesting_ends_by(&nesting, start - is_step))
            nesting.open.count--;
        const struct nested_span *span = nesting.open.count ? ARRAY_LAST(&nesting.open) : NULL;
        if (!is_step) {
            span = nesting_open(&nesting, survey, note, start);
            while (span && waiting.count)
                add_step(steps, waiting.items[--waiting.count], span->rank);
        } else if (span && (!note->binds_to_next || span->time.first == note->time)) {
            add_step(steps, *note, span->rank);
        } else if (!note->binds_to_next) {
            add_lone_step(survey, steps, *note);
        } else if (!ARRAY_PUSH(&waiting, *note)) {
            session_out_of_memory(survey->session);
        }
    }
    ARRAY_RELEASE(&nesting.open);
    ARRAY_RELEASE(&waiting);
}

/* Ids are used again, so a second start or end begins another flow. Clocks that differ can put an
 * end before its start. */
static void rank_flows(struct chain *chain, struct notes *steps)
{
    double lowest = INFINITY;
    unsigned shapes = 0;
    notes_rewind(steps);
    for (const struct note *step; (step = notes_next(steps));) {
        bool repeats = step->shape != SHAPE_FLOW_STEP && shapes & 1U << step->shape;
        if (step->track != chain->track || repeats || chain->rows.count >= LONGEST_CHAIN) {
            let_go(chain, &chain->survey->flows, LOWEST_RANK, lowest);
            lowest = INFINITY;
            shapes = 0;
        }
        chain->track = step->track;
        shapes |= 1U << step->shape;
        lowest = MIN(lowest, step->rank);
        hold(chain, step, step->rank);
    }
    let_go(chain, &chain->survey->flows, LOWEST_RANK, lowest);
}

tbt_status chains_rank(struct row_survey *survey)
{
    struct chain chain = {.survey = survey};
    struct notes steps = {.session = survey->session};
    rank_instants_and_asyncs(&chain);
    if (survey->has_flows)
        find_spans_of_steps(survey, &steps);
    rank_flows(&chain, &steps);
    notes_release(&steps);
    ARRAY_RELEASE(&chain.rows);
    ARRAY_RELEASE(&chain.open);
    return session_check(survey->session);
}

uint64_t chains_keep(struct ranked_rows *rows, double least_rank, struct notes *verdicts)
{
    uint64_t kept = 0;
    notes_rewind(&rows->notes);
    for (const struct note *note; (note = notes_next(&rows->notes));) {
        if (note->rank >= least_rank) {
            verdict_keep(verdicts, note->track);
            kept++;
        }
    }
    return kept;
}
