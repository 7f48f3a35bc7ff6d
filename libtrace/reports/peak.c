/* The search for a peak. Noise grows with the root of a window's width, so windows of all widths
 * compete by their excess over their surroundings, divided by that root. The winner then grows. */
#include "libtrace/reports/peak.h"

#include "libtrace/base/array.h"

enum {
    WIDEST_PART = 128, /* of the run; a wider window would let a long, low swell beat a burst */
    AROUND_PART = 16,  /* of the run, on each side */
    FLANK_PART = 3,    /* what is higher than this part of the peak's excess belongs to it */
    FOOT_PART = 10,    /* and down to this part, what is far above the ground too */
    MARGIN_PART = 4,   /* of the peak */
    MARGIN_GAPS = 16,  /* between its samples, on top of that */
};

static struct peak_cell sum_between(const struct peak_cell *sums, size_t first, size_t end)
{
    struct peak_cell before = first ? sums[first - 1] : (struct peak_cell){0};
    return (struct peak_cell){sums[end - 1].weight - before.weight,
                              sums[end - 1].evidence - before.evidence};
}

static double height_between(const struct peak_cell *sums, size_t first, size_t end)
{
    return sum_between(sums, first, end).weight / (double)(end - first);
}

/* What a window has to rise above: the mean around it, and that of the run. */
static double ground_of(const struct peak_cell *sums, size_t count, size_t first, size_t end)
{
    size_t around = count / AROUND_PART + (end - first);
    double near = height_between(sums, first - MIN(first, around), MIN(end + around, count));
    return MAX(near, height_between(sums, 0, count));
}

/* The whole run, if no window rises. */
static struct peak find_seed(const struct peak_cell *sums, size_t count)
{
    struct peak seed = {.end = count};
    double best = 0;
    for (size_t width = 1; width <= count; width += 1 + width / 4) {
        if (best > 0 && width > count / WIDEST_PART)
            break;
        for (size_t first = 0; first + width <= count; first++) {
            struct peak_cell sum = sum_between(sums, first, first + width);
            double excess =
                sum.weight - ground_of(sums, count, first, first + width) * (double)width;
            double score = excess * excess / (double)width;
            if (excess > 0 && score > best && sum.evidence >= PEAK_EVIDENCE) {
                best = score;
                seed = (struct peak){.first = first, .end = first + width};
            }
        }
    }
    return seed;
}

/* Each side moves to where most has been gained over `level`, so a short dip does not stop it. */
static struct peak grow(const struct peak_cell *sums, size_t count, struct peak seed, double level)
{
    struct peak peak = seed;
    double best = 0;
    for (size_t first = seed.first; first-- > 0;) {
        double gain =
            sum_between(sums, first, seed.first).weight - level * (double)(seed.first - first);
        peak.first = gain > best ? first : peak.first;
        best = MAX(best, gain);
    }
    best = 0;
    for (size_t end = seed.end + 1; end <= count; end++) {
        double gain = sum_between(sums, seed.end, end).weight - level * (double)(end - seed.end);
        peak.end = gain > best ? end : peak.end;
        best = MAX(best, gain);
    }
    return peak;
}

struct peak peak_find(struct peak_cell *cells, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        cells[i].weight += cells[i - 1].weight;
        cells[i].evidence += cells[i - 1].evidence;
    }
    double mean = height_between(cells, 0, count);
    struct peak peak = find_seed(cells, count);
    double ground = ground_of(cells, count, peak.first, peak.end);
    double excess = height_between(cells, peak.first, peak.end) - ground;
    double rise = MIN(excess / FLANK_PART, MAX(excess / FOOT_PART, ground * FLANK_PART));
    peak = grow(cells, count, peak, ground + rise);
    peak.ratio = mean > 0 ? height_between(cells, peak.first, peak.end) / mean : 1;

    /* The fewer samples a burst has, the less they say about where it starts and ends. */
    size_t width = peak.end - peak.first;
    double evidence = MAX(sum_between(cells, peak.first, peak.end).evidence, (double)PEAK_EVIDENCE);
    size_t margin = 1 + width / MARGIN_PART + (size_t)((double)width * MARGIN_GAPS / evidence);
    peak.first -= MIN(peak.first, margin);
    peak.end += margin;
    return peak;
}
